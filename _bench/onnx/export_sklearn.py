"""Fits scikit-learn models to synthetic data and exports them with skl2onnx."""

import warnings

import numpy as np
import onnx
from skl2onnx import to_onnx
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler

from cases import path, random, record, rows

warnings.simplefilter("ignore")

SCALERS = {
    "none": lambda: [],
    "standard": lambda: [StandardScaler()],
    "uncentred": lambda: [StandardScaler(with_mean=False)],
    "minmax": lambda: [MinMaxScaler((-1, 2))],
    "clipped": lambda: [MinMaxScaler(clip=True)],
    "robust": lambda: [RobustScaler()],
    "maxabs": lambda: [MaxAbsScaler()],
    "chain": lambda: [RobustScaler(), MinMaxScaler(), StandardScaler()],
    "clipped_chain": lambda: [MaxAbsScaler(), MinMaxScaler(clip=True), StandardScaler()],
}
TASKS = {
    "two_names": lambda n: random.choice(["no", "yes"], n),
    "two_numbers": lambda n: random.choice([-1, 1], n),
    "names": lambda n: random.choice(["a", 'b "c"', "é", "<d>"], n),
    "numbers": lambda n: random.choice([2, 10, 33], n),
    "flags": lambda n: random.integers(0, 2, (n, 3)),
    "two_flags": lambda n: random.integers(0, 2, (n, 2)),
    "value": lambda n: random.normal(size=n),
    "values": lambda n: random.normal(size=(n, 3)),
}


def export(name, model, task, dtype, opset=None, options=None, refusal="", columns=0):
    x = rows(72, columns or random.integers(1, 12)).astype(dtype)
    train, test = x[:60], 2 * x[60:]  # the test rows reach past any clipping
    model.fit(train, TASKS[task](len(train)))
    exported = to_onnx(model, train[:1], target_opset=opset, options=options)
    onnx.save(exported, path(name))
    if is_classifier(model):
        labelled = "flags" not in task or any(node.op_type == "ZipMap" for node in exported.graph.node)
        record(name, test, model.predict_proba(test), model.classes_ if labelled else (), refusal, runtime=task != "two_flags")  # skl2onnx gives two flags four columns
    else:
        record(name, test, model.predict(test), refusal=refusal)


def mlp(task):
    kind = MLPRegressor if task.startswith("value") else MLPClassifier
    hidden = random.integers(1, 40, random.integers(0, 4)).tolist()
    return kind(hidden_layer_sizes=hidden, activation=str(random.choice(["relu", "tanh", "logistic", "identity"])), max_iter=5, random_state=1)


for scaler, make in SCALERS.items():
    for task in TASKS:
        for dtype in np.float32, np.float64:
            net = mlp(task)
            opset = int(random.choice([11 if "clipped" in scaler else 9, 12, 13, 15, 18, 21]))  # skl2onnx clips from opset 11
            zipmap = dtype == np.float32 and random.random() < 0.6  # ZipMap takes only floats
            options = {id(net): {"zipmap": bool(zipmap)}} if is_classifier(net) else None
            export(f"sklearn_{scaler}_{task}_{dtype.__name__}_opset{opset}", make_pipeline(*make(), net), task, dtype, opset, options)

for div in "div", "div_cast":
    export(f"sklearn_{div}", make_pipeline(StandardScaler(), mlp("names")), "names", np.float32, options={StandardScaler: {"div": div}})
export("sklearn_integer_input", make_pipeline(StandardScaler(), mlp("names")), "names", np.int64)
export("sklearn_unit_rows", make_pipeline(Normalizer(), mlp("value")), "value", np.float32, refusal="Normalizer")
by_column = ColumnTransformer([("first", StandardScaler(), [0])], remainder=MinMaxScaler())
export("sklearn_columns", make_pipeline(by_column, mlp("value")), "value", np.float32, refusal="ColumnTransformer", columns=3)
