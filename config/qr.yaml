# A system of any shape and rank whose factor fits in memory.
version: 1
solvers:
  default:
    method: qr
