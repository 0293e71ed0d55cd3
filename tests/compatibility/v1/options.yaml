# Each keyword and each end of a range: of the keys of a solver, and of the options of every component.
version: 1
solvers:
  keys_1:
    product: auto
    device: auto
    min_gpu_entries: 0
    memory_limit: none
    start: auto
    null_space: none
    project_rhs: false
    remember: always
    dump: none
    dump_when: failure
    dump_limit: 0
    stop:
      norm: 1
      rtol: auto
      reference: b
      reduction: 0
      atol: 0
      max_change: 0
      scaled_rows: auto
      require: auto
      min_iterations: 0
      max_iterations: 0
      iterations: auto
    reuse:
      refresh: always
      rebuild: always
      growth: 1
  keys_2:
    device: cpu
    min_gpu_entries: 1e+18
    memory_limit: 1
    start: guess
    null_space: constant
    project_rhs: true
    remember: never
    dump_when: always
    dump_limit: 1e+18
    stop:
      norm: 2
      rtol: 0
      reference: 0
      reduction: 1
      atol: 1.7976931348623157e+308
      max_change: 1.7976931348623157e+308
      scaled_rows: 0
      require: any
      min_iterations: 1e+18
      max_iterations: 1e+18
      iterations: 0
    reuse:
      refresh: adaptive
      rebuild: adaptive
      growth: 1000000
  keys_3:
    device: cuda
    memory_limit: 1e+18
    start: plausible
    remember: 0
    stop:
      norm: max
      rtol: 1
      reference: 1.7976931348623157e+308
      scaled_rows: 1.7976931348623157e+308
      require: all
      iterations: 1e+18
    reuse:
      refresh: never
      rebuild: never
  keys_4:
    start: zero
    remember: 1e+18
    reuse:
      refresh: 1
      rebuild: 1
  keys_5:
    reuse:
      refresh: 1e+18
      rebuild: 1e+18
  preset_amg-bicgstab: {preset: amg-bicgstab}
  preset_amg-cg: {preset: amg-cg}
  preset_default: {preset: default}
  preset_direct: {preset: direct}
  preset_ic-cg: {preset: ic-cg}
  preset_ilu-bicgstab: {preset: ilu-bicgstab}
  preset_ilu-cg: {preset: ilu-cg}
  preset_ilu-gmres: {preset: ilu-gmres}
  preset_jacobi-cg: {preset: jacobi-cg}
  preset_qr: {preset: qr}
  method_auto_1: {method: {type: auto}}
  method_bicgstab_1: {method: {type: bicgstab, preconditioner: jacobi}}
  method_cg_1: {method: {type: cg, preconditioner: jacobi}}
  method_cocg_1: {method: {type: cocg, preconditioner: jacobi}}
  method_direct_1: {method: {type: direct, factorisation: auto, ordering: auto, repeatable: true}}
  method_direct_2: {method: {type: direct, factorisation: cholesky, ordering: metis, repeatable: false}}
  method_direct_3: {method: {type: direct, factorisation: ldlt, ordering: amd}}
  method_direct_4: {method: {type: direct, factorisation: dense, ordering: natural}}
  method_direct_5: {method: {type: direct, factorisation: lu}}
  method_gmres_1: {method: {type: gmres, preconditioner: jacobi, restart: 1}}
  method_gmres_2: {method: {type: gmres, restart: 1000}}
  method_lsqr_1: {method: {type: lsqr, scaling: columns}}
  method_lsqr_2: {method: {type: lsqr, scaling: none}}
  method_minres_1: {method: {type: minres, preconditioner: jacobi}}
  method_qr_1: {method: {type: qr, ordering: auto, rank_tolerance: 0, if_rank_deficient: solve}}
  method_qr_2: {method: {type: qr, ordering: metis, rank_tolerance: 1, if_rank_deficient: refuse}}
  method_qr_3: {method: {type: qr, ordering: amd}}
  method_qr_4: {method: {type: qr, ordering: natural}}
  method_richardson_1: {method: {type: richardson, preconditioner: jacobi, damping: 0}}
  method_richardson_2: {method: {type: richardson, damping: 2}}
  method_triangular_1: {method: {type: triangular}}
  preconditioner_amg_1: {preconditioner: {type: amg, block_size: 0, node_rotations: auto, threshold: 0, smoother: chebyshev, sweeps: 1, coarse_sweeps: 1, coarse_rows: 1, max_levels: 1, precision: auto, coarsening: auto, interpolation: auto, interpolation_entries: 0, truncation: 0, aggressive_levels: 0, max_row_sum: 0}}
  preconditioner_amg_2: {preconditioner: {type: amg, block_size: 16, node_rotations: false, threshold: 1, smoother: l1_jacobi, sweeps: 8, coarse_sweeps: 8, coarse_rows: 1024, max_levels: 32, precision: single, coarsening: pmis, interpolation: extended_i, interpolation_entries: 64, truncation: 1, aggressive_levels: 25, max_row_sum: 1}}
  preconditioner_amg_3: {preconditioner: {type: amg, node_rotations: true, precision: double, coarsening: hmis, interpolation: extended}}
  preconditioner_amg_4: {preconditioner: {type: amg, coarsening: falgout, interpolation: direct}}
  preconditioner_amg_5: {preconditioner: {type: amg, coarsening: cljp, interpolation: classical}}
  preconditioner_amg_6: {preconditioner: {type: amg, interpolation: multipass}}
  preconditioner_block_jacobi_1: {preconditioner: {type: block_jacobi, block_size: 1, pivot_tolerance: 0}}
  preconditioner_block_jacobi_2: {preconditioner: {type: block_jacobi, block_size: 32, pivot_tolerance: 1}}
  preconditioner_cusparse_ic0_1: {preconditioner: {type: cusparse_ic0, shift: 0}}
  preconditioner_cusparse_ic0_2: {preconditioner: {type: cusparse_ic0, shift: 1000000}}
  preconditioner_cusparse_ilu0_1: {preconditioner: {type: cusparse_ilu0, shift: 0}}
  preconditioner_cusparse_ilu0_2: {preconditioner: {type: cusparse_ilu0, shift: 1000000}}
  preconditioner_factors_1: {preconditioner: {type: factors, precision: auto}}
  preconditioner_factors_2: {preconditioner: {type: factors, precision: single}}
  preconditioner_ic0_1: {preconditioner: {type: ic0, ordering: auto, shift: 0, auto_shift: false, pivot_tolerance: 0, precision: auto}}
  preconditioner_ic0_2: {preconditioner: {type: ic0, ordering: natural, shift: 1000000, auto_shift: true, pivot_tolerance: 1, precision: single}}
  preconditioner_ic0_3: {preconditioner: {type: ic0, ordering: multicolor}}
  preconditioner_ilu0_1: {preconditioner: {type: ilu0, ordering: auto, shift: 0, auto_shift: false, pivot_tolerance: 0, precision: auto}}
  preconditioner_ilu0_2: {preconditioner: {type: ilu0, ordering: natural, shift: 1000000, auto_shift: true, pivot_tolerance: 1, precision: single}}
  preconditioner_ilu0_3: {preconditioner: {type: ilu0, ordering: multicolor}}
  preconditioner_iluk_1: {preconditioner: {type: iluk, fill: 0, ordering: auto, shift: 0, auto_shift: false, pivot_tolerance: 0, precision: auto}}
  preconditioner_iluk_2: {preconditioner: {type: iluk, fill: 20, ordering: natural, shift: 1000000, auto_shift: true, pivot_tolerance: 1, precision: single}}
  preconditioner_iluk_3: {preconditioner: {type: iluk, ordering: multicolor}}
  preconditioner_jacobi_1: {preconditioner: {type: jacobi, absolute: false}}
  preconditioner_jacobi_2: {preconditioner: {type: jacobi, absolute: true}}
  preconditioner_none_1: {preconditioner: {type: none}}
  preconditioner_sgs_1: {preconditioner: {type: sgs, relaxation: 0.01, ordering: auto, shift: 0, auto_shift: false, pivot_tolerance: 0, precision: auto}}
  preconditioner_sgs_2: {preconditioner: {type: sgs, relaxation: 1.99, ordering: natural, shift: 1000000, auto_shift: true, pivot_tolerance: 1, precision: single}}
  preconditioner_sgs_3: {preconditioner: {type: sgs, ordering: multicolor}}
  product_adaptive_1: {product: {type: adaptive}}
  product_bitmap_1: {product: {type: bitmap}}
  product_chunked_1: {product: {type: chunked}}
  product_csr_1: {product: {type: csr}}
  product_cusparse_1: {product: {type: cusparse}}
  product_cusparse_repeatable_1: {product: {type: cusparse_repeatable}}
  product_diagonals_1: {product: {type: diagonals}}
  product_sliced_1: {product: {type: sliced}}
