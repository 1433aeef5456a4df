! A profiling tool for the names of both modules.
module counts
  implicit none
  integer :: barriers = 0, sends = 0, receives = 0
end module

subroutine MPI_Barrier(comm, ierror)
  use mpi, only: PMPI_Barrier
  use counts
  integer :: comm, ierror
  barriers = barriers + 1
  call PMPI_Barrier(comm, ierror)
end subroutine

subroutine MPI_Send_f08ts(buf, count, datatype, dest, tag, comm, ierror)
  use mpi_f08, only: PMPI_Send, MPI_Datatype, MPI_Comm
  use counts
  type(*), intent(in) :: buf(..)
  integer, intent(in) :: count, dest, tag
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  integer, optional, intent(out) :: ierror
  sends = sends + size(buf)
  call PMPI_Send(buf, count, datatype, dest, tag, comm, ierror)
end subroutine

subroutine MPI_Irecv_f08ts(buf, count, datatype, source, tag, comm, request, ierror)
  use mpi_f08, only: PMPI_Irecv, MPI_Datatype, MPI_Comm, MPI_Request
  use counts
  type(*), asynchronous :: buf(..)
  integer, intent(in) :: count, source, tag
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  type(MPI_Request), intent(out) :: request
  integer, optional, intent(out) :: ierror
  receives = receives + size(buf)
  call PMPI_Irecv(buf, count, datatype, source, tag, comm, request, ierror)
end subroutine
