"""Graphs and frames that several tests use."""

from harness import noise

import tilewire as tw

SIZE = (48, 32)


def frames(count):
    return [noise(32, 48, seed=seed) for seed in range(count)]


def inverter(**options):
    return tw.Graph({"out": tw.not_(tw.input("a", "u8"), **options)})


def copier(format="", **declared):
    return tw.Graph({"out": tw.copy(tw.input("a", format, **declared))})


def cutter():
    return tw.Graph({"out": tw.threshold(tw.input("a", "u8"), name="cut", value=100, tunable="value")})


def once(cluster, graph, frame, path, **options):
    with cluster.stream(graph, like=frame, path=path, **options) as stream:
        assert stream.path == path
        stream.push(frame)
        return stream.next()
