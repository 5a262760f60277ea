"""Data and reference values shared by the tests."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris

from skdisc import datasets

LOADERS = {
    "banknote": datasets.load_banknotes,
    "chaetocnema": datasets.load_flea_beetles,
    "insects": datasets.load_insects,
    "salmon": datasets.load_salmon,
    "turtles_ade4": datasets.load_turtles,
}
DATASETS = [*LOADERS, "iris"]


@cache
def reference(topic):
    """Return the cases of tests/reference/<topic>.json, by id."""
    text = (Path(__file__).parent / "reference" / f"{topic}.json").read_text("utf-8")
    return {case["id"]: case for case in json.loads(text)["cases"]}


def load(name):
    """Return X and text labels for one of DATASETS."""
    if name == "iris":
        iris = load_iris()
        return iris.data, iris.target_names[iris.target]
    X, y = LOADERS[name](return_X_y=True)
    return X[:, : queries(name).shape[1]], y  # the reference uses four beetle columns


def queries(name):
    """Return the points at which the reference posteriors and densities are given."""
    return np.array(reference("datasets")[name]["points"])


def two(seed, n=30, p=3, shift=1.5):
    """Return two normal classes of n rows, shifted apart in every feature."""
    y = np.repeat([0, 1], n)
    return np.random.default_rng(seed).normal(size=(2 * n, p)) + shift * y[:, None], y
