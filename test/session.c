// Sessions: without the world model, beside it, and after the runtime has ended.
// ranks: 1 2 5
#include <unistd.h>

#include "support/hints.h"
#include "support/members.h"

enum { BYTES = 1 << 20 };
static char out[BYTES], in[BYTES];

static MPI_Session heard_on;
static int heard;

static void listen(MPI_Session *session, int *code, ...) { heard_on = *session, heard = *code; }

static MPI_Session begin(void) {
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    return session;
}

static MPI_Comm everyone(MPI_Session session, const char *tag) {
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Group_rank(group, &rank);
    MPI_Group_size(group, &size);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void process_sets(MPI_Session session) {
    int count;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK(count >= 2);
    for (int n = 0; n < 2; n++) {
        char name[MPI_MAX_PSET_NAME_LEN];
        int length = 0;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, NULL);
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);
        SAME_TEXT(name, n ? "mpi://SELF" : "mpi://WORLD");
        MPI_Info info;
        MPI_Session_get_pset_info(session, name, &info);
        EQUAL(atoi(hint(info, "mpi_size")), n ? 1 : size);
        MPI_Info_free(&info);
    }
}

static void from_groups(MPI_Session session) {
    MPI_Group world;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    int odd = rank % 2;
    MPI_Group ours = group_of_parity(world, odd), theirs = group_of_parity(world, !odd);
    MPI_Comm made;
    MPI_Info info = info_with("mpi_assert_exact_length", "true");
    // Disjoint groups may use one tag at once, and a group may use it again.
    for (int round = 0; round < 3; round++) {
        MPI_Comm_create_from_group(ours, "half", info, MPI_ERRORS_RETURN, &made);
        SAME_TEXT(comm_hint(made, "mpi_assert_exact_length"), "true");
        FAILS(MPI_Send(NULL, 0, MPI_INT, size, 0, made), MPI_ERR_RANK);
        expect_peers(&made, of_parity(odd), odd, 2);
        MPI_Intercomm_create_from_groups(ours, of_parity(odd) - 1, theirs, of_parity(!odd) - 1, "half", MPI_INFO_NULL,
                                         MPI_ERRORS_RETURN, &made);
        if (size > 1) expect_peers(&made, of_parity(!odd), !odd, 2);
        CHECK(made == MPI_COMM_NULL);
    }
    made = WORLD;
    MPI_Comm_create_from_group(MPI_GROUP_EMPTY, "none", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made);
    CHECK(made == MPI_COMM_NULL);
    if (size > 1) FAILS(MPI_Comm_create_from_group(theirs, "x", info, MPI_ERRORS_RETURN, &made), MPI_ERR_GROUP);
    MPI_Info_free(&info);
    MPI_Group_free(&ours), MPI_Group_free(&theirs), MPI_Group_free(&world);
}

/* A session's buffer serves the communicators that descend from it, and no others. */
static void buffers(MPI_Session session, MPI_Comm comm) {
    MPI_Session other = begin();
    MPI_Comm child, stranger = everyone(other, "stranger");
    MPI_Comm_split(comm, 0, -rank, &child);
    int room = BYTES + MPI_BSEND_OVERHEAD, me = size - 1 - rank, got, done;
    MPI_Count large;
    void *buffer = malloc(room), *back;
    MPI_Session_attach_buffer(session, buffer, room);
    FAILS(MPI_Bsend(out, BYTES, MPI_CHAR, rank, 0, stranger), MPI_ERR_BUFFER);
    EQUAL(MPI_Bsend(out, BYTES, MPI_CHAR, me, 0, child), MPI_SUCCESS);
    MPI_Request request;
    MPI_Session_iflush_buffer(session, &request);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Recv(in, BYTES, MPI_CHAR, me, 0, child, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Irecv(in, BYTES, MPI_CHAR, me, 0, child, &request);
    EQUAL(MPI_Bsend(out, BYTES, MPI_CHAR, me, 0, child), MPI_SUCCESS);
    MPI_Session_flush_buffer(session);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(done);
    MPI_Session_detach_buffer(session, &back, &got);
    CHECK(back == buffer && got == room);
    MPI_Session_attach_buffer_c(session, buffer, room);
    MPI_Session_detach_buffer_c(session, &back, &large);
    CHECK(back == buffer && large == room);
    free(buffer);
    MPI_Comm_free(&child);
    MPI_Comm_disconnect(&stranger);
    MPI_Session_finalize(&other);
}

static void hints_and_handlers(void) {
    MPI_Errhandler handler, got;
    MPI_Session session;
    MPI_Session_create_errhandler(listen, &handler);
    MPI_Info info = info_with("thread_level", "MPI_THREAD_SOME"), used;
    FAILS(MPI_Session_init(info, handler, &session), MPI_ERR_INFO_VALUE);
    CHECK(heard_on == MPI_SESSION_NULL && heard == MPI_ERR_INFO_VALUE);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_SERIALIZED");
    MPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem");
    MPI_Session_set_info(session, info);
    MPI_Session_get_info(session, &used);
    SAME_TEXT(hint(used, "thread_level"), "MPI_THREAD_SERIALIZED");
    SAME_TEXT(hint(used, "mpi_assert_memory_alloc_kinds"), "system,mpi:alloc_mem");
    MPI_Info_free(&used), MPI_Info_free(&info);

    MPI_Session_set_errhandler(session, handler);
    MPI_Session_get_errhandler(session, &got);
    CHECK(got == handler);
    MPI_Errhandler_free(&got), MPI_Errhandler_free(&handler);
    FAILS(MPI_Session_get_pset_info(session, "mpi://MOON", &info), MPI_ERR_ARG);
    CHECK(heard_on == session && heard == MPI_ERR_ARG);
    MPI_Session_call_errhandler(session, MPI_ERR_IO);
    EQUAL(heard, MPI_ERR_IO);
    MPI_Session_finalize(&session);
    CHECK(session == MPI_SESSION_NULL);
}

/* Ranks may end their sessions in different orders. */
static void crossed_endings(void) {
    MPI_Session sessions[2] = {begin(), begin()};
    for (int i = 0; i < 2; i++) {
        MPI_Comm comm = everyone(sessions[i], "crossed");
        expect_peers(&comm, size, 0, 1);
    }
    for (int i = 0; i < 2; i++) MPI_Session_finalize(&sessions[(rank + i) % 2]);
}

/* Rank 0 lets go of a large send and leaves, long before the receive is posted. */
static void early_leaver(void) {
    MPI_Session session = begin();
    MPI_Comm comm = everyone(session, "leaver");
    MPI_Request request;
    memset(out, 7, BYTES);
    if (rank == 0) MPI_Isend(out, BYTES, MPI_CHAR, size - 1, 0, comm, &request), MPI_Request_free(&request);
    if (rank == size - 1) {
        usleep(100000);
        MPI_Recv(in, BYTES, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
        CHECK(memcmp(in, out, BYTES) == 0);
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    memset(out, 0, BYTES);
}

int main(void) {
    hints_and_handlers();
    for (int life = 0, initialized; life < 3; life++) {
        CASE("life %d", life);
        MPI_Session session = begin();
        MPI_Initialized(&initialized);
        EQUAL(initialized, life > 1);
        if (life == 1) start();
        MPI_Comm comm = everyone(session, "all");
        if (life == 1) MPI_Finalize();
        process_sets(session);
        from_groups(session);
        buffers(session, comm);
        expect_peers(&comm, size, 0, 1);
        MPI_Session_finalize(&session);
    }
    crossed_endings();
    early_leaver();
}
