"""Writes small models into FOLDER/models, and what their runtime gives directly into FOLDER/MODEL.npz.

It runs under the Python of `scripts/setup runtimes tvm`: make_models.py onnx|litert|tvm FOLDER
"""

import os
import sys
from pathlib import Path

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
FOLDER = Path(sys.argv[2])
MODELS = FOLDER / "models"
RANDOM = np.random.default_rng(1)


def reals(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def record(case, inputs, outputs):
    arrays = {f"in{i}": array for i, array in enumerate(inputs)}
    np.savez(FOLDER / f"{case}.npz", **arrays, **{f"out{i}": array for i, array in enumerate(outputs)})


def make_onnx():
    import onnx
    import onnxruntime
    from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info

    kinds = onnx.TensorProto

    def save(name, nodes, inputs, outputs, tried=None, **weights):
        """Ports map a name to its shape, or to its type and shape."""

        def ports(declared):
            typed = {k: v if isinstance(v, tuple) else (kinds.FLOAT, v) for k, v in declared.items()}
            return [make_tensor_value_info(port, *kind) for port, kind in typed.items()]

        constants = [onnx.numpy_helper.from_array(np.asarray(value), key) for key, value in weights.items()]
        graph = make_graph(nodes, name, ports(inputs), ports(outputs), constants)
        path = MODELS / f"{name}.onnx"
        onnx.save(make_model(graph, opset_imports=[make_opsetid("", 13)], ir_version=8), path)
        if tried:
            session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
            record(name, tried, session.run(None, dict(zip(inputs, tried, strict=True))))

    def node(op, inputs, outputs, **attributes):
        return make_node(op, inputs.split(), outputs.split(), **attributes)

    save(
        "net",
        [
            node("Conv", "image filters", "filtered", kernel_shape=[3, 3], pads=[1] * 4),
            node("Relu", "filtered", "lit"),
            node("Add", "lit bias", "map"),
            node("GlobalAveragePool", "map", "pooled"),
            node("Flatten", "pooled", "flat"),
            node("Gemm", "flat dense offset", "scores", transB=1),
        ],
        {"image": ["n", 3, "h", "w"], "bias": ["n", 4, "h", "w"]},
        {"scores": ["n", 5], "map": ["n", 4, "h", "w"]},
        [reals(1, 3, 9, 14), reals(1, 4, 9, 14)],
        filters=reals(4, 3, 3, 3),
        dense=reals(5, 4),
        offset=reals(5),
    )
    (FOLDER / "damaged").mkdir()
    hollow, stripped, external = (onnx.load(MODELS / "net.onnx") for _ in range(3))
    hollow.graph.initializer[0].raw_data = b""
    del stripped.graph.initializer[:]
    onnx.save(hollow, FOLDER / "damaged/hollow.onnx")
    onnx.save(stripped, FOLDER / "damaged/stripped.onnx")
    onnx.save(external, FOLDER / "damaged/external.onnx", save_as_external_data=True, size_threshold=0)
    for name, factor in ("double", 2), ("triple", 3):
        save(name, [node("Mul", "x k", "y")], {"x": ["n", 4]}, {"y": ["n", 4]}, k=np.float32(factor))
    types = {"int64": kinds.INT64, "int8": kinds.INT8, "bool": kinds.BOOL}
    types |= {"float16": kinds.FLOAT16, "float64": kinds.DOUBLE}
    save(
        "types",
        [node("Identity", f"{name}_in", name) for name in types] + [node("Mul", "int64_in big", "huge")],
        {f"{name}_in": (kind, [4]) for name, kind in types.items()},
        {name: (kind, [4]) for name, kind in types.items()} | {"huge": (kinds.INT64, [4])},
        big=np.int64(1 << 33),
    )
    save(
        "text",
        [node("Cast", "x", "words", to=kinds.STRING), node("Neg", "x", "y")],
        {"x": [1, 4]},
        {"words": (kinds.STRING, [1, 4]), "y": [1, 4]},
    )
    save(
        "where",
        [node("Greater", "x limit", "high"), node("NonZero", "high", "places")],
        {"x": [1, 4]},
        {"places": (kinds.INT64, [2, "count"])},
        limit=np.float32(5),
    )
    save(
        "positive",
        [node("Greater", "x limit", "high"), node("NonZero", "high", "places")],
        {"x": [1, 4]},
        {"places": (kinds.INT64, [2, "count"])},
        limit=np.float32(-1),
    )
    # Adds a millionth for each camera of the call, which shows in the output of zeros.
    save(
        "counter",
        [
            node("Shape", "x", "shape"),
            node("Gather", "shape first", "cameras"),
            node("Cast", "cameras", "real", to=kinds.FLOAT),
            node("Mul", "real tiny", "mark"),
            node("Add", "x mark", "y"),
        ],
        {"x": ["n", 4]},
        {"y": ["n", 4]},
        first=np.int64(0),
        tiny=np.float32(1e-6),
    )
    save(
        "mixer",
        [node("ReduceMax", "x", "most", axes=[0]), node("Add", "x most", "y")],
        {"x": ["n", 4]},
        {"y": ["n", 4]},
    )
    save(
        "lookup",
        [node("Cast", "x", "index", to=kinds.INT64), node("Gather", "table index", "y")],
        {"x": ["n", 4]},
        {"y": ["n", 4]},
        table=np.float32([10, 20, 30]),
    )


def make_litert():
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.interpreter import Interpreter

    def build(kind, **fields):
        made = kind()
        vars(made).update(fields)
        return made

    def save(name, weights, tried, scales=None):
        """A dense layer. `scales` has the scale and zero point of its input, weights and output."""
        kind = schema.TensorType.INT8 if scales else schema.TensorType.FLOAT32
        tensors = [
            build(schema.TensorT, name="x", type=kind, shape=[1, 4], shapeSignature=[-1, 4]),
            build(schema.TensorT, name="weights", type=kind, shape=[3, 4], buffer=1),
            build(schema.TensorT, name="y", type=kind, shape=[1, 3], shapeSignature=[-1, 3]),
        ]
        for tensor, (scale, zero) in zip(tensors, scales or [], strict=False):
            tensor.quantization = build(schema.QuantizationParametersT, scale=[scale], zeroPoint=[zero])
        layer = build(
            schema.OperatorT,
            inputs=[0, 1, -1],
            outputs=[2],
            builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
            builtinOptions=schema.FullyConnectedOptionsT(),
        )
        dense = schema.BuiltinOperator.FULLY_CONNECTED
        model = build(
            schema.ModelT,
            version=3,
            operatorCodes=[build(schema.OperatorCodeT, builtinCode=dense, deprecatedBuiltinCode=dense)],
            subgraphs=[build(schema.SubGraphT, tensors=tensors, inputs=[0], outputs=[2], operators=[layer])],
            buffers=[schema.BufferT(), build(schema.BufferT, data=weights.view(np.uint8).ravel())],
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        path = MODELS / f"{name}.tflite"
        path.write_bytes(builder.Output())
        interpreter = Interpreter(model_path=str(path))
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, tried)
        interpreter.invoke()
        record(name, [tried], [interpreter.get_tensor(2)])

    save("dense", reals(3, 4), reals(1, 4))
    weights = RANDOM.integers(-100, 100, (3, 4), np.int8)
    save("quantised", weights, np.int8([[-128, -7, 30, 127]]), [(0.5, -3), (1 / 128, 0), (2.0, 5)])


def make_tvm():
    import tvm
    from tvm import relax

    cameras = tvm.tirx.Var("n", "int64")
    x = relax.Var("x", relax.TensorType((cameras, 4), "float32"))
    builder = relax.BlockBuilder()
    with builder.function("main", [x]):
        y = builder.emit(relax.op.tanh(builder.emit(relax.op.matmul(x, relax.const(reals(4, 3))))))
        builder.emit_func_output(relax.Tuple([y, builder.emit(relax.op.argmax(y, axis=1))]))
    path = str(MODELS / "compiled.so")
    tvm.compile(builder.get(), target="llvm").export_library(path)
    tried = reals(1, 4)
    results = relax.VirtualMachine(tvm.runtime.load_module(path), tvm.cpu())["main"](
        tvm.runtime.tensor(tried)
    )
    record("compiled", [tried], [result.numpy() for result in results])


MODELS.mkdir(exist_ok=True)
{"onnx": make_onnx, "litert": make_litert, "tvm": make_tvm}[sys.argv[1]]()
