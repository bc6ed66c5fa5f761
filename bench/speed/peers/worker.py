"""Answers the harness, a line of JSON at a time. sides/worker.ts is its twin for Node."""

import json
import sys
import warnings
from time import process_time

import numpy as np
from library_sides import Mapie, TorchCP, TuiML
from numpy_sides import EarlyExitLoop, Vectorised, WholeRowLoop

SIDES = {side.__name__: side for side in (TorchCP, Mapie, TuiML, WholeRowLoop, EarlyExitLoop, Vectorised)}
STEP_EVENTS = 100


class Work:
    def __init__(self, job: dict) -> None:
        classes = job["pool"]["classes"]
        data = np.fromfile(job["pool"]["path"], dtype=np.uint8)
        probs_bytes = len(data) // (8 * classes + 4) * 8 * classes
        self.probs = data[:probs_bytes].view(np.float64).reshape(-1, classes)
        self.labels = data[probs_bytes:].view(np.int32)
        self.job = job
        self.next_event = 0
        self.side = SIDES[job["side"]](*self.take(job["window"])[1:])

    def take(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        events = np.arange(self.next_event, self.next_event + count)
        self.next_event += count
        rows = events % len(self.labels)
        return events, self.probs[rows], self.labels[rows]


class PerEvent(Work):
    def take_records(self, count: int) -> list[tuple[str, np.ndarray, int]]:
        first, size = self.next_event, len(self.labels)
        self.next_event += count
        events = range(first, first + count)
        return [(f"event-{event}", self.probs[event % size], self.labels.item(event % size)) for event in events]

    def check(self) -> tuple[list, list]:
        sizes, covered = [], []
        for event_id, probs, label in self.take_records(self.job["checked"]):
            members = self.side.predict(event_id, probs)
            self.side.observe(event_id, label)
            sizes.append(len(members))
            covered.append(label in members)
        return sizes, covered

    def step(self) -> tuple[int, float]:
        records = self.take_records(STEP_EVENTS)
        predict, observe = self.side.predict, self.side.observe
        start = process_time()
        for event_id, probs, label in records:
            predict(event_id, probs)
            observe(event_id, label)
        return len(records), process_time() - start


class Batch(Work):
    def check(self) -> tuple[np.ndarray, np.ndarray]:
        _, self.batch, labels = self.take(self.job["checked"])
        mask = self.side.predict_batch(self.batch)
        return mask.sum(axis=1), mask[np.arange(len(labels)), labels]

    def step(self) -> tuple[int, float]:
        start = process_time()
        self.side.predict_batch(self.batch)
        return len(self.batch), process_time() - start


def time_round(work: PerEvent | Batch, seconds: float) -> float:
    events, spent = 0, 0.0
    while spent < seconds:
        count, cost = work.step()
        events += count
        spent += cost
    return events / spent


def main() -> None:
    warnings.simplefilter("ignore")
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        request = json.loads(line)
        try:
            if "job" in request:
                work = {"per-event": PerEvent, "batch": Batch}[request["job"]["work"]](request["job"])
                sizes, covered = work.check()
                answer = {"quality": {"coverage": np.mean(covered), "meanSetSize": np.mean(sizes)}}
            else:
                answer = time_round(work, request["seconds"])
        except ImportError as error:
            answer = {"unavailable": str(error)}
        print(json.dumps(answer), file=answers, flush=True)


main()
