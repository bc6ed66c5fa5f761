"""The hand-written NumPy peers."""

from random import Random

import numpy as np
from raps import K_REG, LAMBDA, Window, early_exit_set, label_score, penalties, whole_row_set

BLOCK_VALUES = 65_536


class Loop:
    def __init__(self, probs: np.ndarray, labels: np.ndarray) -> None:
        self.draw = Random(1).random
        self.waiting: dict[str, tuple] = {}
        self.penalty = penalties(probs.shape[1])
        self.window = Window(len(labels))
        for row, label in zip(probs, labels.tolist()):
            self.window.add(label_score(row, self.draw(), label))


class WholeRowLoop(Loop):
    def predict(self, event_id: str, probs: np.ndarray) -> np.ndarray:
        members, scores = whole_row_set(probs, self.draw(), self.window.threshold, self.penalty)
        self.waiting[event_id] = probs, scores
        return members

    def observe(self, event_id: str, label: int) -> None:
        probs, scores = self.waiting.pop(event_id)
        self.window.add(scores.item(np.count_nonzero(probs > probs[label])))


class EarlyExitLoop(Loop):
    def predict(self, event_id: str, probs: np.ndarray) -> list[int]:
        u = self.draw()
        self.waiting[event_id] = probs, u
        return early_exit_set(probs, u, self.window.threshold)

    def observe(self, event_id: str, label: int) -> None:
        probs, u = self.waiting.pop(event_id)
        self.window.add(label_score(probs, u, label))


class Vectorised(Loop):
    def predict_batch(self, probs: np.ndarray) -> np.ndarray:
        """Works in blocks that stay in the cache, and sums only the ranks that the penalty leaves in reach."""
        threshold = self.window.threshold
        reach = min(probs.shape[1], int(threshold / LAMBDA) + K_REG + 1)
        limits = threshold - self.penalty[:reach]
        draws = np.random.default_rng(1).random((len(probs), 1))
        mask = np.empty(probs.shape, dtype=bool)
        step = max(1, BLOCK_VALUES // probs.shape[1])
        for start in range(0, len(probs), step):
            rows = slice(start, start + step)
            ranked = np.sort(probs[rows], axis=1)[:, ::-1][:, :reach]
            scores = ranked.cumsum(axis=1)
            scores -= draws[rows] * ranked
            last = np.maximum(np.count_nonzero(scores <= limits, axis=1), 1) - 1
            np.greater_equal(probs[rows], ranked[np.arange(len(last)), last][:, None], out=mask[rows])
        return mask
