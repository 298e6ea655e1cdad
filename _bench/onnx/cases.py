"""What the exporting scripts share: synthetic rows, and the list of cases for Go to read."""

import json
import pathlib
import sys

import numpy as np
import onnxruntime

FOLDER = pathlib.Path(sys.argv[1])
onnxruntime.set_default_logger_severity(4)
random = np.random.default_rng(1)


def rows(count, *shape):
    """Returns synthetic rows whose columns differ in centre and spread."""
    return (random.normal(size=(count, *shape)) + random.uniform(-2, 2, shape)) * random.uniform(0.5, 3, shape)


def path(name):
    return str(FOLDER / f"{name}.onnx")


def runtime_answers(name, x, head):
    """Returns ONNX Runtime's scores for x, or None if it lacks one of the operators."""
    errors = onnxruntime.capi.onnxruntime_pybind11_state
    try:
        session = onnxruntime.InferenceSession(path(name))
    except errors.NotImplemented:
        return None
    first = session.get_inputs()[0]
    batch = first.shape[0] if isinstance(first.shape[0], int) else len(x)
    scores = [head] if head else [output.name for output in session.get_outputs() if "label" not in output.name]
    answers = []
    for part in np.split(x, len(x) // batch):
        y = session.run(scores[-1:], {first.name: part})[0]
        answers += [[row[k] for k in sorted(row)] for row in y] if isinstance(y, list) else np.ravel(y).tolist()
    return np.reshape(answers, (len(x), -1))


def record(name, x, framework, classes=(), refusal="", output="", runtime=True):
    """Notes what an import must answer for x, or else a phrase that its refusal must hold."""
    case = {"Refusal": refusal, "Output": output, "Classes": [str(c) for c in classes], "Inputs": x.reshape(len(x), -1).tolist()}
    if not refusal:
        case["Answers"] = {"its framework": np.reshape(framework, (len(x), -1)).tolist()}
        if runtime and (y := runtime_answers(name, x, output)) is not None:
            case["Answers"]["ONNX Runtime"] = y.tolist()
    (FOLDER / f"{name}.json").write_text(json.dumps(case))
