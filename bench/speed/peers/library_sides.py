"""The conformal libraries. None has a rolling window, so each gets a ring of scores and makes its own threshold.

Each imports its library itself, so that a missing one costs only its own figures.
"""

import sys
from random import Random
from types import ModuleType

import numpy as np
from raps import ALPHA, K_REG, LAMBDA, label_score


class Library:
    def __init__(self) -> None:
        self.waiting: dict[str, object] = {}
        self.observed = 0

    def replace_oldest(self, scores: np.ndarray, score: float) -> None:
        scores[self.observed % len(scores)] = score
        self.observed += 1


class Precomputed:
    """A fitted estimator whose samples are already rows of probabilities."""

    def __init__(self, classes: int) -> None:
        self.classes_ = np.arange(classes)

    def fit(self, _probs: np.ndarray, _labels: np.ndarray) -> "Precomputed":
        return self

    def predict_proba(self, probs: np.ndarray) -> np.ndarray:
        return probs

    def predict(self, probs: np.ndarray) -> np.ndarray:
        return probs.argmax(axis=1)


class TorchCP(Library):
    def __init__(self, probs: np.ndarray, labels: np.ndarray) -> None:
        # TorchCP imports all its parts. These two are not used here, and the first fails on current PyTorch.
        sys.modules.update({name: ModuleType(name) for name in ("torchcp.graph", "torchcp.llm")})
        import torch
        from torchcp.classification.predictor import SplitPredictor
        from torchcp.classification.score import RAPS
        from torchcp.utils.common import calculate_conformal_value

        super().__init__()
        torch.manual_seed(1)
        torch.set_grad_enabled(False)
        self.to_tensor = torch.from_numpy
        self.threshold_of = calculate_conformal_value
        self.predictor = SplitPredictor(RAPS("identity", penalty=LAMBDA, kreg=K_REG), alpha=ALPHA)
        self.predictor.calculate_threshold(self.to_tensor(probs), self.to_tensor(labels).long())
        self.scores = self.predictor.cal_scores.numpy()

    def predict(self, event_id: str, probs: np.ndarray) -> np.ndarray:
        # Keeping every class's score saves a second call when the label comes.
        scores = self.predictor.score_function(self.to_tensor(probs[None])).numpy()[0]
        self.waiting[event_id] = scores
        return (scores <= self.predictor.q_hat.item()).nonzero()[0]

    def observe(self, event_id: str, label: int) -> None:
        self.replace_oldest(self.scores, self.waiting.pop(event_id)[label])
        self.predictor.q_hat = self.threshold_of(self.predictor.cal_scores, ALPHA)

    def predict_batch(self, probs: np.ndarray) -> np.ndarray:
        return self.predictor.predict_with_logits(self.to_tensor(probs)).numpy()


class Mapie(Library):
    """Runs APS: its RAPS picks lambda and kReg by itself, so its sets could not be compared."""

    def __init__(self, probs: np.ndarray, labels: np.ndarray) -> None:
        from mapie.classification import SplitConformalClassifier
        from sklearn.base import BaseEstimator, ClassifierMixin

        class Estimator(Precomputed, ClassifierMixin, BaseEstimator):
            pass

        super().__init__()
        self.draw = Random(1).random
        self.classifier = SplitConformalClassifier(
            Estimator(probs.shape[1]), 1 - ALPHA, "aps", random_state=np.random.RandomState(1)
        ).conformalize(probs, labels)

    def predict(self, event_id: str, probs: np.ndarray) -> np.ndarray:
        self.waiting[event_id] = probs
        return self.predict_batch(probs[None])[0].nonzero()[0]

    def observe(self, event_id: str, label: int) -> None:
        # MAPIE takes the quantile of these scores anew in every predict_set.
        probs = self.waiting.pop(event_id)
        score = probs[probs >= probs[label]].sum() - self.draw() * probs[label]
        self.replace_oldest(self.classifier.conformity_scores, score)

    def predict_batch(self, probs: np.ndarray) -> np.ndarray:
        return self.classifier.predict_set(probs, {"include_last_label": "randomized"})[1][:, :, 0]


class TuiML(Library):
    def __init__(self, probs: np.ndarray, labels: np.ndarray) -> None:
        from tuiml.uncertainty import RAPSConformalClassifier

        super().__init__()
        self.classifier = RAPSConformalClassifier(
            Precomputed(probs.shape[1]), ALPHA, lambda_penalty=LAMBDA, k_reg=K_REG, random_state=1
        ).fit_calibrated(probs, labels, probs, labels)
        self.draw = Random(1).random

    def predict(self, event_id: str, probs: np.ndarray) -> np.ndarray:
        self.waiting[event_id] = probs
        return self.classifier.predict_set(probs[None])[0].nonzero()[0]

    def observe(self, event_id: str, label: int) -> None:
        # It has no public call that scores one label.
        classifier = self.classifier
        self.replace_oldest(classifier.scores_, label_score(self.waiting.pop(event_id), self.draw(), label))
        classifier.quantile_ = classifier.conformal_quantile(classifier.scores_, ALPHA)

    def predict_batch(self, probs: np.ndarray) -> np.ndarray:
        return self.classifier.predict_set(probs)
