"""Solves a field problem with Tenon, with PyAMG and with SciPy's spsolve, and plots the convergence.

Run it from the root of the repository, with Tenon, PyAMG and Matplotlib installed:

    python3 -m frontends.python.examples.against_scipy reservoir:0.3 --plot convergence.png
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pyamg
import tenon
from scipy.sparse.linalg import spsolve

from bench.problem import Problem
from bench.problems import make_problem

# Each solver returns x, and the norm of the residual before and after each iteration.
Result = tuple[Any, list[float]]


def by_tenon(problem: Problem) -> Result:
    with tenon.System(problem.a, rtol=problem.rtol) as system:
        if problem.coordinates is not None:
            system.set_coordinates(problem.coordinates)
        return system.solve(problem.b), system.report["history"]


def by_pyamg(problem: Problem) -> Result:
    residuals: list[float] = []
    hierarchy = pyamg.smoothed_aggregation_solver(problem.a)
    method = "cg" if abs(problem.a - problem.a.T.conj()).max() <= 1e-12 * abs(problem.a).max() else "bicgstab"
    return hierarchy.solve(problem.b, tol=problem.rtol, maxiter=500, accel=method, residuals=residuals), residuals


def by_spsolve(problem: Problem) -> Result:
    return spsolve(problem.a.tocsc(), problem.b), []


def main() -> None:
    parser = argparse.ArgumentParser(description="Compares Tenon with PyAMG and SciPy.")
    parser.add_argument("problem", nargs="?", default="reservoir:0.3", help="NAME:SCALE, as in bench/README.md")
    parser.add_argument("--plot", default="convergence.png", help="the picture to write")
    arguments = parser.parse_args()
    _, problem = make_problem(arguments.problem)
    size_of_b = np.linalg.norm(problem.b)

    solvers: dict[str, Callable[[Problem], Result]] = {"spsolve": by_spsolve, "PyAMG": by_pyamg, "Tenon": by_tenon}
    figure, axes = plt.subplots(layout="constrained")
    exact = None
    print(f"{'solver':8} {'seconds':>8} {'residual':>9} {'from spsolve':>13}")
    for name, solver in solvers.items():
        start = time.perf_counter()
        x, history = solver(problem)
        seconds = time.perf_counter() - start
        exact = x if exact is None else exact
        residual = np.linalg.norm(problem.b - problem.a @ x) / size_of_b
        print(f"{name:8} {seconds:8.3f} {residual:9.1e} {abs(x - exact).max() / abs(exact).max():13.1e}")
        if history:
            axes.semilogy(np.array(history) / size_of_b, marker=".", label=f"{name}, {seconds:.2f} s")
        else:
            axes.axhline(residual, color="grey", linestyle="--", label=f"{name}, {seconds:.2f} s")

    axes.set(title=f"{arguments.problem}, {problem.rows:,} rows", xlabel="Iteration", ylabel="‖b − Ax‖ / ‖b‖")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend()
    figure.savefig(arguments.plot)


if __name__ == "__main__":
    main()
