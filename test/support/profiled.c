/* Traffic whose matrix test/profiler.sh knows, on three ranks. Each kind of call has a decimal digit of its own. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static char out[600000], in[600000];
static int rank, size, next, previous;

static void ring(MPI_Comm comm, int to, int from, int bytes) {
    MPI_Sendrecv(out, bytes, MPI_BYTE, to, 0, in, bytes, MPI_BYTE, from, 0, comm, MPI_STATUS_IGNORE);
}

static void *chatter(void *comm) {
    for (int round = 0; round < 500; round++) ring(*(MPI_Comm *)comm, next, previous, 1);
    return NULL;
}

static MPI_Datatype doomed;

static void *send_doomed(void *comm) {
    MPI_Ssend(out, 1, doomed, 0, 0, *(MPI_Comm *)comm);
    return NULL;
}

/* Rank 1 gets this before it can reach MPI_Finalize. */
static int last_words(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Ssend(out, 0, MPI_BYTE, 1, 9, MPI_COMM_WORLD);
}

static void known_traffic(void) {
    MPI_Comm comm, half;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    ring(comm, next, previous, 1);
    ring(comm, MPI_PROC_NULL, MPI_PROC_NULL, 7);
    MPI_Comm_free(&comm);
    /* Numbered backwards, and perhaps with the handle that was just freed. */
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    ring(comm, size - 1 - previous, size - 1 - next, 10);

    MPI_Request pair[2];
    MPI_Datatype fifty;
    MPI_Type_vector(25, 1, 2, MPI_SHORT, &fifty);
    MPI_Type_commit(&fifty);
    MPI_Send_init_c(out, 1, fifty, next, 0, MPI_COMM_WORLD, pair);
    MPI_Recv_init(in, 1, fifty, previous, 0, MPI_COMM_WORLD, pair + 1);
    MPI_Type_free(&fifty);
    for (int round = 0; round < 2; round++) MPI_Startall(2, pair), MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    MPI_Request_free(pair), MPI_Request_free(pair + 1);

    MPI_Win win;
    MPI_Win_create(out, sizeof out, 1, MPI_INFO_NULL, comm, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) MPI_Get(in, 1000, MPI_BYTE, 0, 0, 1000, MPI_BYTE, win);
    if (rank == 0) MPI_Put(in + 1000, 2000, MPI_BYTE, 1, 0, 2000, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);

    int counts[3] = {0}, places[3] = {0};
    counts[2 - rank] = rank == 1 ? 0 : 10000;
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, counts, places, MPI_BYTE, MPI_COMM_WORLD);
    if (rank) MPI_Gather(out, 2, MPI_INT, NULL, -1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    else MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, in, 2, MPI_INT, 0, MPI_COMM_WORLD);

    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !rank, 0, &comm);
    if (rank == 0) MPI_Send(out, 100000, MPI_BYTE, 1, 0, comm);
    if (rank == 2) MPI_Recv(in, 100000, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);

    MPI_Pcontrol(0);
    ring(MPI_COMM_WORLD, next, previous, 500000);
    MPI_Pcontrol(1);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    if (MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, comm) == MPI_SUCCESS) MPI_Abort(comm, 1);

    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_words, &key, NULL);
    if (rank == 0) MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    if (rank == 1) MPI_Recv(in, 0, MPI_BYTE, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (!strcmp(mode, "session")) {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        return MPI_Session_finalize(&session);
    }
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Comm comms[4];
    pthread_t threads[4];
    if (!strcmp(mode, "traffic")) known_traffic();
    if (!strcmp(mode, "threads")) {
        for (int at = 0; at < 4; at++) MPI_Comm_dup(MPI_COMM_WORLD, comms + at);
        for (int at = 0; at < 4; at++) pthread_create(threads + at, NULL, chatter, comms + at);
        for (int at = 0; at < 4; at++) pthread_join(threads[at], NULL);
    }
    if (!strcmp(mode, "freed")) {
        MPI_Message message;
        MPI_Comm_dup(MPI_COMM_SELF, comms);
        MPI_Type_dup(MPI_INT, &doomed);
        pthread_create(threads, NULL, send_doomed, comms);
        MPI_Mprobe(0, 0, *comms, &message, MPI_STATUS_IGNORE);
        MPI_Type_free(&doomed), MPI_Comm_free(comms);
        MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        pthread_join(*threads, NULL);
    }
    /* Only rank 1 is ever out of MPI for long. */
    if (!strcmp(mode, "late")) usleep(rank == 1 ? 500000 : 0), MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(mode, "spawn")) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, comms, MPI_ERRCODES_IGNORE);
    }
    return MPI_Finalize();
}
