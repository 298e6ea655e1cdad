"""ONNX Runtime's side of the QueryBatch rows."""

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper

from protocol import layers, rows, serve, threads, x


def model():
    rng = np.random.default_rng(1)
    nodes, weights, last = [], [], len(layers) - 1
    for i, (fan_in, units) in enumerate(zip(layers, layers[1:]), 1):
        for name, shape in (f"w{i}", (fan_in, units)), (f"b{i}", units):
            values = rng.normal(0, fan_in**-0.5, shape).astype(np.float32)
            weights.append(numpy_helper.from_array(values, name))
        nodes.append(helper.make_node("Gemm", [f"a{i - 1}", f"w{i}", f"b{i}"], [f"z{i}"]))
        nodes.append(helper.make_node("Softmax" if i == last else "Relu", [f"z{i}"], [f"a{i}"]))
    ends = [[helper.make_tensor_value_info(f"a{i}", TensorProto.FLOAT, [rows, layers[i]])] for i in (0, last)]
    graph = helper.make_graph(nodes, "network", *ends, weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


options = ort.SessionOptions()
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
options.intra_op_num_threads = threads
session = ort.InferenceSession(model().SerializeToString(), options, ["CPUExecutionProvider"])

inputs = ort.OrtValue.ortvalue_from_numpy(x.astype(np.float32))
outputs = ort.OrtValue.ortvalue_from_shape_and_type([rows, layers[-1]], np.float32)
binding = session.io_binding()
binding.bind_ortvalue_input("a0", inputs)
binding.bind_ortvalue_output(session.get_outputs()[0].name, outputs)
for _ in range(4):  # the first runs plan and touch its memory
    session.run_with_iobinding(binding)
serve(lambda trial: (lambda: session.run_with_iobinding(binding), None))
