"""Streams, callbacks and asyncio, on both paths."""

import asyncio
import gc
import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, blurred, noise, wait_until
from numpy.testing import assert_array_equal
from samples import SIZE, cutter, frames, inverter

import tilewire as tw


def open_streams(cluster):
    return sum(worker.streams for worker in cluster.workers())


def blur_and_invert():
    return tw.Graph({"out": tw.not_(tw.gaussian_3x3(tw.input("a", "u8"), name="blur").named("soft"))})


def test_results_come_in_order_and_outlive_the_stream(cluster, path):
    results = list(cluster.map(inverter(), frames(100), path=path))
    assert [(result.sequence, result.status) for result in results] == [(n + 1, "ok") for n in range(100)]
    assert_array_equal([result["out"] for result in results], ~np.array(frames(100)))
    assert list(cluster.map(inverter(), [])) == []


def test_a_full_stream_waits_and_a_finished_one_ends(cluster, path):
    frame = frames(1)[0]
    with cluster.stream(inverter(), SIZE, path=path) as stream:
        with pytest.raises(TimeoutError):
            stream.next(timeout=0.01)
        with pytest.raises(tw.InvalidArgument, match="expected uint8 of shape"):
            stream.push(frame.T)
        for number in range(2 * stream.capacity):
            assert stream.push(frame, timestamp=f"t{number}") == number + 1
        with pytest.raises(tw.DeadlineExceeded, match="full"):
            stream.push(frame, timeout=0.01)
        stream.finish()
        assert [result.timestamp for result in stream] == [f"t{n}" for n in range(2 * stream.capacity)]
        with pytest.raises(tw.EndOfStream):
            stream.next()
        with pytest.raises(tw.FailedPrecondition):
            stream.push(frame)


def test_an_acquired_array_is_not_copied_and_any_other_is(cluster):
    reached, held = threading.Event(), threading.Event()

    def hold(_):
        reached.set()
        held.wait()

    graph = tw.Graph({"out": tw.xor(tw.not_(a := tw.input("a", "u8"), name="first"), a)})
    for acquired in (True, False):
        with cluster.stream(graph, SIZE, on_node={"first": hold}) as stream:
            reached.clear()
            held.clear()
            frame = stream.acquire() if acquired else np.empty((32, 48), np.uint8)
            frame[:] = 0
            stream.push(frame)
            reached.wait()
            frame[:] = 15  # The second node reads the input after this.
            held.set()
            assert_array_equal(stream.next()["out"], 240 if acquired else 255)


def test_a_steady_stream_maps_no_new_memory_and_leaks_nothing(cluster, path):
    before = len(os.listdir("/proc/self/fd"))
    gc.disable()  # A program that makes many calls would run out of descriptors before the collector came.
    try:
        results = cluster.map(inverter(), frames(1) * 100, path=path)
        assert len({result["out"].ctypes.data for result in results}) <= 16
        kept = [cluster.run(inverter(), frames(1)[0]) for _ in range(10)]
        wait_until(lambda: len(os.listdir("/proc/self/fd")) <= before and open_streams(cluster) == 0)
    finally:
        gc.enable()
    assert_array_equal(kept[0]["out"], ~frames(1)[0])


def test_a_stream_that_is_dropped_or_left_frees_its_workers(cluster, path):
    cluster.stream(inverter(), SIZE, path=path)
    for _ in cluster.map(inverter(), frames(1) * 100, path=path):
        break
    wait_until(lambda: open_streams(cluster) == 0)


def test_map_raises_the_sources_error_after_the_earlier_results(cluster):
    def source():
        yield from frames(3)
        raise OSError("unplugged")

    sequences = []
    with pytest.raises(OSError, match="unplugged"):
        sequences.extend(result.sequence for result in cluster.map(inverter(), source()))
    assert sequences == [1, 2, 3]


def test_tuning_applies_to_later_frames_of_its_camera(cluster, path):
    frame = frames(1)[0]
    with cluster.stream(cutter(), SIZE, cameras=2, path=path) as stream:
        stream.push(frame)
        stream.tune("cut", value=10)
        stream.tune("cut", value=200, camera=1)
        for node, params, text in [
            ("cut", {"value": 1 << 20}, "32767"),
            ("cut", {"lower": 3}, "tunable"),
            ("cat", {"value": 3}, "did you mean 'cut'"),
            ("cut", {"value": 3, "camera": 2}, "no camera 2"),
        ]:
            with pytest.raises(tw.InvalidArgument, match=text):
                stream.tune(node, **params)
        stream.push(frame)
        stream.push(frame, camera=1)
        for limit in (100, 10, 200):
            assert_array_equal(stream.next()["out"], 255 * (frame > limit))


def test_a_closed_gate_skips_only_what_is_behind_it(cluster, path):
    graph = tw.load(EXAMPLES / "night_gate.yaml")
    graph.proto.outputs.append("brightness")
    dark, lit = cluster.map(graph, [np.full((8, 8), level, np.uint8) for level in (10, 90)], path=path)
    assert (dark.status, dark.skipped_outputs, dark["brightness"]) == ("skipped", ("edges",), 10)
    with pytest.raises(tw.Cancelled, match="gate 'night'"):
        dark["edges"]
    assert (lit.status, lit["edges"].shape) == ("ok", (8, 8))
    assert cluster.run(graph, np.zeros((8, 8), np.uint8)) == {"brightness": 0}


def test_callbacks_see_nodes_and_results(cluster, path):
    seen, results = {}, []

    def on_blur(node):
        seen[node.timestamp] = node.values["soft"]
        return tw.Verdict.ABANDON if node.sequence % 3 == 0 else None

    def on_result(result):
        time.sleep(0.1 if result.sequence == 29 else 0)  # It outlasts the links.
        results.append(result)

    options = {"on_node": {"blur": on_blur}, "on_result": on_result, "path": path}
    with cluster.stream(blur_and_invert(), SIZE, **options) as stream:
        for number, frame in enumerate(frames(30)):
            stream.push(frame, timestamp=number)
    assert [result.status for result in results] == ["ok", "ok", "skipped"] * 10
    assert_array_equal([seen[number] for number in range(30)], [blurred(frame) for frame in frames(30)])
    assert_array_equal(results[28]["out"], 255 - seen[28])


def test_a_node_of_several_steps_can_be_watched_behind_a_gate(cluster, path):
    source, seen = tw.input("a", "u8"), []
    mean, _ = tw.mean_stddev(source, name="light")
    graph = tw.Graph({"counts": tw.histogram(tw.gate(source, mean, limit=40), name="count")})
    watched = dict.fromkeys(("light", "count"), lambda node: seen.append((node.sequence, *node.values)))
    _, lit = cluster.map(graph, [frames(1)[0] // 8, frames(1)[0]], on_node=watched, path=path)
    assert sorted(seen) == [(1, "light_mean"), (2, "counts"), (2, "light_mean")]
    assert_array_equal(lit["counts"], np.bincount(frames(1)[0].flat, minlength=256))


@pytest.mark.parametrize("key", ["on_result", "on_node"])
def test_a_callback_that_raises_ends_the_stream_with_its_cause(cluster, path, key):
    def broken(_):
        raise ZeroDivisionError("oops")

    options = {"on_result": lambda _: None, key: broken if key == "on_result" else {"blur": broken}}
    stream = cluster.stream(blur_and_invert(), SIZE, path=path, **options)
    with pytest.raises(tw.CallbackError, match="oops") as raised, stream:
        stream.push(frames(1)[0])
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_newest_only_drops_old_frames_and_says_so(cluster, path):
    with cluster.stream(inverter(), SIZE, newest_only=True, frames_in_flight=1, path=path) as stream:
        for frame in frames(50):
            stream.push(frame)
        stream.finish()
        results = list(stream)
    assert len(results) == 50 and {result.status for result in results} == {"ok", "dropped"}
    assert_array_equal(results[-1]["out"], ~frames(50)[-1])


def test_a_deadline_marks_or_drops_late_frames(cluster, path):
    (late,) = cluster.map(inverter(), frames(1), deadline=1e-6, path=path)
    assert (late.status, late.latency > 1e-6) == ("late", True)
    assert_array_equal(late["out"], ~frames(1)[0])
    (dropped,) = cluster.map(inverter(), frames(1), deadline=1e-6, drop_late=True, path=path)
    assert (dropped.status, type(dropped.error)) == ("dropped", tw.DeadlineExceeded)


def test_a_refusal_says_what_would_fit(cluster, path):
    wanted = {"guaranteed": True, "deadline": 0.5, "frames_in_flight": 4, "path": path}
    with pytest.raises(tw.Refused) as raised:
        cluster.stream(inverter(), (640, 480), frame_rate=900_000, **wanted)
    assert raised.value.resource and 0 < raised.value.frame_rate < 900_000
    with cluster.stream(inverter(), (640, 480), frame_rate=5, **wanted) as stream:
        assert stream.guarantee.held and stream.plan.protos[0].guaranteed


@pytest.mark.parametrize(
    ("options", "kind", "text"),
    [
        ({"size": None}, tw.GraphError, "give size="),
        ({"size": 640}, tw.InvalidArgument, "width, height"),
        ({"dedline": 1}, TypeError, "did you mean 'deadline'"),
        ({"deadline": "20ms"}, tw.InvalidArgument, "seconds"),
        ({"cameras": 10**9}, tw.InvalidArgument, "1 to 64"),
        ({"frames_in_flight": -5}, tw.InvalidArgument, "frames_in_flight"),
        ({"replicas": "2"}, tw.InvalidArgument, "whole number"),
        ({"on_node": {"oot": print}}, tw.GraphError, "did you mean 'out'"),
        ({"timeout": 0}, tw.DeadlineExceeded, ""),
    ],
)
def test_bad_options_are_named(cluster, options, kind, text):
    with pytest.raises(kind, match=text or None):
        cluster.stream(inverter(), **{"size": SIZE, **options})


def test_cameras_push_from_threads_of_their_own(cluster, path):
    with cluster.stream(inverter(), SIZE, cameras=4, path=path) as stream:

        def film(camera):
            for number in range(25 * camera):  # Camera 0 stays silent.
                stream.push(noise(32, 48, seed=camera + number), camera=camera, timestamp=number)

        for camera in range(4):
            threading.Thread(target=film, args=[camera]).start()
        for _ in range(150):
            result = stream.next()
            assert_array_equal(result["out"], ~noise(32, 48, seed=result.camera + result.timestamp))


def test_asyncio_streams_without_blocking_the_loop(path):
    async def camera():
        for frame in frames(40):
            await asyncio.sleep(0)
            yield frame

    async def main():
        async with tw.aio.local() as cluster:
            frame = frames(1)[0]
            both = await asyncio.gather(cluster.run(inverter(), frame), cluster.call(tw.not_, frame))
            assert_array_equal([both[0]["out"], both[1]], [~frame] * 2)
            for source in (camera(), frames(40)):
                outputs = [result["out"] async for result in cluster.map(inverter(), source, path=path)]
                assert_array_equal(outputs, ~np.array(frames(40)))
            async with cluster.stream(cutter(), SIZE, path=path) as stream:
                with pytest.raises(asyncio.TimeoutError):
                    await asyncio.wait_for(stream.next(), 0.01)
                waiting = asyncio.create_task(stream.next())
                await stream.tune("cut", value=7)
                await stream.push(frame)
                assert_array_equal((await waiting)["out"], 255 * (frame > 7))
                for _ in range(2 * stream.capacity):
                    await stream.push(frame)
                with pytest.raises(tw.DeadlineExceeded):
                    await stream.push(frame, timeout=0.01)
            with pytest.raises(tw.GraphError):
                await cluster.verify(tw.Graph({"out": tw.not_(tw.input("a", "rgb"))}))

    asyncio.run(main())


def test_closing_wakes_those_that_wait(cluster):
    stream = cluster.stream(inverter(), SIZE)
    threading.Thread(target=lambda: (time.sleep(0.02), stream.close())).start()
    with pytest.raises(tw.Cancelled):
        stream.next()


def test_memory_that_a_hoard_of_outputs_took_is_given_back(cluster):
    def pools():
        return Path("/proc/self/maps").read_text().count("memfd:tilewire")

    with cluster.stream(inverter(), SIZE, frames_in_flight=1) as stream:
        frame = frames(1)[0]
        hoard = [stream.push(frame) and stream.next()["out"] for _ in range(256)]
        gc.collect()
        before = pools()
        while hoard:
            hoard.pop()
        assert pools() <= before - 4
        time.sleep(0.3)  # The worker hears of it within this time, and must not mind.
        stream.push(frame)
        assert_array_equal(stream.next()["out"], ~frame)


def test_an_interrupt_leaves_the_stream_usable(cluster, path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts by ignoring it.
    with cluster.stream(inverter(), SIZE, path=path) as stream:
        threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            stream.next()
        stream.push(frames(1)[0])
        assert_array_equal(stream.next()["out"], ~frames(1)[0])
