"""Tilewire's Python client. Usage: python_client.py GRAPH REFEREE SERVER"""

import sys

from serving_turns import HEIGHT, IN_FLIGHT, WIDTH, take_turns

import tilewire as tw


def main() -> None:
    graph, referee, server = sys.argv[1:]
    loaded = tw.load(f"examples/{graph}.yaml")
    with tw.connect(server) as cluster:
        stream = cluster.stream(loaded, (WIDTH, HEIGHT), path="shared_memory", frames_in_flight=IN_FLIGHT)
        take_turns(referee, stream.push, lambda _: next(iter(stream.next().outputs.values())))


if __name__ == "__main__":
    main()
