#!/usr/bin/env python3
"""Draws performance.svg from the tables of performance.md. With --check, fails if that file is stale."""

import argparse
import sys
from dataclasses import dataclass
from html import escape
from math import log
from pathlib import Path

PAGE = Path(__file__).parent / "guide/performance.md"
CHART = PAGE.with_suffix(".svg")

WIDTH, MARGIN, LABEL_WIDTH, BARS_WIDTH, ROW_HEIGHT = 800, 20, 160, 170, 19
INK, FAINT, GAIN, LOSS = "#1f2328", "#59636e", "#2f6fb7", "#c4432b"


@dataclass(frozen=True)
class Panel:
    section: str  # The first table under this heading that has a column "Ratio" gives the bars.
    title: str
    baseline: str
    case: str = ""  # In a table of several cases, only the rows of this one count.


GRID = [
    [
        Panel("Field problems", "First solve of a field problem", "on an H200, against AMGX and hypre"),
        Panel("Whole runs", "Whole runs of MODFLOW-USG", "on one CPU core, against its own solvers"),
    ],
    [
        Panel("Multigrid", "Multigrid with its set-up", "on an H200, against AMGX"),
        Panel("In place of PARDISO", "A CalculiX solid of 555,408 unknowns", "on an H100, against MKL on 15 cores"),
    ],
    [
        Panel("Products", "Matrix-vector product", "on an H200, against cuSPARSE and dense GEMV", "spmv"),
        Panel("Solves and intake", "Jacobi-CG solve", "on an H200, against cuSPARSE and cuBLAS", "cg"),
    ],
]


def ratios(page: str, panel: Panel) -> list[tuple[str, str]]:
    """Returns the name of each row that has a ratio, and that ratio, as the page spells them."""
    section = page.partition(f"\n## {panel.section}\n")[2].partition("\n## ")[0]
    for table in (block for block in section.split("\n\n") if block.startswith("|")):
        head, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines())
        if "Ratio" in head:
            name, ratio = int(bool(panel.case)), head.index("Ratio")
            return [(row[name], row[ratio]) for row in rows if row[ratio] and panel.case in ("", row[0])]
    sys.exit(f"{PAGE.name} has no table of ratios under '{panel.section}'")


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}'.rstrip() + f">{escape(words)}</text>"


def draw_panel(panel: Panel, bars: list[tuple[str, str]], x: int, y: int, least: float, most: float) -> list[str]:
    """Each bar runs from the ratio 1, on a logarithmic axis from `least` to `most`."""

    def place(ratio: float) -> float:
        return round(x + LABEL_WIDTH + BARS_WIDTH * log(ratio / least) / log(most / least), 1)

    top = y + 26
    shapes = [text(x, y, panel.title, 'font-weight="bold"'), text(x, y + 16, panel.baseline, f'fill="{FAINT}"')]
    for number, (name, ratio) in enumerate(bars):
        row, (left, right) = top + number * ROW_HEIGHT, sorted((place(1), place(float(ratio))))
        paint = GAIN if float(ratio) >= 1 else LOSS
        shapes += [
            text(x + LABEL_WIDTH - 8, row + 13, name, 'text-anchor="end"'),
            f'<rect x="{left:g}" y="{row + 2}" width="{right - left:.1f}" height="13" fill="{paint}"/>',
            text(right + 6, row + 13, f"{ratio}×"),
        ]
    level = f"M{place(1):g} {top - 2}v{len(bars) * ROW_HEIGHT + 2}"
    return [*shapes, f'<path d="{level}" stroke="{INK}" stroke-dasharray="3 2"/>']


def draw(page: str) -> str:
    bars = {panel: ratios(page, panel) for row in GRID for panel in row}
    extremes = [1.0, *(float(ratio) for rows in bars.values() for _, ratio in rows)]
    title = "How many times faster Tenon is"
    legend = "The other solver's time over Tenon's, on a logarithmic scale. Left of the dashed line, Tenon is slower."
    shapes = [text(MARGIN, 30, title, 'font-size="16" font-weight="bold"'), text(MARGIN, 48, legend, f'fill="{FAINT}"')]
    y = 80
    for row in GRID:
        for column, panel in enumerate(row):
            shapes += draw_panel(panel, bars[panel], MARGIN + column * WIDTH // 2, y, min(extremes), max(extremes))
        y += 54 + ROW_HEIGHT * max(len(bars[panel]) for panel in row)
    height = y - 14
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"',
            f'     role="img" font-family="Helvetica, Arial, DejaVu Sans, sans-serif" font-size="12" fill="{INK}">',
            f"<title>{title}</title>",
            # A ground of its own, since an image cannot know the colour of the page around it.
            f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="6" fill="#fff" stroke="#d1d9e0"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    check = parser.parse_args().check
    chart = draw(PAGE.read_text(encoding="utf-8"))
    if not check:
        CHART.write_text(chart, encoding="utf-8")
    elif not CHART.exists() or CHART.read_text(encoding="utf-8") != chart:
        sys.exit(f"{CHART.name} does not match the tables of {PAGE.name}; run docs/chart.py")


if __name__ == "__main__":
    main()
