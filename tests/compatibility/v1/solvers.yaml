# Every key of a solver. options.yaml has those of the components.
version: 1
solvers:
  default: {}
  every_key:
    preset: ilu-cg
    method: cg
    preconditioner: {type: ilu0, ordering: natural}
    product: adaptive
    min_gpu_entries: 1000
    memory_limit: 1 GiB
    start: guess
    null_space: none
    project_rhs: false
    fallback: [rescue]
    remember: 3
    dump: none
    dump_when: failure
    dump_limit: 2
    stop:
      norm: 2
      rtol: 1d-10
      reference: b
      reduction: 0
      atol: 0
      max_change: 0
      scaled_rows: 100
      require: all
      min_iterations: 1
      max_iterations: 100
      iterations: auto
    reuse: {refresh: 2, rebuild: adaptive, growth: 2}
  rescue: &direct {device: cpu, method: direct}
  aliased: *direct
  capped: {Method: CG, stop: {max_iterations: 1}}
  rescued: {method: cg, stop: {max_iterations: 1}, fallback: rescue}
