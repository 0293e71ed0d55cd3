  ! ---- The pattern -----------------------------------------------------------------------------------------

  ! The mixed forms take 64-bit row or column starts with 32-bit indices. They copy the indices to 64 bits,
  ! because C wants both arrays in one width.

  #:for i32 i64
  subroutine set_csr_@X@(self, rows, cols, row_start, columns, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: rows, cols
    @TYPE@, intent(in), contiguous, target :: row_start(..), columns(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_pattern(self, CSR, rows, cols, 0, view(row_start, @CODE@), view(columns, @CODE@), flags, stat)
  end subroutine set_csr_@X@
  #:end

  subroutine set_csr_mixed(self, rows, cols, row_start, columns, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: rows, cols
    integer(c_int64_t), intent(in), contiguous, target :: row_start(..)
    integer(c_int32_t), intent(in) :: columns(:)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_csr_i64(self, rows, cols, row_start, int(columns, c_int64_t), stat, flags)
  end subroutine set_csr_mixed

  #:for i32 i64
  subroutine set_csc_@X@(self, rows, cols, column_start, row_indices, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: rows, cols
    @TYPE@, intent(in), contiguous, target :: column_start(..), row_indices(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_pattern(self, CSC, rows, cols, 0, view(column_start, @CODE@), view(row_indices, @CODE@), flags, stat)
  end subroutine set_csc_@X@
  #:end

  subroutine set_csc_mixed(self, rows, cols, column_start, row_indices, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: rows, cols
    integer(c_int64_t), intent(in), contiguous, target :: column_start(..)
    integer(c_int32_t), intent(in) :: row_indices(:)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_csc_i64(self, rows, cols, column_start, int(row_indices, c_int64_t), stat, flags)
  end subroutine set_csc_mixed

  #:for i32 i64
  subroutine set_coo_@X@(self, rows, cols, entries, row_indices, columns, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: rows, cols, entries
    @TYPE@, intent(in), contiguous, target :: row_indices(..), columns(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_pattern(self, COO, rows, cols, entries, view(row_indices, @CODE@), view(columns, @CODE@), flags, stat)
  end subroutine set_coo_@X@
  #:end

  #:for i32 i64
  subroutine set_ldu_@X@(self, cells, faces, owner, neighbour, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: cells, faces
    @TYPE@, intent(in), contiguous, target :: owner(..), neighbour(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_pattern(self, LDU, cells, cells, faces, view(owner, @CODE@), view(neighbour, @CODE@), flags, stat)
  end subroutine set_ldu_@X@
  #:end

  #:for i32 i64
  subroutine set_bsr_@X@(self, block_rows, block_cols, block_size, row_start, columns, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: block_rows, block_cols, block_size
    @TYPE@, intent(in), contiguous, target :: row_start(..), columns(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_pattern(self, BSR, block_rows, block_cols, block_size, &
                     view(row_start, @CODE@), view(columns, @CODE@), flags, stat)
  end subroutine set_bsr_@X@
  #:end

  subroutine set_bsr_mixed(self, block_rows, block_cols, block_size, row_start, columns, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: block_rows, block_cols, block_size
    integer(c_int64_t), intent(in), contiguous, target :: row_start(..)
    integer(c_int32_t), intent(in) :: columns(:)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_bsr_i64(self, block_rows, block_cols, block_size, row_start, int(columns, c_int64_t), &
                     stat, flags)
  end subroutine set_bsr_mixed

  ! ---- Systems over MPI ranks ------------------------------------------------------------------------------

  !> The communicator is MPI's integer handle, which is comm%mpi_val under `use mpi_f08`.
  subroutine set_communicator(self, communicator, stat)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: communicator
    class(*), intent(out), optional :: stat

    if (whole(communicator) == NOT_AN_INTEGER) then
      call finish(reject("the communicator must be an integer; with mpi_f08, give comm%mpi_val"), stat)
    else
      call finish(c_set_communicator(self%handle, narrow(whole(communicator))), stat)
    end if
  end subroutine set_communicator

  #:for i32 i64
  subroutine set_global_csr_@X@(self, first_row, rows, row_start, columns, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: first_row, rows
    @TYPE@, intent(in), contiguous, target :: row_start(..), columns(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_global_csr_views(self, first_row, rows, view(row_start, @CODE@), view(columns, @CODE@), flags, stat)
  end subroutine set_global_csr_@X@
  #:end

  !> A rank's own row starts often fit in 32 bits when the global column indices do not.
  subroutine set_global_csr_mixed(self, first_row, rows, row_start, columns, stat, flags)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: first_row, rows
    integer(c_int32_t), intent(in), contiguous, target :: row_start(..)
    integer(c_int64_t), intent(in), contiguous, target :: columns(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: flags
    call set_global_csr_views(self, first_row, rows, view(row_start, I32), view(columns, I64), flags, stat)
  end subroutine set_global_csr_mixed

  #:for i32 i64
  subroutine set_global_indices_@X@(self, owned, ghosts, indices, stat)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: owned, ghosts
    @TYPE@, intent(in), contiguous, target :: indices(..)
    class(*), intent(out), optional :: stat
    call finish(c_set_global_indices_arrays(self%handle, whole(owned), whole(ghosts), view(indices, @CODE@)), &
                stat)
  end subroutine set_global_indices_@X@
  #:end

  #:for i32 i64
  subroutine set_fields_@X@(self, field_of_row, stat)
    class(tenon_system), intent(in) :: self
    @TYPE@, intent(in), contiguous, target :: field_of_row(:)
    class(*), intent(out), optional :: stat
    type(array_view) :: fields

    fields = view(field_of_row, @CODE@)
    ! With an assumed rank, gfortran cannot tell an empty expression from an array of assumed size.
    fields%length = size(field_of_row, kind=c_int64_t)
    call finish(c_set_fields_arrays(self%handle, fields), stat)
  end subroutine set_fields_@X@
  #:end
