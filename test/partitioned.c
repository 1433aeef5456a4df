// Partitioned communication round a ring, where the two sides divide and lay out the data differently.
// ranks: 1 3
#include "support/layouts.h"

static int left, right;

static int has_arrived(MPI_Request request, int partition) {
    int flag;
    MPI_Parrived(request, partition, &flag);
    return flag;
}

static void random_transfer(int large_form) {
    int sent = 1 + below(6), received = 1 + below(6), out_layout = below(LAYOUTS), in_layout = below(LAYOUTS);
    // An odd unit makes a sender's partition end inside one of the receiver's two-word elements.
    int unit = ((int[]){0, 1, 3, 41, 3001})[below(5)] * (out_layout == SWAPPED ? 2 : 1);
    if (in_layout == SWAPPED) sent *= 2;
    long words = (long)sent * received * unit, out_each = words / sent, in_each = words / received;
    if (words % 2) out_layout = in_layout = SPACED;
    CASE("%d partitions to %d, %ld words, layouts %d and %d", sent, received, words, out_layout, in_layout);
    array out = new_array(out_layout, words), in = new_array(in_layout, words);
    MPI_Request both[2];
    (large_form ? MPI_Psend_init_c : MPI_Psend_init)(out.origin, sent, elements(&out, out_each), out.type, right, 5,
                                                     WORLD, MPI_INFO_NULL, &both[0]);
    (large_form ? MPI_Precv_init_c : MPI_Precv_init)(in.origin, received, elements(&in, in_each), in.type, left, 5,
                                                     WORLD, MPI_INFO_NULL, &both[1]);
    if (in.layout != PLAIN) MPI_Type_free(&in.type);
    for (int round = 0; round < 3; round++) {
        int held_back = below(sent), others[12], count = 0;
        MPI_Startall(2, both);
        fill(&out, 0, words, 10 * rank + round);
        for (int i = sent - 1; i > held_back; i--) others[count++] = i;
        MPI_Pready_list(count, others, both[0]);
        if (held_back > 0) MPI_Pready_range(0, held_back - 1, both[0]);
        for (int i = 0; i < received && words > 0; i++) {
            int needs_it = i * in_each < (held_back + 1) * out_each && held_back * out_each < (i + 1) * in_each;
            if (needs_it) CHECK(!has_arrived(both[1], i));
            if (needs_it) continue;
            while (!has_arrived(both[1], i)) {}
            for (long w = i * in_each; w < (i + 1) * in_each; w++) EQUAL(*at(&in, w), mix(10 * left + round) + w);
        }
        MPI_Barrier(WORLD);
        MPI_Pready(held_back, both[0]);
        MPI_Status statuses[2];
        MPI_Waitall(2, both, statuses);
        MPI_Get_count(&statuses[1], MPI_UINT64_T, &count);
        CHECK(count == words && statuses[1].MPI_SOURCE == left && statuses[1].MPI_TAG == 5);
        expect(&in, 0, words, 10 * left + round);
        CHECK(has_arrived(both[1], 0));
    }
    for (int i = 0; i < 2; i++) MPI_Request_free(&both[i]);
    free_array(&out);
    free_array(&in);
}

/* Requests match in the order that they were made, whatever the order of starting, and never match plain messages. */
static void matching(void) {
    int out[2] = {10, 20}, in[2] = {0}, found;
    MPI_Request sends[2], receives[2];
    for (int i = 0; i < 2; i++) MPI_Psend_init(&out[i], 1, 1, MPI_INT, right, 0, WORLD, MPI_INFO_NULL, &sends[i]);
    for (int i = 1; i >= 0; i--) MPI_Start(&sends[i]), MPI_Pready(0, sends[i]);
    MPI_Barrier(WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    for (int i = 0; i < 2; i++) MPI_Precv_init(&in[i], 1, 1, MPI_INT, left, 0, WORLD, MPI_INFO_NULL, &receives[i]);
    MPI_Startall(2, receives);
    MPI_Waitall(2, receives, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    CHECK(in[0] == 10 && in[1] == 20);
    for (int i = 0; i < 2; i++) MPI_Request_free(&sends[i]), MPI_Request_free(&receives[i]);
}

static void edges_and_errors(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int out[4] = {1, 2, 3, 4}, in[4] = {0}, flag;
    MPI_Request send, receive;
    for (int nobody = 1; nobody >= 0; nobody--) {
        MPI_Psend_init(out, 2, 2, MPI_INT, nobody ? MPI_PROC_NULL : right, 0, WORLD, MPI_INFO_NULL, &send);
        MPI_Precv_init(in, 3, 1, MPI_INT, nobody ? MPI_PROC_NULL : left, 0, WORLD, MPI_INFO_NULL, &receive);
        FAILS(MPI_Pready(0, send), MPI_ERR_REQUEST);
        MPI_Start(&send), MPI_Start(&receive);
        FAILS(MPI_Pready(2, send), MPI_ERR_ARG);
        FAILS(MPI_Pready(0, receive), MPI_ERR_REQUEST);
        FAILS(MPI_Parrived(send, 0, &flag), MPI_ERR_REQUEST);
        EQUAL(MPI_Pready_range(0, 1, send), MPI_SUCCESS);
        FAILS(MPI_Pready(1, send), MPI_ERR_ARG);
        FAILS(MPI_Wait(&receive, MPI_STATUS_IGNORE), nobody ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
        EQUAL(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
        CHECK(in[2] == (nobody ? 0 : 3) && in[3] == 0);
        MPI_Request_free(&send), MPI_Request_free(&receive);
    }
    CHECK(has_arrived(MPI_REQUEST_NULL, 0));
    FAILS(MPI_Precv_init(in, 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_INFO_NULL, &receive), MPI_ERR_RANK);
}

int main(void) {
    start();
    left = (rank + size - 1) % size, right = (rank + 1) % size;
    for (int round = 0; round < 120; round++) random_transfer(round % 2);
    matching();
    edges_and_errors();
    MPI_Finalize();
}
