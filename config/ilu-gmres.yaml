# Hard unsymmetric systems.
version: 1
solvers:
  default:
    method: {type: gmres, restart: 50}
    preconditioner: {type: iluk, fill: 1, auto_shift: true}
