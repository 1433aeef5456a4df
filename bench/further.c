/* Cases that nothing was tuned to first: further more|more-threads|sweep [FILTER] */
#include "harness.h"

#include <pthread.h>

enum { MANY = 4096, THREADS = 4, PARTITIONS = 16 };
static MPI_Request reqs[MANY];
static MPI_Datatype layout;

/* ---- other ways to send and receive ---- */

static void send_own(void) { MPI_Send(src, doubles, MPI_DOUBLE, peer, 1, WORLD); }
static void receive_from(int source) { MPI_Recv(dst, doubles, MPI_DOUBLE, source, 1, WORLD, MPI_STATUS_IGNORE); }
#define PINGPONG(name, send, receive)                                                                                  \
    static void name(void) {                                                                                           \
        if (rank == 0) send;                                                                                           \
        receive;                                                                                                       \
        if (rank == 1) send;                                                                                           \
    }
static void start_and_wait(MPI_Request *request) { MPI_Start(request), MPI_Wait(request, MPI_STATUS_IGNORE); }
static void matched_receive(void) {
    MPI_Message message;
    MPI_Mprobe(peer, 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(dst, doubles, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
}
PINGPONG(any_source, send_own(), receive_from(MPI_ANY_SOURCE))
PINGPONG(synchronous, MPI_Ssend(src, doubles, MPI_DOUBLE, peer, 1, WORLD), receive_from(peer))
PINGPONG(probed, send_own(), (MPI_Probe(peer, 1, WORLD, MPI_STATUS_IGNORE), receive_from(peer)))
PINGPONG(matched, send_own(), matched_receive())
PINGPONG(persistent, start_and_wait(&reqs[0]), start_and_wait(&reqs[1]))
PINGPONG(typed, MPI_Send(src, 1, layout, peer, 1, WORLD), receive_from(peer))

static void sendrecv(void) {
    MPI_Sendrecv(src, doubles, MPI_DOUBLE, peer, 1, dst, doubles, MPI_DOUBLE, peer, 1, WORLD, MPI_STATUS_IGNORE);
}

static void waitany(void) {
    for (int i = 0; i < MANY && rank == 1; i++) MPI_Irecv(dst + i, 1, MPI_DOUBLE, 0, i, WORLD, &reqs[i]);
    MPI_Barrier(WORLD);
    for (int i = 0, index; i < MANY; i++) {
        if (rank == 0) MPI_Send(src + i, 1, MPI_DOUBLE, 1, i, WORLD);
        else MPI_Waitany(MANY, reqs, &index, MPI_STATUS_IGNORE);
    }
}
static void all_came(void) { if (rank == 1) holds(dst, MANY, 0, 0); }

static int *places;
static void picked(void) { for (long i = 0; i < doubles; i++) require(dst[i] == value(peer, places[i])); }
static void irregular(long size) {
    if (!begin("indexed", size)) return;
    int *lengths = malloc(4 * doubles), *starts = malloc(4 * doubles), blocks = 0;
    places = malloc(4 * doubles);
    srand(1);
    for (int taken = 0, at = 0; taken < doubles; at += 1 + rand() % 3, blocks++) {
        starts[blocks] = at, lengths[blocks] = 1 + rand() % 4;
        if (lengths[blocks] > doubles - taken) lengths[blocks] = doubles - taken;
        for (int i = 0; i < lengths[blocks]; i++) places[taken++] = at++;
    }
    MPI_Type_indexed(blocks, lengths, starts, MPI_DOUBLE, &layout);
    MPI_Type_commit(&layout);
    measure(typed, 2, picked);
    MPI_Type_free(&layout);
    free(lengths), free(starts), free(places);
}

#if MPI_VERSION >= 4
static void partitioned(void) {
    MPI_Start(reqs);
    for (int i = 0; i < PARTITIONS && rank == 0; i++) MPI_Pready(i, reqs[0]);
    MPI_Wait(reqs, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}
static void parts_came(void) { if (rank == 1) holds(dst, doubles / PARTITIONS * PARTITIONS, 0, 0); }
static void restart(void) { start_and_wait(reqs); }
static void summed(void) { for (long i = 0; i < doubles; i++) require(dst[i] == total(i)); }
#endif

/* ---- the other collectives ---- */

static int counts[2], displs[2], byte_displs[2];
static MPI_Datatype types[2];
static void gatherv(void) {
    for (int root = 0; root < 2; root++) MPI_Gatherv(src, doubles, MPI_DOUBLE, dst, counts, displs, MPI_DOUBLE, root, WORLD);
}
static void scatterv(void) {
    for (int root = 0; root < 2; root++)
        MPI_Scatterv(src, counts, displs, MPI_DOUBLE, dst + displs[root], doubles, MPI_DOUBLE, root, WORLD);
}
static void allgatherv(void) { MPI_Allgatherv(src, doubles, MPI_DOUBLE, dst, counts, displs, MPI_DOUBLE, WORLD); }
static void alltoallv(void) { MPI_Alltoallv(src, counts, displs, MPI_DOUBLE, dst, counts, displs, MPI_DOUBLE, WORLD); }
static void alltoallw(void) { MPI_Alltoallw(src, counts, byte_displs, types, dst, counts, byte_displs, types, WORLD); }
static void gathered(void) { for (int r = 0; r < 2; r++) holds(dst + displs[r], doubles, r, 0); }
static void transposed(void) { for (int r = 0; r < 2; r++) holds(dst + displs[r], doubles, r, displs[rank]); }
static void scan(void) { MPI_Scan(src, dst, doubles, MPI_DOUBLE, MPI_SUM, WORLD), MPI_Barrier(WORLD); }
static void scanned(void) { for (long i = 0; i < doubles; i++) require(dst[i] == (rank ? total(i) : value(0, i))); }
static void exscan(void) { MPI_Exscan(src, dst, doubles, MPI_DOUBLE, MPI_SUM, WORLD), MPI_Barrier(WORLD); }
static void exscanned(void) { if (rank) from_peer(); }

static void varying(const char *what, long size, void (*step)(void), int ops, void (*check)(void)) {
    if (!begin(what, size)) return;
    for (int r = 0; r < 2; r++) counts[r] = doubles, displs[r] = r * doubles, byte_displs[r] = r * bytes, types[r] = MPI_DOUBLE;
    measure(step, ops, check);
}

static void more(void) {
    for (long size = 8; size <= MiB; size *= 128) {
        run("any_source", size, any_source, 2, from_peer);
        run("ssend", size, synchronous, 2, from_peer);
        run("probe", size, probed, 2, from_peer);
        run("mprobe", size, matched, 2, from_peer);
        run("sendrecv", size, sendrecv, 1, from_peer);
        if (begin("persistent", size)) {
            MPI_Send_init(src, doubles, MPI_DOUBLE, peer, 1, WORLD, &reqs[0]);
            MPI_Recv_init(dst, doubles, MPI_DOUBLE, peer, 1, WORLD, &reqs[1]);
            measure(persistent, 2, from_peer);
            MPI_Request_free(&reqs[0]), MPI_Request_free(&reqs[1]);
        }
        varying("gatherv", size, gatherv, 2, gathered);
        varying("scatterv", size, scatterv, 2, transposed);
        varying("allgatherv", size, allgatherv, 1, gathered);
        varying("alltoallv", size, alltoallv, 1, transposed);
        varying("alltoallw", size, alltoallw, 1, transposed);
        run("scan", size, scan, 1, scanned);
        run("exscan", size, exscan, 1, exscanned);
#if MPI_VERSION >= 4
        if (begin("allreduce_init", size)) {
            MPI_Allreduce_init(src, dst, doubles, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, reqs);
            measure(restart, 1, summed);
            MPI_Request_free(reqs);
        }
        if (size > 8 && begin("partitioned", size)) {
            if (rank == 0) MPI_Psend_init(src, PARTITIONS, doubles / PARTITIONS, MPI_DOUBLE, 1, 1, WORLD, MPI_INFO_NULL, reqs);
            else MPI_Precv_init(dst, PARTITIONS, doubles / PARTITIONS, MPI_DOUBLE, 0, 1, WORLD, MPI_INFO_NULL, reqs);
            measure(partitioned, 1, parts_came);
            MPI_Request_free(reqs);
        }
#endif
    }
    run("waitany", 0, waitany, MANY, all_came);
    irregular(4 * KiB), irregular(MiB);
}

/* ---- several threads at once ---- */

static void *stream_of_one(void *slot) {
    int id = (MPI_Request *)slot - reqs;
    MPI_Request *own = reqs + id * WINDOW;
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < WINDOW; i++) {
            long at = (id * WINDOW + i) * doubles;
            if (rank == 0) MPI_Isend(src + at, doubles, MPI_DOUBLE, 1, id, WORLD, own + i);
            else MPI_Irecv(dst + at, doubles, MPI_DOUBLE, 0, id, WORLD, own + i);
        }
        MPI_Waitall(WINDOW, own, MPI_STATUSES_IGNORE);
        MPI_Sendrecv(NULL, 0, MPI_BYTE, peer, THREADS + id, NULL, 0, MPI_BYTE, peer, THREADS + id, WORLD, MPI_STATUS_IGNORE);
    }
    return NULL;
}
static void streams(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, stream_of_one, reqs + i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
static void streamed(void) { if (rank == 1) holds(dst, THREADS * WINDOW * doubles, 0, 0); }

/* ---- every size, at odd lengths and addresses ---- */

static char *out, *in;
static void odd_pingpong(void) {
    if (rank == 0) MPI_Send(out, bytes, MPI_BYTE, peer, 1, WORLD);
    MPI_Recv(in, bytes, MPI_BYTE, peer, 1, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(out, bytes, MPI_BYTE, peer, 1, WORLD);
}
static void odd_bcast(void) { for (int root = 0; root < 2; root++) MPI_Bcast(rank == root ? out : in, bytes, MPI_BYTE, root, WORLD); }
static void odd_allreduce(void) { MPI_Allreduce(out, in, bytes, MPI_UINT8_T, MPI_SUM, WORLD); }
static void copied(void) { for (long i = 0; i < bytes; i++) require(in[i] == (char)(i % 101 + peer)); }
static void added(void) { for (long i = 0; i < bytes; i++) require(in[i] == (char)(2 * (i % 101) + 1)); }

static void sweep(void) {
    enum { LONGEST = 256 * MiB };
    out = (char *)malloc(LONGEST + 8) + 3, in = (char *)malloc(LONGEST + 8) + 5;
    for (long i = 0; i <= LONGEST; i++) out[i] = i % 101 + rank;
    /* Just past each power of two, where protocols change, and midway to the next. */
    for (long power = 1; power <= LONGEST; power *= 2) {
        long sizes[] = {power == 1 ? 1 : power + 1, power * 3 / 2 + 1};
        for (int i = 0; i < (power >= 16 && power < MiB ? 2 : 1); i++) {
            if (begin("pingpong", sizes[i])) memset(in, 0, bytes = sizes[i]), measure(odd_pingpong, 2, copied);
            if (begin("bcast", sizes[i])) memset(in, 0, bytes = sizes[i]), measure(odd_bcast, 2, copied);
            if (begin("allreduce", sizes[i])) memset(in, 0, bytes = sizes[i]), measure(odd_allreduce, 1, added);
        }
    }
}

int main(int argc, char **argv) {
    const char *group = start(argc, argv);
    if (!strcmp(group, "more")) more();
    else if (!strcmp(group, "sweep")) sweep();
    else if (!strcmp(group, "more-threads"))
        for (long size = 8; size <= 8 * KiB; size *= 1024) run("streams", size, streams, THREADS * 100 * WINDOW, streamed);
    else require(0);
    return MPI_Finalize();
}
