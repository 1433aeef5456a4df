#!/usr/bin/env bash
# The osc parameter chooses the component, and Open MPI's names for others stop no job.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"

cat >window.c <<'END'
#include <mpi.h>
#include <stdio.h>

/* Prints how much of rank 1's allocated memory rank 0 can reach by loads and stores. */
int main(void) {
    void *memory;
    int rank, unit;
    MPI_Aint bytes;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    MPI_Win_shared_query(win, 1, &bytes, &unit, &memory);
    if (rank == 0) printf("%ld\n", (long)bytes);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
END
mpicc "${strict[@]}" window.c -o window

same "$(mpirun -n 2 ./window)" 8
for choice in sm rdma ucx ^ucx,rdma; do same "$(mpirun -n 2 --mca osc "$choice" ./window)" 8; done
same "$(mpirun -n 2 --mca osc pt2pt ./window)" 0
# One rank that wants messages decides for all.
same "$(mpirun -n 1 ./window : -n 1 env OMPI_MCA_osc=pt2pt ./window)" 0
contains "$(mpirun -n 2 --mca osc_base_verbose 1 ./window 2>&1)" "osc: selected sm"
