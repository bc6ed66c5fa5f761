"""RAPS in NumPy, with Coverset's defaults and its non-empty rule. Sets need not be in order here."""

from bisect import bisect_left, insort
from collections import deque
from math import inf

import numpy as np

ALPHA = 0.1
LAMBDA = 0.01
K_REG = 1


def threshold_rank(count: int) -> int:
    return count + 1 - (count + 1) // round(1 / ALPHA)


def penalties(classes: int) -> np.ndarray:
    return LAMBDA * np.maximum(0, np.arange(1, classes + 1) - K_REG)


class Window:
    """The last scores, kept sorted with bisect."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.arrivals: deque[float] = deque()
        self.ordered: list[float] = []
        self.place = 0
        self.threshold = inf

    def add(self, score: float) -> None:
        arrivals, ordered = self.arrivals, self.ordered
        arrivals.append(score)
        insort(ordered, score)
        if len(ordered) > self.capacity:
            del ordered[bisect_left(ordered, arrivals.popleft())]
        else:
            self.place = threshold_rank(len(ordered)) - 1
            if self.place >= len(ordered):
                return
        self.threshold = ordered[self.place]


def whole_row_set(probs: np.ndarray, u: float, threshold: float, penalty: np.ndarray) -> tuple:
    """The set, and every rank's score for when the label comes. Best where sets are large."""
    ranked = probs.copy()
    ranked.sort()
    ranked = ranked[::-1]
    scores = ranked.cumsum()
    scores += penalty
    scores -= u * ranked
    size = scores.searchsorted(threshold, "right") or 1
    return (probs >= ranked[size - 1]).nonzero()[0], scores


def early_exit_set(probs: np.ndarray, u: float, threshold: float) -> list[int]:
    """Takes the likeliest class that is left until one scores too high. Best where sets are small."""
    left = probs.copy()
    members: list[int] = []
    mass = 0.0
    for rank in range(1, len(left) + 1):
        top = int(left.argmax())
        prob = left.item(top)
        mass += prob
        penalty = LAMBDA * (rank - K_REG)
        if members and mass - u * prob + penalty > threshold:
            break
        members.append(top)
        if mass + penalty + LAMBDA > threshold:
            break
        left[top] = -1.0
    return members


def label_score(probs: np.ndarray, u: float, label: int) -> float:
    prob = probs.item(label)
    if probs.argmax() == label:
        return prob - u * prob
    ahead = probs[probs >= prob]
    return float(np.add.reduce(ahead)) - u * prob + LAMBDA * (len(ahead) - K_REG)
