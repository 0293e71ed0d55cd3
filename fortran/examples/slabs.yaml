version: 1
solvers:
  heat:
    method: cg
    preconditioner: {type: amg, aggressive_levels: 1}
    reuse: {refresh: adaptive}
