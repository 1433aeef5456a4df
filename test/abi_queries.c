// The MPI_Abi_ procedures, and what is most easily tied to one ABI's values.
// ranks: 1
#include "support/hints.h"

static void expect(MPI_Info info, const char *key, const char *wanted) { SAME_TEXT(hint(info, key), wanted); }

static void before_init(void) {
    int major, minor;
    MPI_Info info;
    MPI_Abi_get_version(&major, &minor);
#ifdef OPEN_MPI
    CHECK(major == -1 && minor == -1);
#else
    CHECK(major == 1 && minor == 0);
#endif
    MPI_Get_version(&major, &minor);
    CHECK(major == 5 && minor == 0);
    MPI_Abi_get_info(&info);
    expect(info, "mpi_aint_size", "8"), expect(info, "mpi_count_size", "8"), expect(info, "mpi_offset_size", "8");
    MPI_Info_free(&info);
}

static void fortran_types(void) {
    MPI_Info info;
    MPI_Abi_get_fortran_info(&info);
    expect(info, "mpi_logical_size", "4"), expect(info, "mpi_double_precision_size", "8");
    expect(info, "mpi_logical16_supported", "true"), expect(info, "mpi_double_complex_supported", "true");
    MPI_Info_set(info, "mpi_integer_size", "8");
    FAILS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_set(info, "mpi_integer_size", "4");
    EQUAL(MPI_Abi_set_fortran_info(info), MPI_SUCCESS);
    FAILS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info);

    __int128 truths[2] = {1, 1}, others[2] = {0, 1};
    MPI_Reduce_local(truths, others, 2, MPI_LOGICAL16, MPI_LXOR);
    CHECK(others[0] == 1 && others[1] == 0);
}

static void fortran_booleans(void) {
    int yes[2] = {7, 7}, no[2] = {7, 7}, is_set;
    MPI_Abi_get_fortran_booleans(4, yes, no, &is_set);
    CHECK(is_set && yes[0] == 1 && no[0] == 0 && yes[1] == 7 && no[1] == 7);
    FAILS(MPI_Abi_get_fortran_booleans(3, yes, no, &is_set), MPI_ERR_ABI);
    FAILS(MPI_Abi_set_fortran_booleans(4, &(int){-1}, no), MPI_ERR_ABI);
    EQUAL(MPI_Abi_set_fortran_booleans(4, yes, no), MPI_SUCCESS);
    FAILS(MPI_Abi_set_fortran_booleans(4, yes, no), MPI_ERR_ABI);
}

static void keys_are_not_predefined(void) {
    for (int made = 0, key; made < 1000; made++) {
        int *value, found;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
        MPI_Comm_get_attr(WORLD, key, &value, &found);
        CHECK(!found && key != MPI_WIN_BASE);
        MPI_Comm_free_keyval(&key);
    }
}

static void statuses_need_little_alignment(void) {
    _Alignas(8) char room[_Alignof(MPI_Status) + 2 * sizeof(MPI_Status)];
    MPI_Status *statuses = (MPI_Status *)(room + _Alignof(MPI_Status));
    MPI_Request requests[2];
    int count, sent = 5, received;
    MPI_Isend(&sent, 1, MPI_INT, 0, 9, WORLD, &requests[0]);
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    MPI_Get_count(&statuses[1], MPI_INT, &count);
    CHECK(count == 1 && statuses[1].MPI_TAG == 9);
}

int main(void) {
    before_init();
    start();
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    fortran_types();
    fortran_booleans();
    keys_are_not_predefined();
    statuses_need_little_alignment();
    FAILS(MPI_Comm_size((MPI_Comm)MPI_INT, &size), MPI_ERR_COMM);
    FAILS(MPI_Comm_size((MPI_Comm)0x103, &size), MPI_ERR_COMM);
    MPI_Finalize();
}
