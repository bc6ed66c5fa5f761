"""Prints test/tasks/regression/fixtures/mapie.json: MAPIE's split and quantile intervals on generated rows.

    pip install mapie && python bench/peers/mapie_intervals.py > test/tasks/regression/fixtures/mapie.json
"""

import json

import mapie
import numpy as np
from mapie.regression import ConformalizedQuantileRegressor, SplitConformalRegressor
from sklearn.base import BaseEstimator, RegressorMixin

FIELDS = ["prediction", "lower", "upper"]


class Column(RegressorMixin, BaseEstimator):
    """A fitted model whose predictions are one column of its input."""

    def __init__(self, index=0):
        self.index = index
        self.fitted_ = True

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.asarray(X)[:, self.index]


random = np.random.default_rng(7)
prediction = random.uniform(-50, 50, 153)
spread = random.uniform(1, 9, prediction.size)
X = np.column_stack([prediction, prediction - spread, prediction + 1.5 * spread]).round(2)
y = (prediction + spread * random.standard_t(3, prediction.size)).round(2)
tests = X[-4:]

cases = []
for rows, alpha in [(149, 0.1), (149, 0.05), (100, 0.2), (37, 0.1), (60, 0.5)]:
    split = SplitConformalRegressor(Column(0), confidence_level=1 - alpha, prefit=True)
    quantile = ConformalizedQuantileRegressor([Column(1), Column(2), Column(0)], confidence_level=1 - alpha, prefit=True)
    cases.append(
        {
            "rows": rows,
            "alpha": alpha,
            "split": split.conformalize(X[:rows], y[:rows]).predict_interval(tests)[1][:, :, 0].tolist(),
            "quantile": quantile.conformalize(X[:rows], y[:rows])
            .predict_interval(tests, symmetric_correction=True)[1][:, :, 0]
            .tolist(),
        }
    )

calibration = np.column_stack([X, y])[:-4].tolist()
print(json.dumps({"mapie": mapie.__version__, "calibration": calibration, "tests": tests.tolist(), "cases": cases}))
