/* A known number of the calls that counter.c counts, among others that could be built from them. */
#include <mpi.h>

int main(void) {
    int rank, value = 1;
    MPI_Comm copy, part;
    MPI_Request request;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_split(copy, 0, rank, &part);
    for (int i = 0; i < 3; i++) {
        MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, part, &request);
        MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, part);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, part, MPI_STATUS_IGNORE);
    for (int i = 0; i < 20; i++) MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, part);
    MPI_Barrier(part);
    MPI_Barrier(copy);
    return MPI_Finalize();
}
