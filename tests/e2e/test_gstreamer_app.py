"""The elements under an application's control: strides, time, seeks, changes and faults while playing."""

import os
import signal

import numpy as np
import pytest
from gi.repository import GLib
from gst_harness import PATIENCE_NS, App, Gst, GstVideo, grey, index_of, raw
from harness import Process, children_of, graph, node, noise, saved, wait_until
from model_harness import FOUR, model_graph

FLUSHING_SEEK = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE
SINK = "appsink name=out sync=false"


def caps(width=64, height=48):
    return raw("GRAY8", width, height, "framerate=10/1")


def source(name="in", width=64, live=False):
    return f"appsrc name={name} format=time is-live={live} caps={caps(width)}"


@pytest.fixture
def invert(cluster):
    return f"tilewire name=t graph={saved(graph(node('not', 'a', 'out')))} server={cluster.address}"


def strided(image, offset, stride, size=None):
    height, width = image.shape
    padded = noise(offset + stride * height, seed=9)
    padded[offset:].reshape(height, stride)[:, :width] = image
    buffer = Gst.Buffer.new_wrapped(padded[:size].tobytes())
    flags, format = GstVideo.VideoFrameFlags.NONE, GstVideo.VideoFormat.GRAY8
    GstVideo.buffer_add_video_meta_full(
        buffer, flags, format, width, height, 1, [offset, 0, 0, 0], [stride, 0, 0, 0]
    )
    return buffer


def test_strides_are_honoured_and_a_frame_that_lies_about_them_fails_alone(invert):
    image = noise(48, 322)
    with App(f"{source(width=322)} ! {invert} ! {SINK}") as app:
        app.push(strided(image, 13, 401), 0)
        app.push(strided(image, 13, 401, size=9000), 1)
        app.push(noise(100), 2)
        app.push(strided(image, 0, 322), 7)
        app["in"].emit("end-of-stream")
        assert "the frame at 0.100 s failed: input 'a': a buffer of 9000 bytes" in app.warning()
        assert "a buffer of 100 bytes" in app.warning()
        samples = app.rest()
    assert [index_of(sample) for sample in samples] == [0, 7]
    assert all(np.array_equal(grey(sample), 255 - image) for sample in samples)
    assert samples[1].get_buffer().duration == Gst.SECOND // 10


def test_too_many_failed_frames_are_an_error(invert):
    with App(f"{source()} ! {invert} max-errors=1 ! {SINK}") as app:
        app.push(noise(100), 0)
        app.push(noise(100), 1)
        assert "the frame at 0.100 s failed" in app.error()


def test_the_size_changes_between_frames_in_flight(invert):
    images = [noise(*shape) for shape in [(48, 64)] * 3 + [(30, 100)] * 3 + [(48, 64)]]
    with App(f"{source()} ! {invert} ! {SINK}") as app:
        for index, image in enumerate(images):
            app["in"].props.caps = Gst.Caps.from_string(caps(*image.shape[::-1]))
            app.push(image, index)
        app["in"].emit("end-of-stream")
        for image, sample in zip(images, app.rest(), strict=True):
            assert np.array_equal(grey(sample), 255 - image)


def seek(app, index):
    assert app.pipeline.get_state(PATIENCE_NS)[0] == Gst.StateChangeReturn.SUCCESS
    assert app.pipeline.seek_simple(Gst.Format.TIME, FLUSHING_SEEK, index * Gst.SECOND // 10)


def test_a_seek_discards_frames_in_flight_and_what_delays_remember(cluster):
    previous = saved(graph(node("delay", "a", "out", params={"initial": "zero"})))
    line = f"videotestsrc pattern=white ! {caps()} ! tilewire graph={previous} server={cluster.address}"
    with App(f"{line} ! {SINK} max-buffers=1") as app:
        for start in (500, 20, 900):
            app.pull()
            seek(app, start)
            samples = [app.pull() for _ in range(3)]
            assert [index_of(sample) for sample in samples] == [start, start + 1, start + 2]
            assert [grey(sample).any() for sample in samples] == [False, True, True]


def test_a_seek_keeps_inputs_and_cameras_together(cluster):
    apart = saved(graph(node("absdiff", "a b", "out"), a="u8", b="u8"))
    ball = f"videotestsrc pattern=ball animation-mode=running-time ! {caps()}"
    multi = f"tilewiremulti name=t graph={apart} server={cluster.address}"
    multi += f" {ball} ! t.sink_a {ball} ! t.sink_b t.src_out"
    invert = f"tilewire graph={saved(graph(node('not', 'a', 'out')), 'invert.json')} server={cluster.address}"
    tail = "queue max-size-buffers=1 ! appsink sync=false max-buffers=1"
    with App(
        f"{multi} ! m.sink_0 {ball} ! m.sink_1 tilewiremux name=m ! {invert} ! tilewiredemux name=d "
        f"d.src_0 ! {tail} name=first d.src_1 ! {tail} name=second"
    ) as app:
        for start in (500, 20):
            seek(app, start)
            for index in range(start, start + 3):
                first, second = app.pull("first"), app.pull("second")
                assert index_of(first) == index_of(second) == index
                assert grey(first).min() == 255 and grey(second).min() < 255


def test_it_plays_again_after_the_end_and_after_a_stop(invert):
    app = App(f"videotestsrc num-buffers=3 ! {caps()} ! {invert} ! {SINK}")
    for _ in range(2):
        with app:
            assert [index_of(sample) for sample in app.rest()] == [0, 1, 2]
            assert app["t"].props.stats.get_value("ok") == 3


def test_inputs_are_paired_by_time(cluster):
    add = saved(graph(node("or", "a b", "out"), a="u8", b="u8"))
    line = f"tilewiremulti name=t graph={add} server={cluster.address} {source('a')} ! t. {source('b')} ! t."
    with App(f"{line} t. ! {SINK}") as app:
        for name, shift, indices in (("a", 0, [0, 1, 2, 4]), ("b", 4, [0, 2, 3, 4])):
            for index in indices:
                app.push(np.full((48, 64), index << shift, np.uint8), index, name)
            app[name].emit("end-of-stream")
        assert [grey(sample)[0, 0] for sample in app.rest()] == [0x00, 0x22, 0x44]
        assert app["t"].props.stats.get_value("dropped") == 2


def gaps_at(sink):
    """A list that gets the time of each gap."""
    gaps = []

    def note_gap(_, info):
        if info.get_event().type == Gst.EventType.GAP:
            gaps.append(info.get_event().parse_gap()[0])
        return Gst.PadProbeReturn.OK

    sink.get_static_pad("sink").add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, note_gap)
    return gaps


def latency_at(pad):
    query = Gst.Query.new_latency()
    assert pad.query(query)
    return query.parse_latency()[1]


def test_the_latency_is_the_deadline_or_else_what_was_measured(invert):
    for deadline_ms in (250, 0):
        with App(
            f"videotestsrc name=in is-live=true ! {caps()} ! {invert} deadline={deadline_ms} ! {SINK}"
        ) as app:
            app.pull()
            added = latency_at(app["t"].get_static_pad("src")) - latency_at(app["in"].get_static_pad("src"))
        assert added == deadline_ms * Gst.MSECOND if deadline_ms else added > 0


@pytest.mark.parametrize(("mode", "expected"), [("lossless", list(range(12))), ("newest", [0, 1, 2, 11])])
def test_frames_stay_in_flight_while_downstream_is_blocked(mode, expected, invert):
    app = App(f"{source()} ! {invert} in-flight=2 queue-mode={mode} ! {SINK}")
    pad = app["t"].get_static_pad("src")
    block = pad.add_probe(Gst.PadProbeType.BLOCK | Gst.PadProbeType.BUFFER, lambda *_: Gst.PadProbeReturn.OK)
    gaps = gaps_at(app["out"])

    def count(name):
        return app["t"].props.stats.get_value(name)

    with app:
        for index in range(12):
            app.push(noise(48, 64), index)
            # One is held at the pad and two are in the stream. Each was copied as it went in.
            wait_until(lambda taken=index + 1: count("copied-bytes") == min(taken, 3) * 48 * 64)
        app["in"].emit("end-of-stream")
        wait_until(lambda: count("dropped") == 12 - len(expected))
        pad.remove_probe(block)
        assert [index_of(sample) for sample in app.rest()] == expected
        assert gaps == []


def test_a_tunable_parameter_changes_while_playing(cluster):
    cut = node("threshold", "a", "out", params={"type": "binary", "value": 100}, tunable=["value"])
    image = noise(48, 64)
    with App(
        f"{source()} ! tilewire name=t graph={saved(graph(cut))} server={cluster.address} ! {SINK}"
    ) as app:
        for index, value in enumerate([100, 30, 200]):
            app["t"].props.set = f"out.value={value}"
            app.push(image, index)
            assert np.array_equal(grey(app.pull()), 255 * (image > value))
        app["t"].props.set = "out.type=range"
        assert "tunable" in app.warning()


def regions_on(output, server):
    """Cats and dogs are found in `part`, and `a` as a whole is classed as a pet."""
    params = {"layout": "yolov10", "width": 24, "height": 20, "class_names": "cat\ndog"}
    content = graph(
        node("crop", "a", "part", params={"x": 16, "y": 8}),
        node("dl_detect", "part boxes", "found", params=params),
        node("histogram", "a", "scores", params={"bins": 1}),
        node("dl_classify", "scores", "kind", params={"class_names": "pet"}),
        node("multi_scale", "a", "half", params={"sizes": [[32, 24]]}),
        node("crop", "a", "corner", params={"x": 20, "width": 12, "height": 16}),
        node("not", "other", "apart"),
        node("mosaic", "apart apart a", "wall", params={"cell_width": 40, "cell_height": 24}),
        outputs="found kind half corner apart wall",
        a="u8",
        other="u8",
    )
    content["inputs"].append({"name": "boxes", "type": "tensor", "format": "f32", "shape": [3, 6]})
    boxes = np.array([[4, 2, 14, 10, 0.5, 1], [12, 12, 20, 18, 0.75, 0], [0, 0, 9, 9, 0.1, 0]], np.float32)
    constants = f"boxes={saved(boxes, 'boxes.npy')};other={saved(noise(8, 8), 'other.npy')}"
    element = f'tilewire graph={saved(content)} constants="{constants}" output={output} server={server}'
    with App(f"{source()} ! {element} ! {SINK}") as app:
        app.push(noise(48, 64), 0)
        buffer = app.pull().get_buffer()
    regions = (GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, id) for id in range(9))
    return {
        GLib.quark_to_string(r.roi_type): ([r.x, r.y, r.w, r.h], r.get_param("detection").copy())
        for r in regions
        if r
    }


@pytest.mark.parametrize(
    ("output", "places"),
    [
        ("a", {"cat": [40, 32, 16, 12], "dog": [24, 12, 20, 16], "pet": [0, 0, 64, 48]}),
        ("half", {"cat": [20, 16, 8, 6], "dog": [12, 6, 10, 8], "pet": [0, 0, 32, 24]}),
        ("corner", {"dog": [4, 12, 8, 4], "pet": [0, 0, 12, 16]}),
        ("wall", {"cat": [24, 40, 8, 6], "dog": [16, 30, 10, 8], "pet": [4, 24, 32, 24]}),
        ("apart", {}),
    ],
)
def test_detections_become_regions_of_interest_where_the_frame_shows_them(output, places, cluster):
    regions = regions_on(output, cluster.address)
    assert {label: place for label, (place, _) in regions.items()} == places
    if places:
        details = regions["dog"][1]
        assert [details.get_value(key) for key in ("confidence", "label_id", "output")] == [0.5, 1, "found"]


def test_a_stalled_camera_gets_gaps_while_the_others_carry_on(invert):
    camera = f"videotestsrc is-live=true ! {raw('GRAY8', 64, 48, 'framerate=50/1')}"
    app = App(
        f"tilewiremux name=m stall-timeout=200 ! {invert} ! tilewiredemux name=d "
        f"{camera} ! m.sink_0 {camera} ! valve name=cable ! m.sink_1 "
        f"d.src_0 ! queue ! {SINK} d.src_1 ! queue ! appsink name=other sync=false"
    )
    gaps = gaps_at(app["other"])
    with app:
        app.pull("other")
        app["cable"].props.drop = True
        while "camera 1 has stalled" not in app.warning():
            pass
        wait_until(lambda: len(gaps) >= 5)
        app["cable"].props.drop = False
        times = [app.pull().get_buffer().pts]
        while times[-1] < gaps[4]:
            times.append(app.pull().get_buffer().pts)
        assert set(np.diff(times)) == {20 * Gst.MSECOND}
        while app.pull("other").get_buffer().pts < gaps[4]:
            pass


def test_a_killed_model_helper_costs_one_frame(zoo):
    tensor = "application/x-tilewire,type=tensor,format=f32,shape=(string)1x4"
    element = f"tilewire graph={saved(model_graph('dense'))} model-dir={zoo.folder('litert')}"
    before = children_of(os.getpid())
    with App(f'appsrc name=in format=time caps="{tensor}" ! {element} ! {SINK}') as app:
        app.push(FOUR, 0)
        first = app.pull().get_buffer()
        (private,) = set(children_of(os.getpid())) - set(before)
        (helper,) = children_of(private)
        os.kill(helper, signal.SIGKILL)
        app.push(FOUR, 1)
        assert "its helper process died (signal 9" in app.warning()
        app.push(FOUR, 2)
        last = app.pull()
        assert index_of(last) == 2
        assert last.get_buffer().extract_dup(0, first.get_size()) == first.extract_dup(0, first.get_size())


def test_a_lost_cluster_is_an_error_with_its_cause():
    with Process("up", "--listen", "127.0.0.1:0", "--no-calibration") as up:
        element = f"tilewire graph={saved(graph(node('not', 'a', 'out')))} server={up.address()}"
        with App(f"videotestsrc is-live=true ! {caps()} ! {element} ! {SINK}") as app:
            app.pull()
            up.popen.kill()
            assert "worker" in app.error()
