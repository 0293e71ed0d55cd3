"""Solves sparse linear systems on a GPU or a CPU.

    x = tenon.solve(A, b)

A `System` keeps its analysis and its preconditioner from one solve to the next.
"""

from tenon._library import Error, version
from tenon._system import System, solve

__all__ = ["Error", "System", "solve"]
__version__ = version()
