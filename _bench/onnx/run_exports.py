"""Checks each of backprop's exports with onnx.checker, and notes ONNX Runtime's answers."""

import json

import numpy as np
import onnx
import onnxruntime

from cases import FOLDER


def category(text):
    hash = 0xCBF29CE484222325
    for byte in text.encode():
        hash = (hash ^ byte) * 0x100000001B3 % 2**64
    return float(2**52 + hash % 2**52)


def number(cell):
    return np.nan if cell is None else category(cell) if isinstance(cell, str) else cell


for file in FOLDER.glob("*.onnx"):
    onnx.checker.check_model(file, full_check=True)
    session = onnxruntime.InferenceSession(file)
    case = json.loads(file.with_suffix(".json").read_text())
    rows = [[number(cell) for cell in row] for row in case["Inputs"]]
    x = np.array(rows, {"tensor(float)": np.float32, "tensor(double)": np.float64}[session.get_inputs()[0].type])
    case["Answers"] = {
        "ONNX Runtime": session.run(["output"], {"input": x})[0].tolist(),
        "ONNX Runtime, row by row": [session.run(["output"], {"input": row[None]})[0][0].tolist() for row in x],
    }
    case["Classes"] = json.loads(session.get_modelmeta().custom_metadata_map["backprop"])["classes"]
    onnx.save(onnx.load(file), file)
    file.with_suffix(".json").write_text(json.dumps(case))
