/* Collectives in flight together, with each other and with messages, and objects freed under them. */
// ranks: 1 2 3 5
// also with: coll_sm_enable=0
#include "support/layouts.h"

static void many_at_once(void) {
    enum { CALLS = 200 };
    MPI_Request requests[CALLS];
    array results[CALLS];
    MPI_Comm comms[2];
    MPI_Comm_dup(WORLD, &comms[0]), MPI_Comm_dup(WORLD, &comms[1]);
    for (int i = 0; i < CALLS; i++) {
        array *a = &results[i];
        *a = new_array(i % LAYOUTS, i % 7 ? 2 * below(8) : 2 * below(20000));
        if (rank == i % size) fill(a, 0, a->words, i);
        MPI_Ibcast(a->origin, elements(a, a->words), a->type, i % size, comms[below(2)], &requests[i]);
        if (a->layout != PLAIN) MPI_Type_free(&a->type);
        int sum = 1;
        if (i % 50 == 49) MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comms[0]);
        EQUAL(sum, i % 50 == 49 ? size : 1);
    }
    MPI_Comm_free(&comms[0]), MPI_Comm_free(&comms[1]);
    for (int i = 0; i < CALLS; i++) {
        int next = rank % 2 ? CALLS - 1 - i : i;
        MPI_Wait(&requests[next], MPI_STATUS_IGNORE);
        expect(&results[next], 0, results[next].words, next);
        free_array(&results[next]);
    }
}

static void persistent_in_any_order(void) {
    int in[2], out[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) MPI_Allreduce_init(in + i, out + i, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests + i);
    for (int round = 0; round < 40; round++) {
        in[0] = round, in[1] = -3 * round;
        MPI_Start(&requests[rank % 2]), MPI_Start(&requests[1 - rank % 2]);
        MPI_Barrier(WORLD);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        EQUAL(out[0], round * size);
        EQUAL(out[1], -3 * round * size);
    }
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
}

static void add_by_calling_mpi(void *in, void *inout, int *count, MPI_Datatype *type) {
    int flag;
    MPI_Iprobe(0, 99, WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Reduce_local(in, inout, *count, *type, MPI_SUM);
}

/* Rank 0 is blocked in a receive that is answered only after the collective, so that must advance there. */
static void progress_inside_other_calls(void) {
    static int values[50000];
    MPI_Request request;
    MPI_Op op;
    for (int i = 0; i < LENGTH(values); i++) values[i] = i;
    MPI_Op_create(add_by_calling_mpi, 1, &op);
    MPI_Iallreduce(MPI_IN_PLACE, values, LENGTH(values), MPI_INT, op, WORLD, &request);
    MPI_Op_free(&op);
    if (rank == 0 && size > 1) MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    for (int i = 0; i < LENGTH(values); i++) EQUAL(values[i], i * size);
}

/* More busy communicators than can have shared memory of their own. */
static void many_communicators(void) {
    MPI_Comm comms[80];
    for (int i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        for (int call = 0, sum; call < 12; call++) {
            MPI_Allreduce(&call, &sum, 1, MPI_INT, MPI_SUM, comms[i]);
            EQUAL(sum, call * size);
        }
    }
    for (int i = 0; i < LENGTH(comms); i++) MPI_Comm_free(&comms[i]);
}

int main(void) {
    start();
    many_at_once();
    persistent_in_any_order();
    for (int i = 0; i < 12; i++) progress_inside_other_calls();
    many_communicators();
    return MPI_Finalize();
}
