#!/usr/bin/env python3
"""Draws performance.svg from the tables of performance.md. With --check, fails if that file is stale."""

import argparse
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

PAGE = Path(__file__).parent / "guide/performance.md"
CHART = PAGE.with_suffix(".svg")

WIDTH, MARGIN, LABEL_WIDTH, LONGEST_BAR, ROW_HEIGHT = 760, 20, 128, 190, 19
INK, FAINT, BAR = "#1f2328", "#59636e", "#2f6fb7"


@dataclass(frozen=True)
class Panel:
    case: str
    title: str
    baseline: str
    recorded: bool = False  # The baseline was not timed beside Tenon.


GRID = [
    [
        Panel("cg", "Jacobi-CG solve", "against cuSPARSE and cuBLAS"),
        Panel("ilu-cg", "ILU-CG with its set-up", "against cuSPARSE and cuBLAS"),
    ],
    [
        Panel("amg-first", "Multigrid with its set-up", "against recorded AMGX times, not run beside Tenon", True),
        Panel("spmv", "Matrix-vector product", "against the fastest of cuSPARSE and dense GEMV"),
    ],
]


def ratios(page: str, case: str) -> list[tuple[str, str]]:
    """Each problem of a case with its ratio, as the page spells them. A case has its own rows, or its own columns."""
    found = []
    for block in page.split("\n\n"):
        if not block.startswith("|"):
            continue
        head, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in block.splitlines())
        if head[0] == "Case" and "Ratio" in head:
            rows, column = [row for row in rows if row[0] == case], head.index("Ratio")
        elif f"{case}` ms" in head:
            column = head.index("Ratio", head.index(f"{case}` ms"))
        else:
            continue
        found += [(row[head.index("Problem")], row[column]) for row in rows if row[column]]
    if not found:
        sys.exit(f"{PAGE.name} has no ratio for the case {case}")
    return found


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}'.rstrip() + f">{escape(words)}</text>"


def draw_panel(panel: Panel, bars: list[tuple[str, str]], x: int, y: int, scale: float) -> list[str]:
    left, top = x + LABEL_WIDTH, y + 26
    paint = f'fill="#d3e3f5" stroke="{BAR}"' if panel.recorded else f'fill="{BAR}"'
    shapes = [text(x, y, panel.title, 'font-weight="bold"'), text(x, y + 16, panel.baseline, f'fill="{FAINT}"')]
    for number, (problem, ratio) in enumerate(bars):
        row, length = top + number * ROW_HEIGHT, round(float(ratio) * scale, 1)
        shapes += [
            text(left - 8, row + 13, problem, 'text-anchor="end"'),
            f'<rect x="{left}" y="{row + 2}" width="{length:g}" height="13" {paint}/>',
            text(left + length + 6, row + 13, f"{ratio}×"),
        ]
    level = f"M{left + scale:.1f} {top - 2}v{len(bars) * ROW_HEIGHT + 2}"
    return [*shapes, f'<path d="{level}" stroke="{INK}" stroke-dasharray="3 2"/>']


def draw(page: str) -> str:
    bars = {panel: ratios(page, panel.case) for row in GRID for panel in row}
    scale = LONGEST_BAR / max(float(ratio) for rows in bars.values() for _, ratio in rows)
    title = "How many times faster Tenon is, on an H100"
    shapes = [
        text(MARGIN, 30, title, 'font-size="16" font-weight="bold"'),
        text(MARGIN, 48, "The baseline's time over Tenon's. At the dashed line they are level.", f'fill="{FAINT}"'),
    ]
    y = 80
    for row in GRID:
        for column, panel in enumerate(row):
            shapes += draw_panel(panel, bars[panel], MARGIN + column * WIDTH // 2, y, scale)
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
