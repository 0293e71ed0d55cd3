# What every solver starts from, and what a system without a file gets.
version: 1
solvers:
  default:
    device: auto
    min_gpu_entries: 500000
    placement: auto
    memory_limit: none
    method: auto
    product: adaptive
    start: auto
    past_solutions: auto
    stop:
      norm: 2
      rtol: auto # 1e-8, or 1e-4 in single precision, unless another test is given
      reference: b
      reduction: 0
      atol: 0
      max_change: 0
      guard: true
      scaled_rows: auto
      require: auto
      min_iterations: 0
      max_iterations: 10000
      iterations: auto
    reuse:
      refresh: auto
      rebuild: adaptive
      growth: 1.5
    remember: always
    null_space: none
    project_rhs: false
    dump: none
    dump_when: failure
    dump_limit: 10
