/* libmpi_cxx.so.40. Open MPI 4.1's mpi.h puts the C++ bindings into every C++ program, used or not.
 * They are inline, but for these functions. This is C, so that it brings no vtable to displace a program's own.
 */
#include <mpi.h>

/* Each class is a vtable and a handle. */
#define CLASS(Name, Handle) typedef struct { const void *vtable; Handle handle; } Name
CLASS(Comm, MPI_Comm);
CLASS(Datatype, MPI_Datatype);
CLASS(Win, MPI_Win);

void comm_construct(Comm *self) __asm__("_ZN3MPI4CommC2Ev");
void datatype_free(Datatype *self) __asm__("_ZN3MPI8Datatype4FreeEv");
void win_free(Win *self) __asm__("_ZN3MPI3Win4FreeEv");
extern const void *const datatype_vtable[] __asm__("_ZTVN3MPI8DatatypeE") __attribute__((weak));

/* The class is abstract, so the constructor of a derived one sets the vtable. */
void comm_construct(Comm *self) { self->handle = MPI_COMM_NULL; }

void datatype_free(Datatype *self) { MPI_Type_free(&self->handle); }

void win_free(Win *self) { MPI_Win_free(&self->handle); }

typedef void Reduce(const void *in, void *inout, int len, const Datatype *datatype);
typedef void Intercept(const void *in, void *inout, int len, MPI_Datatype datatype, Reduce *function);
void oxmpi_op_intercept(MPI_Op op, Intercept *intercept, Reduce *function);

void ompi_mpi_cxx_op_intercept(const void *in, void *inout, int len, MPI_Datatype datatype, Reduce *function) {
    /* An object points past its vtable's offset and type information. */
    function(in, inout, len, &(Datatype){datatype_vtable + 2, datatype});
}

/* MPI::Op::Init calls it, on an operation that it has just made from the function above. */
void ompi_op_set_cxx_callback(MPI_Op op, Reduce *function) {
    oxmpi_op_intercept(op, ompi_mpi_cxx_op_intercept, function);
}
