# Convection and diffusion on a large mesh.
version: 1
solvers:
  default:
    method: bicgstab
    preconditioner: amg
