"""The graph and its client as two nodes of a dora dataflow. Usage: dora_peer.py GRAPH REFEREE FOLDER"""

import json
import os
import sys
from pathlib import Path

import pyarrow
from dora import Node
from served_calls import calls_for
from serving_turns import HEIGHT, IN_FLIGHT, WIDTH, FrameLost, Pixels, as_image, take_turns


def serve(graph: str) -> None:
    calls = calls_for(graph)
    node = Node()
    for event in node:
        if event["type"] != "INPUT":
            return
        with node.send_output_raw("result", WIDTH * HEIGHT) as shared:
            calls(as_image(event["value"].to_numpy()), as_image(shared))


def call(referee: str) -> None:
    node = Node()
    take_turns(  # Arrow spends a bit on each element, so wide ones travel faster.
        referee,
        lambda frame: node.send_output("frame", pyarrow.array(frame.ravel().view("u8"))),
        lambda _: result_of(node),
    )


def result_of(node: Node) -> Pixels:
    """dora's path through shared memory drops a message now and then, and its lossless one copies."""
    event = node.next(timeout=1)
    if event["type"] != "INPUT":
        raise FrameLost
    return as_image(event["value"].to_numpy())


def launch(graph: str, referee: str, folder: str) -> None:
    def node(role: str, argument: str, source: str, output: str) -> dict[str, object]:
        return {
            "id": role,
            "path": sys.executable,
            "args": f"-B {Path(__file__).resolve()} {role} {argument}",
            "inputs": {"in": {"source": source, "queue_size": 2 * IN_FLIGHT}},
            "outputs": [output],
            "shared_memory_pool_size": 3 * IN_FLIGHT * 3 * WIDTH * HEIGHT,  # Past it, dora copies frames.
        }

    dataflow = Path(folder) / "dataflow.yaml"
    nodes = [node("serve", graph, "call/frame", "result"), node("call", referee, "serve/result", "frame")]
    dataflow.write_text(json.dumps({"nodes": nodes}))
    # `dora run` has no coordinator and links its nodes over loopback. It reports only where these say.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("DORA_", "OTEL_", "ZENOH_"))}
    program = Path(sys.executable).with_name("dora")
    os.execve(program, ["dora", "run", str(dataflow)], environment | {"DORA_ZENOH_MULTICAST": "off"})


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(sys.argv[2])
    elif sys.argv[1] == "call":
        call(sys.argv[2])
    else:
        launch(*sys.argv[1:])
