! One source serves the three interfaces: define MPIF_H, USE_MPI or USE_F08.
#if defined(MPIF_H)
#define PREAMBLE implicit none
#elif defined(USE_MPI)
#define PREAMBLE use mpi; implicit none
#else
#define PREAMBLE use mpi_f08; implicit none
#endif

#ifdef USE_F08
#define HANDLE(class) type(class)
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, count) type(MPI_Status) :: name(count)
#define FIELD(status, field) status%field
#define FIELD_AT(statuses, at, field) statuses(at)%field
#define NUMBER(handle) handle%MPI_VAL
#else
#define HANDLE(class) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, count) integer :: name(MPI_STATUS_SIZE, count)
#define FIELD(status, field) status(field)
#define FIELD_AT(statuses, at, field) statuses(field, at)
#define NUMBER(handle) handle
#endif

#define ADDRESS integer(MPI_ADDRESS_KIND)
#define CHECK(condition) if (.not. (condition)) error stop __LINE__
