!> Heat spreads through a cube that is cut into slabs, one for each MPI rank, by implicit Euler.
!> The first temperature is a mode of the seven-point Laplacian, so the exact answer is known.
!>
!>   mpiexec -n 4 slabs slabs.yaml
program slabs
  use, intrinsic :: iso_fortran_env, only: int32, int64, real64
  use mpi_f08, only: MPI_Allreduce, MPI_Comm_rank, MPI_Comm_size, MPI_COMM_WORLD, MPI_DOUBLE_PRECISION, &
                     MPI_Finalize, MPI_IN_PLACE, MPI_Init, MPI_MAX
  use tenon, only: tenon_system
  implicit none (type, external)

  integer(int32), parameter :: side = 30, steps = 5
  real(real64), parameter :: pi = acos(-1.0_real64), h = 1.0_real64/(side + 1)

  type(tenon_system) :: sys
  integer(int32), allocatable :: ia(:)
  integer(int64), allocatable :: ja(:)
  integer(int64) :: first_row
  real(real64), allocatable :: a(:), mode(:), old(:), u(:)
  real(real64) :: amplitude, dt, error
  integer(int32) :: rank, ranks, first_plane, planes, n, step, iterations
  character(len=1024) :: config_file

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  first_plane = rank*side/ranks + 1
  planes = (rank + 1)*side/ranks - first_plane + 1
  first_row = (first_plane - 1_int64)*side**2 + 1
  n = planes*side**2
  allocate (ia(n + 1), ja(7*n), a(7*n), mode(n), old(n), u(n))
  call make_slab()
  u(:) = mode
  amplitude = 1

  call get_command_argument(1, config_file)
  call sys%create(config_file, "heat")
  call sys%set_communicator(MPI_COMM_WORLD%mpi_val)
  call sys%set_global_csr(first_row, n, ia, ja)
  do step = 1, steps
    dt = 0.002_real64*step
    a(:) = -dt/h**2
    a(ia(1:n)) = 1 + 6*dt/h**2
    old(:) = u

    call sys%set_values(a)
    call sys%solve(old, u)

    amplitude = amplitude/(1 + dt*6*(1 - cos(pi*h))/h**2)
  end do
  call sys%get_int("iterations", iterations)
  call sys%destroy()

  error = maxval(abs(u - amplitude*mode))
  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
  if (rank == 0) print "(i0, a, i0, a, es7.1)", ranks, " ranks, ", iterations, &
    " iterations in the last step, largest error ", error
  call MPI_Finalize()
  if (.not. error < 1.0e-6_real64) error stop "wrong temperature"

contains

  !> This rank's rows, with global columns, and its part of the mode.
  subroutine make_slab()
    integer(int32) :: row, at(3)
    logical :: exists(7)

    ia(1) = 1
    do row = 1, n
      at = [mod(row - 1, side) + 1, mod((row - 1)/side, side) + 1, (row - 1)/side**2 + first_plane]
      exists = [.true., at > 1, at < side]
      ia(row + 1) = ia(row) + count(exists)
      ja(ia(row):ia(row + 1) - 1) = &
        pack(first_row + row - 1 + [0, -1, -side, -side**2, 1, side, side**2], exists)
      mode(row) = product(sin(pi*h*at))
    end do
  end subroutine make_slab

end program slabs
