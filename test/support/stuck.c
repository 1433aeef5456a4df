/* An MPI program for the deadlock tests: stuck ACTION. Some actions deadlock, and some only seem to. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (!strcmp(action, name))

/* Several times what it takes to find a deadlock. */
enum { PAUSE = 5, LARGE = 1 << 20 };
static char data[LARGE];
static int rank, size;

static void receive(int from, int tag, MPI_Comm comm) {
    MPI_Recv(data, LARGE, MPI_BYTE, from, tag, comm, MPI_STATUS_IGNORE); /* the receive */
}

static void send_to(int to, int tag, MPI_Comm comm) { MPI_Send(data, 4, MPI_BYTE, to, tag, comm); }

static void *send_late(void *unused) { return sleep(PAUSE), send_to(1, 0, WORLD), unused; }
static void *receive_from_0(void *unused) { return receive(0, 9, WORLD), unused; }
static void *idle(void *semaphore) { return sem_wait(semaphore), NULL; }

static MPI_Comm named(const char *name) {
    MPI_Comm comm;
    MPI_Comm_split(WORLD, 0, -rank, &comm);
    MPI_Comm_set_name(comm, name);
    return comm;
}

static MPI_Win window(void) {
    MPI_Win win;
    void *base;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_set_name(win, "halo");
    return win;
}

static void deadlock(const char *action) {
    int next = (rank + 1) % size;
    MPI_Request requests[2];
    pthread_t thread;
    if (IS("ring")) receive(next, 7, WORLD);
    if (IS("sends")) MPI_Send(data, LARGE, MPI_BYTE, next, 3, WORLD);
    if (IS("tag")) send_to(next, 1, WORLD), receive(next, 2, WORLD);
    if (IS("communicator")) send_to(next, 1, WORLD), receive(rank, 1, named("rows"));
    if (IS("address") && rank == 0) send_to(2, 1, WORLD);
    if (IS("address") && rank == 1) receive(0, 1, WORLD);
    if (IS("probe")) MPI_Probe(MPI_ANY_SOURCE, 5, WORLD, MPI_STATUS_IGNORE);
    if (IS("wait")) {
        for (int i = 0; i < 2; i++) MPI_Irecv(data + i, 1, MPI_BYTE, next, 10 + i, WORLD, &requests[i]);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
    if (IS("operation") && rank == 0) MPI_Bcast(data, 4, MPI_BYTE, 1, WORLD);
    if (IS("operation") && rank != 0) MPI_Reduce(MPI_IN_PLACE, data, 4, MPI_BYTE, MPI_BOR, rank, WORLD);
    if (IS("root")) MPI_Bcast(data, 4, MPI_BYTE, next, WORLD);
    if (IS("size")) {
        /* By now short data goes through the board, and long data does not. */
        for (int i = 0; i < 100; i++) MPI_Barrier(WORLD);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, rank ? 4 : LARGE / size, MPI_BYTE, WORLD);
    }
    if (IS("roots")) MPI_Bcast(data, 4, MPI_BYTE, rank, WORLD), MPI_Barrier(WORLD), receive(next, 0, WORLD);
    if (IS("close")) {
        MPI_File file;
        MPI_File_open(WORLD, "results", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        if (rank == 0) MPI_File_close(&file);
    }
    if (IS("absent")) {
        for (int i = 0; i < 100; i++) MPI_Barrier(WORLD);
        rank == size - 1 ? receive(0, 0, WORLD) : (void)MPI_Barrier(WORLD);
    }
    if (IS("fence")) {
        MPI_Win win = window();
        if (rank == 0) MPI_Win_fence(0, win);
    }
    if (IS("create")) named("rows"), rank ? receive(0, 0, WORLD) : (void)window();
    if (IS("locks")) {
        MPI_Win win = window();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
        MPI_Barrier(WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    }
    if (IS("threads")) {
        static sem_t never;
        sem_init(&never, 0, 0);
        pthread_create(&thread, NULL, idle, &never);
        pthread_create(&thread, NULL, receive_from_0, NULL);
        rank ? pthread_join(thread, NULL) : MPI_Ssend(data, 1, MPI_BYTE, 1, 8, WORLD);
    }
}

/* A write in atomic mode waits for a lock on the file, which a child holds for a while. */
static void write_slowly(void) {
    MPI_File file;
    MPI_Request request;
    int ready[2];
    MPI_File_open(WORLD, "locked", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_atomicity(file, 1);
    if (rank == 0) {
        if (pipe(ready)) abort();
        if (!fork()) {
            if (lockf(open("locked", O_RDWR), F_LOCK, 0) || write(ready[1], "", 1) != 1) abort();
            sleep(PAUSE), _exit(0);
        }
        if (read(ready[0], data, 1) != 1) abort();
        MPI_File_iwrite_at(file, 0, data, LARGE, MPI_BYTE, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

/* Two jobs meet by a port's name on the client's input. The client is late twice. */
static void meet(int is_server) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm other;
    if (is_server) {
        if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port), puts(port), fflush(stdout);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &other);
        receive(0, 0, other);
    } else {
        sleep(PAUSE);
        if (scanf("%1023s", port) != 1) abort();
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &other);
        sleep(PAUSE), send_to(0, 0, other), send_to(1, 0, other);
    }
    MPI_Comm_disconnect(&other);
}

static void dawdle(const char *action) {
    pthread_t thread;
    if (IS("file")) write_slowly();
    if (IS("server") || IS("client")) meet(IS("server"));
    if (IS("cut") || IS("flood")) {
        MPI_Barrier(WORLD);
        if (rank == 0) puts("connected"), fflush(stdout), getchar();
        for (int i = 0; i < (IS("cut") ? 1 : 200); i++)
            rank ? receive(0, 0, WORLD) : (void)MPI_Send(data, IS("cut") ? 4 : 60000, MPI_BYTE, 1, 0, WORLD);
        rank ? send_to(0, 0, WORLD) : receive(1, 0, WORLD);
    }
    if (rank != 0) return;
    if (IS("sleep")) sleep(PAUSE);
    if (IS("compute"))
        for (double end = MPI_Wtime() + PAUSE; MPI_Wtime() < end;) continue;
    if (IS("timeout")) {
        char port[MPI_MAX_PORT_NAME];
        MPI_Comm other;
        MPI_Info info;
        MPI_Info_create(&info), MPI_Info_set(info, "timeout", "5");
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Comm_accept(port, info, 0, MPI_COMM_SELF, &other);
    }
    if (IS("thread")) pthread_create(&thread, NULL, send_late, NULL), receive(1, 0, WORLD), pthread_join(thread, NULL);
}

/* Messages, collectives and locks of all sizes, for ever. */
static void keep_busy(void) {
    for (int len = 1;; len = len < LARGE ? 4 * len : 1) {
        MPI_Win win = window();
        MPI_Sendrecv_replace(data, len, MPI_BYTE, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, data, len, MPI_BYTE, MPI_BOR, WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Accumulate(data, 8, MPI_BYTE, 0, 0, 8, MPI_BYTE, MPI_BOR, win);
        MPI_Win_unlock(0, win);
        MPI_Win_free(&win);
    }
}

int main(int argc, char **argv) {
    const char *action = argv[1];
    int level;
    MPI_Comm relative;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    deadlock(action);
    dawdle(action);
    if (IS("thread") && rank == 1) receive(0, 0, WORLD), send_to(0, 0, WORLD);
    if (IS("family")) {
        MPI_Comm_get_parent(&relative);
        if (relative == MPI_COMM_NULL) MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, WORLD, &relative, MPI_ERRCODES_IGNORE);
        receive(0, 4, relative);
    }
    /* Rank 1 is stopped in a long wait, and its message comes only then. */
    if (IS("stop")) {
        int pid = getpid();
        MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
        if (rank == 1) receive(0, 0, WORLD), send_to(0, 0, WORLD);
        if (rank == 0) {
            sleep(2), kill(pid, SIGSTOP), send_to(1, 0, WORLD);
            if (!fork()) sleep(PAUSE), kill(pid, SIGCONT), _exit(0);
            receive(1, 0, WORLD);
        }
    }
    if (IS("away")) MPI_Barrier(WORLD), puts("ready"), fflush(stdout), rank ? receive(0, 6, WORLD) : (void)pause();
    if (IS("busy")) keep_busy();
    return MPI_Finalize();
}
