/* Each way to open and close an epoch, on each kind of window, and what the locks promise. */
// ranks: 1 2 4
// also with: osc=pt2pt
// also with: btl_sm_single_copy_mechanism=none
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "support/rma.h"

enum { LONGS = 40000, THREADS = 3 };
static long sent[LONGS], got[LONGS];
static int next, previous;

static MPI_Group group_of(MPI_Win win, int member) {
    MPI_Group all, one;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &member, &one);
    MPI_Group_free(&all);
    return one;
}

static void fill(int count, int round) {
    for (int i = 0; i < count; i++) sent[i] = mix(i + round) + rank;
}

static void holds(const long *values, int count, int round, int from) {
    for (int i = 0; i < count; i++) EQUAL(values[i], (long)mix(i + round) + from);
}

static void fences(Window *w) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    for (int round = 0; round < 12; round++) {
        int count = round % 4 ? 1 + round : LONGS;
        fill(count, round);
        MPI_Put(sent, count, MPI_LONG, next, w->start[next], count, MPI_LONG, w->win);
        MPI_Win_fence(0, w->win);
        holds(w->memory, count, round, previous);
        MPI_Get(got, count, MPI_LONG, previous, w->start[previous], count, MPI_LONG, w->win);
        MPI_Win_fence(round == 11 ? MPI_MODE_NOSUCCEED : 0, w->win);
        holds(got, count, round, (previous + size - 1) % size);
    }
}

static void posts_and_starts(Window *w) {
    MPI_Group origin = group_of(w->win, previous), target = group_of(w->win, next);
    for (int round = 0; round < 6; round++) {
        int count = round % 3 ? 3 : LONGS, ended;
        fill(count, round);
        MPI_Win_post(origin, 0, w->win);
        if (round == 0) {
            MPI_Win_test(w->win, &ended);
            CHECK(!ended);
            MPI_Barrier(WORLD);
        }
        MPI_Win_start(target, 0, w->win);
        MPI_Put(sent, count, MPI_LONG, next, w->start[next], count, MPI_LONG, w->win);
        MPI_Win_complete(w->win);
        if (round % 2) MPI_Win_wait(w->win);
        else do MPI_Win_test(w->win, &ended); while (!ended);
        holds(w->memory, count, round, previous);
    }
    MPI_Group_free(&origin), MPI_Group_free(&target);
}

static void clear(Window *w) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, w->win);
    memset(w->memory, 0, sizeof sent);
    MPI_Win_unlock(rank, w->win);
    MPI_Barrier(WORLD);
}

/* Writers raise two counters, one at a time, by plain gets and puts; readers must see them equal. */
static void locks_exclude(Window *w) {
    enum { ROUNDS = 30 };
    clear(w);
    for (int round = 0; round < 2 * ROUNDS + 1; round++) {
        int writes = round % 2;
        long pair[2];
        if (round == 2 * ROUNDS) MPI_Barrier(WORLD);
        if (round % 4 == 2) MPI_Win_lock_all(0, w->win);
        else MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, w->win);
        MPI_Get(pair, 2, MPI_LONG, 0, w->start[0], 2, MPI_LONG, w->win);
        MPI_Win_flush(0, w->win);
        EQUAL(pair[0], pair[1]);
        if (round == 2 * ROUNDS) EQUAL(pair[0], ROUNDS * size);
        for (int i = 0; i < 2 && writes; i++) {
            pair[i]++;
            MPI_Put(&pair[i], 1, MPI_LONG, 0, w->start[0] + i * sizeof(long), 1, MPI_LONG, w->win);
            MPI_Win_flush(0, w->win);
            sched_yield();
        }
        if (round % 4 == 2) MPI_Win_unlock_all(w->win);
        else MPI_Win_unlock(0, w->win);
    }
    /* Shared locks do not exclude one another. */
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    MPI_Barrier(WORLD);
    MPI_Win_unlock(0, w->win);
}

/* A rank that only spins on its own window still lets an update in, even one that nobody flushes. */
static void polling(Window *w) {
    long one = 1, seen = 0;
    clear(w);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    MPI_Accumulate(&one, 1, MPI_LONG, next, w->start[next], 1, MPI_LONG, MPI_SUM, w->win);
    while (!seen) {
        MPI_Fetch_and_op(NULL, &seen, MPI_LONG, rank, w->start[rank], MPI_NO_OP, w->win);
        MPI_Win_flush(rank, w->win);
    }
    EQUAL(seen, 1);
    MPI_Win_unlock_all(w->win);
    MPI_Barrier(WORLD);
}

/* The others call no MPI until rank 0 is through. */
static void while_targets_compute(Window *w) {
    char flag[] = "computing-XXXXXX";
    if (rank == 0) close(mkstemp(flag));
    MPI_Bcast(flag, sizeof flag, MPI_CHAR, 0, WORLD);
    MPI_Barrier(WORLD);
    for (int to = 1; to < size && rank == 0; to++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, to, 0, w->win);
        for (int count = 4; count <= LONGS; count *= 100) {
            fill(count, to);
            MPI_Put(sent, count, MPI_LONG, to, w->start[to], count, MPI_LONG, w->win);
            MPI_Win_flush(to, w->win);
            MPI_Accumulate(sent, count, MPI_LONG, to, w->start[to], count, MPI_LONG, MPI_BOR, w->win);
            MPI_Win_flush(to, w->win);
            MPI_Get(got, count, MPI_LONG, to, w->start[to], count, MPI_LONG, w->win);
            MPI_Win_flush(to, w->win);
            holds(got, count, to, 0);
        }
        MPI_Win_unlock(to, w->win);
    }
    if (rank == 0) unlink(flag);
    while (!access(flag, F_OK)) sched_yield();
    if (rank) holds(w->memory, LONGS, rank, 0);
}

static void *draw_tickets(void *window) {
    Window *w = window;
    for (long round = 0, one = 1, last = -1, ticket; round < 100; round++, last = ticket) {
        MPI_Fetch_and_op(&one, &ticket, MPI_LONG, next, w->start[next], MPI_SUM, w->win);
        MPI_Win_flush(next, w->win);
        CHECK(ticket > last);
    }
    return NULL;
}

static void threads(Window *w) {
    pthread_t ids[THREADS];
    clear(w);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < THREADS; i++) pthread_create(&ids[i], NULL, draw_tickets, w);
    for (int i = 0; i < THREADS; i++) pthread_join(ids[i], NULL);
    MPI_Barrier(WORLD);
    MPI_Win_sync(w->win);
    EQUAL(*(long *)w->memory, 100 * THREADS);
    MPI_Win_unlock_all(w->win);
}

int main(void) {
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    learn_place();
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int kind = 0; kind < KINDS; kind++) {
        CASE("(window kind %d)", kind);
        Window w = open_window(kind, sizeof sent);
        int needs_kernel = kind == HEAP || kind == DYNAMIC_HEAP || kind == MIXED;
        fences(&w);
        posts_and_starts(&w);
        locks_exclude(&w);
        polling(&w);
        if (by_messages() || !(needs_kernel && is_set("OMPI_MCA_btl_sm_single_copy_mechanism", "none")))
            while_targets_compute(&w);
        close_window(&w);
    }
    for (int kind = 0; kind < KINDS; kind++) {
        CASE("(window kind %d, threads)", kind);
        Window w = open_window(kind, sizeof sent);
        threads(&w);
        close_window(&w);
    }
    MPI_Finalize();
}
