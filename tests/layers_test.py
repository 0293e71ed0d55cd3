"""Holds the source to the structure of docs/architecture.md: small folders, and includes that go one way."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CPP = {".cpp", ".hpp", ".cu", ".cuh"}
SOURCE = CPP | {".c", ".h", ".f", ".f90", ".inc", ".py", ".sh"}
MOST_FILES = 30

# The folders that each top-level one may include from, beside itself. The command is a plain client of tenon.h.
MAY_INCLUDE = {
    "kit": (),
    "plugins": ("kit",),
    "core": ("kit",),
    "capi": ("core", "kit"),
    "fortran": (),
    "frontends": (),
    "io": (),
    "cli": ("io", "kit/support", "kit/sparse"),
}
# The benchmark's baselines call NVIDIA's libraries through the kit's wrappers.
ALSO = {"cli/bench": ("kit/backend/cuda",)}
# Each core folder includes only from those before it.
CORE = ["support", "kernels", "guard", "device", "mpi", "matrix", "plugins", "config", "explain", "solve", "system"]


def within(folder, other):
    return folder == other or folder.startswith(other + "/")


def plugin_of(folder):
    parts = folder.split("/")
    return "/".join(parts[: 3 if parts[1] in ("direct", "vendor") else 2])


def is_allowed(folder, other):
    top = folder.split("/")[0]
    if not within(other, top):
        return any(within(other, lower) for lower in MAY_INCLUDE[top] + ALSO.get(folder, ()))
    if top == "core":
        return CORE.index(other.split("/")[1]) <= CORE.index(folder.split("/")[1])
    if top == "plugins":
        shares = within(folder, "plugins/direct") and within(other, "plugins/direct/common")
        return shares or plugin_of(folder) == plugin_of(other)
    return True


def faults(sources):
    """`sources` maps each file's path to its text."""
    files, includes = defaultdict(list), defaultdict(set)
    for path, text in sources.items():
        folder = path.rpartition("/")[0]
        files[folder].append(path)
        if Path(path).suffix not in CPP or folder.split("/")[0] not in MAY_INCLUDE:
            continue
        for header in re.findall(r'^#include "(.*/.*)"', text, re.MULTILINE):
            other = header.rpartition("/")[0]
            if header not in sources:
                yield f"{path} includes {header}, which is no path from the root"
            elif not is_allowed(folder, other):
                yield f"{path} may not include {header}"
            elif other != folder:
                includes[folder].add(other)
    yield from (f"{folder} has {len(own)} source files" for folder, own in files.items() if len(own) > MOST_FILES)
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as cycle:
        yield "these folders include each other: " + " <- ".join(cycle.args[1])


def each_rule_can_fail():
    for sources, part in [
        ({"kit/a/a.hpp": '#include "core/solve/b.hpp"', "core/solve/b.hpp": ""}, "may not"),
        ({"core/matrix/a.hpp": '#include "core/solve/b.hpp"', "core/solve/b.hpp": ""}, "may not"),
        ({"plugins/amg/a.hpp": '#include "plugins/ilu/b.hpp"', "plugins/ilu/b.hpp": ""}, "may not"),
        ({"kit/a/a.hpp": '#include "kit/b/b.hpp"', "kit/b/b.hpp": '#include "kit/a/a.hpp"'}, "each other"),
        ({"io/a.hpp": '#include "../core/b.hpp"'}, "no path"),
        ({f"tests/{number}.cpp": "" for number in range(MOST_FILES + 1)}, "source files"),
    ]:
        assert any(part in fault for fault in faults(sources)), sources


def main():
    each_rule_can_fail()
    paths = (path for top in (*MAY_INCLUDE, "bench", "tests") for path in (ROOT / top).rglob("*"))
    sources = {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in paths if path.suffix in SOURCE}
    found = list(faults(sources))
    print(*found, f"{len(found)} faults in {len(sources)} files", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
