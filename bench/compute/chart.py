"""Draws a race's results.json, with a panel for each size and number of threads. Usage: RESULTS CHART"""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from compute.contenders import COLUMNS, TILEWIRE

COLOURS = dict(zip(COLUMNS, ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#bbbbbb"), strict=True))
PANELS_ACROSS = 3


def draw(axes: Any, title: str, rows: dict[str, dict[str, float]], columns: list[str]) -> None:
    """Each pipeline is scaled to its slowest contender, since their times differ too much for one axis."""
    thickness = 0.86 / len(columns)
    for row, times in enumerate(rows.values()):
        for column, ms in times.items():
            place = row + (columns.index(column) - (len(columns) - 1) / 2) * thickness
            bar = axes.barh(place, ms / max(times.values()), thickness, color=COLOURS[column])
            axes.bar_label(
                bar, [f"{ms:.2f}"], padding=2, size=7, weight="bold" if column == TILEWIRE else None
            )
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(title=title, xticks=[], xlim=(0, 1.12), ylim=(len(rows) - 0.5, -0.5))
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main() -> None:
    panels = json.loads(Path(sys.argv[1]).read_text())
    present = {column for rows in panels.values() for times in rows.values() for column in times}
    columns = [column for column in COLUMNS if column in present]
    across = min(len(panels), PANELS_ACROSS)
    down = -(-len(panels) // across)
    panel_inches = 0.6 + 0.13 * (len(columns) + 1) * max(map(len, panels.values()))
    figure = Figure((max(7, 5.5 * across), 0.6 + down * panel_inches), layout="constrained")
    for number, (title, rows) in enumerate(panels.items()):
        draw(figure.add_subplot(down, across, number + 1), title, rows, columns)
    keys = [Patch(color=COLOURS[column], label=column) for column in columns]
    caption = "Milliseconds a frame. Shorter is faster, and each pipeline has its own scale."
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False, title=caption)
    figure.savefig(sys.argv[2], dpi=110)


main()
