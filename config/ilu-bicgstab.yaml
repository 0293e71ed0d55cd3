# Unsymmetric systems, such as those of convection, in little memory.
version: 1
solvers:
  default:
    method: bicgstab
    preconditioner: ilu0
