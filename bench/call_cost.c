/* What a call costs from C, `use mpi` and `use mpi_f08`, on one rank: call_cost [ROUNDS] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Each runs `rounds` of one case, and returns what the last one got: 7, or the job's size. */
typedef int Steps(int which, int rounds);
Steps steps_c, steps_mpi, steps_f08;

static const struct {
    const char *name;
    int calls, result;
} cases[] = {{"Comm_size", 1, 1}, {"Send+Recv", 2, 7}, {"Irecv+Isend+Waitall", 3, 7}, {"Allreduce", 1, 7}};

__attribute__((noinline)) int steps_c(int which, int rounds) {
    int sent[1] = {7}, got[1] = {0};
    MPI_Request requests[2];
    for (int round = 0; round < rounds; round++) {
        switch (which) {
        case 0: MPI_Comm_size(MPI_COMM_WORLD, got); break;
        case 1:
            MPI_Send(sent, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD);
            MPI_Recv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            break;
        case 2:
            MPI_Irecv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(sent, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
            break;
        default: MPI_Allreduce(sent, got, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD);
        }
    }
    return got[0];
}

int main(int argc, char **argv) {
    Steps *const interfaces[] = {steps_c, steps_mpi, steps_f08};
    int rounds = argc > 1 ? atoi(argv[1]) : 200000;
    MPI_Init(&argc, &argv);
    printf("%-20s %8s %8s %8s\n", "ns a call", "C", "mpi", "mpi_f08");
    for (int which = 0; which < (int)(sizeof cases / sizeof *cases); which++) {
        double best[] = {1e9, 1e9, 1e9};
        for (int sample = 0; sample < 3 * 9; sample++) {
            double began = MPI_Wtime();
            if (interfaces[sample % 3](which, rounds) != cases[which].result) MPI_Abort(MPI_COMM_WORLD, 3);
            double each = (MPI_Wtime() - began) * 1e9 / rounds / cases[which].calls;
            if (each < best[sample % 3]) best[sample % 3] = each;
        }
        printf("%-20s %8.1f %8.1f %8.1f\n", cases[which].name, best[0], best[1], best[2]);
    }
    return MPI_Finalize();
}
