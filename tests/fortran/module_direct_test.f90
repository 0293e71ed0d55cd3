!> These tests cover the calls for direct solvers, and the stand-in for PARDISO as a Fortran code calls it.
program module_direct_test
  use, intrinsic :: iso_fortran_env, only: int32, int64, real64
  use checks, only: a, answer, b, dense, expect, ia, ja, near, said
  use tenon, only: tenon_system, TENON_CONJUGATE_TRANSPOSE, TENON_INVALID_ARGUMENT, TENON_INVALID_CONFIG, &
                   TENON_OUT_OF_ORDER, TENON_SINGULAR, TENON_TRANSPOSE
  implicit none (type, external)

  ! Old codes call PARDISO without an interface.
  ! allow(external-procedure)
  external :: pardiso, pardisoinit
  type(tenon_system) :: sys
  real(real64) :: x(4, 2), right(4, 2)
  complex(real64) :: z(4)
  integer :: setups, stat

  call sys%create_from_text("{version: 1, solvers: {frame: {method: direct}}}", stat=stat)
  call expect(stat == TENON_INVALID_CONFIG .and. said("'default'"), "a text without that solver")
  call sys%create_from_text("{version: 1, solvers: {frame: {method: direct}}}   ", "frame")
  call sys%set_csr(4, 4, ia, ja)
  call sys%analyse()
  call sys%set_up(stat)
  call expect(stat == TENON_OUT_OF_ORDER, "a set-up without values")
  call sys%set_values(a)
  call sys%set_up()

  right(:, 1) = matmul(answer, dense)
  right(:, 2) = -right(:, 1)
  call sys%solve_transposed(TENON_TRANSPOSE, right, x)
  call expect(near(x(:, 1), answer) .and. near(x(:, 2), -answer), "two transposed solves")
  call sys%get_int("setups", setups)
  call expect(setups == 1, "the factors serve the transpose")
  call sys%solve_transposed(TENON_TRANSPOSE, right(:3, 1), x(:, 1), stat)
  call expect(stat == TENON_INVALID_ARGUMENT, "a short b")

  call sys%set_values(a*(0, 1))
  call sys%solve_transposed(TENON_CONJUGATE_TRANSPOSE, right(:, 1)*(0, -1), z)
  call expect(near(real(z, real64), answer), "the conjugate transpose")
  call sys%set_values(merge(0*a, a, ja == 2))
  call sys%set_up(stat)
  call expect(stat == TENON_SINGULAR .and. said("column 2"), "a singular matrix")
  call sys%destroy()
  call test_pardiso()

contains

  subroutine test_pardiso()
    integer(int32), parameter :: one = 1, general = 11, rows = 4
    integer(int64) :: pt(64)
    integer(int32) :: iparm(64), perm(1), error

    call pardisoinit(pt, general, iparm)
    call pardiso(pt, one, one, general, 13_int32, rows, a, int(ia, int32), int(ja, int32), perm, one, iparm, &
                 0_int32, b, x, error)
    call expect(error == 0 .and. near(x(:, 1), answer), "PARDISO")
    call pardiso(pt, one, one, general, -one, rows, a, int(ia, int32), int(ja, int32), perm, one, iparm, &
                 0_int32, b, x, error)
    call expect(error == 0 .and. all(pt == 0), "the release of PARDISO's handle")
  end subroutine test_pardiso

end program module_direct_test
