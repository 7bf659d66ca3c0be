"""The graph as one actor in a compiled graph of Ray's. Usage: ray_peer.py GRAPH REFEREE FOLDER"""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from served_calls import calls_for
from serving_turns import HEIGHT, IN_FLIGHT, WIDTH, Pixels, take_turns


class Server:
    def __init__(self, graph: str) -> None:
        self._calls = calls_for(graph)
        self._output = np.empty((HEIGHT, WIDTH), np.uint8)

    def serve(self, frame: Pixels) -> Pixels:
        self._calls(frame, self._output)
        return self._output


def stay_local(folder: Path) -> None:
    """Ray reads these when it is imported."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # On any system, 0 makes the node's address loopback. Otherwise Ray finds it by a route to a public one.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # Without this file Ray asks the clouds' metadata servers where it runs, even with statistics off.
    os.environ["HOME"] = str(folder)
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")


def main() -> None:
    graph, referee, folder = sys.argv[1:]
    stay_local(Path(folder))
    import ray
    from ray.dag import InputNode

    ray.init(
        address="local",
        num_cpus=1,
        num_gpus=0,
        resources={"TPU": 0},  # Or a host with one would ask a metadata server about it.
        include_dashboard=False,
        object_store_memory=512 << 20,
        _temp_dir=folder,
    )
    actor: Any = ray.remote(Server).remote(graph)
    with InputNode() as frame:
        compiled = actor.serve.bind(frame).experimental_compile(
            _buffer_size_bytes=3 * WIDTH * HEIGHT + 4096, _max_inflight_executions=IN_FLIGHT + 1
        )
    take_turns(referee, compiled.execute, ray.get)
    ray.shutdown()


if __name__ == "__main__":
    main()
