version: 1
solvers:
  default: {device: cpu, method: cg, preconditioner: {type: ssor, omega: 1.9}}
