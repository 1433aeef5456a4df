// Making, comparing, naming and freeing communicators, and their hints.
// ranks: 1 2 5
#include "support/hints.h"
#include "support/members.h"

static int likeness(MPI_Comm a, MPI_Comm b) {
    int result;
    MPI_Comm_compare(a, b, &result);
    return result;
}

static void subsets(void) {
    MPI_Comm made;
    MPI_Comm_split(WORLD, 7, -rank, &made);
    EQUAL(likeness(made, WORLD), size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
    EQUAL(likeness(made, MPI_COMM_SELF), size > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
    EQUAL(likeness(made, made), MPI_IDENT);
    expect_peers(&made, size, size - 1, -1);
    MPI_Comm_split(WORLD, rank % 2 ? MPI_UNDEFINED : 0, 0, &made);
    if (rank % 2 == 0) expect_peers(&made, of_parity(0), 0, 2);
    CHECK(made == MPI_COMM_NULL);

    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    MPI_Group ours = group_of_parity(world, rank % 2);
    MPI_Comm_create(WORLD, ours, &made);
    expect_peers(&made, of_parity(rank % 2), rank % 2, 2);
    if (rank % 2 == 0) {
        MPI_Comm_create_group(WORLD, ours, 3, &made);
        expect_peers(&made, of_parity(0), 0, 2);
    }
    MPI_Group_free(&ours);
    MPI_Group_free(&world);
}

static void two_sides(void) {
    int odd = rank % 2, count;
    MPI_Comm half, inter, made;
    MPI_Comm_split(WORLD, odd, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, !odd, 9, &inter);
    MPI_Group remote;
    MPI_Comm_remote_group(inter, &remote);
    MPI_Group_size(remote, &count);
    EQUAL(count, of_parity(!odd));
    MPI_Group_free(&remote);
    MPI_Comm_set_errhandler(half, MPI_ERRORS_RETURN);
    FAILS(MPI_Comm_remote_group(half, &remote), MPI_ERR_COMM);

    MPI_Request request;
    MPI_Comm_idup(inter, &made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EQUAL(likeness(made, inter), MPI_CONGRUENT);
    expect_peers(&made, count, !odd, 2);
    MPI_Comm_split(inter, rank / 2, 0, &made);
    if ((rank ^ 1) < size) expect_peers(&made, 1, rank ^ 1, 0);
    CHECK(made == MPI_COMM_NULL);
    MPI_Intercomm_merge(inter, !odd, &made);
    MPI_Comm_rank(made, &count);
    EQUAL(count, rank / 2 + (odd ? 0 : of_parity(1)));
    MPI_Comm_free(&made);
    MPI_Comm_disconnect(&inter);
    CHECK(inter == MPI_COMM_NULL);
    MPI_Comm_free(&half);
}

/* Many at once, with blocking calls among them. Each must get a space of messages of its own. */
static void duplicates(void) {
    enum { MANY = 100 };
    MPI_Comm parent, copies[MANY];
    MPI_Request requests[MANY];
    MPI_Comm_dup(WORLD, &parent);
    // The call must not wait for the others.
    if (rank > 0) MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < MANY; i++) {
        requests[i] = MPI_REQUEST_NULL;
        if (i % 45 == 5) MPI_Comm_dup(parent, &copies[i]);
        if (i % 45 != 5) MPI_Comm_idup(parent, &copies[i], &requests[i]);
        if (i == 0 && rank + 1 < size) MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, WORLD);
    }
    MPI_Comm_free(&parent);
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MANY; i++) MPI_Send(&i, 1, MPI_INT, (rank + 1) % size, 0, copies[i]);
    for (int i = MANY - 1, got; i >= 0; i--) {
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copies[i], MPI_STATUS_IGNORE);
        EQUAL(got, i);
        MPI_Comm_free(&copies[i]);
    }
}

static void names_and_hints(void) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(WORLD, name, &length);
    SAME_TEXT(name, "MPI_COMM_WORLD");
    MPI_Comm hinted, copy;
    MPI_Info info = info_with("mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "unheard_of", "true");
    MPI_Comm_dup_with_info(WORLD, info, &hinted);
    MPI_Comm_set_name(hinted, "solver");
    MPI_Comm_get_name(hinted, name, &length);
    SAME_TEXT(name, "solver");
    EQUAL(length, 6);
    SAME_TEXT(comm_hint(hinted, "mpi_assert_no_any_tag"), "true");
    SAME_TEXT(comm_hint(hinted, "mpi_assert_no_any_source"), "false");
    SAME_TEXT(comm_hint(hinted, "unheard_of"), "unset");
    CHECK(strstr(comm_hint(hinted, "mpi_memory_alloc_kinds"), "system"));

    MPI_Comm_dup(hinted, &copy);
    MPI_Comm_get_name(copy, name, &length);
    EQUAL(length, 0);
    SAME_TEXT(comm_hint(copy, "mpi_assert_no_any_tag"), "false");
    MPI_Comm_set_info(copy, info);
    SAME_TEXT(comm_hint(copy, "mpi_assert_no_any_tag"), "true");
    MPI_Comm_free(&copy);
    MPI_Request request;
    MPI_Comm_idup_with_info(WORLD, info, &copy, &request);
    MPI_Info_free(&info);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    SAME_TEXT(comm_hint(copy, "mpi_assert_no_any_tag"), "true");
    expect_peers(&copy, size, 0, 1);
    MPI_Comm_free(&hinted);
}

/* A large send whose request was freed is over when the communicator is disconnected. */
static void disconnecting(void) {
    enum { BYTES = 1 << 20 };
    static char out[BYTES], in[BYTES];
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Comm_dup(WORLD, &comm);
    MPI_Isend(memset(out, 1, BYTES), BYTES, MPI_CHAR, (rank + 1) % size, 0, comm, &requests[0]);
    MPI_Irecv(in, BYTES, MPI_CHAR, MPI_ANY_SOURCE, 0, comm, &requests[1]);
    for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
    MPI_Comm_disconnect(&comm);
    CHECK(memcmp(in, out, BYTES) == 0);
}

int main(void) {
    start();
    subsets();
    if (size > 1) two_sides();
    duplicates();
    names_and_hints();
    disconnecting();
    MPI_Comm parent = WORLD;
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
    MPI_Finalize();
}
