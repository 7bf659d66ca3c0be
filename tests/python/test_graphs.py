"""Building, reading, verifying, explaining and storing graphs."""

import inspect
import json
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import (
    CANNY,
    EXAMPLES,
    PROGRAM,
    ROOT,
    blurred,
    command,
    filtered,
    loaded,
    noise,
    saved,
    steep,
    tilewire,
)
from numpy.testing import assert_array_equal
from samples import SIZE, frames, inverter

import tilewire as tw

GREY = noise(32, 48)
TEXT = """\
inputs: [{name: y, format: u8, width: 48, height: 32}]
nodes:
  - {op: threshold, name: no, inputs: [y], outputs: [on], params: {value: 16}}
outputs: [on]
"""


def test_the_generated_files_are_in_step(tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "client/python/regenerate.py", "--program", PROGRAM, "--out", "."], check=True
    )
    for fresh in tmp_path.glob("tilewire/**/*.py*"):
        kept = ROOT / "client/python" / fresh.relative_to(tmp_path)
        assert kept.read_text() == fresh.read_text(), f"{kept} is stale; run client/python/regenerate.py"


def test_every_op_has_a_call_with_its_signature_and_text(cluster):
    assert len(cluster.ops()) == len(tw.ops.__all__)
    for op in cluster.ops():
        call = getattr(tw, op.name, None) or getattr(tw, op.name + "_")
        names = [name.removesuffix("_") for name in inspect.signature(call).parameters]
        declared = [each.name for each in (*op.inputs, *op.params)]
        assert names[: len(declared)] == declared
        assert not set(declared) & {"outputs", "options", *tw.NodeOptions.__annotations__}
        assert "".join(op.doc.split()) in "".join(call.__doc__.split())


def test_op_calls_build_a_graph(cluster):
    gx, gy = tw.sobel_3x3(tw.gaussian_3x3(tw.input("y", "u8")))
    outputs = cluster.run(tw.Graph({"edges": tw.threshold(tw.magnitude(gx, gy), value=100), "gx": gx}), GREY)
    assert_array_equal(outputs["edges"], steep(blurred(GREY), [1, 2, 1]))
    assert_array_equal(outputs["gx"], filtered(blurred(GREY), [1, 2, 1], [-1, 0, 1]))


def test_an_open_number_of_outputs_is_the_callers_to_give(cluster):
    source = "uint8[:, :], uint8[:, :] main(uint8 a[:, :]) "
    source += "{ return for p in a return (array(p), array(255 - p)); }"
    assert_array_equal(cluster.call(tw.window, GREY, source=source, outputs=2), [GREY, ~GREY])
    tensor = tw.input("x", "f32", type="tensor", shape=[1])
    assert isinstance(tw.infer(tensor, model="m"), tw.Value)
    assert len(tw.infer(tensor, model="m", outputs=3)) == 3


def test_names_never_clash(cluster):
    source = tw.input("not", "u8")
    twice = tw.not_(tw.not_(source, name="not_2"))
    thrice = tw.not_(tw.not_(tw.not_(source).named("not_3")))
    outputs = cluster.run(tw.Graph({"a": twice, "b": twice, "c": source, "not_4": thrice}), GREY)
    assert_array_equal([outputs[name] for name in ("a", "b", "c", "not_4")], [GREY, GREY, GREY, ~GREY])


def test_a_feedback_closes_a_cycle(cluster):
    peak = tw.feedback()
    peak_so_far = peak.bind(tw.max(tw.input("y", "u8"), tw.delay(peak)))
    results = cluster.map(tw.Graph({"peak": peak_so_far}), frames(5))
    assert_array_equal([result["peak"] for result in results], np.maximum.accumulate(frames(5)))


def test_call_runs_ops_on_arrays(cluster):
    gx, gy = cluster.call(tw.sobel_3x3, GREY)
    assert_array_equal(gy, filtered(GREY, [-1, 0, 1], [1, 2, 1]))
    assert_array_equal(cluster.call(lambda a, b: tw.add(tw.not_(a), b), GREY, gx), 255 - GREY + gx)
    assert_array_equal(cluster.call(tw.threshold, GREY, value=np.int64(9)), 255 * (GREY > 9))
    assert cluster.call(tw.mean_stddev, GREY) == pytest.approx((GREY.mean(), GREY.std()))


@pytest.mark.parametrize(
    ("mistake", "kind", "text"),
    [
        (lambda y: tw.not_(GREY), TypeError, r"client\.call"),
        (lambda y: tw.threshold(y, valeu=3), TypeError, "valeu"),
        (lambda y: tw.threshold(y, value={}), TypeError, "a parameter is"),
        (lambda y: tw.Graph(y), TypeError, "expected a dict"),
        (lambda y: tw.Graph({"g": tw.sobel_3x3(y)}), TypeError, "'g' must be one result"),
        (lambda y: tw.Graph({"out": tw.and_(y, tw.input(y.name, "u8"))}), tw.GraphError, "2 inputs are"),
        (lambda y: 1 if y else 0, TypeError, "gate"),
        (lambda y: tw.Graph({"out": tw.delay(tw.feedback())}), tw.GraphError, "bind"),
        (lambda y: tw.Graph({"out": y}, bgr="oot"), tw.InvalidArgument, "did you mean 'out'"),
    ],
)
def test_mistakes_in_building_are_named(mistake, kind, text):
    with pytest.raises(kind, match=text):
        mistake(tw.input("y", "u8"))


def test_a_file_gives_the_bits_of_the_command_line(cluster):
    photo = noise(32, 48, 3)
    tilewire("run", CANNY, "-i", saved(photo, "in.png"), "-o", "out.png", "--set", "cut.lower=60")
    graph = tw.load(CANNY).with_params({"cut.lower": 60})
    assert_array_equal(cluster.run(graph, photo)["edges"], loaded("out.png"))
    assert tw.Graph.parse(graph.to_json()).proto == graph.proto


def test_every_example_file_reads_as_the_program_reads_it():
    def verdict(file):
        """Those that need a model are refused alike."""
        done = subprocess.run(command("verify", file), capture_output=True, text=True)
        return done.returncode, done.stdout.splitlines()[1:]

    files = list(EXAMPLES.glob("*.yaml"))
    verdicts = [verdict(saved(tw.load(file).to_json())) for file in files]
    assert verdicts == [verdict(file) for file in files]
    assert sum(code == 0 for code, _ in verdicts) >= 10


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + TEXT.replace("\n", " \t\r\n").encode(),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-32-be"),
        "---\n"
        + TEXT.replace("[on]", "on").replace("48", '"0x30"').replace("32", "032.0")
        + "Border-Value:\n",
        TEXT.replace("{op: threshold,", "{<<: [{OP: threshold}, {op: not, name: x}],").replace("16", "1.6e1"),
        json.dumps(json.loads(tw.Graph.parse(TEXT).to_json()), indent="\t"),
    ],
)
def test_files_read_alike_however_they_are_saved(text):
    graph = tw.Graph.parse(text)
    assert graph.proto == tw.Graph.parse(TEXT).proto
    assert (graph.inputs, graph.outputs, graph.find("no").params["value"]) == (["y"], ["on"], 16)


def test_jsons_escapes_may_spell_any_character():
    assert tw.Graph.parse(json.dumps({"name": "🎥 \\ud83c\\udfa5"})).proto.name == "🎥 \\ud83c\\udfa5"


LAUGHS = "a: &a [x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefghij", "bcdefghijk", strict=True)
)


@pytest.mark.parametrize(
    ("text", "reason", "message"),
    [
        (
            TEXT.replace("params", "parms"),
            "UNKNOWN_KEY",
            "<text>:3: unknown key 'parms'; did you mean 'params'",
        ),
        (TEXT + "Outputs: [y]", "DUPLICATE_KEY", ":5: 'Outputs' is also on line 4"),
        (TEXT.replace("48", "3.5"), "WRONG_TYPE", "width: expected a 32-bit integer, got '3.5'"),
        (TEXT.replace("48", "1e99"), "WRONG_TYPE", "32-bit"),
        (TEXT.replace("no,", "[no],"), "WRONG_TYPE", "name: expected text, got a list"),
        (TEXT + "---\n" + TEXT, "SYNTAX_ERROR", "one YAML or JSON document"),
        ("", "SYNTAX_ERROR", "got 0"),
        ("a: [", "SYNTAX_ERROR", "not YAML"),
        ("a: &a [*a]", "SYNTAX_ERROR", "anchor"),
        (b"\x89PNG\r\n", "SYNTAX_ERROR", "UTF-8"),
        pytest.param("[" * 200 + "]" * 200, "LIMIT_EXCEEDED", "nesting", id="deep"),
        pytest.param(LAUGHS, "LIMIT_EXCEEDED", "aliases", id="aliases"),
        pytest.param(" " * (5 << 20), "LIMIT_EXCEEDED", "4 MiB", id="long"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(text, reason, message):
    with pytest.raises(tw.GraphError, match=message) as raised:
        tw.Graph.parse(text)
    assert raised.value.faults[0].reason == reason


def test_the_verifiers_faults_come_typed_and_with_their_lines(cluster):
    with pytest.raises(tw.GraphError, match="g.yaml:3: node 'no'.*did you mean 'threshold'") as raised:
        cluster.run(tw.load(saved(TEXT.replace("threshold", "treshold"), "g.yaml")), GREY)
    (fault,) = pickle.loads(pickle.dumps(raised.value)).faults
    assert (fault.reason, fault.node, fault.line) == ("UNKNOWN_OP", "no", 3)
    assert isinstance(raised.value, ValueError)


def test_verify_says_what_each_value_holds(cluster):
    specs = cluster.verify(tw.load(CANNY), SIZE)
    assert specs["gx"] == tw.Spec("s16", width=48, height=32)
    assert cluster.verify(tw.load(CANNY))["edges"] == tw.Spec("u8")


def test_a_plan_is_a_picture_in_which_names_stay_text(cluster):
    plan = cluster.explain(inverter(name="<b>&co"), SIZE)
    texts = [element.text for element in ElementTree.fromstring(plan._repr_svg_()).iterfind("{*}text")]
    assert {"loop: <b>&co", "a (shared memory)", "out (shared memory)"} <= set(texts)
    assert plan.workers == [worker.endpoint.name for worker in cluster.workers()]
    assert plan.workers[0] in repr(plan) and plan.latency > 0
    with pytest.raises(tw.FailedPrecondition, match="fpga"):
        cluster.explain(inverter(), SIZE, target="fpga")


def test_stored_graphs_run_by_id_or_alias(cluster):
    id = cluster.store(inverter(), "invert")
    assert_array_equal(cluster.run("invert", GREY)["out"], ~GREY)
    assert [(each.graph_id, each.aliases) for each in cluster.graphs()] == [(id, ["invert"])]
    cluster.delete_graph(id)
    with pytest.raises(tw.NotFound, match="invert"):
        cluster.run("invert", GREY)
    with pytest.raises(tw.NotFound, match=r"tw\.load"):
        cluster.run(str(CANNY), GREY)
