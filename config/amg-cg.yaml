# Pressure, heat, groundwater and elasticity: large symmetric definite systems from a mesh.
version: 1
solvers:
  default:
    method: cg
    preconditioner: amg
