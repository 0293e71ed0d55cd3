  !> This type must match tenon_array in tenon.h. It lets C check an array's type and length.
  type, bind(C) :: array_view
    integer(c_size_t) :: size
    type(c_ptr) :: data
    integer(c_int64_t) :: length, leading, type
  end type array_view

  interface
    integer(c_int) function c_create(system, config_file, solver_name) bind(C, name="tenon_create")
      import
      implicit none
      type(c_ptr), intent(out) :: system
      character(kind=c_char), intent(in) :: config_file(*), solver_name(*)
    end function c_create

    integer(c_int) function c_create_from_text(system, yaml, solver_name) &
        bind(C, name="tenon_create_from_text")
      import
      implicit none
      type(c_ptr), intent(out) :: system
      character(kind=c_char), intent(in) :: yaml(*), solver_name(*)
    end function c_create_from_text

    integer(c_int) function c_named(system, name) bind(C, name="tenon_named")
      import
      implicit none
      type(c_ptr), intent(out) :: system
      character(kind=c_char), intent(in) :: name(*)
    end function c_named

    integer(c_int) function c_destroy(system) bind(C, name="tenon_destroy")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
    end function c_destroy

    integer(c_int) function c_set_option(system, key, value) bind(C, name="tenon_set_option")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      character(kind=c_char), intent(in) :: key(*), value(*)
    end function c_set_option

    integer(c_int) function c_set_option_real(system, key, value) bind(C, name="tenon_set_option_real")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      character(kind=c_char), intent(in) :: key(*)
      real(c_double), value, intent(in) :: value
    end function c_set_option_real

    integer(c_int) function c_set_pattern_arrays(system, layout, rows, cols, count, first, second, flags) &
        bind(C, name="tenon_set_pattern_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int), value, intent(in) :: layout, flags
      integer(c_int64_t), value, intent(in) :: rows, cols, count
      type(array_view), intent(in) :: first, second
    end function c_set_pattern_arrays

    integer(c_int) function c_set_communicator(system, communicator) &
        bind(C, name="tenon_set_fortran_communicator")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int), value, intent(in) :: communicator
    end function c_set_communicator

    integer(c_int) function c_set_global_csr_arrays(system, first_row, rows, row_start, columns, flags) &
        bind(C, name="tenon_set_global_csr_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int64_t), value, intent(in) :: first_row, rows
      type(array_view), intent(in) :: row_start, columns
      integer(c_int), value, intent(in) :: flags
    end function c_set_global_csr_arrays

    integer(c_int) function c_set_global_indices_arrays(system, owned, ghosts, indices) &
        bind(C, name="tenon_set_global_indices_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int64_t), value, intent(in) :: owned, ghosts
      type(array_view), intent(in) :: indices
    end function c_set_global_indices_arrays

    integer(c_int) function c_set_values_arrays(system, diagonal, values, mirror_values) &
        bind(C, name="tenon_set_values_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      type(array_view), intent(in) :: diagonal, values, mirror_values
    end function c_set_values_arrays

    integer(c_int) function c_set_sum(system, count, pieces, scales) bind(C, name="tenon_set_sum")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int32_t), value, intent(in) :: count
      type(c_ptr), intent(in) :: pieces(*)
      real(c_double), intent(in) :: scales(*)
    end function c_set_sum

    integer(c_int) function c_set_sum_z(system, count, pieces, scales) bind(C, name="tenon_set_sum_z")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int32_t), value, intent(in) :: count
      type(c_ptr), intent(in) :: pieces(*)
      complex(c_double), intent(in) :: scales(*)
    end function c_set_sum_z

    integer(c_int) function c_set_null_space_arrays(system, count, vectors) &
        bind(C, name="tenon_set_null_space_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int64_t), value, intent(in) :: count
      type(array_view), intent(in) :: vectors
    end function c_set_null_space_arrays

    integer(c_int) function c_set_coordinates_arrays(system, nodes, x, y, z) &
        bind(C, name="tenon_set_coordinates_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int64_t), value, intent(in) :: nodes
      type(array_view), intent(in) :: x, y, z
    end function c_set_coordinates_arrays

    integer(c_int) function c_set_fields_arrays(system, field_of_row) bind(C, name="tenon_set_fields_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      type(array_view), intent(in) :: field_of_row
    end function c_set_fields_arrays

    integer(c_int) function c_set_factors(system, lower, upper, flags) bind(C, name="tenon_set_factors")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system, lower, upper
      integer(c_int), value, intent(in) :: flags
    end function c_set_factors

    integer(c_int) function c_analyse(system) bind(C, name="tenon_analyse")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
    end function c_analyse

    integer(c_int) function c_set_up(system) bind(C, name="tenon_set_up")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
    end function c_set_up

    integer(c_int) function c_solve_transposed_arrays(system, operation, count, b, x) &
        bind(C, name="tenon_solve_transposed_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int), value, intent(in) :: operation
      integer(c_int64_t), value, intent(in) :: count
      type(array_view), intent(in) :: b, x
    end function c_solve_transposed_arrays

    integer(c_int) function c_solve_arrays(system, count, b, x, timing) bind(C, name="tenon_solve_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int64_t), value, intent(in) :: count
      type(array_view), intent(in) :: b, x
      integer(c_int), value, intent(in) :: timing
    end function c_solve_arrays

    integer(c_int) function c_solve_batch_arrays(system, count, diagonal, values, mirror_values, b, x, &
                                                 statuses, iterations, residuals) &
        bind(C, name="tenon_solve_batch_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int64_t), value, intent(in) :: count
      type(array_view), intent(in) :: diagonal, values, mirror_values, b, x
      integer(c_int32_t), intent(inout), optional :: statuses(*), iterations(*)
      real(c_double), intent(inout), optional :: residuals(*)
    end function c_solve_batch_arrays

    integer(c_int) function c_precondition_arrays(system, r, z) bind(C, name="tenon_precondition_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      type(array_view), intent(in) :: r, z
    end function c_precondition_arrays

    integer(c_int) function c_multiply_arrays(system, operation, count, alpha, x, beta, y, timing) &
        bind(C, name="tenon_multiply_arrays")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int), value, intent(in) :: operation, timing
      integer(c_int64_t), value, intent(in) :: count
      type(*), intent(in) :: alpha, beta
      type(array_view), intent(in) :: x, y
    end function c_multiply_arrays

    integer(c_int) function c_multiply_each_arrays(count, systems, operation, alpha, x, beta, y, timing) &
        bind(C, name="tenon_multiply_each_arrays")
      import
      implicit none
      integer(c_int64_t), value, intent(in) :: count
      type(c_ptr), intent(in) :: systems(*)
      integer(c_int), value, intent(in) :: operation, timing
      type(*), intent(in) :: alpha, beta
      type(array_view), intent(in) :: x(*), y(*)
    end function c_multiply_each_arrays

    integer(c_int) function c_set_stream(system, stream) bind(C, name="tenon_set_stream")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system, stream
    end function c_set_stream

    integer(c_int) function c_unset_stream(system) bind(C, name="tenon_unset_stream")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
    end function c_unset_stream

    integer(c_int) function c_wait(system) bind(C, name="tenon_wait")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
    end function c_wait

    integer(c_int) function c_test(system, done) bind(C, name="tenon_test")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      integer(c_int), intent(inout) :: done
    end function c_test

    integer(c_int) function c_get_int(system, key, value) bind(C, name="tenon_get_int")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int64_t), intent(inout) :: value
    end function c_get_int

    integer(c_int) function c_get_real(system, key, value) bind(C, name="tenon_get_real")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      character(kind=c_char), intent(in) :: key(*)
      real(c_double), intent(inout) :: value
    end function c_get_real

    integer(c_int) function c_get_text(system, key, value) bind(C, name="tenon_get_text")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(inout) :: value
    end function c_get_text

    integer(c_int) function c_get_history(system, norms, capacity, length) bind(C, name="tenon_get_history")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      real(c_double), intent(inout) :: norms(*)
      integer(c_int64_t), value, intent(in) :: capacity
      integer(c_int64_t), intent(inout) :: length
    end function c_get_history

    integer(c_int) function c_get_report(system, json) bind(C, name="tenon_get_report")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      type(c_ptr), intent(inout) :: json
    end function c_get_report

    integer(c_int) function c_reject_argument(message) bind(C, name="tenon_reject_argument")
      import
      implicit none
      character(kind=c_char), intent(in) :: message(*)
    end function c_reject_argument

    integer(c_int) function c_reject_call(system, message) bind(C, name="tenon_reject_call")
      import
      implicit none
      type(c_ptr), value, intent(in) :: system
      character(kind=c_char), intent(in) :: message(*)
    end function c_reject_call

    type(c_ptr) function c_last_error() bind(C, name="tenon_last_error")
      import
      implicit none
    end function c_last_error

    type(c_ptr) function c_status_name(status) bind(C, name="tenon_status_name")
      import
      implicit none
      integer(c_int), value, intent(in) :: status
    end function c_status_name

    type(c_ptr) function c_version() bind(C, name="tenon_version")
      import
      implicit none
    end function c_version

    integer(c_int) function c_set_log(callback, level, user_data) bind(C, name="tenon_set_log")
      import
      implicit none
      type(c_funptr), value, intent(in) :: callback, user_data
      integer(c_int), value, intent(in) :: level
    end function c_set_log

    integer(c_int) function c_check_config(config_file) bind(C, name="tenon_check_config")
      import
      implicit none
      character(kind=c_char), intent(in) :: config_file(*)
    end function c_check_config

    integer(c_int) function c_describe_plugins(json) bind(C, name="tenon_describe_plugins")
      import
      implicit none
      type(c_ptr), intent(inout) :: json
    end function c_describe_plugins

    integer(c_size_t) function c_strlen(text) bind(C, name="strlen")
      import
      implicit none
      type(c_ptr), value, intent(in) :: text
    end function c_strlen
  end interface
