// Each way in which a value crosses the binary interface, with nothing that the standard leaves open.
// ranks: 2
#include "support/check.h"

static int heard, deleted;

static void hear(MPI_Comm *comm, int *code, ...) { heard = *comm == WORLD ? class_of(*code) : -1; }
static int forget(MPI_Comm comm, int key, void *value, void *state) { return deleted += comm && key && value == state, 0; }

static void add_ints(void *in, void *inout, int *len, MPI_Datatype *type) {
    CHECK(*type == MPI_INT);
    for (int i = 0; i < *len; i++) ((int *)inout)[i] += ((int *)in)[i];
}

static void callbacks(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(hear, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_call_errhandler(WORLD, MPI_ERR_RMA_SYNC);
    EQUAL(heard, MPI_ERR_RMA_SYNC);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);

    int key, found, *value, sum = rank + 1;
    MPI_Comm copy;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, forget, &key, &key);
    MPI_Comm_set_attr(WORLD, key, &key);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_compare(WORLD, copy, &found);
    EQUAL(found, MPI_CONGRUENT);
    MPI_Comm_free(&copy);
    CHECK(deleted == 1 && copy == MPI_COMM_NULL);
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &value, &found);
    CHECK(found && *value >= 32767);

    MPI_Op op;
    MPI_Op_create(add_ints, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, WORLD);
    EQUAL(sum, 3);
    MPI_Op_free(&op);
}

static void statuses_and_arrays(void) {
    MPI_Datatype both, parts[2];
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &both);
    MPI_Type_commit(&both);
    MPI_Type_get_contents(both, 3, 2, 2, (int[3]){0}, (MPI_Aint[2]){0}, parts);
    CHECK(parts[0] == MPI_INT && parts[1] == MPI_FLOAT);

    int out[2] = {rank}, in[2], count;
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Status statuses[3];
    MPI_Isend(out, 1, both, 1 - rank, 7, WORLD, &requests[1]);
    MPI_Irecv(in, 1, both, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[2]);
    MPI_Waitall(3, requests, statuses);
    MPI_Get_count(&statuses[2], both, &count);
    CHECK(count == 1 && in[0] == 1 - rank && statuses[2].MPI_SOURCE == 1 - rank && statuses[2].MPI_TAG == 7);
    CHECK(requests[2] == MPI_REQUEST_NULL);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, statuses);
    CHECK(statuses->MPI_SOURCE == MPI_PROC_NULL && statuses->MPI_TAG == MPI_ANY_TAG);
    MPI_Type_free(&both);
}

static void windows_and_files(void) {
    int *base, *flavor, found, before;
    MPI_Win win;
    MPI_Win_allocate(sizeof *base, sizeof *base, MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    CHECK(found && *flavor == MPI_WIN_FLAVOR_ALLOCATE);
    *base = 10 + rank;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Fetch_and_op(&size, &before, MPI_INT, 1 - rank, 0, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(before == 11 - rank && *base == 12 + rank);
    MPI_Win_free(&win);

    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    EQUAL(MPI_File_open(WORLD, "tour.dat", mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    MPI_File_write_at_all(file, 4 * rank, &before, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file), MPI_Barrier(WORLD), MPI_File_sync(file);
    MPI_File_read_at(file, 4 * (1 - rank), &found, 1, MPI_INT, MPI_STATUS_IGNORE);
    EQUAL(found, 10 + rank);
    MPI_File_close(&file);
}

int main(void) {
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    learn_place();
    CHECK(size == 2 && level >= MPI_THREAD_FUNNELED);
    callbacks();
    statuses_and_arrays();
    windows_and_files();
    MPI_Finalize();
}
