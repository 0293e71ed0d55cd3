  ! ---- Solving and multiplying -----------------------------------------------------------------------------

  !> These two calls do at once the work that the next solve would do before it needs b.
  subroutine analyse(self, stat)
    class(tenon_system), intent(in) :: self
    class(*), intent(out), optional :: stat
    call finish(c_analyse(self%handle), stat)
  end subroutine analyse

  subroutine set_up(self, stat)
    class(tenon_system), intent(in) :: self
    class(*), intent(out), optional :: stat
    call finish(c_set_up(self%handle), stat)
  end subroutine set_up

  !> x holds the initial guess. If b has rank 2 and a vector fits in a column, each column is a right-hand
  !> side; `count` limits the solve to the first ones. Any other array is one vector, such as a field on a
  !> grid.
  #:for s d c z
  subroutine solve_@X@(self, b, x, stat, count)
    class(tenon_system), intent(in) :: self
    @TYPE@, intent(in), contiguous, target :: b(..)
    @TYPE@, intent(inout), contiguous, target :: x(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: count
    call solve_views(self, BLOCKING, view(b, @CODE@), view(x, @CODE@), count, stat)
  end subroutine solve_@X@
  #:end

  !> x holds the right-hand side on entry and the solution on return.
  #:for s d c z
  subroutine solve_in_place_@X@(self, x, stat, count)
    class(tenon_system), intent(in) :: self
    @TYPE@, intent(inout), contiguous, target :: x(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: count
    call solve_views(self, BLOCKING, view(x, @CODE@), view(x, @CODE@), count, stat)
  end subroutine solve_in_place_@X@
  #:end

  !> These calls solve op(A)*x = b. b may hold several right-hand sides, as in solve.
  #:for s d c z
  subroutine solve_transposed_@X@(self, operation, b, x, stat, count)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: operation
    @TYPE@, intent(in), contiguous, target :: b(..)
    @TYPE@, intent(inout), contiguous, target :: x(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: count
    call solve_transposed_views(self, operation, view(b, @CODE@), view(x, @CODE@), count, stat)
  end subroutine solve_transposed_@X@
  #:end

  !> Column j of each array belongs to system j. The number of columns of b is the number of systems.
  #:for s d c z
  subroutine solve_batch_@X@(self, values, b, x, statuses, iterations, residuals, diagonal, mirror_values, stat)
    class(tenon_system), intent(in) :: self
    @TYPE@, intent(in), contiguous, target :: values(:, :), b(:, :)
    @TYPE@, intent(inout), contiguous, target :: x(:, :)
    integer(c_int32_t), intent(inout), optional :: statuses(:), iterations(:)
    real(c_double), intent(inout), optional :: residuals(:)
    @TYPE@, intent(in), contiguous, target, optional :: diagonal(:, :), mirror_values(:, :)
    class(*), intent(out), optional :: stat
    call solve_batch_views(self, size(b, 2, kind=c_int64_t), view(diagonal, @CODE@), view(values, @CODE@), &
                           view(mirror_values, @CODE@), view(b, @CODE@), view(x, @CODE@), residuals, stat, &
                           statuses, iterations)
  end subroutine solve_batch_@X@
  #:end

  !> These forms take 64-bit statuses and iteration counts. One class(*) form cannot serve both widths,
  !> because gfortran 12 then passes a wrong address for a component such as cells%status. `statuses` is
  !> required, because a generic name chooses among its procedures only by their required arguments.
  #:for s d c z
  subroutine solve_batch_i64_@X@(self, values, b, x, statuses, iterations, residuals, diagonal, &
                               mirror_values, stat)
    class(tenon_system), intent(in) :: self
    @TYPE@, intent(in), contiguous, target :: values(:, :), b(:, :)
    @TYPE@, intent(inout), contiguous, target :: x(:, :)
    integer(c_int64_t), intent(inout) :: statuses(:)
    integer(c_int64_t), intent(inout), optional :: iterations(:)
    real(c_double), intent(inout), optional :: residuals(:)
    @TYPE@, intent(in), contiguous, target, optional :: diagonal(:, :), mirror_values(:, :)
    class(*), intent(out), optional :: stat
    call solve_batch_views(self, size(b, 2, kind=c_int64_t), view(diagonal, @CODE@), view(values, @CODE@), &
                           view(mirror_values, @CODE@), view(b, @CODE@), view(x, @CODE@), residuals, stat, &
                           statuses, iterations)
  end subroutine solve_batch_i64_@X@
  #:end

  !> These forms take 64-bit iteration counts without statuses.
  #:for s d c z
  subroutine batch_iterations_@X@(self, values, b, x, residuals, diagonal, mirror_values, stat, iterations)
    class(tenon_system), intent(in) :: self
    @TYPE@, intent(in), contiguous, target :: values(:, :), b(:, :)
    @TYPE@, intent(inout), contiguous, target :: x(:, :)
    integer(c_int64_t), intent(inout) :: iterations(:)
    real(c_double), intent(inout), optional :: residuals(:)
    @TYPE@, intent(in), contiguous, target, optional :: diagonal(:, :), mirror_values(:, :)
    class(*), intent(out), optional :: stat
    call solve_batch_views(self, size(b, 2, kind=c_int64_t), view(diagonal, @CODE@), view(values, @CODE@), &
                           view(mirror_values, @CODE@), view(b, @CODE@), view(x, @CODE@), residuals, stat, &
                           iterations=iterations)
  end subroutine batch_iterations_@X@
  #:end

  !> These calls apply the preconditioner M to one vector: z = inverse(M)*r.
  #:for s d c z
  subroutine precondition_@X@(self, r, z, stat)
    class(tenon_system), intent(in) :: self
    @TYPE@, intent(in), contiguous, target :: r(..)
    @TYPE@, intent(inout), contiguous, target :: z(..)
    class(*), intent(out), optional :: stat
    call precondition_views(self, view(r, @CODE@), view(z, @CODE@), stat)
  end subroutine precondition_@X@
  #:end

  !> These calls compute y = alpha*op(A)*x + beta*y. x may hold several vectors, as b may in solve.
  #:for s d c z
  subroutine multiply_@X@(self, operation, alpha, x, beta, y, stat, count)
    class(tenon_system), intent(in) :: self
    class(*), intent(in) :: operation
    @TYPE@, intent(in) :: alpha, beta
    @TYPE@, intent(in), contiguous, target :: x(..)
    @TYPE@, intent(inout), contiguous, target :: y(..)
    class(*), intent(out), optional :: stat
    class(*), intent(in), optional :: count
    call multiply_views(self, BLOCKING, operation, alpha, beta, view(x, @CODE@), view(y, @CODE@), count, stat)
  end subroutine multiply_@X@
  #:end

  !> These calls multiply each system's matrix by its own vector. In an array of rank 2 the vectors are the
  !> columns. In any other they follow each other without a gap, each as long as its system needs.
  #:for s d c z
  subroutine multiply_each_@X@(systems, operation, alpha, x, beta, y, stat)
    type(tenon_system), intent(in) :: systems(:)
    class(*), intent(in) :: operation
    @TYPE@, intent(in) :: alpha, beta
    @TYPE@, intent(in), contiguous, target :: x(..)
    @TYPE@, intent(inout), contiguous, target :: y(..)
    class(*), intent(out), optional :: stat
    call multiply_each_views(systems, BLOCKING, operation, alpha, beta, view(x, @CODE@), view(y, @CODE@), stat)
  end subroutine multiply_each_@X@
  #:end
