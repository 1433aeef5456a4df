/* Every way to send against every way to receive, at sizes around each change of protocol. */
// ranks: 1 2 3
// also with: btl_sm_single_copy_mechanism=none
#include "support/layouts.h"

enum { STANDARD, SYNCHRONOUS, BUFFERED, READY, MODES };
enum { WAITING, IMMEDIATE, PERSISTENT, STYLES };
enum { PROBED = STYLES, MATCHED, MATCHED_IMMEDIATE, RECEIVES };

static int large;
#define EITHER(name, ...) (large ? MPI_##name##_c(__VA_ARGS__) : MPI_##name(__VA_ARGS__))
#define DATA(a) (a)->origin, elements(a, (a)->words), (a)->type

static MPI_Request start_send(const array *a, int mode, int style, int to, int tag) {
    MPI_Request request = MPI_REQUEST_NULL;
#define SEND(Name, name)                                                                                               \
    (style == WAITING     ? EITHER(Name, DATA(a), to, tag, WORLD)                                                      \
     : style == IMMEDIATE ? EITHER(I##name, DATA(a), to, tag, WORLD, &request)                                         \
                          : EITHER(Name##_init, DATA(a), to, tag, WORLD, &request))
    if (mode == STANDARD) SEND(Send, send);
    if (mode == SYNCHRONOUS) SEND(Ssend, ssend);
    if (mode == BUFFERED) SEND(Bsend, bsend);
    if (mode == READY) SEND(Rsend, rsend);
    if (style == PERSISTENT) MPI_Start(&request);
    return request;
}

static MPI_Request start_receive(const array *a, int style, int from, int tag, MPI_Status *status) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Message message;
    int found = 0, count;
    if (style == PROBED) {
        if (large) MPI_Probe(from, tag, WORLD, status);
        while (!large && !found) MPI_Iprobe(from, tag, WORLD, &found, status);
        MPI_Get_count(status, a->type, &count);
        EQUAL(count, elements(a, a->words - 2));
    }
    if (style == MATCHED) MPI_Mprobe(from, tag, WORLD, &message, status);
    while (style == MATCHED_IMMEDIATE && !found) MPI_Improbe(from, tag, WORLD, &found, &message, status);

    if (style == WAITING || style == PROBED) EITHER(Recv, DATA(a), from, tag, WORLD, status);
    if (style == IMMEDIATE) EITHER(Irecv, DATA(a), from, tag, WORLD, &request);
    if (style == PERSISTENT) EITHER(Recv_init, DATA(a), from, tag, WORLD, &request), MPI_Startall(1, &request);
    if (style == MATCHED) EITHER(Mrecv, DATA(a), &message, status);
    if (style == MATCHED_IMMEDIATE) EITHER(Imrecv, DATA(a), &message, &request);
    if (style >= MATCHED) CHECK(message == MPI_MESSAGE_NULL);
    return request;
}

static void finish(MPI_Request request, MPI_Status *status) {
    if (request != MPI_REQUEST_NULL) MPI_Wait(&request, status);
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
}

static void check_arrival(array *in, long words, int from, int tag, const MPI_Status *status) {
    int count;
    MPI_Get_count(status, MPI_UINT64_T, &count);
    EQUAL(count, words);
    EQUAL(status->MPI_SOURCE, from);
    EQUAL(status->MPI_TAG, tag);
    expect(in, 0, words, tag + from);
    for (long i = words; i < in->words; i++) EQUAL(*at(in, i), GAP);
}

static void one_message(long words, int tag) {
    int from = below(size), to = below(size), mode = below(MODES), sending = below(STYLES), receiving = below(RECEIVES);
    int pattern_source = below(3) ? from : MPI_ANY_SOURCE, pattern_tag = below(3) ? tag : MPI_ANY_TAG;
    int posted_first = mode == READY || (from == to && sending == WAITING);
    if (posted_first) receiving = IMMEDIATE + below(2);
    CASE("%ld words, %d to %d, mode %d, styles %d and %d", words, from, to, mode, sending, receiving);
    array out = new_array(below(2) * below(LAYOUTS), words), in = new_array(below(2) * below(LAYOUTS), words + 2);
    fill(&out, 0, words, tag + from);

    MPI_Request send = MPI_REQUEST_NULL, receive = MPI_REQUEST_NULL;
    MPI_Status status;
    if (rank == to && posted_first) receive = start_receive(&in, receiving, pattern_source, pattern_tag, &status);
    MPI_Barrier(WORLD);
    if (rank == from) send = start_send(&out, mode, sending, to, tag);
    if (rank == to && !posted_first) receive = start_receive(&in, receiving, pattern_source, pattern_tag, &status);
    if (in.layout != PLAIN) MPI_Type_free(&in.type);
    if (out.layout != PLAIN) MPI_Type_free(&out.type);
    finish(send, MPI_STATUS_IGNORE), finish(receive, &status);
    if (rank == to) check_arrival(&in, words, from, tag, &status);
    free_array(&out), free_array(&in);
}

static void round_the_ring(long words, int tag) {
    int next = (rank + 1) % size, before = (rank + size - 1) % size, style = below(4);
    CASE("%ld words round the ring, style %d", words, style);
    array out = new_array(below(LAYOUTS), words), in = new_array(below(LAYOUTS), words);
    fill(style < 2 ? &out : &in, 0, words, tag + rank);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    if (style == 0) EITHER(Sendrecv, DATA(&out), next, tag, DATA(&in), before, tag, WORLD, &status);
    if (style == 1) EITHER(Isendrecv, DATA(&out), next, tag, DATA(&in), before, tag, WORLD, &request);
    if (style == 2) EITHER(Sendrecv_replace, DATA(&in), next, tag, before, tag, WORLD, &status);
    if (style == 3) EITHER(Isendrecv_replace, DATA(&in), next, tag, before, tag, WORLD, &request);
    finish(request, &status);
    check_arrival(&in, words, before, tag, &status);
    free_array(&out), free_array(&in);
}

static void with_nobody(void) {
    array a = new_array(PLAIN, 2);
    for (int style = 0; style < RECEIVES; style++) {
        MPI_Status status;
        int count;
        finish(start_send(&a, style % MODES, style % STYLES, MPI_PROC_NULL, 0), MPI_STATUS_IGNORE);
        finish(start_receive(&a, style, MPI_PROC_NULL, 0, &status), &status);
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && count == 0 && *at(&a, 0) == GAP);
    }
    free_array(&a);
}

/* Odd lengths at odd addresses. */
static void every_short_length(void) {
    unsigned char out[300], in[300];
    for (int length = 0; length < 280; length++) {
        for (int i = 0; i < 300; i++) out[i] = i + length, in[i] = 0;
        MPI_Sendrecv(out + 3, length, MPI_BYTE, (rank + 1) % size, 0, in + 5, 290, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < 300; i++) EQUAL(in[i], i >= 5 && i < 5 + length ? out[i - 2] : 0);
    }
}

int main(void) {
    static char room[8 << 20];
    static const long edges[] = {2, 4, 6, 512, 1024, 4096, 8192, 16384, 32768, 65536, 200000};
    start();
    MPI_Buffer_attach(room, sizeof room);
    for (int step = 0; step < 900; step++) {
        long words = edges[step % LENGTH(edges)] + 2 * (below(3) - 1);
        large = below(2);
        if (below(5)) one_message(words, step);
        else MPI_Barrier(WORLD), round_the_ring(words, step);
    }
    MPI_Barrier(WORLD);
    with_nobody();
    every_short_length();
    return MPI_Finalize();
}
