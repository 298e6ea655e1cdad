"""scikit-learn's side of the Fit and Defaults rows, and of the accuracy table."""

import warnings

import numpy as np
import sklearn
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from protocol import bits, epochs, layers, rows, serve, task, x, y

warnings.simplefilter("ignore", ConvergenceWarning)
sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def fit(trial):
    inputs, labels = x.astype(f"float{bits}"), y.argmax(1)
    net = MLPClassifier(layers[1:-1], alpha=0, batch_size=64, max_iter=epochs, n_iter_no_change=epochs, random_state=trial + 1)
    return lambda: net.fit(inputs, labels), None


def defaults(trial):
    """Mirrors Trials in internal/harness/fit.go."""
    seed, test = 1 + trial // 5, np.arange(rows) % 5 == trial % 5
    numeric = layers[-1] == 1
    if numeric:
        answers, net = y[:, 0], TransformedTargetRegressor(MLPRegressor(random_state=seed), transformer=StandardScaler())
    else:
        answers, net = y.argmax(1), MLPClassifier(random_state=seed)
    model = make_pipeline(StandardScaler(), net)
    training = x[~test], answers[~test]

    def errors():
        misses = model.predict(x[test]) - answers[test]
        return np.sum(misses**2) if numeric else np.count_nonzero(misses)

    return lambda: model.fit(*training), errors


serve({"fit": fit, "defaults": defaults}[task])
