"""CatBoost's and LightGBM's side of the tables: boosted.py LIBRARY FILE FOLDS.

Mirrors scoreTable in accuracy/tables.go, on one thread. Prints the pooled error, the CPU
seconds of a fit, and those of a row in a batch of predictions.
"""

import os
import sys
import time

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

library, path, folds = sys.argv[1], sys.argv[2], int(sys.argv[3])
x = pd.read_csv(path)
y = x.pop(x.columns[-1])
classifies = y.name == "class"
y = pd.factorize(y, sort=True)[0] if classifies else y.to_numpy(float)
text = [i for i, name in enumerate(x) if not pd.api.types.is_numeric_dtype(x[name])]

if library == "CatBoost":
    import catboost

    for name in x.columns[text]:
        x[name] = x[name].fillna("NA")

    def fit(rows):
        kind = catboost.CatBoostClassifier if classifies else catboost.CatBoostRegressor
        model = kind(thread_count=1, cat_features=text, verbose=0, allow_writing_files=False).fit(x[rows], y[rows])
        return model, lambda inputs: (model.predict_proba if classifies else model.predict)(inputs, thread_count=1)

else:
    import lightgbm

    # A plain array and the booster itself are LightGBM's fastest way to predict.
    for name in x.columns[text]:
        x[name] = x[name].astype("category").cat.codes.replace(-1, np.nan)
    x = np.ascontiguousarray(x.to_numpy(float))

    def fit(rows):
        kind = lightgbm.LGBMClassifier if classifies else lightgbm.LGBMRegressor
        model = kind(n_jobs=1, verbose=-1).fit(x[rows], y[rows], categorical_feature=text)
        return model, lambda inputs: model.booster_.predict(inputs, num_threads=1)


def timed(call, argument):
    start = time.process_time()
    return call(argument), time.process_time() - start


losses, fit_seconds, row_seconds = [], 0, 0
for fold in range(folds):
    test = np.arange(len(y)) % folds == fold
    (model, predict), seconds = timed(fit, ~test)
    fit_seconds += seconds / folds
    row_seconds += min(timed(predict, x)[1] for _ in range(3)) / len(y) / folds
    answers = predict(x[test])
    if classifies:
        chances = np.zeros((len(answers), y.max() + 1))
        chances[:, model.classes_] = answers if answers.ndim == 2 else np.c_[1 - answers, answers]
        losses.extend(-np.log(np.maximum(chances[np.arange(len(answers)), y[test]], 1e-6)))
    else:
        losses.extend((answers - y[test]) ** 2)
print(np.mean(losses) if classifies else np.sqrt(np.mean(losses)) / y.std(), fit_seconds, row_seconds)
