! What only mpi_f08 has: array sections as buffers, large counts, and optional or named arguments. On two ranks.
#define USE_F08
#include "check.h"

subroutine subtract(from, to, count, datatype)
  use, intrinsic :: iso_c_binding
  PREAMBLE
  type(c_ptr), value :: from, to
  integer(MPI_COUNT_KIND) :: count
  type(MPI_Datatype) :: datatype
  integer, pointer :: left(:), right(:)
  CHECK(datatype == MPI_INTEGER)
  call c_f_pointer(from, left, [count])
  call c_f_pointer(to, right, [count])
  right = left - right
end subroutine

program sections
  use, intrinsic :: iso_c_binding
  PREAMBLE
  procedure(MPI_User_function_c) :: subtract
  type(MPI_Request) :: requests(2)
  integer :: rank, other, e, i

  CHECK(MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING)
  call MPI_Init()
  call MPI_Comm_rank(rank=rank, comm=MPI_COMM_WORLD)
  other = 1 - rank
  call messages(7)
  call messages(301)
  call components()
  call derived_types()
  call partitions()
  ! The later calls go through shared memory.
  do i = 1, 12
    call collectives(merge(3, 20001, mod(i, 4) > 0))
  end do
  call windows_and_files()
  call refusals()
  call large_counts()
  call extensions()
  call MPI_Finalize()
contains
  subroutine messages(n)
    integer, intent(in) :: n
    integer, asynchronous :: sent(2 * n, n, 3), got(n, 3 * n), wanted(n, 3 * n)
    integer :: round, i
    got = -1
    wanted = -1
    call MPI_Recv_init(got(n:1:-1, ::3), n * n, MPI_INTEGER, other, 0, MPI_COMM_WORLD, requests(1))
    do round = 1, 2
      sent = reshape([(round * i, i = 1, size(sent))], shape(sent)) + rank
      call MPI_Start(requests(1))
      call MPI_Isend(sent(::2, :, 2), n * n, MPI_INTEGER, other, 0, MPI_COMM_WORLD, requests(2))
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      wanted(n:1:-1, ::3) = sent(::2, :, 2) - rank + other
      CHECK(all(got == wanted))
    end do
    call MPI_Request_free(requests(1))
  end subroutine

  subroutine components()
    type :: particle
      integer :: id
      complex :: charge
    end type
    type(particle), asynchronous, target :: particles(4)
    complex, pointer, asynchronous :: charges(:)
    character(len=3), asynchronous :: words(2)
    particles = particle(rank, 0)
    charges => particles(3:)%charge
    call MPI_Irecv(particles(:2)%charge, 2, MPI_COMPLEX, other, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Irecv(charges, 2, MPI_COMPLEX, other, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Barrier(MPI_COMM_WORLD)
    call MPI_Send([(1, 2), (3, 4)], 2, MPI_COMPLEX, other, 0, MPI_COMM_WORLD)
    call MPI_Send([(5, 6), (7, 8)], 2, MPI_COMPLEX, other, 0, MPI_COMM_WORLD)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    CHECK(all(nint(aimag(particles%charge)) == [2, 4, 6, 8]) .and. all(particles%id == rank))
    words = merge(["abc", "def"], ["...", "..."], rank == 0)
    call MPI_Ibcast(words(2:1:-1), 4, MPI_CHARACTER, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    CHECK(rank == 0 .or. all(words == ["a..", "def"]))
  end subroutine

  ! A datatype picks from the section's elements, and those that it leaves are not touched.
  subroutine derived_types()
    integer, asynchronous :: got(12)
    integer :: packed(8), position
    type(MPI_Datatype) :: third_and_first
    call MPI_Type_create_indexed_block(2, 1, [2, 0], MPI_INTEGER, third_and_first)
    call MPI_Type_commit(third_and_first)
    got = 0
    call MPI_Irecv(got(::2), 2, third_and_first, other, 0, MPI_COMM_WORLD, requests(1))
    got(3) = 9
    call MPI_Send([1, 2, 3, 4], 4, MPI_INTEGER, other, 0, MPI_COMM_WORLD)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    CHECK(all(got(::2) == [2, 9, 1, 4, 0, 3]) .and. all(got(2::2) == 0))
    packed = 0
    position = 4
    call MPI_Pack(got(::2), 1, third_and_first, packed(::2), 16, position, MPI_COMM_WORLD)
    CHECK(all(packed == [0, 0, 1, 0, 2, 0, 0, 0]))
    call MPI_Type_free(third_and_first)
  end subroutine

  subroutine partitions()
    integer, asynchronous :: grid(4, 4)
    integer(MPI_COUNT_KIND), parameter :: each = 3
    grid = 0
    if (rank == 0) then
      grid(::2, :3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
      call MPI_Psend_init(grid(::2, :3), 2, each, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1))
      call MPI_Start(requests(1))
      call MPI_Pready_list(2, [1, 0], requests(1))
    else
      call MPI_Precv_init(grid(::2, :3), 2, each, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1))
      call MPI_Start(requests(1))
    end if
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call MPI_Request_free(requests(1))
    CHECK(all([grid(::2, :3)] == [1, 2, 3, 4, 5, 6]) .and. sum(grid) == 21)
  end subroutine

  subroutine collectives(n)
    integer, intent(in) :: n
    integer, asynchronous :: sent(2, 2 * n), got(3, 2 * n)
    integer :: base(2 * n), i
    base = [(i, i = 1, 2 * n)]
    sent(1, :) = -1
    sent(2, :) = base + rank
    got = 0
    call MPI_Iallreduce(sent(2, :), got(1, :), 2 * n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, requests(1))
    call MPI_Ialltoall(sent(2, :), n, MPI_INTEGER, got(2, :), n, MPI_INTEGER, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call MPI_Allgatherv(sent(2, :), n, MPI_INTEGER, got(3, :), [n, n], [n, 0], MPI_INTEGER, MPI_COMM_WORLD)
    CHECK(all(got(1, :) == 2 * base + 1))
    CHECK(all(got(2, :) == [base(:n), base(:n) + 1] + rank * n))
    CHECK(all(got(3, :) == [base(:n) + 1, base(:n)]))
    call MPI_Reduce_scatter_block(MPI_IN_PLACE, sent(2, :), n, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD)
    CHECK(all(sent(2, :n) == base(:n) + 1 + rank * n) .and. all(sent(1, :) == -1))
  end subroutine

  subroutine windows_and_files()
    integer, asynchronous :: exposed(3), got(6)
    type(MPI_Win) :: win
    type(MPI_File) :: file
    exposed = [1, 2, 3] + 10 * rank
    got = 0
    call MPI_Win_create(exposed, 12_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_fence(assert=0, win=win)
    call MPI_Get(got(::2), 3, MPI_INTEGER, other, 0_MPI_ADDRESS_KIND, 3, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    CHECK(all(got(::2) == [1, 2, 3] + 10 * other) .and. all(got(2::2) == 0))
    call MPI_Accumulate(got(::2), 3, MPI_INTEGER, other, 0_MPI_ADDRESS_KIND, 3, MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    CHECK(all(exposed == 2 * ([1, 2, 3] + 10 * rank)))
    call MPI_Win_free(win)
    e = MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE
    call MPI_File_open(MPI_COMM_WORLD, "sections.data", e, MPI_INFO_NULL, file)
    call MPI_File_write_at_all(file, 12_MPI_OFFSET_KIND * rank, got(::2), 3, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at_all_begin(file, 12_MPI_OFFSET_KIND * rank, got(6:2:-2), 3, MPI_INTEGER)
    call MPI_File_read_at_all_end(file, got(6:2:-2), MPI_STATUS_IGNORE)
    CHECK(all(got(6:2:-2) == got(::2)))
    call MPI_File_close(file)
  end subroutine

  subroutine refusals()
    integer :: values(400), size
    ADDRESS :: places(2)
    type(c_ptr) :: detached
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
    values = 0
    call MPI_Send(values(:6:2), 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, e)
    CHECK(e == MPI_ERR_BUFFER)
    call MPI_Buffer_attach(values(::2), 800, e)
    CHECK(e == MPI_ERR_BUFFER)
    call MPI_Get_address(values(3::2), places(1))
    call MPI_Get_address(values, places(2))
    CHECK(places(1) - places(2) == 8)
    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
    call MPI_Buffer_detach(detached, size)
    CHECK(c_associated(detached, c_loc(MPI_BUFFER_AUTOMATIC)))
  end subroutine

  subroutine extensions()
    use mpi_f08_ext, only: MPIX_Allreduce_init
    integer, asynchronous :: values(3)
    logical :: true, false, known
    type(MPI_Op) :: op
    call MPI_Abi_get_fortran_booleans(4, true, false, known)
    CHECK(known .and. true .and. .not. false)
    call MPI_Op_create_c(subtract, .false., op)
    call MPIX_Allreduce_init(MPI_IN_PLACE, values(::2), 2, MPI_INTEGER, op, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1))
    values = [5, 6, 7] * (2 - rank)
    call MPI_Start(requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    CHECK(all(values == [5, 6 * (2 - rank), 7]))
    call MPI_Request_free(requests(1))
  end subroutine

  subroutine large_counts()
    integer(MPI_COUNT_KIND), parameter :: many = 5000000000_MPI_COUNT_KIND, one = 1
    integer(MPI_COUNT_KIND) :: count, integers, addresses, counts, datatypes
    type(MPI_Datatype) :: huge_type
    type(MPI_Status) :: status
    integer :: got, words(MPI_STATUS_SIZE)
    call MPI_Type_contiguous(many, MPI_BYTE, huge_type)
    call MPI_Type_size(huge_type, count)
    call MPI_Type_size(huge_type, got)
    CHECK(count == many .and. got == MPI_UNDEFINED)
    call MPI_Type_get_envelope(huge_type, integers, addresses, counts, datatypes, got)
    CHECK(counts == 1 .and. got == MPI_COMBINER_CONTIGUOUS)
    call MPI_Type_free(huge_type)
    call MPI_Sendrecv(rank, one, MPI_INTEGER, other, 3, got, one, MPI_INTEGER, other, 3, MPI_COMM_WORLD, status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    call MPI_Status_f082f(status, words)
    CHECK(got == other .and. count == 1 .and. words(MPI_TAG) == 3)
  end subroutine
end program
