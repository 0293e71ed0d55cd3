# Fully implicit flow in porous media.
version: 1
solvers:
  default:
    method: {type: bicgstab, min_cosine: 0.7}
    preconditioner: cpr
