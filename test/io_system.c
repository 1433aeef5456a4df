/* What reaches the system, and what comes of its failures. This program stands in for the C library's calls. */
// ranks: 1 2 4
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "support/io.h"

enum { COUNT = 1 << 16 };
static const char NAME[] = "system.dat";
static MPI_File file;
static MPI_Status status;
static MPI_Request request;
static int out[COUNT], in[COUNT];

/* Calls fail from the offset `limit` on, move at most `most` bytes, wait while `held`, and take `delay` us. */
static _Atomic long limit = LONG_MAX, most = LONG_MAX, calls, held, delay;

static ssize_t mock(long number, int failure, int descriptor, uintptr_t bytes, size_t len, off_t offset) {
    while (held) sched_yield();
    if (delay) usleep(delay);
    long made = calls++;
    if (most != LONG_MAX) sched_yield();
    if (most != LONG_MAX && made % 3 == 0) return errno = EINTR, -1;
    if (offset >= limit) return errno = failure, -1;
    if ((long)len > limit - offset) len = limit - offset;
    return syscall(number, descriptor, bytes, (long)len < most ? (long)len : most, offset);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t len, off_t offset) {
    return mock(SYS_pwrite64, ENOSPC, descriptor, (uintptr_t)bytes, len, offset);
}

ssize_t pread(int descriptor, void *bytes, size_t len, off_t offset) {
    return mock(SYS_pread64, EIO, descriptor, (uintptr_t)bytes, len, offset);
}

static void refill(void) {
    for (int i = 0; i < COUNT; i++) out[i] = (int)mix(seed++ + ((uint64_t)rank << 40)), in[i] = 0;
    calls = 0;
}

static void read_back(void) {
    OK(MPI_File_read_at_all(file, 0, in, COUNT, MPI_INT, &status));
    CHECK(memcmp(in, out, sizeof in) == 0);
}

static void small_pieces_take_few_calls(void) {
    interleave(file, MPI_INT, 4, "native");
    refill();
    OK(MPI_File_write_at_all(file, 0, out, COUNT, MPI_INT, &status));
    read_back();
    CHECK(calls >= 2 && calls < 10);
    hint(file, "collective_buffering", "false");
    refill();
    OK(MPI_File_write_at_all(file, 0, out, 400, MPI_INT, &status));
    EQUAL(calls, size > 1 ? 100 : 1);
    hint(file, "collective_buffering", "true");
}

static void short_calls_are_continued(void) {
    refill();
    most = 1001;
    OK(MPI_File_write_at_all(file, 0, out, COUNT, MPI_INT, &status));
    read_back();
    most = LONG_MAX;
}

/* The first rank's data ends before the trouble, so it must not hear of it. */
static void failures_reach_the_right_ranks(const char *buffering) {
    enum { FITTING = 20000 };
    CASE("with buffering %s", buffering);
    hint(file, "romio_cb_write", buffering), hint(file, "romio_cb_read", buffering);
    int spared = rank == 0 && size > 1, count = spared ? FITTING - 100 : COUNT, done = spared ? count : FITTING;
    refill();
    limit = 4L * size * FITTING;
    FAILS(MPI_File_write_at_all(file, 0, out, count, MPI_INT, &status), spared ? MPI_SUCCESS : MPI_ERR_NO_SPACE);
    EQUAL(count_of(&status, MPI_INT), done);
    FAILS(MPI_File_read_at_all(file, 0, in, count, MPI_INT, &status), spared ? MPI_SUCCESS : MPI_ERR_IO);
    EQUAL(count_of(&status, MPI_INT), done);
    CHECK(memcmp(in, out, 4 * done) == 0);
    OK(MPI_File_iwrite_at_all(file, 0, out, count, MPI_INT, &request));
    FAILS(MPI_Wait(&request, &status), spared ? MPI_SUCCESS : MPI_ERR_NO_SPACE);
    MPI_Barrier(WORLD);
    limit = LONG_MAX;
}

/* The call returns while the system is still busy, and the write then ends with no help from MPI. */
static void writes_proceed_alone(int collective) {
    MPI_File_set_view(file, sizeof out * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    refill();
    held = 1;
    OK((collective ? MPI_File_iwrite_all : MPI_File_iwrite)(file, out, COUNT, MPI_INT, &request));
    int done;
    MPI_Test(&request, &done, &status);
    CHECK(!done);
    held = 0;
    while (peek(NAME, sizeof out * rank, in, sizeof in), memcmp(in, out, sizeof in) != 0) sched_yield();
    OK(MPI_Wait(&request, &status));
}

/* Even pieces that would be aggregated reach the file while no rank is in MPI. */
static void interleaved_writes_proceed_alone(void) {
    enum { INTS = 2000 };
    interleave(file, MPI_INT, 1, "native");
    refill();
    OK(MPI_File_iwrite_all(file, out, INTS, MPI_INT, &request));
    for (int i = 0; i < INTS; i++) {
        while (peek(NAME, 4 * (i * size + rank), in, 4), in[0] != out[i]) sched_yield();
    }
    OK(MPI_Wait(&request, &status));
    EQUAL(count_of(&status, MPI_INT), INTS);
}

/* Once all ranks wait, they aggregate what is left. Single pieces are so slow here that little else could finish. */
static void waiting_ranks_aggregate(void) {
    refill();
    MPI_Barrier(WORLD);
    delay = 1000;
    OK(MPI_File_iwrite_at_all(file, 0, out, COUNT, MPI_INT, &request));
    OK(MPI_Wait(&request, &status));
    delay = 0;
    CHECK(calls < COUNT / 2);
    read_back();
}

static void *write_or_read(void *thread) {
    enum { INTS = 1000 };
    int values[INTS];
    for (int round = 0; round < 30; round++) {
        for (int i = 0; i < INTS; i++) values[i] = (round * size + rank) * 2 + (thread != NULL);
        OK(MPI_File_write_at(file, 0, values, INTS, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, values, INTS, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < INTS; i++) EQUAL(values[i], values[0]);
    }
    return NULL;
}

/* Each access takes many system calls, and two threads of every rank compete. */
static void atomic_accesses_do_not_mix(void) {
    pthread_t other;
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    most = 1000;
    pthread_create(&other, NULL, write_or_read, &file);
    write_or_read(NULL);
    pthread_join(other, NULL);
    most = LONG_MAX;
    MPI_File_set_atomicity(file, 0);
}

static void closing_waits_for_freed_requests(void) {
    MPI_File other;
    refill();
    OK(MPI_File_open(WORLD, NAME, MPI_MODE_WRONLY, MPI_INFO_NULL, &other));
    OK(MPI_File_iwrite_at(other, sizeof out * rank, out, COUNT, MPI_INT, &request));
    MPI_Request_free(&request);
    OK(MPI_File_close(&other));
    peek(NAME, sizeof out * rank, in, sizeof in);
    CHECK(memcmp(in, out, sizeof in) == 0);
}

int main(void) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    learn_place();
    file = scratch_file(WORLD, NAME);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    small_pieces_take_few_calls();
    short_calls_are_continued();
    failures_reach_the_right_ranks("enable");
    failures_reach_the_right_ranks("disable");
    writes_proceed_alone(0);
    hint(file, "collective_buffering", "true");
    writes_proceed_alone(1);
    interleaved_writes_proceed_alone();
    waiting_ranks_aggregate();
    closing_waits_for_freed_requests();
    atomic_accesses_do_not_mix();
    OK(MPI_File_close(&file));
    return MPI_Finalize();
}
