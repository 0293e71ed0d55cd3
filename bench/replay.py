"""Gives one Tenon system a sequence of solves, as a simulation does. Each solve prints one line of JSON."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .arrays import Scalars
from .command_line import BAD_INPUT, add_tenon_arguments, print_line
from .problem import Problem
from .problems.potentials import PLUME_RTOL, plume
from .solvers.tenon import System, start_gpu
from .solvers.trial import SolverError, Stopwatch


class Step(NamedTuple):
    problem: Problem
    guess: Scalars | None = None  # Without a guess, the step starts from the previous solution.


def read_sequence(path: Path) -> tuple[Iterator[Step], dict[str, object]]:
    """Returns the steps of a file in the format that README.md gives, and its stopping rule as options."""
    with np.load(path) as file:
        pattern = file["indices"], file["indptr"]
        arrays = zip(file["values"], file["b"], file["guess"], strict=True)
        rule = {f"stop.{key}": value for key, value in json.loads(str(file["stop"])).items()}
    # Sorting a matrix permutes its columns in place, so each step needs its own copy of the pattern.
    steps = (Step(Problem(sp.csr_array((values, *pattern), copy=True), b), guess) for values, b, guess in arrays)
    return steps, rule


def replay(
    library: str, steps: Iterable[Step], options: Mapping[str, object]
) -> Iterator[tuple[Scalars, dict[str, Any]]]:
    """Yields x and the facts of each solve. The time runs from new values in a host array to x on the host."""
    start_gpu(library)
    with System(library) as system:
        system.set_options(options)
        for number, (problem, guess) in enumerate(steps, start=1):
            row_start, columns, values = problem.compressed_rows()
            if number == 1:
                system.set_pattern(row_start, columns)
                x = np.zeros_like(problem.b)
            start = x if guess is None else guess
            x = np.array(start, dtype=problem.b.dtype)
            with Stopwatch() as stopwatch:
                system.set_values(values)
                system.solve(problem.b, x)
            report = system.report()
            facts: dict[str, Any] = {"step": number, "ms": stopwatch.ms}
            facts |= {key: report.get(key) for key in ("status", "device", "method", "preconditioner", "iterations")}
            attempts = [
                {key: report.get(f"attempt.{k}.{key}") for key in ("method", "preconditioner", "iterations")}
                for k in range(1, report["attempts"] + 1)
            ]
            # Both norms come after the clock, because the threads of NumPy's BLAS go on spinning after a call.
            residuals = {"initial_residual": problem.relative_residual(start), "residual": problem.relative_residual(x)}
            yield x, {**facts, **residuals, "attempts": attempts}


def open_sequence(word: str) -> tuple[Iterator[Step], dict[str, object]]:
    if word.endswith(".npz"):
        return read_sequence(Path(word))
    name, _, size = word.partition(":")
    cells = int(size or 128) if name == "plume" else 0
    if cells < 2:
        raise ValueError(f"'{word}' is neither an .npz file nor plume:N with N of at least 2")
    return map(Step, plume(cells)), {"stop.rtol": PLUME_RTOL}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.replay", description=__doc__)
    parser.add_argument("sequence", metavar="plume[:N]|FILE.npz", help="plume has N³ cells (default: N = 128)")
    add_tenon_arguments(parser)
    arguments = parser.parse_args()
    missed = False
    try:
        steps, rule = open_sequence(arguments.sequence)
        for _, facts in replay(arguments.tenon, steps, rule | dict(arguments.set)):
            print_line(facts)
            missed |= facts["status"] != "ok"
    except (*BAD_INPUT, SolverError) as error:
        parser.error(str(error))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
