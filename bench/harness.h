/* Times cases and prints "name microseconds distance", one a line. Every case checks the data that it moved. */
#include <fcntl.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { KiB = 1024, MiB = 1024 * KiB, BUFFER = 96 * MiB, WINDOW = 64, DEPTH = 1024, SAMPLES = 5 };
#define WORLD MPI_COMM_WORLD

static int rank, ranks, peer;
static long bytes, doubles; /* size of the running case */
static double *src, *dst;
static double scale = 1;
static const char *filter = "", *running;
static volatile double sink __attribute__((unused));

static double value(int owner, long i) { return owner * 1000 + i % 997; }
static inline double total(long i) { return 500.0 * ranks * (ranks - 1) + (double)ranks * (i % 997); }

static void require(int ok) {
    if (ok) return;
    fprintf(stderr, "WRONG RESULT in %s on rank %d\n", running, rank);
    MPI_Abort(WORLD, 3);
}
static inline void holds(const double *got, long n, int owner, long from) {
    for (long i = 0; i < n; i++) require(got[i] == value(owner, from + i));
}

static double batch(void (*step)(void), long n) {
    MPI_Barrier(WORLD);
    double t = MPI_Wtime();
    for (long i = 0; i < n; i++) step();
    t = MPI_Wtime() - t;
    MPI_Allreduce(MPI_IN_PLACE, &t, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return t;
}
/* Zeros that the two ranks share, with no help from MPI. */
static void *share(const char *name, long length) {
    int fd = open(name, O_CREAT | O_RDWR, 0600);
    require(fd >= 0 && ftruncate(fd, length) == 0);
    MPI_Barrier(WORLD);
    if (rank == 0) unlink(name);
    return mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}
/* The time that one cache line takes between the two ranks. A hypervisor moves cores, so only figures taken at a
 * like distance can be compared. */
static double distance(void) {
    enum { TRIPS = 500 };
    static _Atomic long *line;
    static long turn;
    if (ranks > 2) return 1;
    if (!line) line = share("distance.line", 4096);
    MPI_Barrier(WORLD);
    double t = MPI_Wtime();
    for (int i = 0; i < TRIPS; i++, turn += 2) {
        while (atomic_load_explicit(line, memory_order_acquire) != turn + rank) {}
        atomic_store_explicit(line, turn + rank + 1, memory_order_release);
    }
    return (MPI_Wtime() - t) / TRIPS / 2 * 1e6;
}
static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Names a case and resets the buffers; false when the filter drops it. */
static int begin(const char *what, long size) {
    static char name[64];
    if (size >= MiB && size % MiB == 0) snprintf(name, sizeof name, "%s/%ldM", what, size / MiB);
    else if (size >= KiB && size % KiB == 0) snprintf(name, sizeof name, "%s/%ldK", what, size / KiB);
    else if (size) snprintf(name, sizeof name, "%s/%ld", what, size);
    else snprintf(name, sizeof name, "%s", what);
    if (!strstr(name, filter)) return 0;
    running = name;
    doubles = size * scale / 8 < 1 ? 1 : size * scale / 8;
    bytes = 8 * doubles;
    long used = bytes * WINDOW + MiB < BUFFER ? bytes * WINDOW + MiB : BUFFER;
    memset(dst, 0, used);
    return 1;
}
typedef struct { double microseconds, distance; } timing;

/* The median time of one of the `ops` operations in a step. */
static timing timed(void (*step)(void), int ops, void (*check)(void)) {
    long n = 1;
    batch(step, 1);
    while (batch(step, n) < 0.005) n *= 2;
    double t[SAMPLES], d[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) d[i] = distance(), t[i] = batch(step, n) / n / ops;
    qsort(t, SAMPLES, sizeof *t, ascending);
    qsort(d, SAMPLES, sizeof *d, ascending);
    if (check) check();
    return (timing){t[SAMPLES / 2] * 1e6, d[SAMPLES / 2]};
}
static void print(timing t) {
    if (rank == 0) printf("%s %.5g %.3g\n", running, t.microseconds, t.distance), fflush(stdout);
}
static inline void measure(void (*step)(void), int ops, void (*check)(void)) { print(timed(step, ops, check)); }
static inline void run(const char *what, long size, void (*step)(void), int ops, void (*check)(void)) {
    if (begin(what, size)) measure(step, ops, check);
}
static inline void from_peer(void) { holds(dst, doubles, peer, 0); }

/* Starts MPI from the arguments GROUP [FILTER [SCALE]], and returns the group. FILTER keeps the cases whose name
 * contains it, and SCALE multiplies every size. */
static const char *start(int argc, char **argv) {
    const char *group = running = argc > 1 ? argv[1] : "start";
    if (argc > 2) filter = argv[2];
    if (argc > 3) scale = atof(argv[3]);
    int wanted = strstr(group, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, given;
    MPI_Init_thread(&argc, &argv, wanted, &given);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    require(given >= wanted);
    peer = rank ^ 1;
    if (!strcmp(group, "start")) return group;

    require(ranks >= 2 && scale > 0 && scale <= 1.4);
    src = aligned_alloc(4096, BUFFER), dst = aligned_alloc(4096, BUFFER);
    long filled = ranks > 2 ? MiB : BUFFER / 8;
    for (long i = 0; i < filled; i++) src[i] = value(rank, i);
    return group;
}
