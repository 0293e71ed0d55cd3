version: 1
solvers:
  default:
    device: cpu
    min_gpu_entries: 500000
    memory_limit: none
    method: cg
    product: adaptive
    start: auto
    stop:
      norm: 2
      rtol: auto
      reference: b
      reduction: 0
      atol: 0
      max_change: 0
      scaled_rows: auto
      require: auto
      min_iterations: 0
      max_iterations: 10000
      iterations: auto
    reuse:
      refresh: always
      rebuild: adaptive
      growth: 1.5
    remember: always
    null_space: none
    project_rhs: false
    preconditioner: ilu0
