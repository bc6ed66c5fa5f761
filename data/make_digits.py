"""Makes digits.json, the demo's data: python data/make_digits.py (needs scikit-learn)."""

import json
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

# Pixels run from 0 to 16. Without noise the model is almost always right, and every set has one class.
NOISE = 5
DEAD_COLUMN = 3

random = np.random.default_rng(0)


def scan(images):
    return np.clip(images + random.normal(0, NOISE, images.shape), 0, 16)


def with_streak(images):
    """What a dirty sensor does: one column of the 8 by 8 image comes out black."""
    streaked = images.reshape(-1, 8, 8).copy()
    streaked[:, :, DEAD_COLUMN] = 16
    return streaked.reshape(-1, 64)


images, digits = load_digits(return_X_y=True)
train_images, test_images, train_digits, test_digits = train_test_split(
    images, digits, test_size=1200, stratify=digits, random_state=0
)
model = LogisticRegression(max_iter=1000).fit(scan(train_images) / 16, train_digits)

data = {"digits": test_digits.tolist()}
for name, scans in {"clean": scan(test_images), "streaked": with_streak(scan(test_images))}.items():
    print(f"{name}: accuracy {model.score(scans / 16, test_digits):.3f}")
    data[name] = np.rint(model.predict_proba(scans / 16) * 10_000).astype(int).tolist()

Path(__file__).with_name("digits.json").write_text(json.dumps(data, separators=(",", ":")) + "\n")
