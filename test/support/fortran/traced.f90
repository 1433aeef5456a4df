! The calls of counted.c that a tracing tool must see.
program traced
  use mpi
  implicit none
  integer :: rank, got, request, round, e
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  do round = 1, 3
    call MPI_Irecv(got, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, request, e)
    call MPI_Send(rank, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, e)
    call MPI_Wait(request, MPI_STATUS_IGNORE, e)
    if (got /= 1 - rank) error stop 1
  end do
  do round = 1, 20
    call MPI_Allreduce(rank, got, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    if (got /= 1) error stop 2
  end do
  call MPI_Finalize(e)
end program
