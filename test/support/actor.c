/* An MPI program for the shell tests: actor ACTION [RANK [NUMBER]]. The other ranks wait for that one. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Passes each rank's number to the next. */
static int pass(int rank, int size) {
    int got = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return got;
}

/* How many ranks share this one's memory. */
static int neighbours(void) {
    MPI_Comm node;
    int size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    return size;
}

/* Prints the port that the last rank finds under rank 0's name, and whether it finds one after its removal. */
static void names(int rank, int size) {
    char port[MPI_MAX_PORT_NAME];
    if (rank == 0) MPI_Publish_name("a b=c", MPI_INFO_NULL, "d e=f");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1) MPI_Lookup_name("a b=c", MPI_INFO_NULL, port), printf("%s\n", port);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank != 0) return;
    MPI_Unpublish_name("a b=c", MPI_INFO_NULL, "d e=f");
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (MPI_Lookup_name("a b=c", MPI_INFO_NULL, port) == MPI_SUCCESS) printf("still there\n");
}

/* Its words are: COUNT [KEY VALUE]... -- COMMAND... It says so if the children cannot start. */
static void spawn(char **words) {
    MPI_Comm children;
    MPI_Info info;
    int count = atoi(*words++), class;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Info_create(&info);
    for (; strcmp(*words, "--"); words += 2) MPI_Info_set(info, words[0], words[1]);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Comm_spawn(words[1], words + 2, count, info, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    MPI_Error_class(code, &class);
    if (class == MPI_ERR_SPAWN) MPI_Error_string(code, text, &count), printf("refused: %s\n", text);
    else MPI_Comm_disconnect(&children);
}

int main(int argc, char **argv) {
    const char *action = argv[1];
    int rank, size, chosen = argc > 2 ? atoi(argv[2]) : -1, number = argc > 3 ? atoi(argv[3]) : 0, *program, flag;
    MPI_Comm parent;
    if (!strcmp(action, "early")) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &flag);

    if (!strcmp(action, "place")) printf("%d/%d:%d\n", rank, size, *program);
    if (!strcmp(action, "ring")) number = pass(rank, size), printf("%d>%d/%d\n", number, rank, neighbours());
    if (!strcmp(action, "linger")) pass(rank, size), action = "hang";
    if (!strcmp(action, "names")) names(rank, size);
    if (!strcmp(action, "spawn")) spawn(argv + 2);
    if (!strcmp(action, "hang")) printf("%d\n", getpid()), fflush(stdout), MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == chosen) {
        if (!strcmp(action, "abort")) printf("unflushed"), MPI_Abort(MPI_COMM_WORLD, number);
        if (!strcmp(action, "crash")) printf("last words\n"), raise(number);
        if (!strcmp(action, "exit")) exit(number);
        if (!strcmp(action, "mistake")) MPI_Send(&flag, -5, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) MPI_Comm_disconnect(&parent);
    MPI_Finalize();
    if (!strcmp(action, "late") && rank != chosen) usleep(200000), printf("saved\n");
    return !strcmp(action, "late") && rank == chosen ? number : 0;
}
