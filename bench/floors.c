/* The work of some headline cases in plain C, with no matching, checks or requests: floors GROUP [FILTER [SCALE]]
 * Each case prints the best of several methods. MPI only starts the ranks and compares their clocks.
 */
#include "harness.h"

#include <sys/uio.h>

enum { LINE = 64, FLAGS = 256, AREA = MiB };

typedef struct {
    _Alignas(LINE) _Atomic long turn;
    double first;
} flag;

static struct {
    flag flags[2][FLAGS];
    struct { _Alignas(2 * LINE) _Atomic long count; } consumed[2];
    struct { int pid; double *src, *dst; } ranks[2];
    _Alignas(4096) char areas[2][AREA];
} *shared;

/* The method: pieces of this size through shared memory, or zero for each rank to have the kernel copy half. */
static long piece, pauses;
static long sent, received;

static void relax(void) {
#ifdef __x86_64__
    for (int i = 0; i < pauses; i++) __builtin_ia32_pause();
#endif
}
static void copy(void *to, const void *from, long length) {
#ifdef __x86_64__
    if (length >= KiB) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory");
        return;
    }
#endif
    memcpy(to, from, length);
}
static void raise_flag(double first) {
    flag *own = &shared->flags[rank][++sent % FLAGS];
    own->first = first;
    atomic_store_explicit(&own->turn, sent, memory_order_release);
    __builtin_prefetch(&shared->flags[rank][(sent + 3) % FLAGS], 1);
}
static double await_flag(void) {
    flag *theirs = &shared->flags[peer][++received % FLAGS];
    while (atomic_load_explicit(&theirs->turn, memory_order_acquire) != received) relax();
    return theirs->first;
}

/* Moves `count` consecutive messages. Both directions use one area, so a sender writes what it has just read. */
static void transfer(int sender, long count) {
    long room = (bytes < piece ? bytes + LINE - 1 : piece) / LINE * LINE,  freed = sent, used = 0;
    long depth = piece == 0 ? 0 : AREA / 2 / room < FLAGS / 2 ? AREA / 2 / room : FLAGS / 2;
    for (long message = 0; message < count; message++) {
        long start = message * bytes, half = bytes / 2;
        if (bytes == 8) {
            if (rank == sender) raise_flag(src[message]);
            else dst[message] = await_flag();
        } else if (piece == 0) {
            char *out = (char *)shared->ranks[sender].src + start, *in = (char *)shared->ranks[!sender].dst + start;
            struct iovec from = {out + (rank == sender) * half, half}, to = {in + (rank == sender) * half, half};
            raise_flag(0), await_flag();
            if (rank == sender) require(process_vm_writev(shared->ranks[peer].pid, &from, 1, &to, 1, 0) == half);
            else require(process_vm_readv(shared->ranks[peer].pid, &to, 1, &from, 1, 0) == half);
            raise_flag(0), await_flag();
        } else for (long at = 0; at < bytes; at += piece, used = used + 1 == depth ? 0 : used + 1) {
            long length = bytes - at < piece ? bytes - at : piece;
            if (rank == sender) {
                while (sent - freed >= depth) freed = shared->consumed[peer].count;
                copy(shared->areas[0] + used * room, (char *)src + start + at, length);
                raise_flag(0);
            } else {
                await_flag();
                copy((char *)dst + start + at, shared->areas[0] + used * room, length);
                atomic_store_explicit(&shared->consumed[rank].count, received, memory_order_release);
            }
        }
    }
}

static void pingpong(void) { transfer(0, 1), transfer(1, 1); }
static void pingpong_fresh(void) {
    for (int turn = 0; turn < 2; turn++) {
        double sum = 0;
        for (long i = 0; i < doubles && rank == turn; i += 8) ((volatile double *)src)[i] = src[i];
        transfer(turn, 1);
        for (long i = 0; i < doubles && rank != turn; i += 8) sum += dst[i];
        sink = sum;
    }
}
static void stream(void) {
    transfer(0, WINDOW);
    if (rank == 1) raise_flag(0);
    else await_flag();
}
static void streamed(void) { if (rank == 1) holds(dst, WINDOW * doubles, 0, 0); }

/* Two messages each way, under one flag. The ranks swap areas at each step. */
static void halo(void) {
    static long step;
    char *out = shared->areas[(++step + rank) % 2], *in = shared->areas[(step + peer) % 2];
    copy(out, src, bytes), copy(out + bytes, src, bytes);
    raise_flag(0), await_flag();
    copy(dst, in, 2 * bytes);
}

static void best(const char *what, long size, void (*step)(void), int ops, void (*check)(void)) {
    if (!begin(what, size)) return;
    timing least = {1e18, 0};
    for (piece = 0; piece <= 128 * KiB && piece < 2 * bytes + 16 * KiB; piece = piece ? 2 * piece : 8 * KiB) {
        for (pauses = 0; pauses < (bytes <= 4 * KiB ? 3 : 1) && (piece || bytes > 4 * KiB); pauses++) {
            timing t = timed(step, ops, check);
            /* Only times at one distance can be compared, and the last distance seen is the one kept. */
            if (t.microseconds < least.microseconds || t.distance > 1.4 * least.distance || least.distance > 1.4 * t.distance) least = t;
        }
    }
    print(least);
}

static int file;
static void each_block(int writing) {
    for (long at = 0; at < bytes; at += 64 * KiB) {
        long offset = 2 * at + rank * 64 * KiB;
        require((writing ? pwrite(file, (char *)src + at, 64 * KiB, offset) : pread(file, (char *)dst + at, 64 * KiB, offset)) > 0);
    }
}
static void write_blocks(void) { each_block(1); }
static void read_blocks(void) { each_block(0); }
static void read_back(void) { read_blocks(), holds(dst, doubles, rank, 0); }

int main(int argc, char **argv) {
    const char *group = start(argc, argv);
    shared = share("floors.memory", sizeof *shared);
    shared->ranks[rank].pid = getpid(), shared->ranks[rank].src = src, shared->ranks[rank].dst = dst;
    MPI_Barrier(WORLD);
    if (!strcmp(group, "p2p")) {
        long sizes[] = {8, 256, 4 * KiB, 64 * KiB, MiB, 32 * MiB};
        for (int i = 0; i < 6; i++) best("latency", sizes[i], pingpong, 2, from_peer);
        for (int i = 2; i < 5; i++) best("fresh", sizes[i], pingpong_fresh, 2, from_peer);
        for (int i = 0; i < 5; i++) best("stream", sizes[i], stream, WINDOW, streamed);
        best("halo", 512, halo, 1, from_peer), best("halo", 32 * KiB, halo, 1, from_peer);
    } else if (!strcmp(group, "threads")) {
        best("latency", 8, pingpong, 2, from_peer), best("latency", 16 * KiB, pingpong, 2, from_peer);
        best("stream", 8, stream, WINDOW, streamed), best("stream", MiB, stream, WINDOW, streamed);
    } else {
        file = open("floors.dat", O_CREAT | O_RDWR, 0600);
        run("write-64K-blocks", 4 * MiB, write_blocks, 1, read_back);
        run("read-64K-blocks", 4 * MiB, read_blocks, 1, read_back);
        if (rank == 0) unlink("floors.dat");
    }
    return MPI_Finalize();
}
