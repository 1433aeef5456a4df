! Each kind of parameter, on two ranks. Without OXMPI it keeps to what Open MPI 4.1 has.
#include "check.h"

module callbacks
  use, intrinsic :: iso_c_binding
  PREAMBLE
#ifdef MPIF_H
  include "mpif.h"
#endif
  ADDRESS, parameter :: wide = 2_MPI_ADDRESS_KIND**40
  ADDRESS :: deleted = 0
  integer, target :: pool(100)
  integer :: raised = 0, cancels = 0, e
contains
#ifdef USE_F08
  subroutine append(from, to, count, datatype)
    type(c_ptr), value :: from, to
    integer, pointer :: left(:), right(:)
#else
  subroutine append(left, right, count, datatype)
    integer :: left(*), right(*)
#endif
    integer :: count
    HANDLE(MPI_Datatype) :: datatype
#ifdef USE_F08
    call c_f_pointer(from, left, [count])
    call c_f_pointer(to, right, [count])
#endif
    CHECK(datatype == MPI_INTEGER)
    right(:count) = 10 * left(:count) + right(:count)
  end subroutine

  subroutine note_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
    CHECK(comm == MPI_COMM_SELF)
    raised = code
  end subroutine

  subroutine add_state(comm, key, state, old, new, flag, ierror)
    HANDLE(MPI_Comm) :: comm
    integer :: key, ierror
    ADDRESS :: state, old, new
    logical :: flag
    CHECK(comm == MPI_COMM_SELF .and. key /= MPI_KEYVAL_INVALID)
    new = old + state
    flag = .true.
    ierror = MPI_SUCCESS
  end subroutine

  subroutine note_deletion(comm, key, old, state, ierror)
    HANDLE(MPI_Comm) :: comm
    integer :: key, ierror
    ADDRESS :: old, state
    CHECK(comm /= MPI_COMM_NULL .and. key /= MPI_KEYVAL_INVALID .and. state == wide)
    deleted = old
    ierror = MPI_SUCCESS
  end subroutine

  subroutine query(state, status, ierror)
    ADDRESS :: state
    STATUS(status)
    integer :: ierror
    FIELD(status, MPI_TAG) = int(state)
    call MPI_Status_set_cancelled(status, .true., ierror)
  end subroutine

  subroutine release(state, ierror)
    ADDRESS :: state
    integer :: ierror
    state = 0
    ierror = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, ierror)
    ADDRESS :: state
    logical :: complete
    integer :: ierror
    if (state == 5 .and. .not. complete) cancels = cancels + 1
    ierror = MPI_SUCCESS
  end subroutine

  subroutine own_extent(datatype, extent, state, ierror)
    HANDLE(MPI_Datatype) :: datatype
    ADDRESS :: extent, state
    integer :: ierror
    CHECK(datatype == MPI_INTEGER .and. state == wide)
    extent = 4
    ierror = MPI_SUCCESS
  end subroutine

#ifdef USE_F08
  subroutine write_negated(from, datatype, count, to, position, state, ierror)
    type(c_ptr), value :: from, to
    integer, pointer :: user(:), file(:)
#else
  subroutine write_negated(user, datatype, count, file, position, state, ierror)
    integer :: user(*), file(*)
#endif
    HANDLE(MPI_Datatype) :: datatype
    integer :: count, ierror
    integer(MPI_OFFSET_KIND) :: position
    ADDRESS :: state
#ifdef USE_F08
    call c_f_pointer(from, user, [count])
    call c_f_pointer(to, file, [count])
#endif
    CHECK(datatype == MPI_INTEGER .and. position == 0 .and. state == wide)
    file(:count) = -user(:count)
    ierror = MPI_SUCCESS
  end subroutine
end module

program calls
  use callbacks
  implicit none
  HANDLE(MPI_Comm) :: parent
  integer :: rank, other, provided
  double precision :: began

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, e)
  CHECK(e == MPI_SUCCESS .and. provided == MPI_THREAD_FUNNELED)
  began = MPI_Wtime()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  other = 1 - rank
  call MPI_Comm_get_parent(parent, e)
  if (parent /= MPI_COMM_NULL) then
    call report_arguments()
  else
    call requests()
    call special_addresses()
    call strings()
    call topologies()
    call reductions_and_errors()
    call attributes()
    call generalized_requests()
    call memory()
    call files()
    call sizes()
    if (command_argument_count() > 0) call spawning()
  end if
  CHECK(MPI_Wtime() > began)
  CHECK(MPI_Wtick() < 1)
  call MPI_Finalize(e)
contains
  subroutine requests()
    HANDLE(MPI_Request) :: pending(3)
    STATUS(status)
    STATUSES(statuses, 3)
#if defined(OXMPI) && !defined(MPIF_H)
    ! Our modules keep the compiler from assuming that a buffer is left alone after the call that names it.
    integer :: got(2)
#else
    integer, volatile :: got(2)
#endif
    integer :: index, indices(3), count
    logical :: flag
    pending(1) = MPI_REQUEST_NULL
    got = 0
    call MPI_Irecv(got(1), 1, MPI_INTEGER, other, 1, MPI_COMM_WORLD, pending(2), e)
    call MPI_Irecv(got(2), 1, MPI_INTEGER, other, 2, MPI_COMM_WORLD, pending(3), e)
    call MPI_Testany(3, pending, index, flag, status, e)
    CHECK(.not. flag .and. index == MPI_UNDEFINED)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call MPI_Send(rank + 20, 1, MPI_INTEGER, other, 2, MPI_COMM_WORLD, e)
    call MPI_Waitany(3, pending, index, status, e)
    CHECK(index == 3 .and. pending(3) == MPI_REQUEST_NULL .and. FIELD(status, MPI_SOURCE) == other)
    call MPI_Get_count(status, MPI_BYTE, count, e)
    CHECK(count == 4)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call MPI_Send(rank + 10, 1, MPI_INTEGER, other, 1, MPI_COMM_WORLD, e)
    call MPI_Waitsome(3, pending, count, indices, statuses, e)
    CHECK(count == 1 .and. indices(1) == 2 .and. FIELD_AT(statuses, 1, MPI_TAG) == 1)
    CHECK(all(got == [10, 20] + other))
    call MPI_Waitall(3, pending, MPI_STATUSES_IGNORE, e)
    call MPI_Sendrecv_replace(count, 1, MPI_INTEGER, other, 7, other, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    CHECK(FIELD(MPI_STATUS_IGNORE, MPI_TAG) == 0 .and. FIELD_AT(MPI_STATUSES_IGNORE, 1, MPI_TAG) == 0)
  end subroutine

  subroutine special_addresses()
    integer, volatile :: values(2)
    ADDRESS :: places(2)
    HANDLE(MPI_Datatype) :: absolute, types(2)
    values = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    CHECK(all(values == 3))
    call MPI_Get_address(values(1), places(1), e)
    call MPI_Get_address(values(2), places(2), e)
    CHECK(MPI_Aint_diff(places(2), places(1)) == 4)
    CHECK(MPI_Aint_add(places(1), 4_MPI_ADDRESS_KIND) == places(2))
    types = MPI_INTEGER
    call MPI_Type_create_struct(2, [1, 1], places, types, absolute, e)
    call MPI_Type_commit(absolute, e)
    values = rank + 5
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, e)
    call MPI_F_sync_reg(values)
    CHECK(all(values == 6))
    call MPI_Type_free(absolute, e)
    CHECK(absolute == MPI_DATATYPE_NULL)
    values = rank
    call MPI_Alltoallw(MPI_IN_PLACE, [0, 0], [0, 0], types, values, [1, 1], [0, 4], types, MPI_COMM_WORLD, e)
    CHECK(all(values == [0, 1]))
  end subroutine

  subroutine strings()
    HANDLE(MPI_Info) :: info
    character(len=MPI_MAX_OBJECT_NAME) :: text
    character(len=3) :: short(2)
    integer :: length
    logical :: flag
    call MPI_Comm_set_name(MPI_COMM_SELF, "  just me   ", e)
    text = repeat("x", len(text))
    call MPI_Comm_get_name(MPI_COMM_SELF, text, length, e)
    CHECK(text == "  just me" .and. length == 9)
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, " key ", "  a value ", e)
    call MPI_Info_get(info, "absent", len(text), text, flag, e)
    CHECK(.not. flag .and. text == "  just me")
    short = "xxx"
    call MPI_Info_get(info, "key", 3, short(1), flag, e)
    CHECK(flag .and. all(short == ["a v", "xxx"]))
#ifdef OXMPI
    length = 0
    call MPI_Info_get_string(info, "key", length, text, flag, e)
    CHECK(length == 7 .and. text == "  just me")
    call MPI_Info_get_string(info, "key", length, text, flag, e)
    CHECK(length == 7 .and. text == "a value")
#endif
    call MPI_Info_free(info, e)
  end subroutine

  subroutine topologies()
    HANDLE(MPI_Comm) :: comm
    integer :: dims(2), coords(2), degrees(2)
    logical :: periods(2), weighted
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [1, 2], [.false., .true.], .false., comm, e)
    call MPI_Cart_get(comm, 2, dims, periods, coords, e)
    CHECK(all(periods .eqv. [.false., .true.]) .and. all(coords == [0, rank]))
    call MPI_Comm_free(comm, e)
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [other], MPI_UNWEIGHTED, 1, [other], MPI_UNWEIGHTED, &
      MPI_INFO_NULL, .false., comm, e)
    call MPI_Dist_graph_neighbors_count(comm, degrees(1), degrees(2), weighted, e)
    CHECK(.not. weighted .and. all(degrees == 1))
    call MPI_Comm_free(comm, e)
    CHECK(comm == MPI_COMM_NULL)
  end subroutine

  subroutine reductions_and_errors()
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_Datatype) :: unknown
    integer :: digits(2)
    call MPI_Op_create(append, .false., op, e)
    call MPI_Allreduce([1, 3] + rank, digits, 2, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    CHECK(all(digits == [12, 34]))
    call MPI_Op_free(op, e)
    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler, e)
    call MPI_Send(digits, 1, MPI_INTEGER, 1, 0, MPI_COMM_SELF, e)
    CHECK(e == MPI_ERR_RANK .and. raised == e)
    NUMBER(unknown) = -7
    call MPI_Send(digits, 1, unknown, 0, 0, MPI_COMM_SELF, e)
    CHECK(e == MPI_ERR_TYPE .and. raised == e)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL, e)
  end subroutine

  subroutine attributes()
    HANDLE(MPI_Comm) :: copy
    ADDRESS :: got
    integer :: keys(3)
    logical :: flag
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, got, flag, e)
    CHECK(flag .and. got == huge(0))
    call MPI_Comm_create_keyval(add_state, note_deletion, keys(1), wide, e)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keys(2), wide, e)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keys(3), wide, e)
    call MPI_Comm_set_attr(MPI_COMM_SELF, keys(1), wide + 1, e)
    call MPI_Comm_set_attr(MPI_COMM_SELF, keys(2), -wide, e)
    call MPI_Comm_set_attr(MPI_COMM_SELF, keys(3), wide, e)
    call MPI_Comm_dup(MPI_COMM_SELF, copy, e)
    call MPI_Comm_get_attr(copy, keys(2), got, flag, e)
    CHECK(flag .and. got == -wide)
    call MPI_Comm_get_attr(copy, keys(3), got, flag, e)
    CHECK(.not. flag)
    call MPI_Comm_free(copy, e)
    CHECK(deleted == 2 * wide + 1)
  end subroutine

  subroutine generalized_requests()
    HANDLE(MPI_Request) :: request
    STATUS(status)
    ADDRESS, volatile :: state
    logical :: flag
    state = 5
    call MPI_Grequest_start(query, release, cancel, state, request, e)
    call MPI_Cancel(request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    call MPI_Test_cancelled(status, flag, e)
    CHECK(flag .and. FIELD(status, MPI_TAG) == 5 .and. cancels == 1 .and. state == 0)
  end subroutine

  subroutine memory()
    HANDLE(MPI_Win) :: win
    type(c_ptr) :: base
    integer, pointer :: exposed
    integer :: size, guarded(2)
    ADDRESS :: got
    logical :: flag
#ifdef MPIF_H
    call MPI_Win_allocate(4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, got, win, e)
    base = transfer(got, base)
#else
    call MPI_Win_allocate(4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, e)
#endif
    call c_f_pointer(base, exposed)
    call MPI_Win_fence(0, win, e)
    call MPI_Put(rank, 1, MPI_INTEGER, other, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win, e)
    call MPI_Win_fence(0, win, e)
    CHECK(exposed == other)
    call MPI_Win_get_attr(win, MPI_WIN_BASE, got, flag, e)
    CHECK(got == transfer(base, got))
    call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, got, flag, e)
    CHECK(got == 4)
    call MPI_Win_free(win, e)

    call MPI_Buffer_attach(pool, 400, e)
    guarded = 0
#ifdef USE_F08
    call MPI_Buffer_detach(base, size, e)
    CHECK(c_associated(base, c_loc(pool)))
#else
    call MPI_Buffer_detach(guarded, size, e)
#endif
    CHECK(size == 400 .and. all(guarded == 0))
  end subroutine

  subroutine files()
    HANDLE(MPI_File) :: file
    character(len=MPI_MAX_DATAREP_STRING) :: name
    integer :: values(2), mode
    integer(MPI_OFFSET_KIND), parameter :: start = 0
    call MPI_Register_datarep("negated", MPI_CONVERSION_FN_NULL, write_negated, own_extent, wide, e)
    write (name, "(a, i0)") "data", rank
    mode = MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE
    call MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, file, e)
    call MPI_File_set_view(file, start, MPI_INTEGER, MPI_INTEGER, "negated ", MPI_INFO_NULL, e)
    call MPI_File_write_at(file, start, [1, 2], 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_read_at(file, start, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    CHECK(e == MPI_SUCCESS .and. all(values == [-1, -2]))
    call MPI_File_close(file, e)
    call MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_RDONLY, MPI_INFO_NULL, file, e)
    CHECK(e == MPI_ERR_NO_SUCH_FILE)
  end subroutine

  subroutine sizes()
    integer(2) :: small
    complex(8) :: grid(2, 2, 2)
    integer :: size(2)
    call MPI_Sizeof(small, size(1), e)
    call MPI_Sizeof(grid, size(2), e)
    CHECK(all(size == [2, 16]))
  end subroutine

  subroutine report_arguments()
    character(len=20) :: words
    character(len=9) :: word
    integer :: index
    words = ""
    do index = 1, command_argument_count()
      call get_command_argument(index, word)
      words = trim(words)//"<"//trim(word)//">"
    end do
    call MPI_Gather(words, 20, MPI_CHARACTER, words, 0, MPI_CHARACTER, 0, parent, e)
    call MPI_Comm_disconnect(parent, e)
  end subroutine

  subroutine expect_arguments(children, wanted)
    HANDLE(MPI_Comm) :: children
    character(len=*) :: wanted(:)
    character(len=20) :: got(2)
    call MPI_Gather(rank, 0, MPI_CHARACTER, got, 20, MPI_CHARACTER, merge(MPI_ROOT, MPI_PROC_NULL, rank == 0), children, e)
    CHECK(rank /= 0 .or. all(got(:size(wanted)) == wanted))
    call MPI_Comm_disconnect(children, e)
  end subroutine

  subroutine spawning()
    HANDLE(MPI_Comm) :: children
    HANDLE(MPI_Info) :: infos(2)
    character(len=4096) :: me(2)
    character(len=5) :: words(2, 3)
    integer :: codes(2), count
    call get_command_argument(0, me(1))
    me(2) = me(1)
    infos = MPI_INFO_NULL
    call MPI_Comm_spawn(me(1), [" a b ", "c    ", "     "], 1, infos(1), 0, MPI_COMM_WORLD, children, &
      MPI_ERRCODES_IGNORE, e)
    call expect_arguments(children, ["<a b><c>"])
    call MPI_Comm_spawn(me(1), MPI_ARGV_NULL, 1, infos(1), 0, MPI_COMM_WORLD, children, codes, e)
    call expect_arguments(children, [" "])
    words(1, :) = ["a", "b", " "]
    words(2, :) = ["c", " ", "x"]
    codes = -1
    ! Only the root's count means anything.
    count = merge(2, huge(0), rank == 0)
    call MPI_Comm_spawn_multiple(count, me, words, [1, 1], infos, 0, MPI_COMM_WORLD, children, codes, e)
    CHECK(all(codes == MPI_SUCCESS))
    call expect_arguments(children, ["<a><b>", "<c>   "])
    call MPI_Comm_spawn_multiple(2, me, MPI_ARGVS_NULL, [1, 1], infos, 0, MPI_COMM_WORLD, children, codes, e)
    call expect_arguments(children, [" ", " "])
  end subroutine
end program
