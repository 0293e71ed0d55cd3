"""Turns the manual's samples into jobs: files, and commands with what they must print."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from pages import Block, Page, code_spans, manual

CONTEXTS = Path(__file__).resolve().with_name("contexts.md")
PLACE = re.compile(r"^( *)(?:/\*|!|#) sample (\d+)(?: \*/)?\n", re.MULTILINE)
UNTESTED_LANGUAGES = {"sh", "cmake", "text", "python"}  # The tests of the Python package run the last.
TABLE_COLUMNS = {"Solver entry": "solvers:\n  default: %s\n", "`stop:`": "solvers:\n  default: {stop: %s}\n"}

# The files that a page tells its reader to download, and where each is in the folder of public matrices.
DOWNLOADS = {"bcsstk18.mtx": "solve/bcsstk18.mtx.gz"}


@dataclass(frozen=True)
class Step:
    command: str
    output: str | None = None  # None takes any.


@dataclass(frozen=True)
class Job:
    where: str
    files: dict[str, str]
    steps: list[Step]

    def downloads(self) -> set[str]:
        """The names of the public matrices that its commands read."""
        return {word for step in self.steps for word in step.command.split() if word in DOWNLOADS}

    def group(self) -> str:
        """The test that runs it, by the tools that it needs."""
        programs = {step.command.split()[0] for step in self.steps}
        if "gfortran" in programs:
            return "fortran"
        if "cc" not in programs:
            return "command"
        return "cuda" if any("<cuda_runtime" in text for text in self.files.values()) else "c"


def is_program(text: str) -> bool:
    return re.search(r"^\s*(int main\(|program \w)", text, re.MULTILINE | re.IGNORECASE) is not None


def yaml_job(where: str, text: str) -> Job:
    return Job(where, {"sample.yaml": text}, [Step("tenon check sample.yaml")])


def source_job(where: str, language: str, text: str, shared: dict[str, str]) -> Job:
    """Compiles the text. If it is a program, that is also linked and run."""
    if language == "c":
        name, command, libraries = "sample.c", "cc", "-ltenon"
    elif text.startswith(" " * 6):
        name, command, libraries = "sample.f", "gfortran", "-ltenon"
    else:
        name, libraries = "sample.f90", "-ltenon_fortran -ltenon"
        command = "gfortran model.f90" if "use model" in text else "gfortran"
    command += f" {name} -I$TENON/include"
    if is_program(text):
        steps = [f"{command} -L$TENON/lib -Wl,-rpath,$TENON/lib {libraries}", "TENON_CONFIG=solvers.yaml ./a.out"]
    else:
        steps = [f"{command} -c"]
    return Job(where, {**shared, name: text}, [Step(step) for step in steps])


class Samples:
    """All jobs of the manual, and what is wrong with the samples that no job holds."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self.faults: list[str] = []
        self.fragments: dict[tuple[str, str, int], Block] = {}  # By section, language and number.
        for page in manual():
            self.add_blocks(page, self.add_consoles(page))
            self.add_tables(page)
        self.add_contexts(Page(CONTEXTS))

    def add_consoles(self, page: Page) -> list[str]:
        """Returns the text of each file that they compile or check."""
        linked = {path.name: path for _, path, _ in page.links() if path.is_file()}
        files: dict[str, str] = {}
        compiled = []
        for block in page.blocks:
            if block.file_name:
                files[block.file_name] = block.text
            if block.language != "console":
                continue
            if not block.text.startswith("$ "):
                self.faults.append(f"{block.where}: a console block starts with '$ '")
                continue
            steps = [Step(*part.split("\n", 1)) for part in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]]
            named = {word for step in steps for word in step.command.split()}
            own = {name: linked[name].read_text(encoding="utf-8") for name in named & linked.keys()} | files
            self.jobs.append(Job(block.where, own, steps))
            for step in steps:
                if step.command.startswith(("cc ", "gfortran ", "tenon check ")):
                    compiled += [own[word] for word in step.command.split() if word in own]
        return compiled

    def add_blocks(self, page: Page, compiled: list[str]) -> None:
        counts: Counter[tuple[str, str]] = Counter()
        for block in page.blocks:
            if block.language == "console" or block.language in UNTESTED_LANGUAGES:
                continue
            if block.language not in ("c", "fortran", "yaml"):
                self.faults.append(f"{block.where}: no test knows the language '{block.language}'")
            elif any(block.text in text for text in compiled):
                continue
            elif block.language == "yaml" and re.search(r"^solvers:", block.text, re.MULTILINE):
                self.jobs.append(yaml_job(block.where, block.text))
            elif is_program(block.text):
                self.faults.append(f"{block.where}: no console block builds this program")
            else:
                kind = (f"{page.path.name}: {block.heading}", block.language)
                counts[kind] += 1
                self.fragments[(*kind, counts[kind])] = block

    def add_tables(self, page: Page) -> None:
        for where, head, cell in page.cells():
            for span in code_spans(cell):
                if head in TABLE_COLUMNS and span.startswith("{"):
                    self.jobs.append(yaml_job(where, TABLE_COLUMNS[head] % span))

    def add_contexts(self, contexts: Page) -> None:
        shared = {block.file_name: block.text for block in contexts.blocks if block.file_name}
        for context in contexts.blocks:
            if context.file_name:
                continue
            text, where = self.filled(context)
            is_yaml = context.language == "yaml"
            self.jobs.append(yaml_job(where, text) if is_yaml else source_job(where, context.language, text, shared))
        for (section, _, number), block in self.fragments.items():
            self.faults.append(f"{block.where}: {CONTEXTS.name} has no place 'sample {number}' under '## {section}'")

    def filled(self, context: Block) -> tuple[str, str]:
        """The context with its fragments in their places, and where all of those are from."""
        text, where = context.text, context.where
        for place in PLACE.finditer(context.text):
            if sample := self.fragments.pop((context.heading, context.language, int(place[2])), None):
                text = text.replace(place[0], indent(sample.text, place[1]))
                where += f", {sample.where}"
            else:
                self.faults.append(f"{context.where}: '{context.heading}' has no sample {place[2]} to place")
        return text, where
