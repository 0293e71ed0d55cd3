  ! ---- Systems ---------------------------------------------------------------------------------------------

  !> If the file is absent or blank, Tenon reads $TENON_CONFIG, or else uses its built-in configuration. If
  !> the name is absent, it is 'default'.
  subroutine create(self, config_file, solver_name, stat)
    class(tenon_system), intent(out) :: self
    character(len=*), intent(in), optional :: config_file, solver_name
    class(*), intent(out), optional :: stat
    call finish(c_create(self%handle, to_c(config_file), to_c(solver_name)), stat)
  end subroutine create

  !> `yaml` is the text of a configuration file. In YAML's flow style it fits on one line.
  subroutine create_from_text(self, yaml, solver_name, stat)
    class(tenon_system), intent(out) :: self
    character(len=*), intent(in) :: yaml
    character(len=*), intent(in), optional :: solver_name
    class(*), intent(out), optional :: stat
    call finish(c_create_from_text(self%handle, to_c(yaml), to_c(solver_name)), stat)
  end subroutine create_from_text

  !> Tenon keeps one system under each name, which one-call solvers such as TENON_DCSRSV use too.
  subroutine named(self, name, stat)
    class(tenon_system), intent(out) :: self
    character(len=*), intent(in) :: name
    class(*), intent(out), optional :: stat
    call finish(c_named(self%handle, to_c(name)), stat)
  end subroutine named

  subroutine destroy(self, stat)
    class(tenon_system), intent(inout) :: self
    class(*), intent(out), optional :: stat
    call finish(c_destroy(self%handle), stat)
    self%handle = c_null_ptr
  end subroutine destroy

  ! A handle converts to C's pointer and to the INTEGER of the fixed-form calls, so that all three interfaces
  ! can work on one system.

  subroutine get_handle_pointer(self, handle)
    class(tenon_system), intent(in) :: self
    type(c_ptr), intent(out) :: handle
    handle = self%handle
  end subroutine get_handle_pointer

  subroutine get_handle_i32(self, handle)
    class(tenon_system), intent(in) :: self
    integer(c_int32_t), intent(out) :: handle
    handle = narrow(transfer(self%handle, 0_c_int64_t))
  end subroutine get_handle_i32

  subroutine get_handle_i64(self, handle)
    class(tenon_system), intent(in) :: self
    integer(c_int64_t), intent(out) :: handle
    handle = transfer(self%handle, handle)
  end subroutine get_handle_i64

  subroutine set_handle_pointer(self, handle)
    class(tenon_system), intent(out) :: self
    type(c_ptr), intent(in) :: handle
    self%handle = handle
  end subroutine set_handle_pointer

  #:for i32 i64
  subroutine set_handle_@X@(self, handle)
    class(tenon_system), intent(out) :: self
    @TYPE@, intent(in) :: handle
    self%handle = transfer(int(handle, c_intptr_t), self%handle)
  end subroutine set_handle_@X@
  #:end

  subroutine set_option_text(self, key, value, stat)
    class(tenon_system), intent(in) :: self
    character(len=*), intent(in) :: key, value
    class(*), intent(out), optional :: stat
    call finish(c_set_option(self%handle, to_c(key), to_c(value)), stat)
  end subroutine set_option_text

  #:for s i32 i64
  subroutine set_option_@X@(self, key, value, stat)
    class(tenon_system), intent(in) :: self
    character(len=*), intent(in) :: key
    @TYPE@, intent(in) :: value
    class(*), intent(out), optional :: stat
    call finish(c_set_option_real(self%handle, to_c(key), real(value, c_double)), stat)
  end subroutine set_option_@X@
  #:end

  subroutine set_option_d(self, key, value, stat)
    class(tenon_system), intent(in) :: self
    character(len=*), intent(in) :: key
    real(c_double), intent(in) :: value
    class(*), intent(out), optional :: stat
    call finish(c_set_option_real(self%handle, to_c(key), value), stat)
  end subroutine set_option_d

  #:for l32 l64
  subroutine set_option_@X@(self, key, value, stat)
    class(tenon_system), intent(in) :: self
    character(len=*), intent(in) :: key
    @TYPE@, intent(in) :: value
    class(*), intent(out), optional :: stat
    call set_option_text(self, key, merge("true ", "false", value), stat)
  end subroutine set_option_@X@
  #:end
