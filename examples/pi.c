/* Each rank integrates part of 4 / (1 + x^2) from 0 to 1, and rank 0 adds up the parts. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    enum { STEPS = 1000000 };
    int rank, size;
    double part = 0, pi;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    for (int i = rank; i < STEPS; i += size) {
        double x = (i + 0.5) / STEPS;
        part += 4 / (1 + x * x) / STEPS;
    }
    MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("pi is %.10f, by %d ranks\n", pi, size);

    return MPI_Finalize();
}
