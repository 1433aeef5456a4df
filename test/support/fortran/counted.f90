! Its calls go through the tool in profiled.f90.
subroutine older_barrier()
  use mpi
  integer :: e
  call MPI_Barrier(MPI_COMM_WORLD, e)
end subroutine

program counted
  use mpi_f08
  use counts
  type(MPI_Request) :: request
  integer, asynchronous :: got(3, 3) = 0
  call MPI_Init()
  call older_barrier()
  call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_Irecv(got(::2, 3:1:-2), 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
  call MPI_Send([1, 2, 3, 4], 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  print "(*(i0))", barriers, sends, receives, got
  call MPI_Finalize()
end program
