"""Compares `coverset replay` with TorchCP in coverage and mean set size, on the steady real streams.

    pip install torchcp==1.2.1 && STREAMS_DIR=... python bench/peers/torchcp_coverage.py

Both sides answer each event past the first 2,000 from the 2,000 scores before it. Their random draws differ,
so each runs with several seeds.
"""

import gzip
import json
import os
import subprocess
import sys
from importlib.util import find_spec, module_from_spec
from pathlib import Path

import numpy as np
import torch

# TorchCP's top module loads its graph models, which do not import under every torch. They are not needed.
sys.modules["torchcp"] = module_from_spec(find_spec("torchcp"))
from torchcp.classification.score import APS, RAPS
from torchcp.utils.common import calculate_conformal_value

STREAMS = ["pathmnist", "cifar100", "clinc150", "mmlu", "imdb"]
SCORES = {"aps": APS("identity"), "raps": RAPS("identity", penalty=0.01, kreg=1)}
ALPHA, WINDOW, SEEDS = 0.1, 2000, range(3)
ROOT = Path(__file__).parents[2]


def coverset_figures(path, labels, score, seed):
    flags = f"--score {score} --alpha {ALPHA} --window {WINDOW} --seed {seed} --set-rule exact --no-guard"
    command = ["node", "--import", "tsx", "src/cli/main.ts", "replay", path, *flags.split()]
    lines = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()
    sets = [json.loads(line)["set"] for line in lines]
    judged = list(zip(labels, sets, strict=True))[WINDOW:]
    return np.mean([(label in members, len(members)) for label, members in judged], axis=0)


def torchcp_figures(probs, labels, score, seed):
    torch.manual_seed(seed)
    labels = torch.tensor(labels)
    scores = SCORES[score](probs, labels)
    events = range(WINDOW, len(labels))
    thresholds = torch.stack([calculate_conformal_value(scores[at - WINDOW : at], ALPHA) for at in events])
    sets = (SCORES[score](probs[WINDOW:]) <= thresholds[:, None]).double()
    return sets.gather(1, labels[WINDOW:, None]).mean().item(), sets.sum(1).mean().item()


def cell(runs):
    coverage, size = np.mean(runs, axis=0)
    return f"{coverage:.3f} / {size:.2f}"


torch.set_num_threads(1)
print("| Stream | APS | TorchCP's APS | RAPS | TorchCP's RAPS |\n| --- | --- | --- | --- | --- |")
for name in STREAMS:
    path = Path(os.environ["STREAMS_DIR"], f"{name}.jsonl.gz").resolve()
    with gzip.open(path) as file:
        rows = [json.loads(line) for line in file]
    probs = torch.tensor([row["probs"] for row in rows], dtype=torch.float64)
    labels = [row["label"] for row in rows]
    cells = [name]
    for score in SCORES:
        cells.append(cell([coverset_figures(path, labels, score, seed) for seed in SEEDS]))
        cells.append(cell([torchcp_figures(probs, labels, score, seed) for seed in SEEDS]))
    print(f"| {' | '.join(cells)} |", flush=True)
