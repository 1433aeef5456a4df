! The cases of call_cost.c. Compile it with F08 and without.
#ifdef F08
integer function steps_f08(which, rounds) result(last) bind(C)
  use mpi_f08
  type(MPI_Request) :: requests(2)
#else
integer function steps_mpi(which, rounds) result(last) bind(C)
  use mpi
  integer :: requests(2)
#endif
  integer, value :: which, rounds
  integer, asynchronous :: sent(1), got(1)
  integer :: round, e
  sent = 7
  got = 0
  do round = 1, rounds
    select case (which)
    case (0)
      call MPI_Comm_size(MPI_COMM_WORLD, got(1), e)
    case (1)
      call MPI_Send(sent, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, e)
      call MPI_Recv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    case (2)
      call MPI_Irecv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(1), e)
      call MPI_Isend(sent, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(2), e)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    case default
      call MPI_Allreduce(sent, got, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    end select
  end do
  last = got(1)
end function
