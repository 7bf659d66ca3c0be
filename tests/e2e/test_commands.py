"""Help, `verify`, `explain`, `ops` and `bench`."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
from harness import (
    CANNY,
    EXAMPLES,
    ROOT,
    Argument,
    Cluster,
    graph,
    node,
    noise,
    refusal,
    saved,
    tilewire,
    two_part_graph,
    wait_until,
)

COMMANDS = [
    "run",
    "verify",
    "explain",
    "ops",
    "bench",
    "simulate",
    "server",
    "worker",
    "status",
    "up",
    "credentials",
    "health",
]


def test_help_has_examples_and_the_manual_has_every_flag() -> None:
    overview, manual = tilewire("--help").stdout, (ROOT / "docs/cli.md").read_text()
    for name in COMMANDS:
        text = tilewire(name, "--help").stdout
        assert f"\n  {name} " in overview and f"Examples:\n  tilewire {name}" in text
        flags = [line.split()[0].split(",")[-1] for line in text.splitlines() if line.startswith("  -")]
        assert [flag for flag in flags if flag not in manual] == []
    assert tilewire("--version").stdout.startswith("tilewire 0.")


def test_a_wrong_command_is_bad_usage() -> None:
    assert "Subcommands" in refusal()
    assert "did you mean 'verify'" in refusal("verfy")
    assert "GRAPH" in refusal("verify")
    assert "unexpected argument 'extra'" in refusal("verify", CANNY, "extra")
    assert "absent.yaml" in refusal("verify", "absent.yaml")


def test_verify_accepts_every_example_and_infers_sizes() -> None:
    for example in EXAMPLES.glob("*.yaml"):
        assert tilewire("verify", example).stdout.startswith(f"{example}: ok\n")
    assert "gx (640x480 s16)" in tilewire("verify", CANNY, "--size", "640x480").stdout
    assert "8x6" in refusal("verify", EXAMPLES / "motion_mask.yaml", "--size", "4x4", "current=8x6")


def test_verify_reports_every_fault_with_its_line() -> None:
    text = """inputs: [{name: a, format: u8}]
nodes:
  - {op: gausian_3x3, inputs: [a], outputs: [b]}
  - {op: magnitude, inputs: [a, a], outputs: [c]}
  - {op: not, inputs: [a], outputs: [d], parms: {}}
outputs: [b, c, d]
"""
    error = refusal("verify", saved(text, "g.yaml"))
    for words in ["g.yaml:3", "'gaussian_3x3'", "g.yaml:4", "s16", "g.yaml:5", "'params'"]:
        assert words in error


@pytest.mark.parametrize(
    ("size", "words"),
    [
        ("0x0", "32767"),
        ("-4x4", "32767"),
        ("99999999999x2", "32767"),
        ("30000x30000", "pixels"),
        ("641x480", "even"),
        ("640", "WIDTHxHEIGHT"),
    ],
)
def test_bad_sizes_are_refused(size: str, words: str) -> None:
    assert words in refusal("verify", CANNY, f"--size={size}")


def test_a_yaml_alias_bomb_is_refused() -> None:
    levels = ["&l0 [1, 1]"] + [f"&l{i} [{', '.join([f'*l{i - 1}'] * 9)}]" for i in range(1, 20)]
    text = f"nodes: [{{op: table_lookup, params: {{table: [{', '.join(levels)}]}}}}]"
    assert "4 MiB" in refusal("verify", saved(text, "bomb.yaml"))


def test_explain_tells_what_was_fused_removed_and_saved() -> None:
    text = tilewire("explain", CANNY, "--size", "1920x1080").stdout
    for words in [
        "1 part on 1 worker",
        "8 nodes fused",
        "loop 1",
        "gx (sobel_3x3), angle (phase)",
        "removed",
        "rewritten",
        "MiB saved",
        "shared memory",
    ]:
        assert words in text
    assert "--size" in refusal("explain", CANNY)


def test_explain_json_is_the_plan_on_the_cluster(cluster: Cluster) -> None:
    done = tilewire("explain", two_part_graph(), "--size", "64x48", "--server", cluster.address, "--json")
    (replica,) = json.loads(done.stdout)["replicas"]
    assert [task["worker"] for task in replica["tasks"]] == ["left", "right"]
    assert sorted(route["value"] for route in replica["routes"]) == ["a", "b", "out"]


def test_explain_dot_keeps_names_as_text() -> None:
    names = ['x" ]; evil [label="', "back\\N\\", "<b>&amp;é"]
    nodes = [node("not", "a", "b", worker="1"), node("not", "b", "out", worker="2"), node("not", "a", "idle")]
    path = saved(graph(*({**n, "name": name} for n, name in zip(nodes, names, strict=True))))
    dot = tilewire("explain", path, "--size", "8x8", "--dot").stdout
    svg = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True)
    assert svg.stderr == ""
    assert set(names) <= {text.text for text in ElementTree.fromstring(svg.stdout).findall(".//{*}text")}


def test_ops_lists_and_describes() -> None:
    listed = tilewire("ops").stdout
    ops = json.loads(tilewire("ops", "--json").stdout)["ops"]
    assert len(ops) > 30 and all(f" {op['name']} " in listed for op in ops)
    assert max(map(len, listed.splitlines())) <= 110 and "src0 ... src15 -> dst" in listed
    assert "sensitivity = 0.04 (" in tilewire("ops", "harris_response").stdout
    assert "value = 127" in tilewire("ops", "Threshold").stdout
    assert json.loads(tilewire("ops", "Gaussian3x3", "--json").stdout)["name"] == "gaussian_3x3"
    assert "did you mean 'sobel_3x3'" in refusal("ops", "sobol_3x3")


def test_the_op_reference_is_current() -> None:
    reference = (ROOT / "docs/ops.md").read_text()
    assert tilewire("ops", "--markdown").stdout == reference, "run: tilewire ops --markdown > docs/ops.md"


def bench(*flags: Argument) -> dict[str, float]:
    done = tilewire("bench", CANNY, "-i", saved(noise(48, 64, 3), "in.npy"), "--frames", 20, "--json", *flags)
    assert ("admitted" in done.stderr) == ("--deadline" in flags and "--best-effort" not in flags)
    return dict(json.loads(done.stdout))


def test_bench_counts_every_frame() -> None:
    result = bench("--threads", 1)
    assert result.pop("fps") > 0 and 0 < result.pop("p50_ms") <= result.pop("p99_ms")
    assert result == {"frames": 20, "on_time": 20, "late": 0, "dropped": 0, "skipped": 0, "failed": 0}


def test_bench_frames_are_really_computed_by_the_workers(cluster: Cluster) -> None:
    before = sum(worker["frames"] for worker in cluster.workers())
    assert bench("--server", cluster.address, "--replicas", 2, "--in-flight", 3)["on_time"] == 20
    wait_until(lambda: sum(worker["frames"] for worker in cluster.workers()) >= before + 20)


def test_bench_keeps_to_the_rate_and_late_frames_do_not_fail_it() -> None:
    result = bench("--fps", 200, "--deadline", "1us", "--best-effort")
    assert (result["late"], result["on_time"]) == (20, 0) and result["fps"] <= 200
    assert "33ms" in refusal("bench", CANNY, "-i", "in.npy", "--deadline", "33")


def test_bench_gets_a_guarantee_with_or_without_a_rate() -> None:
    assert bench("--deadline", "20s")["on_time"] == 20
    assert bench("--deadline", "20s", "--fps", 100, "--policy", "least_loaded")["on_time"] == 20


def test_a_refused_guarantee_exits_with_3_and_says_what_would_fit(cluster: Cluster) -> None:
    too_much = ("--fps", 1_000_000, "--deadline", "20s")
    for where in ((), ("--server", cluster.address)):
        error = refusal("bench", CANNY, "-i", saved(noise(480, 640, 3), "in.npy"), *too_much, *where, code=3)
        assert "worker '" in error and "frames a second" in error
        refusal("explain", CANNY, "--size", "640x480", *too_much, *where, code=3)
    assert "round_robin" in refusal("explain", CANNY, "--size", "64x48", "--policy", "fastest")


def test_explain_shows_the_prediction_and_the_alternatives(cluster: Cluster) -> None:
    ask = ("explain", CANNY, "--size", "640x480", "--server", cluster.address, "--deadline", "20s")
    text = tilewire(*ask).stdout
    assert all(words in text for words in ("latency policy", "ms compute", ", guaranteed", "why they lost"))
    plan = json.loads(tilewire(*ask, "--json").stdout)
    times = {key: float(value[:-1]) for key, value in plan["prediction"].items() if isinstance(value, str)}
    terms = sum(times[term] for term in ("compute", "transfer", "overhead", "queueing"))
    assert abs(times["latency"] - terms) < 1e-6 and 0 < times["latency"] <= times["bound"] <= 20
    assert plan["guaranteed"] and all(other["reason"] for other in plan["alternatives"])
    assert all(worker["load"]["reserved"] == 0 for worker in cluster.workers())
