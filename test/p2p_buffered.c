/* The buffers of buffered sends: attaching, running out, flushing and detaching. */
// ranks: 1 2
#include "support/check.h"

enum { BYTES = 300000 };
static char room[BYTES + MPI_BSEND_OVERHEAD], out[BYTES], in[BYTES];
static MPI_Comm comm;

static int send_next(char value) {
    int code = MPI_Bsend(memset(out, value, BYTES), BYTES, MPI_CHAR, (rank + 1) % size, 0, comm);
    memset(out, 0, BYTES);
    return code;
}

static void receive(char value) {
    MPI_Recv(in, BYTES, MPI_CHAR, (rank + size - 1) % size, 0, comm, MPI_STATUS_IGNORE);
    CHECK(in[0] == value && in[BYTES - 1] == value);
}

/* The buffer holds one message, so the second fits only after a flush. */
static void use_twice(int of_comm, int waiting) {
    MPI_Request request = MPI_REQUEST_NULL;
    int done = 0;
    EQUAL(send_next(1), MPI_SUCCESS);
    FAILS(send_next(9), MPI_ERR_BUFFER);
    if (!waiting) {
        of_comm ? MPI_Comm_iflush_buffer(comm, &request) : MPI_Buffer_iflush(&request);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
    }
    MPI_Barrier(comm);
    receive(1);
    if (waiting) of_comm ? MPI_Comm_flush_buffer(comm) : MPI_Buffer_flush();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EQUAL(send_next(2), MPI_SUCCESS);
    receive(2);
}

int main(void) {
    start();
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    FAILS(send_next(9), MPI_ERR_BUFFER);
    void *address;
    int bytes;
    MPI_Count bytes_c;

    MPI_Buffer_attach(room, sizeof room);
    use_twice(0, 0);
    MPI_Buffer_detach(&address, &bytes);
    CHECK(address == room && bytes == sizeof room);
    MPI_Buffer_attach_c(room, sizeof room);
    use_twice(0, 1);
    MPI_Buffer_detach_c(&address, &bytes_c);
    CHECK(address == room && bytes_c == sizeof room);

    MPI_Comm_attach_buffer(comm, room, sizeof room);
    FAILS(MPI_Comm_attach_buffer(comm, in, BYTES), MPI_ERR_BUFFER);
    use_twice(1, 0);
    MPI_Comm_detach_buffer(comm, &address, &bytes);
    CHECK(address == room && bytes == sizeof room);
    MPI_Comm_attach_buffer_c(comm, room, sizeof room);
    use_twice(1, 1);
    MPI_Comm_detach_buffer_c(comm, &address, &bytes_c);
    CHECK(address == room && bytes_c == sizeof room);

    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (char i = 1; i < 10; i++) EQUAL(send_next(i), MPI_SUCCESS);
    for (char i = 1; i < 10; i++) receive(i);
    MPI_Buffer_detach(&address, &bytes);
    CHECK(address == MPI_BUFFER_AUTOMATIC);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
