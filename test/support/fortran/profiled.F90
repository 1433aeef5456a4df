! Traffic whose matrix test/profiler.sh knows, on two ranks.
program profiled
#ifdef F08
    use mpi_f08
#define REQUEST type(MPI_Request)
#define COMM type(MPI_Comm)
#define IERROR
#else
    use mpi
#define REQUEST integer
#define COMM integer
#define IERROR , ierror
#endif
    implicit none
    integer :: ierror, rank, length
    integer, asynchronous :: sent(50) = 7, got(500) = 0
    character(len=MPI_MAX_OBJECT_NAME) :: name
    REQUEST :: pair(2)
    COMM :: backwards

    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, backwards IERROR)
    call MPI_Comm_set_name(backwards, 'backwards' IERROR)
    call MPI_Comm_get_name(backwards, name, length IERROR)
    if (name /= 'backwards') error stop 1
    if (rank == 0) call MPI_Send(sent, 1, MPI_INTEGER, 0, 0, backwards IERROR)
    if (rank == 1) call MPI_Recv(got, 1, MPI_INTEGER, 1, 0, backwards, MPI_STATUS_IGNORE IERROR)
    call MPI_Send_init(sent, 10, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, pair(1) IERROR)
    call MPI_Recv_init(got, 10, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, pair(2) IERROR)
    call MPI_Startall(2, pair IERROR)
    call MPI_Waitall(2, pair, MPI_STATUSES_IGNORE IERROR)
    if (any(got(:10) /= 7)) error stop 2
    call MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 250, MPI_INTEGER, backwards IERROR)
    call MPI_Comm_free(backwards IERROR)
    call MPI_Finalize(ierror)
end program
