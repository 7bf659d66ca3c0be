"""The results as Markdown."""

from dataclasses import dataclass
from statistics import geometric_mean, median

from compute.contenders import COLUMNS, FLOOR, FLUID, HALIDE, OPENCV, TILEWIRE
from compute.race import Runner

TARGETS = {OPENCV: 4, FLUID: 3, HALIDE: 1.3}  # Geometric means, at 1080p on one thread.
LEAST_RATIO = 1 / 1.05
NOTES = """\
Times are median ms, Tilewire's with the 10th and 90th percentiles. A ratio is a time over Tilewire's, and
is bold where Tilewire is more than 5% behind a peer. Contenders take turns on the same cores and memory.
Inputs come from a ring several times the size of the cache, and the output goes to one buffer. Tilewire and
Halide give the reference's very bits; OpenCV and G-API round otherwise, and are held to the tolerances in
`bench/compute/pipelines.py`. For `pseudo_canny` OpenCV runs `Canny` with thresholds of 100 and 200, which
leaves it far fewer pixels to thin. G-API has no time where its Fluid kernels cannot express the pipeline.
The floor reads every input byte, which a shrinking pipeline need not.
"""


@dataclass
class Row:
    pipeline: str
    runners: list[Runner]

    def winners(self) -> dict[str, Runner]:
        raced = sorted(
            (runner for runner in self.runners if runner.ms), key=lambda runner: -median(runner.ms)
        )
        return {runner.column: runner for runner in raced}

    def times(self) -> dict[str, float]:
        return {column: median(runner.ms) for column, runner in self.winners().items()}

    def failed(self) -> bool:
        """A wrong variant is only left out, if its contender has another that is right."""
        return any(runner.fault and runner.column not in self.winners() for runner in self.runners)

    def ratios(self) -> dict[str, float]:
        times = self.times()
        ours = times.pop(TILEWIRE, None)
        return {column: ms / ours for column, ms in times.items()} if ours else {}


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def header(*cells: str) -> str:
    return line(*cells) + "\n" + line(*["---"] * len(cells))


def times_header(title: str) -> str:
    others = [cell for column in COLUMNS[1:] for cell in (column, "Ratio")]
    return f"### {title}\n\n{header('Pipeline', TILEWIRE, *others)}"


def times_line(row: Row) -> str:
    times, ratios = row.times(), row.ratios()
    wrong = {runner.column for runner in row.runners if runner.fault}
    cells = [f"`{row.pipeline}`"]
    for column in COLUMNS:
        cells.append(f"{times[column]:.3f}" if column in times else "wrong" if column in wrong else "")
        if column == TILEWIRE:
            cells[-1] += " ({:.3f}–{:.3f})".format(*row.winners()[column].spread()) if column in times else ""
        elif column in ratios:
            bold = "**" if column != FLOOR and ratios[column] < LEAST_RATIO else ""
            cells.append(f"{bold}{ratios[column]:.2f}×{bold}")
        else:
            cells.append("")
    return line(*cells)


def mean_ratios(rows: list[Row]) -> dict[str, float]:
    by_column = {
        column: [row.ratios()[column] for row in rows if column in row.ratios()] for column in COLUMNS
    }
    return {column: geometric_mean(ratios) for column, ratios in by_column.items() if ratios}


def means_lines(rows: list[Row], with_targets: bool) -> str:
    def ratios_line(name: str, ratios: dict[str, str]) -> str:
        return line(name, "", *(cell for column in COLUMNS[1:] for cell in ("", ratios.get(column, ""))))

    means = mean_ratios(rows)
    lines = [ratios_line("Geometric mean", {column: f"{mean:.2f}×" for column, mean in means.items()})]
    if with_targets and not any(row.failed() for row in rows):
        verdicts = {
            column: f"{target}×, {'met' if means[column] >= target else '**missed**'}"
            for column, target in TARGETS.items()
            if column in means
        }
        lines.append(ratios_line("Target", verdicts))
    return "\n".join(lines) + "\n"


def variants_table(title: str, rows: list[Row]) -> str:
    lines = [
        f"### {title}\n",
        header("Pipeline", "Contender", "Variant", "Best lap of the trial, ms", "Outcome"),
    ]
    for row in rows:
        for runner in sorted(row.runners, key=lambda runner: (COLUMNS.index(runner.column), runner.trial_ms)):
            outcome = runner.fault or (f"raced in {median(runner.ms):.3f} ms" if runner.ms else "")
            lines.append(
                line(f"`{row.pipeline}`", runner.contender(), runner.name, f"{runner.trial_ms:.3f}", outcome)
            )
    return "\n".join(lines) + "\n"
