/* A profiling tool. It counts the calls that reach it, those that the library might make of itself too. */
#include <mpi.h>
#include <stdio.h>

static int ranks, sends, receives, waits, barriers, broadcasts, reductions;

#define COUNT(name, counter, parameters, arguments)                                                                    \
    int MPI_##name parameters { return counter++, PMPI_##name arguments; }

COUNT(Comm_rank, ranks, (MPI_Comm c, int *r), (c, r))
COUNT(Send, sends, (const void *b, int n, MPI_Datatype t, int r, int g, MPI_Comm c), (b, n, t, r, g, c))
COUNT(Irecv, receives, (void *b, int n, MPI_Datatype t, int r, int g, MPI_Comm c, MPI_Request *q), (b, n, t, r, g, c, q))
COUNT(Wait, waits, (MPI_Request *q, MPI_Status *s), (q, s))
COUNT(Barrier, barriers, (MPI_Comm c), (c))
COUNT(Bcast, broadcasts, (void *b, int n, MPI_Datatype t, int r, MPI_Comm c), (b, n, t, r, c))
COUNT(Allreduce, reductions, (const void *s, void *b, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c), (s, b, n, t, o, c))

int MPI_Finalize(void) {
    int code = PMPI_Finalize();
    printf("%d %d %d %d %d %d %d\n", ranks, sends, receives, waits, barriers, broadcasts, reductions);
    return code;
}
