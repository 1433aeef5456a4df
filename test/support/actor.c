/* An MPI program for the shell tests: actor ACTION [RANK [NUMBER]]. The other ranks wait for that one. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    const char *action = argv[1];
    int rank, size, chosen = argc > 2 ? atoi(argv[2]) : -1, number = argc > 3 ? atoi(argv[3]) : 0, *program, flag;
    if (!strcmp(action, "early")) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &flag);

    if (!strcmp(action, "place")) printf("%d/%d:%d\n", rank, size, *program);
    if (!strcmp(action, "hang")) printf("%d\n", getpid()), MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == chosen) {
        if (!strcmp(action, "abort")) printf("unflushed"), MPI_Abort(MPI_COMM_WORLD, number);
        if (!strcmp(action, "crash")) printf("last words\n"), raise(number);
        if (!strcmp(action, "exit")) exit(number);
        if (!strcmp(action, "mistake")) MPI_Send(&flag, -5, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (!strcmp(action, "late") && rank != chosen) usleep(200000), printf("saved\n");
    return !strcmp(action, "late") && rank == chosen ? number : 0;
}
