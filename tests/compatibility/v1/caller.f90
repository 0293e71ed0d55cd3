!> caller SOLVERS.YAML: a program on the module of version 1.
program caller
  use, intrinsic :: iso_fortran_env, only: real64
  use tenon, only: tenon_system, tenon_status_name, TENON_NOT_CONVERGED, TENON_SYMMETRIC, TENON_TRANSPOSE
  implicit none (type, external)

  real(real64), parameter :: dense(3, 3) = reshape([4, 1, 0, 1, 4, 1, 0, 1, 4], [3, 3]), b(3) = [6, 12, 14]
  real(real64), parameter :: upper(5) = [4, 1, 4, 1, 4]
  type(tenon_system) :: sys
  character(len=4096) :: file
  real(real64) :: x(3), y(3)
  integer :: ierr, iterations

  call get_command_argument(1, file)
  call sys%create(file, "capped", stat=ierr)
  call sys%set_csr(3, 3, [1, 3, 5, 6], [1, 2, 2, 3, 3], flags=TENON_SYMMETRIC)
  call sys%set_values(upper)
  x = 0
  call sys%solve(b, x, stat=ierr)
  call sys%get_int("iterations", iterations)
  if (ierr /= TENON_NOT_CONVERGED .or. iterations /= 1) error stop "the cap: "//tenon_status_name(ierr)

  call sys%set_option("stop.max_iterations", 10)
  call sys%solve(b, x)
  if (.not. norm2(b - matmul(dense, x)) < 1.0e-6_real64) error stop "the residual"
  call sys%multiply(TENON_TRANSPOSE, 1.0_real64, x, 0.0_real64, y)
  if (.not. norm2(b - y) < 1.0e-6_real64) error stop "the product"
  call sys%destroy()
end program caller
