# Symmetric definite systems, preconditioned as by a legacy ICCG, so that the iteration counts match.
version: 1
solvers:
  default:
    method: cg
    preconditioner: {type: ic0, ordering: natural}
