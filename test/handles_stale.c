/* A freed or wild handle gives its error class, and reaches no other object. */
// ranks: 1
#include <sys/mman.h>

#include "support/check.h"

static void stale(void) {
    MPI_Comm comm, old_comm, comms[100];
    MPI_Datatype type, old_type, types[100];
    MPI_Request request, old_request;
    int number;
    MPI_Comm_dup(WORLD, &comm), old_comm = comm, MPI_Comm_free(&comm);
    MPI_Type_contiguous(2, MPI_INT, &type), old_type = type, MPI_Type_free(&type);
    for (int i = 0; i < 100; i++) {
        MPI_Comm_dup(WORLD, &comms[i]), MPI_Type_contiguous(3, MPI_INT, &types[i]);
        FAILS(MPI_Comm_size(old_comm, &number), MPI_ERR_COMM);
        FAILS(MPI_Type_size(old_type, &number), MPI_ERR_TYPE);
        if (i % 2) MPI_Comm_free(&comms[i]), MPI_Type_free(&types[i]);
    }
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, WORLD, &request), old_request = request, MPI_Request_free(&request);
    for (int i = 0; i < 20; i++) {
        MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
        FAILS(MPI_Start(&old_request), MPI_ERR_REQUEST);
        MPI_Request_free(&request);
    }
}

static void wild(void) {
    char *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), junk[64];
    MPI_Comm live;
    MPI_Comm_dup(WORLD, &live);
    void *handles[] = {forbidden, memset(junk, 0x5a, sizeof junk), (void *)0xdeadbeef00, (void *)-8, (char *)live + 8, (char *)live + 1};
    for (int i = 0, number; i < LENGTH(handles); i++) {
        CASE("handle %d", i);
        FAILS(MPI_Comm_size(handles[i], &number), MPI_ERR_COMM);
        FAILS(MPI_Type_size(handles[i], &number), MPI_ERR_TYPE);
        FAILS(MPI_Group_size(handles[i], &number), MPI_ERR_GROUP);
        FAILS(MPI_Win_fence(0, handles[i]), MPI_ERR_WIN);
        FAILS(MPI_Wait(&(MPI_Request){handles[i]}, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    }
    FAILS(MPI_Type_size((MPI_Datatype)live, &(int){0}), MPI_ERR_TYPE);
}

static void a_million_communicators(void) {
    enum { MANY = 1000000 };
    MPI_Comm *comms = malloc(MANY * sizeof *comms);
    int got = 0;
    for (int i = 0; i < MANY; i++) EQUAL(MPI_Comm_dup(WORLD, &comms[i]), MPI_SUCCESS);
    MPI_Send(&(int){1}, 1, MPI_INT, 0, 0, comms[0]), MPI_Send(&(int){2}, 1, MPI_INT, 0, 0, comms[MANY - 1]);
    MPI_Recv(&got, 1, MPI_INT, 0, 0, comms[MANY - 1], MPI_STATUS_IGNORE);
    EQUAL(got, 2);
    for (int i = 0; i < MANY; i++) EQUAL(MPI_Comm_free(&comms[i]), MPI_SUCCESS);
    free(comms);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN), MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    stale(), wild(), a_million_communicators();
    return MPI_Finalize();
}
