/* The headline cases, portable to any MPI-3.1 library: cases GROUP [FILTER [SCALE]] */
#include "harness.h"

static MPI_Request reqs[8 * DEPTH];
static MPI_Datatype layout;
static MPI_Comm ring;
static MPI_Win win;
static MPI_File file;

/* ---- point to point ---- */

static void exchange(int count, MPI_Datatype type) {
    if (rank == 0) MPI_Send(src, count, type, peer, 1, WORLD);
    MPI_Recv(dst, count, type, peer, 1, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(src, count, type, peer, 1, WORLD);
}
static void pingpong(void) { exchange(doubles, MPI_DOUBLE); }
/* As an application does it: every line is written before the send and read after the receive. */
static void pingpong_fresh(void) {
    for (int turn = 0; turn < 2; turn++) {
        double sum = 0;
        if (rank == turn) {
            for (long i = 0; i < doubles; i += 8) ((volatile double *)src)[i] = src[i];
            MPI_Send(src, doubles, MPI_DOUBLE, peer, 1, WORLD);
        } else {
            MPI_Recv(dst, doubles, MPI_DOUBLE, peer, 1, WORLD, MPI_STATUS_IGNORE);
            for (long i = 0; i < doubles; i += 8) sum += dst[i];
        }
        sink = sum;
    }
}

static void stream(void) {
    for (int i = 0; i < WINDOW; i++) {
        if (rank == 0) MPI_Isend(src + i * doubles, doubles, MPI_DOUBLE, 1, 2, WORLD, &reqs[i]);
        else MPI_Irecv(dst + i * doubles, doubles, MPI_DOUBLE, 0, 2, WORLD, &reqs[i]);
    }
    MPI_Waitall(WINDOW, reqs, MPI_STATUSES_IGNORE);
    if (rank == 0) MPI_Recv(NULL, 0, MPI_BYTE, 1, 3, WORLD, MPI_STATUS_IGNORE);
    else MPI_Send(NULL, 0, MPI_BYTE, 0, 3, WORLD);
}
static void streamed(void) { if (rank == 1) holds(dst, WINDOW * doubles, 0, 0); }

static void halo(void) {
    int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    MPI_Irecv(dst, doubles, MPI_DOUBLE, left, 4, WORLD, &reqs[0]);
    MPI_Irecv(dst + doubles, doubles, MPI_DOUBLE, right, 5, WORLD, &reqs[1]);
    MPI_Isend(src, doubles, MPI_DOUBLE, right, 4, WORLD, &reqs[2]);
    MPI_Isend(src, doubles, MPI_DOUBLE, left, 5, WORLD, &reqs[3]);
    MPI_Waitall(4, reqs, MPI_STATUSES_IGNORE);
}
static void haloed(void) {
    holds(dst, doubles, (rank + ranks - 1) % ranks, 0);
    holds(dst + doubles, doubles, (rank + 1) % ranks, 0);
}

/* DEPTH receives wait, and the messages come in the opposite order. */
static void deep_posted(void) {
    for (int i = 0; i < DEPTH && rank == 1; i++) MPI_Irecv(dst + i, 1, MPI_DOUBLE, 0, i, WORLD, &reqs[i]);
    MPI_Barrier(WORLD);
    for (int i = DEPTH; rank == 0 && i--;) MPI_Send(src + i, 1, MPI_DOUBLE, 1, i, WORLD);
    if (rank == 1) MPI_Waitall(DEPTH, reqs, MPI_STATUSES_IGNORE);
}
static void deep_unexpected(void) {
    for (int i = 0; i < DEPTH && rank == 0; i++) MPI_Isend(src + i, 1, MPI_DOUBLE, 1, i, WORLD, &reqs[i]);
    for (int i = DEPTH; rank == 1 && i--;) MPI_Recv(dst + i, 1, MPI_DOUBLE, 0, i, WORLD, MPI_STATUS_IGNORE);
    if (rank == 0) MPI_Waitall(DEPTH, reqs, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
}
static void matched(void) { if (rank == 1) holds(dst, DEPTH, 0, 0); }

static void p2p(void) {
    long sizes[] = {8, 256, 4 * KiB, 64 * KiB, MiB, 32 * MiB};
    for (int i = 0; i < 6; i++) run("latency", sizes[i], pingpong, 2, from_peer);
    for (int i = 2; i < 5; i++) run("fresh", sizes[i], pingpong_fresh, 2, from_peer);
    for (int i = 0; i < 5; i++) run("stream", sizes[i], stream, WINDOW, streamed);
    run("halo", 512, halo, 1, haloed);
    run("halo", 32 * KiB, halo, 1, haloed);
    run("deep-posted", 0, deep_posted, DEPTH, matched);
    run("deep-unexpected", 0, deep_unexpected, DEPTH, matched);
}
static void p2p_short(void) {
    run("latency", 8, pingpong, 2, from_peer);
    run("latency", 16 * KiB, pingpong, 2, from_peer);
    run("stream", 8, stream, WINDOW, streamed);
    run("stream", MiB, stream, WINDOW, streamed);
}

/* ---- collectives ---- */

static void barrier(void) { MPI_Barrier(WORLD); }
/* The root moves, so that one rank cannot run ahead of the others. */
static void bcast(void) {
    for (int root = 0; root < 2; root++) MPI_Bcast(rank == root ? src : dst, doubles, MPI_DOUBLE, root, WORLD);
}
static void broadcast(void) { holds(dst, doubles, rank == 1 ? 0 : 1, 0); }
static void reduce(void) {
    for (int root = 0; root < 2; root++) MPI_Reduce(src, dst, doubles, MPI_DOUBLE, MPI_SUM, root, WORLD);
}
static void allreduce(void) { MPI_Allreduce(src, dst, doubles, MPI_DOUBLE, MPI_SUM, WORLD); }
static void iallreduce(void) {
    MPI_Iallreduce(src, dst, doubles, MPI_DOUBLE, MPI_SUM, WORLD, reqs);
    MPI_Wait(reqs, MPI_STATUS_IGNORE);
}
static void summed(void) { for (long i = 0; i < doubles && rank < 2; i++) require(dst[i] == total(i)); }
static void reduce_scatter(void) { MPI_Reduce_scatter_block(src, dst, doubles, MPI_DOUBLE, MPI_SUM, WORLD); }
static void scattered(void) { for (long i = 0; i < doubles; i++) require(dst[i] == total(rank * doubles + i)); }
static void allgather(void) { MPI_Allgather(src, doubles, MPI_DOUBLE, dst, doubles, MPI_DOUBLE, WORLD); }
static void gathered(void) { for (int r = 0; r < ranks; r++) holds(dst + r * doubles, doubles, r, 0); }
static void alltoall(void) { MPI_Alltoall(src, doubles, MPI_DOUBLE, dst, doubles, MPI_DOUBLE, WORLD); }
static void transposed(void) { for (int r = 0; r < ranks; r++) holds(dst + r * doubles, doubles, r, rank * doubles); }
static void neighbors(void) { MPI_Neighbor_allgather(src, doubles, MPI_DOUBLE, dst, doubles, MPI_DOUBLE, ring); }

static void comm_dup(void) { MPI_Comm c; MPI_Comm_dup(WORLD, &c); MPI_Comm_free(&c); }
static void comm_split(void) { MPI_Comm c; MPI_Comm_split(WORLD, 0, -rank, &c); MPI_Comm_free(&c); }

static void coll(void) {
    long sizes[] = {8, 8 * KiB, 256 * KiB, 8 * MiB};
    run("barrier", 0, barrier, 1, NULL);
    for (int i = 0; i < 4; i++) run("allreduce", sizes[i], allreduce, 1, summed);
    for (int i = 0; i < 4; i++) run("bcast", sizes[i], bcast, 2, broadcast);
    for (int i = 0; i < 3; i += 2) {
        run("reduce", sizes[i], reduce, 2, summed);
        run("reduce_scatter", sizes[i], reduce_scatter, 1, scattered);
        run("allgather", sizes[i], allgather, 1, gathered);
        run("alltoall", sizes[i], alltoall, 1, transposed);
        run("iallreduce", sizes[i], iallreduce, 1, summed);
    }
    MPI_Cart_create(WORLD, 1, &ranks, (int[]){1}, 0, &ring);
    run("neighbor", 512, neighbors, 1, haloed);
    MPI_Comm_free(&ring);
    run("comm_dup", 0, comm_dup, 1, NULL);
    run("comm_split", 0, comm_split, 1, NULL);
}
static void crowd(void) {
    run("barrier", 0, barrier, 1, NULL);
    run("allreduce", 8, allreduce, 1, summed);
    run("allreduce", 256 * KiB, allreduce, 1, summed);
    run("bcast", 8 * KiB, bcast, 2, broadcast);
    run("alltoall", KiB, alltoall, 1, transposed);
    run("halo", 4 * KiB, halo, 1, haloed);
}

/* ---- derived datatypes ---- */

static void typed(void) { exchange(1, layout); }
static void packed(void) { int at = 0; MPI_Pack(src, 1, layout, dst, BUFFER, &at, WORLD); }
static long run_length, run_stride; /* in doubles: the layout is runs of one length, evenly spaced */
static void strided(void) {
    for (long i = 0; i < doubles / run_length * run_stride; i++)
        require(dst[i] == (i % run_stride < run_length ? value(peer, i) : 0));
}
static void compacted(void) {
    for (long i = 0; i < doubles; i++) require(dst[i] == value(rank, i * run_stride));
}
static void with_layout(long length, long stride, void (*step)(void), int ops, void (*check)(void)) {
    run_length = length, run_stride = stride;
    MPI_Type_commit(&layout);
    measure(step, ops, check);
    MPI_Type_free(&layout);
}
static void type_life(void) {
    MPI_Datatype t;
    MPI_Type_create_subarray(3, (int[]){64, 64, 64}, (int[]){62, 62, 2}, (int[]){1, 1, 1}, MPI_ORDER_C, MPI_DOUBLE, &t);
    MPI_Type_commit(&t);
    MPI_Type_free(&t);
}
static void types(void) {
    for (long size = 4 * KiB; size <= MiB; size *= 256) {
        if (!begin("vector", size)) continue;
        MPI_Type_vector(doubles, 1, 2, MPI_DOUBLE, &layout);
        with_layout(1, 2, typed, 2, strided);
    }
    if (begin("face", 64 * KiB)) {
        int rows = doubles / 2 / 8;
        doubles = rows * 2 * 8;
        MPI_Type_create_subarray(3, (int[]){rows, 8, 66}, (int[]){rows, 8, 2}, (int[]){0, 0, 0}, MPI_ORDER_C, MPI_DOUBLE, &layout);
        with_layout(2, 66, typed, 2, strided);
    }
    if (begin("structs", 256 * KiB)) {
        MPI_Datatype fields, record;
        MPI_Type_create_struct(2, (int[]){3, 2}, (MPI_Aint[]){0, 24}, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &fields);
        MPI_Type_create_resized(fields, 0, 56, &record);
        MPI_Type_contiguous(doubles / 4, record, &layout);
        MPI_Type_free(&fields), MPI_Type_free(&record);
        with_layout(4, 7, typed, 2, strided);
    }
    if (begin("pack", 64 * KiB)) {
        MPI_Type_vector(doubles, 1, 3, MPI_DOUBLE, &layout);
        with_layout(1, 3, packed, 1, compacted);
    }
    run("create", 0, type_life, 1, NULL);
}

/* ---- one-sided: rank 0 works, rank 1 waits in the barrier that follows ---- */

static double *exposed;
static long steps;
static void put(void) { if (!rank) MPI_Put(src, doubles, MPI_DOUBLE, 1, 0, doubles, MPI_DOUBLE, win), MPI_Win_flush(1, win); }
static void was_put(void) { MPI_Win_sync(win); if (rank) holds(exposed, doubles, 0, 0); }
static void accumulate(void) {
    if (!rank) MPI_Accumulate(src, doubles, MPI_DOUBLE, 1, 0, doubles, MPI_DOUBLE, MPI_SUM, win), MPI_Win_flush(1, win);
    steps++;
}
static void accumulated(void) {
    MPI_Win_sync(win);
    for (long i = 0; i < doubles && rank; i++) require(exposed[i] == steps * value(0, i));
}
static void fetch_add(void) {
    long one = 1, old = steps;
    if (!rank) MPI_Fetch_and_op(&one, &old, MPI_LONG, 1, 0, MPI_SUM, win), MPI_Win_flush(1, win);
    require(old == steps++);
}
static void fence_put(void) {
    MPI_Put(src, doubles, MPI_DOUBLE, peer, 0, doubles, MPI_DOUBLE, win);
    MPI_Win_fence(0, win);
}
static void fenced(void) { holds(exposed, doubles, peer, 0); }
static void on_window(int allocate, const char *what, long size, void (*step)(void), void (*check)(void)) {
    char name[48];
    snprintf(name, sizeof name, "%s-%s", allocate ? "allocate" : "create", what);
    if (!begin(name, size)) return;
    if (allocate) MPI_Win_allocate(bytes, 8, MPI_INFO_NULL, WORLD, &exposed, &win);
    else MPI_Win_create(exposed = dst, bytes, 8, MPI_INFO_NULL, WORLD, &win);
    memset(exposed, 0, bytes);
    steps = 0;
    if (step == fence_put) MPI_Win_fence(0, win);
    else MPI_Win_lock_all(0, win), MPI_Win_sync(win);
    measure(step, 1, check);
    if (step != fence_put) MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}
static void rma(void) {
    for (int allocate = 2; allocate--;) {
        on_window(allocate, "put", 8, put, was_put);
        on_window(allocate, "put", 256 * KiB, put, was_put);
        on_window(allocate, "acc", 8 * KiB, accumulate, accumulated);
        on_window(allocate, "fetch_add", 0, fetch_add, NULL);
        on_window(allocate, "fence", 8, fence_put, fenced);
    }
}

/* ---- files: the ranks' blocks interleave ---- */

static void write_all(void) { MPI_File_write_at_all(file, 0, src, doubles, MPI_DOUBLE, MPI_STATUS_IGNORE); }
static void read_all(void) { MPI_File_read_at_all(file, 0, dst, doubles, MPI_DOUBLE, MPI_STATUS_IGNORE); }
static void read_back(void) { read_all(); holds(dst, doubles, rank, 0); }
static void on_file(const char *what, int block, void (*step)(void)) {
    if (!begin(what, 4 * MiB)) return;
    doubles -= doubles % block;
    MPI_Type_vector(doubles / block, block, block * ranks, MPI_DOUBLE, &layout);
    MPI_Type_commit(&layout);
    MPI_File_open(WORLD, "cases.dat", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 8L * block * rank, MPI_DOUBLE, layout, "native", MPI_INFO_NULL);
    write_all();
    measure(step, 1, read_back);
    MPI_File_close(&file);
    MPI_Type_free(&layout);
    MPI_Barrier(WORLD);
}
static void io(void) {
    on_file("write-64B-blocks", 8, write_all);
    on_file("read-64B-blocks", 8, read_all);
    on_file("write-64K-blocks", 8 * KiB, write_all);
    on_file("read-64K-blocks", 8 * KiB, read_all);
}

static void network(void) {
    p2p_short();
    run("allreduce", 8, allreduce, 1, summed), run("allreduce", MiB, allreduce, 1, summed);
}

int main(int argc, char **argv) {
    const char *group = start(argc, argv);
    if (!strcmp(group, "start")) {
        int n = 1;
        MPI_Allreduce(MPI_IN_PLACE, &n, 1, MPI_INT, MPI_SUM, WORLD);
        require(n == ranks);
        if (rank == 0) printf("ranks %d\n", ranks);
    } else if (!strcmp(group, "p2p")) p2p();
    else if (!strcmp(group, "threads")) p2p_short();
    else if (!strcmp(group, "tcp") || !strcmp(group, "ofi")) network();
    else if (!strcmp(group, "coll")) coll();
    else if (!strcmp(group, "crowd")) crowd();
    else if (!strcmp(group, "types")) types();
    else if (!strcmp(group, "rma")) rma();
    else if (!strcmp(group, "io")) io();
    else require(0);
    return MPI_Finalize();
}
