#! This is the template of tenon.f90. cmake/FortranModule.cmake expands it and explains its directives.
!> This module is Tenon's Fortran interface. Indices count from 1, and tenon.h describes each call.
!>
!>   type(tenon_system) :: sys
!>   call sys%create('solvers.yaml', 'pressure')
!>   call sys%set_csr(n, n, ia, ja)
!>   call sys%set_values(a)
!>   call sys%solve(b, x, stat=ierr)
!>   call sys%destroy()
!>
!> A call without stat= prints the message and stops the program on any nonzero status.
!> An array may have any rank and be longer than needed, but one that is too short is refused.
!> Scalar integers are class(*), so that one compiled module serves callers with any default integer.
!> The suffixes _s, _d, _c and _z name the four scalar types, as the first letters do in the BLAS.
!> This file needs no other, so any Fortran 2018 compiler can build it; link the result with -ltenon.
!> Tenon's build generates it from the files in fortran/template, so make lasting changes there.
module tenon
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_f_pointer, c_f_procpointer, &
                                         c_float, c_funloc, c_funptr, c_int, c_int32_t, c_int64_t, &
                                         c_intptr_t, c_loc, c_null_char, c_null_funptr, c_null_ptr, c_ptr, &
                                         c_size_t, c_sizeof
  use, intrinsic :: iso_fortran_env, only: error_unit, int32, int64
  implicit none
  private
  public :: tenon_system, tenon_last_error, tenon_status_name, tenon_version
  public :: tenon_check_config, tenon_describe_plugins, tenon_set_log, tenon_log_callback
  public :: tenon_multiply_each, tenon_multiply_each_async

  integer(c_int), parameter, public :: &
    TENON_OK = 0, TENON_NOT_CONVERGED = 1, TENON_ACCURACY_LIMIT = 2, TENON_BREAKDOWN = 3, &
    TENON_STAGNATED = 4, TENON_DIVERGED = 5, TENON_ZERO_PIVOT = 6, TENON_SINGULAR = 7, &
    TENON_NOT_FINITE = 8, &
    TENON_INVALID_ARGUMENT = -1, TENON_INVALID_HANDLE = -2, TENON_INVALID_CONFIG = -3, &
    TENON_OUT_OF_ORDER = -4, TENON_UNAVAILABLE = -5, TENON_UNSUPPORTED = -6, TENON_TOO_LARGE = -7, &
    TENON_OUT_OF_MEMORY = -8, TENON_DEVICE_ERROR = -9, TENON_INTERNAL_ERROR = -10
  integer(c_int), parameter, public :: &
    TENON_NO_TRANSPOSE = 0, TENON_TRANSPOSE = 1, TENON_CONJUGATE_TRANSPOSE = 2
  integer(c_int), parameter, public :: &
    TENON_LOG_ERROR = 1, TENON_LOG_WARNING = 2, TENON_LOG_INFO = 3, TENON_LOG_DEBUG = 4

  !> Add these flags to describe a sparsity pattern. Fortran's conventions are zero here, as C's are in C.
  integer(c_int), parameter, public :: &
    TENON_BASE1 = 0, TENON_COLUMN_MAJOR = 0, &
    TENON_BASE0 = 1, TENON_SYMMETRIC = 2, TENON_HERMITIAN = 4, TENON_SEPARATE_DIAGONAL = 8, &
    TENON_ROW_MAJOR = 16

  !> Add these flags to describe the triangular factors that set_factors takes.
  integer(c_int), parameter, public :: &
    TENON_UNIT_LOWER = 1, TENON_UNIT_UPPER = 2, TENON_SHARED_DIAGONAL = 4, TENON_INVERTED_DIAGONAL = 8, &
    TENON_MIRRORED_FACTOR = 16

  ! These constants must match tenon_layout, tenon_scalar, tenon_index_type and tenon_timing in tenon.h.
  integer(c_int), parameter :: CSR = 1, CSC = 2, COO = 3, LDU = 4, BSR = 5
  integer(c_int), parameter :: R64 = 1, R32 = 2, C64 = 3, C32 = 4, I32 = 32, I64 = 64
  integer(c_int), parameter :: BLOCKING = 0, ASYNC = 1
  integer(c_int64_t), parameter :: NOT_AN_INTEGER = -huge(0_c_int64_t)

  !> A tenon_system is a handle, so its copies refer to the same system.
  !> The specific names are public because gfortran 12 refuses a whole array A(*) in a generic binding.
  !> No binding can be overridden, so that compiled callers do not depend on the order of a virtual table.
  type :: tenon_system
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure, non_overridable :: create, named, destroy, set_factors, unset_stream, wait, test
    procedure, non_overridable :: create_from_text, analyse, set_up, get_text, get_history, get_report
    procedure, private, non_overridable :: get_handle_{pointer,i32,i64}
    generic :: get_handle => get_handle_{pointer,i32,i64}
    procedure, private, non_overridable :: set_handle_{pointer,i32,i64}
    generic :: set_handle => set_handle_{pointer,i32,i64}
    procedure, non_overridable :: set_option_{text,s,d,i32,i64}
    procedure, private, non_overridable :: set_option_{l32,l64}
    generic :: set_option => &
      set_option_{text,s,d,i32,i64}, &
      set_option_{l32,l64}
    procedure, non_overridable :: set_csr_{i32,i64,mixed}
    generic :: set_csr => set_csr_{i32,i64,mixed}
    procedure, non_overridable :: set_csc_{i32,i64,mixed}
    generic :: set_csc => set_csc_{i32,i64,mixed}
    procedure, non_overridable :: set_coo_{i32,i64}
    generic :: set_coo => set_coo_{i32,i64}
    procedure, non_overridable :: set_ldu_{i32,i64}
    generic :: set_ldu => set_ldu_{i32,i64}
    procedure, non_overridable :: set_bsr_{i32,i64,mixed}
    generic :: set_bsr => set_bsr_{i32,i64,mixed}
    procedure, non_overridable :: set_communicator
    procedure, non_overridable :: set_global_csr_{i32,i64,mixed}
    generic :: set_global_csr => set_global_csr_{i32,i64,mixed}
    procedure, non_overridable :: set_global_indices_{i32,i64}
    generic :: set_global_indices => set_global_indices_{i32,i64}
    procedure, non_overridable :: set_values_{s,d,c,z}
    generic :: set_values => set_values_{s,d,c,z}
    procedure, non_overridable :: &
      set_split_values_{s,d,c,z}
    generic :: set_split_values => &
      set_split_values_{s,d,c,z}
    procedure, non_overridable :: set_sum_{s,d,c,z}
    generic :: set_sum => set_sum_{s,d,c,z}
    procedure, non_overridable :: set_null_space_{s,d,c,z}
    generic :: set_null_space => set_null_space_{s,d,c,z}
    procedure, non_overridable :: set_coordinates_{s,d}
    generic :: set_coordinates => set_coordinates_{s,d}
    procedure, non_overridable :: set_fields_{i32,i64}
    generic :: set_fields => set_fields_{i32,i64}
    procedure, non_overridable :: solve_{s,d,c,z}
    generic :: solve => solve_{s,d,c,z}
    procedure, non_overridable :: solve_in_place_{s,d,c,z}
    generic :: solve_in_place => solve_in_place_{s,d,c,z}
    procedure, non_overridable :: &
      solve_transposed_{s,d,c,z}
    generic :: solve_transposed => &
      solve_transposed_{s,d,c,z}
    procedure, non_overridable :: solve_batch_{s,d,c,z}
    procedure, private, non_overridable :: &
      solve_batch_i64_{s,d,c,z}
    procedure, private, non_overridable :: &
      batch_iterations_{s,d,c,z}
    generic :: solve_batch => &
      solve_batch_{s,d,c,z}, &
      solve_batch_i64_{s,d,c,z}, &
      batch_iterations_{s,d,c,z}
    procedure, non_overridable :: precondition_{s,d,c,z}
    generic :: precondition => precondition_{s,d,c,z}
    procedure, non_overridable :: multiply_{s,d,c,z}
    generic :: multiply => multiply_{s,d,c,z}
    procedure, non_overridable :: set_stream_{pointer,integer}
    generic :: set_stream => set_stream_{pointer,integer}
    procedure, non_overridable :: solve_async_{s,d,c,z}
    generic :: solve_async => solve_async_{s,d,c,z}
    procedure, non_overridable :: multiply_async_{s,d,c,z}
    generic :: multiply_async => multiply_async_{s,d,c,z}
    procedure, non_overridable :: get_int_{i32,i64}
    generic :: get_int => get_int_{i32,i64}
    procedure, non_overridable :: get_real_{s,d}
    generic :: get_real => get_real_{s,d}
  end type tenon_system

  interface tenon_multiply_each
    module procedure multiply_each_{s,d,c,z}
  end interface tenon_multiply_each

  interface tenon_multiply_each_async
    module procedure each_async_{s,d,c,z}
  end interface tenon_multiply_each_async

  abstract interface
    subroutine tenon_log_callback(level, message)
      import
      implicit none
      integer(c_int), intent(in) :: level
      character(len=*), intent(in) :: message
    end subroutine tenon_log_callback
  end interface

  #:include c_interfaces.f90

contains

  #:include system.f90

  #:include pattern.f90

  #:include values.f90

  #:include solve.f90

  #:include async.f90

  #:include report.f90

  #:include shared.f90

  #:include conversions.f90

end module tenon
