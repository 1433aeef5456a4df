/* The C side of old.f. */
#include <assert.h>
#include <mpi.h>

void put_(const MPI_Fint *comm, const int *key, const int *number);

static void *attribute(MPI_Comm comm, int key) {
    void *value;
    int found;
    MPI_Comm_get_attr(comm, key, &value, &found);
    assert(found);
    return value;
}

void expect_int_(MPI_Fint *comm, int *key, int *wanted) {
    assert(*(int *)attribute(MPI_Comm_f2c(*comm), *key) == *wanted);
}

void expect_address_(MPI_Fint *comm, int *key, MPI_Aint *wanted) {
    assert(*(MPI_Aint *)attribute(MPI_Comm_f2c(*comm), *key) == *wanted);
}

void set_pointer_(MPI_Fint *comm, int *key, MPI_Aint *place) {
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *key, key);
    *place = (MPI_Aint)key;
}

/* C's callback copies only a pointer to Fortran's integer. */
void expect_copy_to_outlive_(MPI_Fint *ignored) {
    MPI_Comm copy;
    MPI_Fint self = MPI_Comm_c2f(MPI_COMM_SELF);
    int key;
    assert(ignored == MPI_F_STATUS_IGNORE);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    put_(&self, &key, &(int){41});
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_delete_attr(MPI_COMM_SELF, key);
    put_(&self, &key, &(int){42});
    assert(*(int *)attribute(copy, key) == 41);
}
