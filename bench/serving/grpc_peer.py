"""The server of grpc_peer.h in Python, with newer gRPC and OpenCV. Usage: grpc_peer.py GRAPH ADDRESS"""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue
from served_calls import calls_for
from serving_turns import HEIGHT, IN_FLIGHT, WIDTH, as_image


def main() -> None:
    graph, address = sys.argv[1:]
    calls = calls_for(graph)
    computing = threading.Lock()
    output = np.empty((HEIGHT, WIDTH), np.uint8)

    def run(request: BytesValue, _: grpc.ServicerContext) -> BytesValue:
        frame = as_image(request.value)
        with computing:
            calls(frame, output)
            pixels = output.tobytes()
        return BytesValue(value=pixels)

    method = grpc.unary_unary_rpc_method_handler(run, BytesValue.FromString, BytesValue.SerializeToString)
    service = grpc.method_handlers_generic_handler("Frames", {"Run": method})
    server = grpc.server(
        ThreadPoolExecutor(IN_FLIGHT), [service], options=[("grpc.max_receive_message_length", -1)]
    )
    print(server.add_insecure_port(address), flush=True)
    server.start()
    server.wait_for_termination()


if __name__ == "__main__":
    main()
