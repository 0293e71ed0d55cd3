  ! ---- The work that all scalar types share ----------------------------------------------------------------

  ! A procedure with an intent(inout) status keeps an earlier failure, so its caller checks only once.

  subroutine set_pattern(self, layout, rows, cols, count, first, second, flags, stat)
    type(tenon_system), intent(in) :: self
    integer(c_int), intent(in) :: layout
    class(*), intent(in) :: rows, cols, count
    type(array_view), intent(in) :: first, second
    class(*), intent(in), optional :: flags
    class(*), intent(out), optional :: stat
    integer(c_int) :: c_flags

    c_flags = pattern_flags(flags)
    if (layout == BSR) c_flags = ieor(c_flags, TENON_ROW_MAJOR)
    if (any([whole(rows), whole(cols), whole(count)] == NOT_AN_INTEGER)) then
      call finish(reject_call(self, "the sizes of a pattern must be 32-bit or 64-bit integers"), stat)
    else
      call finish(c_set_pattern_arrays(self%handle, layout, whole(rows), whole(cols), whole(count), &
                                       first, second, c_flags), stat)
    end if
  end subroutine set_pattern

  subroutine set_global_csr_views(self, first_row, rows, row_start, columns, flags, stat)
    type(tenon_system), intent(in) :: self
    class(*), intent(in) :: first_row, rows
    type(array_view), intent(in) :: row_start, columns
    class(*), intent(in), optional :: flags
    class(*), intent(out), optional :: stat
    call finish(c_set_global_csr_arrays(self%handle, whole(first_row), whole(rows), row_start, columns, &
                                        pattern_flags(flags)), stat)
  end subroutine set_global_csr_views

  !> C counts from 0 by default and Fortran from 1, so the bit for the index base is inverted. For the same
  !> reason set_pattern inverts the bit for the order within a block.
  pure integer(c_int) function pattern_flags(flags)
    class(*), intent(in), optional :: flags

    pattern_flags = 0
    if (given(flags)) pattern_flags = narrow(whole(flags))
    pattern_flags = ieor(pattern_flags, TENON_BASE0)
  end function pattern_flags

  subroutine set_value_views(self, diagonal, values, mirror_values, stat)
    type(tenon_system), intent(in) :: self
    type(array_view), intent(in) :: diagonal, values, mirror_values
    class(*), intent(out), optional :: stat
    call finish(c_set_values_arrays(self%handle, diagonal, values, mirror_values), stat)
  end subroutine set_value_views

  subroutine set_null_space_view(self, vectors, count, stat)
    type(tenon_system), intent(in) :: self
    type(array_view), intent(in) :: vectors
    class(*), intent(in), optional :: count
    class(*), intent(out), optional :: stat
    type(array_view) :: basis
    integer(c_int64_t) :: how_many
    integer(c_int) :: status

    status = TENON_OK
    call find_vectors(self, vectors, "cols", basis, status, count, how_many)
    if (status == TENON_OK) status = c_set_null_space_arrays(self%handle, how_many, basis)
    call finish(status, stat)
  end subroutine set_null_space_view

  subroutine set_coordinate_views(self, arrays, interleaved, count, stat)
    type(tenon_system), intent(in) :: self
    type(array_view), intent(in) :: arrays(3)
    logical, intent(in) :: interleaved
    class(*), intent(in), optional :: count
    class(*), intent(out), optional :: stat
    type(array_view) :: axes(3)
    integer(c_int64_t) :: axis, nodes, stride
    integer(c_int) :: status

    stride = merge(arrays(1)%leading, 1_c_int64_t, interleaved)
    nodes = arrays(1)%length/max(stride, 1_c_int64_t)
    if (given(count)) nodes = whole(count)
    axes = arrays
    status = TENON_OK
    if (arrays(1)%length < 0 .and. .not. given(count)) then
      status = reject("an assumed-size array of coordinates needs count=")
    else if (interleaved .and. nodes /= 0) then
      if (stride == 2 .or. stride == 3) then
        axes(2:stride) = [(tail(arrays(1), axis), axis=1, stride - 1)]
      else
        status = reject("without y, the coordinates must have the shape (2, nodes) or (3, nodes)")
      end if
    end if
    axes%leading = stride
    if (status == TENON_OK) status = c_set_coordinates_arrays(self%handle, nodes, axes(1), axes(2), axes(3))
    call finish(status, stat)
  end subroutine set_coordinate_views

  !> A factor without a handle is refused, because C would take it for an absent one.
  subroutine find_factor(factor, name, handle, status)
    type(tenon_system), intent(in), optional :: factor
    character(len=*), intent(in) :: name
    type(c_ptr), intent(out) :: handle
    integer(c_int), intent(inout) :: status

    handle = c_null_ptr
    if (status /= TENON_OK .or. .not. present(factor)) return
    handle = factor%handle
    if (c_associated(handle)) return
    status = reject("the "//name//" factor was never created, or has been destroyed")
    status = TENON_INVALID_HANDLE  ! reject has set the message, but its status does not fit
  end subroutine find_factor

  subroutine solve_views(self, timing, b, x, count, stat)
    type(tenon_system), intent(in) :: self
    integer(c_int), intent(in) :: timing
    type(array_view), intent(in) :: b, x
    class(*), intent(in), optional :: count
    class(*), intent(out), optional :: stat
    type(array_view) :: inputs, outputs
    integer(c_int64_t) :: how_many
    integer(c_int) :: status

    call pair_vectors(self, b, x, ["rows", "cols"], count, inputs, outputs, how_many, status)
    if (status == TENON_OK) status = c_solve_arrays(self%handle, how_many, inputs, outputs, timing)
    call finish(status, stat)
  end subroutine solve_views

  subroutine solve_transposed_views(self, operation, b, x, count, stat)
    type(tenon_system), intent(in) :: self
    class(*), intent(in) :: operation
    type(array_view), intent(in) :: b, x
    class(*), intent(in), optional :: count
    class(*), intent(out), optional :: stat
    type(array_view) :: inputs, outputs
    character(len=4) :: length_keys(2)
    integer(c_int64_t) :: how_many
    integer(c_int) :: status

    length_keys = product_lengths(operation)
    length_keys = length_keys(2:1:-1)  ! b is as long as the result of a product
    call pair_vectors(self, b, x, length_keys, count, inputs, outputs, how_many, status)
    if (status == TENON_OK) then
      status = c_solve_transposed_arrays(self%handle, narrow(whole(operation)), how_many, inputs, outputs)
    end if
    call finish(status, stat)
  end subroutine solve_transposed_views

  subroutine solve_batch_views(self, count, diagonal, values, mirror_values, b, x, residuals, stat, &
                               statuses, iterations)
    type(tenon_system), intent(in) :: self
    integer(c_int64_t), intent(in) :: count
    type(array_view), intent(in) :: diagonal, values, mirror_values, b, x
    class(*), intent(inout), optional :: statuses(:), iterations(:)
    real(c_double), intent(inout), optional :: residuals(:)
    class(*), intent(out), optional :: stat
    integer(c_int32_t), allocatable :: c_statuses(:), c_iterations(:)  ! C sees null unless they are allocated
    real(c_double), allocatable :: c_residuals(:)
    integer(c_int) :: status

    status = TENON_OK
    call stand_in_for(statuses, "statuses", count, c_statuses, status)
    call stand_in_for(iterations, "iterations", count, c_iterations, status)
    if (present(residuals)) then
      call require_room(size(residuals, kind=c_int64_t), "residuals", count, status)
      allocate (c_residuals(count))
    end if
    if (status == TENON_OK) then
      status = c_solve_batch_arrays(self%handle, count, first_columns(diagonal, count), &
                                    first_columns(values, count), first_columns(mirror_values, count), b, &
                                    first_columns(x, count), c_statuses, c_iterations, c_residuals)
    end if
    if (status >= TENON_OK) then
      if (allocated(c_statuses)) call hand_out(c_statuses, statuses)
      if (allocated(c_iterations)) call hand_out(c_iterations, iterations)
      if (allocated(c_residuals)) residuals(:count) = c_residuals
    end if
    call finish(status, stat)
  end subroutine solve_batch_views

  !> The view is cut to `count` columns. C ignores the leading dimension of a single vector, and would
  !> otherwise let a column that is too short run on into the next.
  pure type(array_view) function first_columns(array, count)
    type(array_view), intent(in) :: array
    integer(c_int64_t), intent(in) :: count
    first_columns = array
    first_columns%length = min(array%length, count*array%leading)
  end function first_columns

  !> C writes 32-bit integers, so a buffer stands in for the caller's array of either width.
  subroutine stand_in_for(figures, name, count, stand_in, status)
    class(*), intent(in), optional :: figures(:)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in) :: count
    integer(c_int32_t), allocatable, intent(out) :: stand_in(:)
    integer(c_int), intent(inout) :: status

    if (status /= TENON_OK .or. .not. present(figures)) return
    call require_room(size(figures, kind=c_int64_t), name, count, status)
    allocate (stand_in(count))
  end subroutine stand_in_for

  subroutine require_room(length, name, count, status)
    integer(c_int64_t), intent(in) :: length, count
    character(len=*), intent(in) :: name
    integer(c_int), intent(inout) :: status
    if (status == TENON_OK .and. length < count) status = reject(name//"= needs an element for each system")
  end subroutine require_room

  subroutine hand_out(stand_in, figures)
    integer(c_int32_t), intent(in) :: stand_in(:)
    class(*), intent(inout) :: figures(:)

    select type (figures)
    type is (integer(c_int32_t))
      figures(:size(stand_in)) = stand_in
    type is (integer(c_int64_t))
      figures(:size(stand_in)) = stand_in
    end select
  end subroutine hand_out

  !> An array of several vectors is refused, because all but the first would be silently ignored.
  subroutine precondition_views(self, r, z, stat)
    type(tenon_system), intent(in) :: self
    type(array_view), intent(in) :: r, z
    class(*), intent(out), optional :: stat
    integer(c_int64_t) :: rows
    integer(c_int) :: status

    rows = 0
    status = TENON_OK
    if (r%leading > 0 .and. r%length > r%leading) status = c_get_int(self%handle, to_c("rows"), rows)
    if (rows > 0 .and. r%leading >= rows) then
      status = reject_call(self, "r holds several vectors; give one at a time")
    end if
    if (status == TENON_OK) status = c_precondition_arrays(self%handle, r, z)
    call finish(status, stat)
  end subroutine precondition_views

  subroutine multiply_views(self, timing, operation, alpha, beta, x, y, count, stat)
    type(tenon_system), intent(in) :: self
    integer(c_int), intent(in) :: timing
    class(*), intent(in) :: operation
    type(*), intent(in) :: alpha, beta
    type(array_view), intent(in) :: x, y
    class(*), intent(in), optional :: count
    class(*), intent(out), optional :: stat
    type(array_view) :: inputs, outputs
    integer(c_int64_t) :: how_many
    integer(c_int) :: status

    call pair_vectors(self, x, y, product_lengths(operation), count, inputs, outputs, how_many, status)
    if (status == TENON_OK) then
      status = c_multiply_arrays(self%handle, narrow(whole(operation)), how_many, alpha, inputs, beta, &
                                 outputs, timing)
    end if
    call finish(status, stat)
  end subroutine multiply_views

  subroutine multiply_each_views(systems, timing, operation, alpha, beta, x, y, stat)
    type(tenon_system), intent(in) :: systems(:)
    integer(c_int), intent(in) :: timing
    class(*), intent(in) :: operation
    type(*), intent(in) :: alpha, beta
    type(array_view), intent(in) :: x, y
    class(*), intent(out), optional :: stat
    type(array_view), allocatable :: inputs(:), outputs(:)
    character(len=4) :: length_keys(2)
    integer(c_int) :: status

    status = TENON_OK
    length_keys = product_lengths(operation)
    call share_out(systems, x, length_keys(1), inputs, status)
    call share_out(systems, y, length_keys(2), outputs, status)
    if (status == TENON_OK) then
      status = c_multiply_each_arrays(size(systems, kind=c_int64_t), systems%handle, &
                                      narrow(whole(operation)), alpha, inputs, beta, outputs, timing)
    end if
    call finish(status, stat)
  end subroutine multiply_each_views

  !> The result names the entries of the report that give the lengths of x and y.
  pure function product_lengths(operation) result(keys)
    class(*), intent(in) :: operation
    character(len=4) :: keys(2)
    keys = merge(["cols", "rows"], ["rows", "cols"], whole(operation) == TENON_NO_TRANSPOSE)
  end function product_lengths

  !> Each system gets its part of the array. If the array is too short, so are the last parts, and C refuses
  !> them.
  subroutine share_out(systems, array, length_key, parts, status)
    type(tenon_system), intent(in) :: systems(:)
    type(array_view), intent(in) :: array
    character(len=4), intent(in) :: length_key
    type(array_view), allocatable, intent(out) :: parts(:)
    integer(c_int), intent(inout) :: status
    integer(c_int64_t) :: i, start, length

    allocate (parts(size(systems)), source=array)
    if (.not. c_associated(array%data)) return
    start = 0
    do i = 1, size(systems, kind=c_int64_t)
      length = array%leading
      if (status == TENON_OK .and. length == 0) then
        status = c_get_int(systems(i)%handle, length_key//c_null_char, length)
      end if
      parts(i) = tail(array, start)
      if (array%length >= 0) length = min(length, array%length - start)
      parts(i)%length = length
      start = start + length
    end do
  end subroutine share_out

  !> This finds the vectors that a call reads and writes. It skips the query for their length when the input
  !> can hold only one vector.
  subroutine pair_vectors(self, input, output, length_keys, count, inputs, outputs, how_many, status)
    type(tenon_system), intent(in) :: self
    type(array_view), intent(in) :: input, output
    character(len=4), intent(in) :: length_keys(2)
    class(*), intent(in), optional :: count
    type(array_view), intent(out) :: inputs, outputs
    integer(c_int64_t), intent(out) :: how_many
    integer(c_int), intent(out) :: status

    inputs = input
    outputs = output
    how_many = 1
    status = TENON_OK
    if (input%leading == 0 .and. .not. given(count)) return
    call find_vectors(self, input, length_keys(1), inputs, status, count, how_many)
    call find_vectors(self, output, length_keys(2), outputs, status)
  end subroutine pair_vectors

  !> This reads an array as vectors whose length is the report's `length_key`. The vectors are the array's
  !> columns if they fit there, and otherwise follow each other without a gap.
  subroutine find_vectors(self, array, length_key, vectors, status, count, how_many)
    type(tenon_system), intent(in) :: self
    type(array_view), intent(in) :: array
    character(len=4), intent(in) :: length_key
    type(array_view), intent(out) :: vectors
    integer(c_int), intent(inout) :: status
    class(*), intent(in), optional :: count
    integer(c_int64_t), intent(out), optional :: how_many
    integer(c_int64_t) :: length

    length = 0
    if (status == TENON_OK) status = c_get_int(self%handle, length_key//c_null_char, length)
    vectors = array
    vectors%leading = max(array%leading, length)
    if (.not. present(how_many)) return

    how_many = 1
    if (given(count)) then
      how_many = whole(count)
    else if (length > 0 .and. array%leading >= length) then
      how_many = array%length/array%leading
      if (array%length < 0) status = reject_call(self, "an assumed-size array of rank 2 needs count=")
    end if
  end subroutine find_vectors
