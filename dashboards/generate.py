"""Writes the Grafana dashboards, through the typed builders of Grafana's Foundation SDK.

With --check it writes nothing, and fails if a file is out of date.
"""

import json
import sys
from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import TooltipDisplayMode
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DashboardLinkType,
    DataSourceRef,
    Threshold,
    ThresholdsMode,
)

FOLDER = Path(__file__).parent / "grafana"
SOURCE = DataSourceRef(type_val="prometheus", uid="${source}")

Panel = stat.Panel | timeseries.Panel


def rate(metric: str, by: str = "") -> str:
    return f"sum{f' by ({by}) ' if by else ''}(rate(tilewire_{metric}[$__rate_interval]))"


def quantile(share: float, histogram: str, by: str = "", where: str = "") -> str:
    return f"histogram_quantile({share}, {rate(f'{histogram}_bucket{where}', f'le, {by}' if by else 'le')})"


def mean(histogram: str, by: str) -> str:
    return f"{rate(f'{histogram}_sum', by)} / ({rate(f'{histogram}_count', by)} > 0)"


def marked(query: str) -> str:
    """Adds the label `note`, by which a legend says that a series is simulated."""
    return f'label_replace({query}, "note", " (simulated)", "simulated", "true")'


def number(title: str, about: str, unit: str, query: str, red_from: float | None = None) -> Panel:
    steps = [Threshold(color="green")] + ([Threshold(red_from, "red")] if red_from is not None else [])
    return (
        stat.Panel()
        .title(title)
        .description(about)
        .datasource(SOURCE)
        .unit(unit)
        .span(4)
        .height(4)
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .thresholds(dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps))
        .with_target(prometheus.Dataquery().ref_id("A").expr(query))
    )


def chart(title: str, about: str, unit: str, queries: dict[str, str], width: int = 12) -> Panel:
    """`queries` is by legend."""
    panel = (
        timeseries.Panel()
        .title(title)
        .description(about)
        .datasource(SOURCE)
        .unit(unit)
        .min(0)
        .span(width)
        .height(8)
        .fill_opacity(8)
        .legend(common.VizLegendOptions().show_legend(True))
        .tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI))
    )
    for index, (legend, query) in enumerate(queries.items()):
        expression = marked(query) if "{{note}}" in legend else query
        panel.with_target(
            prometheus.Dataquery().ref_id(chr(ord("A") + index)).expr(expression).legend_format(legend)
        )
    return panel


WORKER = "{{worker}} {{target}}{{note}}"
TARGET = "{{target}}{{note}}"
SERVICE = "{{service}}{{note}}"
BY_WORKER = "worker, target, simulated"
BY_TARGET = "target, simulated"
BY_SERVICE = "service, simulated"
ON_TIME = rate('frames_total{service="guaranteed", status=~"ok|skipped"}')
PROMISED = rate('frames_total{service="guaranteed"}')
CACHE_HITS = 'sum(tilewire_worker_compile_cache_lookups_total{result="hit"})'
UTILISATION = (
    f"{rate('worker_busy_seconds_total', BY_TARGET)} / sum by ({BY_TARGET}) (tilewire_worker_threads)"
)

OVERVIEW = [
    number("Workers", "Live, and not draining.", "none", 'sum(tilewire_workers{state="ready"})'),
    number("Streams", "Open now.", "none", "sum(tilewire_streams)"),
    number("Frames a second", "Of any status.", "short", rate("frames_total")),
    number("Latency, p99", "Of all streams.", "s", quantile(0.99, "frame_latency_seconds")),
    number("Failed a second", "Frames that failed.", "short", rate('frames_total{status="failed"}'), 0.001),
    number(
        "Compile cache hits",
        "Of the row loops that the live workers have needed since they started.",
        "percentunit",
        f"{CACHE_HITS} / sum(tilewire_worker_compile_cache_lookups_total)",
    ),
    chart(
        "Frames by status", "As clients report them.", "ops", {"{{status}}": rate("frames_total", "status")}
    ),
    chart(
        "Utilisation by target", "The share of time spent computing.", "percentunit", {TARGET: UTILISATION}
    ),
    chart(
        "Pixels by link",
        "Seen from the workers. Shared memory is handed over, not copied.",
        "Bps",
        {"{{link}} {{direction}}": rate("worker_link_bytes_total", "link, direction")},
    ),
    chart(
        "Requests to open a stream",
        "A minute. `refused` is for want of capacity, or by a limit.",
        "short",
        {"{{result}}": f"60 * {rate('admissions_total', 'result')}"},
    ),
    chart(
        "Memory budget in use",
        "What streams have reserved. A worker refuses a stream that would pass 100%.",
        "percentunit",
        {WORKER: "tilewire_worker_memory_reserved_bytes / tilewire_worker_memory_budget_bytes"},
        8,
    ),
    chart(
        "Shared-memory pools",
        "Mapped by each worker. A pool counts for every process that maps it.",
        "bytes",
        {WORKER: 'tilewire_pool_bytes{worker!=""}'},
        8,
    ),
    chart(
        "Compile time",
        "The mean for a stream's share, since each worker started.",
        "s",
        {WORKER: "tilewire_worker_compile_seconds_sum / (tilewire_worker_compile_seconds_count > 0)"},
        8,
    ),
    chart("Resident memory", "Of each daemon.", "bytes", {"{{instance}}": "tilewire_process_resident_bytes"}),
    chart("Descriptors", "Open in each daemon.", "short", {"{{instance}}": "tilewire_process_descriptors"}),
]

LATENCY = [
    number(
        "Guarantees held",
        "Streams whose deadline is promised.",
        "none",
        'sum(tilewire_streams{guarantee="held"})',
    ),
    number(
        "Guarantees lost", "They run as best effort.", "none", 'sum(tilewire_streams{guarantee="lost"})', 1
    ),
    number("On time", "Of the frames of guaranteed streams.", "percentunit", f"{ON_TIME} / {PROMISED}"),
    number(
        "Refused",
        "Streams, in the time shown.",
        "short",
        'round(sum(increase(tilewire_admissions_total{result="refused"}[$__range])))',
    ),
    number(
        "Most reserved", "By guarantees, on any one worker.", "percentunit", "max(tilewire_load_reserved)"
    ),
    number(
        "Time to open",
        "The mean since the coordinator started: verifying, planning and compiling.",
        "s",
        "sum(tilewire_stream_open_seconds_sum) / sum(tilewire_stream_open_seconds_count)",
    ),
    chart(
        "End to end",
        "From submitting a frame to its last output, as clients report it.",
        "s",
        {
            f"{name} {SERVICE}": f"{quantile(share, 'frame_latency_seconds', BY_SERVICE)} >= 0"
            for name, share in (("p50", 0.5), ("p99", 0.99))
        },
    ),
    chart(
        "Predicted against measured latency",
        "Means over the same frames. The prediction leaves out any wait in the client.",
        "s",
        {
            f"predicted {SERVICE}": mean("frame_predicted_latency_seconds", BY_SERVICE),
            f"measured {SERVICE}": mean("frame_latency_seconds", BY_SERVICE),
        },
    ),
    chart(
        "Queue, p99",
        "From a frame's first input rows to its first strip.",
        "s",
        {TARGET: quantile(0.99, "worker_queue_seconds", BY_TARGET)},
        8,
    ),
    chart(
        "Transfer, p99",
        "Until a frame's last input rows have come. Behind another worker, they come as it makes them.",
        "s",
        {"{{link}}": quantile(0.99, "worker_transfer_seconds", "link")},
        8,
    ),
    chart(
        "Compute, p99",
        "Of one frame on one worker, summed over its threads.",
        "s",
        {TARGET: quantile(0.99, "worker_compute_seconds", BY_TARGET)},
        8,
    ),
    chart(
        "Missed deadlines",
        "Frames that were late or dropped.",
        "ops",
        {"{{service}} {{status}}": rate('frames_total{status=~"late|dropped"}', "service, status")},
    ),
    chart(
        "Reserved by guarantees",
        "The share of each worker.",
        "percentunit",
        {WORKER: "tilewire_load_reserved"},
    ),
]

LOAD = [
    chart(
        "Load by target",
        "The higher of predicted and measured load. Kubernetes scales on it.",
        "percentunit",
        {TARGET: "tilewire_cluster_load"},
    ),
    chart(
        "Imbalance",
        "The busiest worker of a target, less the idlest.",
        "percentunit",
        {TARGET: " - ".join(f"{end} by ({BY_TARGET}) (tilewire_load_measured)" for end in ("max", "min"))},
    ),
    chart(
        "Predicted against measured load",
        "Only streams that state a frame rate are predicted.",
        "percentunit",
        {f"predicted {WORKER}": "tilewire_load_predicted", f"measured {WORKER}": "tilewire_load_measured"},
        24,
    ),
    chart(
        "Frames by worker", "A batch counts once.", "ops", {WORKER: rate("worker_frames_total", BY_WORKER)}
    ),
    chart("Streams by worker", "Those that it has a part of.", "none", {WORKER: "tilewire_worker_streams"}),
    chart(
        "Cores",
        "What a worker can count on, and what other programs take of its cores.",
        "short",
        {
            "capacity {{worker}}": 'tilewire_capacity_cores{target="cpu"}',
            "taken {{worker}}": 'tilewire_foreign_cores{target="cpu"}',
        },
        8,
    ),
    chart(
        "Slowdown", "Measured over expected compute time.", "short", {WORKER: "tilewire_slowdown_ratio"}, 8
    ),
    chart(
        "Moves",
        "A minute. A graceful move finishes its frames; a failover runs them again.",
        "short",
        {"{{kind}}": f"60 * {rate('stream_moves_total', 'kind')}"},
        8,
    ),
]


def as_json(name: str, title: str, panels: list[Panel]) -> str:
    others = dashboard.DashboardLink("Tilewire").type(DashboardLinkType.DASHBOARDS).tags(["tilewire"])
    board = (
        dashboard.Dashboard(f"Tilewire: {title}")
        .uid(f"tilewire-{name}")
        .tags(["tilewire"])
        .time("now-15m", "now")
        .refresh("5s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .link(others.keep_time(True))
        .with_variable(dashboard.DatasourceVariable("source").label("Prometheus").type("prometheus"))
    )
    for index, panel in enumerate(panels):
        board.with_panel(panel.id(index + 1))
    return json.dumps(board.build(), cls=JSONEncoder, indent=1, sort_keys=True) + "\n"


def main() -> None:
    for name, title, panels in (
        ("overview", "cluster overview", OVERVIEW),
        ("latency", "latency and guarantees", LATENCY),
        ("load", "load balancing", LOAD),
    ):
        path, text = FOLDER / f"{name}.json", as_json(name, title, panels)
        if "--check" not in sys.argv:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{path} is out of date; run {__file__}")


if __name__ == "__main__":
    main()
