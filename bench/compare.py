"""Times Tenon, and the peers that are named, on field problems. Each trial prints one line of JSON."""

import argparse
import json
import sys
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .command_line import BAD_INPUT, add_tenon_arguments, print_line
from .problem import Problem
from .problems import PROBLEMS, make_problem
from .solvers import amgx, hypre, tenon
from .solvers.isolation import isolated
from .solvers.trial import STEP_FACTOR, Trial

PEERS = {"amgx": amgx.trials, "hypre": hypre.trials}
RECORDS = Path(__file__).resolve().parent / "recorded" / "field_peers.json"
# The peers stop on a recursively updated residual, which drifts from the true one.
TOLERANCE_SLACK = 3


def verdict(problem: Problem, trial: Trial) -> dict[str, Any]:
    """Recomputes the residuals, and says whether the first solve and the step met the tolerance."""
    if trial.x is None:
        return {"solved": False}
    residual = problem.relative_residual(trial.x)
    found = {"solved": residual <= TOLERANCE_SLACK * problem.rtol, "residual": residual}
    if trial.step_x is not None:
        residual = problem.relative_residual(STEP_FACTOR * trial.step_x)
        found |= {"step_solved": residual <= TOLERANCE_SLACK * problem.rtol, "step_residual": residual}
    return found


def recorded_peer(name: str, rows: int, peers_run: Collection[str]) -> dict[str, Any] | None:
    """Returns the best peer's recorded result, unless that peer is run now or the size is not that of scale 1."""
    record = json.loads(RECORDS.read_text(encoding="utf-8"))["problems"].get(name)
    if record is None or record.pop("rows") != rows:
        return None
    if all(peer in peers_run for peer in ([record["solver"]] if record["solver"] else PEERS)):
        return None
    return {"source": "recorded earlier, not timed in this run", **record}


def compare(name: str, problem: Problem, arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Yields Tenon's line, and then one for each configuration of each peer. No peer is given a complex matrix."""
    options = dict(arguments.set)
    peers = [peer for peer in PEERS if getattr(arguments, peer) and not problem.is_complex]
    runs = {"tenon": partial(tenon.trials, arguments.tenon, problem, options, arguments.limit)}
    runs |= {peer: partial(PEERS[peer], getattr(arguments, peer), problem) for peer in peers}
    for library, run in runs.items():
        for trial in isolated(library, run, arguments.limit):
            line = {"problem": name, "rows": problem.rows, "solver": trial.solver}
            line |= verdict(problem, trial) | trial.facts
            if library == "tenon":
                extras = {"options": options, "recorded_peer": recorded_peer(name, problem.rows, peers)}
                line |= {key: value for key, value in extras.items() if value}
            yield line


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.compare", description=__doc__)
    parser.add_argument("problems", nargs="+", metavar="NAME[:SCALE]|FILE.npz", help=", ".join(PROBLEMS))
    add_tenon_arguments(parser)
    parser.add_argument("--amgx", metavar="LIBRARY", help="also time this libamgxsh.so")
    parser.add_argument("--hypre", metavar="LIBRARY", help="also time this libHYPRE.so, built for CUDA")
    parser.add_argument(
        "--limit", type=float, default=30, metavar="SECONDS", help="for each library and problem (default: 30)"
    )
    arguments = parser.parse_args()
    missed = False
    for word in arguments.problems:
        try:
            name, problem = (Path(word).stem, Problem.load(Path(word))) if word.endswith(".npz") else make_problem(word)
        except BAD_INPUT as error:
            parser.error(f"{word}: {error}")
        for line in compare(name, problem, arguments):
            print_line(line)
            missed |= line["solver"] == "tenon" and not (line["solved"] and line.get("step_solved", True))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
