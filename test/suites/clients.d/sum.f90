! Prints the sum of the ranks, and the library's version.
program sum_of_ranks
  use mpi_f08
  implicit none
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: rank, total, length

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Get_library_version(version, length)
  if (rank == 0) print '(i0, 1x, a)', total, version(:length)
  call MPI_Finalize()
end program
