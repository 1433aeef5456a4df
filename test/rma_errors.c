/* A bad one-sided call gives the standard's error class and touches nothing. */
// ranks: 1 2
// also with: osc=pt2pt
#include "support/rma.h"

enum { INTS = 20000 };
static int ones[INTS + 1], got[INTS + 1], next;

static void user_op(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
}

static void outside_epochs(Window *w) {
    MPI_Win win = w->win;
    MPI_Aint at = w->start[next];
    MPI_Group all;
    int flag;
    MPI_Win_get_group(win, &all);
    FAILS(MPI_Put(ones, 1, MPI_INT, next, at, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_flush(next, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_lock(0, next, 0, win), MPI_ERR_LOCKTYPE);
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, size, 0, win), MPI_ERR_RANK);
    FAILS(MPI_Win_fence(1 << 20, win), MPI_ERR_ASSERT);

    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    FAILS(MPI_Get(got, 1, MPI_INT, next, at, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);

    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    if (next != rank) FAILS(MPI_Put(ones, 1, MPI_INT, next, at, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_start(all, 0, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(rank, win);

    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    FAILS(MPI_Put(ones, 1, MPI_INT, next, at, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    FAILS(MPI_Win_post(all, 0, win), MPI_ERR_RMA_SYNC);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Group_free(&all);
}

/* Over messages, only the target knows what it has attached, so the error may come with the flush. */
static int flushed(int code, Window *w) { return code || !by_messages() ? code : MPI_Win_flush(next, w->win); }

static void bad_accesses(Window *w) {
    MPI_Win win = w->win;
    MPI_Aint at = w->start[next], last = at + (INTS - 1) * sizeof(int);
    MPI_Datatype backwards, sparse;
    MPI_Op op;
    double real = 1;
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards), MPI_Type_commit(&backwards);
    MPI_Type_vector(INTS / 2 + 1, 1, 2, MPI_INT, &sparse), MPI_Type_commit(&sparse);
    MPI_Op_create(user_op, 1, &op);
    got[0] = got[1] = 7;

    MPI_Win_lock_all(0, win);
    FAILS(flushed(MPI_Put(ones, 2, MPI_INT, next, last, 2, MPI_INT, win), w), MPI_ERR_RMA_RANGE);
    FAILS(flushed(MPI_Put(ones, INTS + 1, MPI_INT, next, at, INTS + 1, MPI_INT, win), w), MPI_ERR_RMA_RANGE);
    FAILS(flushed(MPI_Put(ones, 2, MPI_INT, next, at, 1, backwards, win), w), MPI_ERR_RMA_RANGE);
    FAILS(flushed(MPI_Accumulate(ones, INTS / 2 + 1, MPI_INT, next, at, 1, sparse, MPI_SUM, win), w),
          MPI_ERR_RMA_RANGE);
    FAILS(flushed(MPI_Get(got, 2, MPI_INT, next, last, 2, MPI_INT, win), w), MPI_ERR_RMA_RANGE);
    FAILS(flushed(MPI_Fetch_and_op(ones, got, MPI_INT, next, last + 1, MPI_SUM, win), w), MPI_ERR_RMA_RANGE);
    FAILS(flushed(MPI_Put(ones, 1, MPI_INT, next, PTRDIFF_MAX, 1, MPI_INT, win), w), MPI_ERR_RMA_RANGE);
    FAILS(MPI_Put(ones, 1, MPI_INT, next, -4, 1, MPI_INT, win), is_dynamic(w->kind) ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP);
    FAILS(MPI_Put(ones, 1, MPI_INT, size, at, 1, MPI_INT, win), MPI_ERR_RANK);
    FAILS(MPI_Put(ones, -1, MPI_INT, next, at, 1, MPI_INT, win), MPI_ERR_COUNT);
    FAILS(MPI_Put(NULL, 1, MPI_INT, next, at, 1, MPI_INT, win), MPI_ERR_BUFFER);
    FAILS(MPI_Put(ones, 2, MPI_INT, next, at, 1, MPI_INT, win), MPI_ERR_TYPE);
    FAILS(MPI_Get(got, 1, MPI_INT, next, at, 2, MPI_INT, win), MPI_ERR_TYPE);
    FAILS(MPI_Accumulate(&real, 1, MPI_DOUBLE, next, at, 2, MPI_INT, MPI_SUM, win), MPI_ERR_TYPE);
    FAILS(MPI_Accumulate(&real, 1, MPI_DOUBLE, next, at, 1, MPI_DOUBLE, MPI_BAND, win), MPI_ERR_OP);
    FAILS(MPI_Accumulate(ones, 1, MPI_INT, next, at, 1, MPI_INT, op, win), MPI_ERR_OP);
    FAILS(MPI_Accumulate(ones, 1, MPI_INT, next, at, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP);
    FAILS(MPI_Compare_and_swap(&real, &real, got, MPI_DOUBLE, next, at, win), MPI_ERR_TYPE);
    EQUAL(MPI_Put(ones, 1, MPI_INT, MPI_PROC_NULL, -4, 1, MPI_INT, win), MPI_SUCCESS);
    EQUAL(MPI_Put(NULL, 0, MPI_INT, next, last + 100, 0, MPI_INT, win), MPI_SUCCESS);
    EQUAL(MPI_Win_unlock_all(win), MPI_SUCCESS);

    CHECK(got[0] == 7 && got[1] == 7);
    MPI_Type_free(&backwards), MPI_Type_free(&sparse), MPI_Op_free(&op);
}

static void bad_windows(void) {
    MPI_Win win;
    void *memory;
    int too_much = on_one_host() ? MPI_ERR_NO_MEM : MPI_ERR_RMA_SHARED;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    /* One rank's failure is everyone's, so that nobody waits for it. */
    FAILS(MPI_Win_create(ones, rank ? 4 : -1, 1, MPI_INFO_NULL, WORLD, &win), MPI_ERR_SIZE);
    FAILS(MPI_Win_create(ones, 4, 0, MPI_INFO_NULL, WORLD, &win), MPI_ERR_DISP);
    FAILS(MPI_Win_allocate(rank ? 4 : 1L << 60, 1, MPI_INFO_NULL, WORLD, &memory, &win), MPI_ERR_NO_MEM);
    FAILS(MPI_Win_allocate_shared(1L << 60, 1, MPI_INFO_NULL, WORLD, &memory, &win), too_much);
    FAILS(MPI_Alloc_mem(1L << 60, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM);
    FAILS(MPI_Free_mem(ones), MPI_ERR_BASE);
    FAILS(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_WIN);
}

int main(void) {
    start();
    next = (rank + 1) % size;
    for (int i = 0; i < LENGTH(ones); i++) ones[i] = 1;
    for (int kind = 0; kind < KINDS; kind++) {
        CASE("(window kind %d)", kind);
        Window w = open_window(kind, INTS * sizeof(int));
        MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
        outside_epochs(&w);
        bad_accesses(&w);
        FAILS(MPI_Win_attach(w.win, (char *)w.memory + 8, 8),
              is_dynamic(kind) ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR);
        FAILS(MPI_Win_detach(w.win, ones), is_dynamic(kind) ? MPI_ERR_BASE : MPI_ERR_RMA_FLAVOR);
        MPI_Barrier(WORLD);
        for (int i = 0; i < INTS; i++) EQUAL(((int *)w.memory)[i], 0);
        close_window(&w);
    }
    bad_windows();
    MPI_Finalize();
}
