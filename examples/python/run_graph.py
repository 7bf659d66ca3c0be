#!/usr/bin/env python3
"""Gets a picture's edges and statistics from the Run call, with nothing but stock gRPC stubs.

Generate the stubs once, from the repository's root:

    mkdir -p build/python
    protoc -I proto --python_out=build/python --grpc_out=build/python \\
        --plugin=protoc-gen-grpc="$(which grpc_python_plugin)" proto/tilewire/v1/*.proto

Then, with `tilewire up` running:

    PYTHONPATH=build/python /usr/bin/python3 examples/python/run_graph.py photo.jpg edges.png
"""

# gRPC's generated stubs come without types.
# mypy: disable-error-code="no-untyped-call"

import argparse
import sys
from pathlib import Path

import grpc
from google.protobuf import json_format

from tilewire.v1 import vision_graph_pb2, vision_graph_pb2_grpc

MAX_MESSAGE_BYTES = 256 << 20

# The same keys as a graph file has. The server reads a colour picture into a u8 input as its luma.
GRAPH = {
    "name": "edges",
    "inputs": [{"name": "gray", "format": "u8"}],
    "nodes": [
        {"op": "mean_stddev", "inputs": ["gray"], "outputs": ["mean", "stddev"]},
        {"op": "gaussian_3x3", "inputs": ["gray"], "outputs": ["blurred"]},
        {"op": "sobel_3x3", "inputs": ["blurred"], "outputs": ["gx", "gy"]},
        {"op": "magnitude", "inputs": ["gx", "gy"], "outputs": ["strength"]},
        {"op": "threshold", "inputs": ["strength"], "outputs": ["edges"], "params": {"value": 100}},
    ],
    "outputs": ["edges", "mean", "stddev"],
}


def find_edges(server: str, picture: bytes) -> bytes:
    """Prints the statistics of a PNG or a JPEG, and returns its edges as a PNG."""
    request = vision_graph_pb2.RunRequest(output_encodings={"edges": "png"})
    request.inputs["gray"].encoded = picture
    json_format.ParseDict(GRAPH, request.graph)
    with grpc.insecure_channel(server, [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]) as channel:
        response = vision_graph_pb2_grpc.VisionGraphStub(channel).Run(request, timeout=60)
    print(f"frame time: {response.frame_time.ToMicroseconds() / 1000:.2f} ms", file=sys.stderr)
    for name in ("mean", "stddev"):
        print(f"{name}: {response.outputs[name].scalar.real:.3f}")
    return bytes(response.outputs["edges"].encoded)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("picture", type=Path, help="a PNG or a JPEG")
    parser.add_argument("edges", type=Path, help="the PNG to write")
    parser.add_argument("--server", default="127.0.0.1:7470", help="the coordinator's HOST:PORT")
    args = parser.parse_args()
    try:
        args.edges.write_bytes(find_edges(args.server, args.picture.read_bytes()))
    except grpc.RpcError as error:
        print(f"{error.code().name}: {error.details()}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
