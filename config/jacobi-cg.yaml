# Symmetric definite systems. The least memory, and no analysis to speak of.
version: 1
solvers:
  default:
    method: cg
    preconditioner: jacobi
