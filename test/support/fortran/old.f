c     Fixed form, MPI-1's calls, and attributes that cross to C.
      program old
      implicit none
      include 'mpif.h'
      integer e, key, copy, got, places(2), pair(2), vector
      integer(MPI_ADDRESS_KIND) wide, place
      logical flag
      call MPI_INIT(e)
      call MPI_ADDRESS(pair(1), places(1), e)
      call MPI_ADDRESS(pair(2), places(2), e)
      if (places(2) - places(1) .ne. 4) stop 1
      places(2) = -1
      call MPI_TYPE_HVECTOR(2, 1, -12, MPI_INTEGER, vector, e)
      call MPI_TYPE_EXTENT(vector, places(1), e)
      if (places(1) .ne. 16 .or. places(2) .ne. -1) stop 2

      call MPI_KEYVAL_CREATE(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0, e)
      call MPI_ATTR_PUT(MPI_COMM_WORLD, key, -7, e)
      call MPI_COMM_DUP(MPI_COMM_WORLD, copy, e)
      call MPI_COMM_GET_ATTR(copy, key, wide, flag, e)
      if (.not. flag .or. wide .ne. -7) stop 3
      call expect_int(copy, key, -7)
      wide = 2_MPI_ADDRESS_KIND**40 + 5
      call MPI_COMM_SET_ATTR(copy, key, wide, e)
      call expect_address(copy, key, wide)
      call MPI_ATTR_GET(copy, key, got, flag, e)
      if (got .ne. 5) stop 4
      call set_pointer(copy, key, place)
      call MPI_COMM_GET_ATTR(copy, key, wide, flag, e)
      if (wide .ne. place) stop 5
      call expect_copy_to_outlive(MPI_STATUS_IGNORE)
      call MPI_FINALIZE(e)
      end

      subroutine put(comm, key, number)
      implicit none
      integer comm, key, number, e
      call MPI_ATTR_PUT(comm, key, number, e)
      end
