/* A bad argument to a message or a collective gives the standard's class. */
// ranks: 2
#include "support/check.h"

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int a[4] = {0}, b[4];
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype raw;
    MPI_Type_contiguous(2, MPI_INT, &raw);

    FAILS(MPI_Send(a, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    FAILS(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    FAILS(MPI_Send(a, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE);
#ifdef OXMPI
    EQUAL(MPI_Send(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD), MPI_SUCCESS);
#endif
    FAILS(MPI_Send(a, 1, raw, 0, 0, WORLD), MPI_ERR_TYPE);
    FAILS(MPI_Send(a, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    FAILS(MPI_Send(a, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    FAILS(MPI_Send(a, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    FAILS(MPI_Send(a, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM);
    FAILS(MPI_Isend(a, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    FAILS(MPI_Recv(b, 1, MPI_INT, -77, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    FAILS(MPI_Irecv(b, 1, MPI_INT, 0, -77, WORLD, &request), MPI_ERR_TAG);
    FAILS(MPI_Start(&request), MPI_ERR_REQUEST);
    FAILS(MPI_Request_free(&request), MPI_ERR_REQUEST);
    FAILS(MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE), MPI_ERR_COUNT);

    FAILS(MPI_Bcast(a, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
    FAILS(MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER);
    FAILS(MPI_Allreduce(a, a, 2, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    FAILS(MPI_Allreduce(a, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    FAILS(MPI_Allreduce(a, b, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP);
    FAILS(MPI_Allreduce(a, b, 1, MPI_INT, MPI_REPLACE, WORLD), MPI_ERR_OP);
    FAILS(MPI_Allreduce(a, b, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP);
    FAILS(MPI_Allgatherv(a, 1, MPI_INT, b, (int[]){1, -1}, (int[]){0, 1}, MPI_INT, WORLD), MPI_ERR_COUNT);

    /* A buffer that is too short is reported, by messages and through shared memory, and the next call works. */
    for (int call = 0; call < 20; call++) {
        int values[2] = {rank ? 0 : call, rank ? -1 : call};
        int code = MPI_Bcast(values, 2 - rank, MPI_INT, 0, WORLD);
        CHECK((code != MPI_SUCCESS) == rank && values[1] == (rank ? -1 : call));
        MPI_Allreduce(&call, values, 1, MPI_INT, MPI_SUM, WORLD);
        EQUAL(values[0], 2 * call);
    }
    MPI_Type_free(&raw);
    return MPI_Finalize();
}
