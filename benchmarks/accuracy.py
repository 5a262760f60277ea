"""The default rules against tuned rivals, on data that installs from packages."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn import datasets
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklego import datasets as lego

from skdisc import (
    FuzzyCMeansClassifier,
    KernelDensityClassifier,
    LinearDiscriminant,
    QuadraticDiscriminant,
)
from skdisc import datasets as classic

from .peers import tuned_svc
from .timing import heading, row

MOST_ROWS = 600


def data_sets() -> Iterator[tuple[str, Any, Any]]:
    for name in "iris", "wine", "breast_cancer", "digits":
        yield (
            f"{name} (scikit-learn)",
            *getattr(datasets, f"load_{name}")(return_X_y=True),
        )
    for name in "banknotes", "salmon", "turtles", "flea_beetles":
        yield f"{name} (skdisc)", *getattr(classic, f"load_{name}")(return_X_y=True)
    for name, target in (
        ("penguins", "species"),
        ("hearts", "target"),
        ("abalone", "sex"),
        ("arrests", "released"),
    ):
        frame = getattr(lego, f"load_{name}")(as_frame=True).dropna()
        yield (
            f"{name} (scikit-lego)",
            frame.drop(columns=target).select_dtypes("number"),
            frame[target],
        )
    for name, target in (
        ("anes96", "vote"),
        ("fair", "affairs"),
        ("modechoice", "choice"),
    ):
        frame = getattr(sm.datasets, name).load_pandas().data
        yield f"{name} (statsmodels)", frame.drop(columns=target), frame[target] > 0


def scores(model: Any, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the cross-validated error, in percent, and log loss."""
    results = []
    for train, test in RepeatedStratifiedKFold(
        n_splits=5, n_repeats=2, random_state=0
    ).split(X, y):
        fitted = soft = clone(model).fit(X[train], y[train])
        if not hasattr(fitted, "predict_proba"):
            best = CalibratedClassifierCV(fitted[-1].best_estimator_, ensemble=False)
            soft = make_pipeline(StandardScaler(), best).fit(X[train], y[train])
        right = soft.predict_proba(X[test])[np.arange(len(test)), y[test]]
        results.append(
            [
                100 - 100 * fitted.score(X[test], y[test]),
                -np.log(right.clip(1e-15)).mean(),
            ]
        )
    return np.mean(results, axis=0)


def real(only: str) -> None:
    heading("Data", "Kernel", "Tuned SVC", "Forest", "LDA", 'QDA "auto"', "Fuzzy")
    table = []
    for name, X, y in data_sets():
        if only in name:
            rows = np.sort(np.random.default_rng(0).permutation(len(y))[:MOST_ROWS])
            X, y = (
                np.asarray(X, dtype=float)[rows],
                pd.factorize(np.asarray(y)[rows], sort=True)[0],
            )
            models = [
                KernelDensityClassifier(),
                tuned_svc(X.shape[1]),
                RandomForestClassifier(random_state=0),
                LinearDiscriminant(),
                QuadraticDiscriminant(pooling="auto", shrinkage="auto"),
                FuzzyCMeansClassifier(random_state=0),
            ]
            table.append([scores(model, X, y) for model in models])
            row(name, *(f"{error:.1f}" for error, _ in table[-1]))
    if table:
        errors, losses = np.mean(table, axis=0).T
        row("**Mean error**", *(f"**{error:.1f}**" for error in errors))
        row("**Mean log loss**", *(f"**{loss:.3f}**" for loss in losses))


def draw(
    kind: str, p: int, n: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return n rows a class, and the error of the Bayes rule on them."""
    y, X, side = (
        np.repeat([0, 1], n),
        rng.normal(size=(2 * n, p)),
        rng.choice([-1, 1], 2 * n),
    )
    if kind == "XOR":
        X[:, :2] += 1.5 * np.c_[side, side * (2 * y - 1)]
        return X, y, np.mean((X[:, 0] * X[:, 1] > 0) != y)
    if kind == "stripes":
        X[:, 0] += 3 * (y + side)
        return X, y, np.mean(np.digitize(X[:, 0], [-1.5, 1.5, 4.5]) % 2 != y)
    shift, spread = (2, np.ones(p)) if kind == "equal" else (1, np.resize([2, 0.5], p))
    X[n:] = X[n:] * spread + shift / p**0.5
    odds = (X**2 - ((X - shift / p**0.5) / spread) ** 2).sum(axis=1)
    mixing = np.linalg.cholesky(0.7 ** np.abs(np.subtract.outer(range(p), range(p))))
    return X @ mixing.T, y, np.mean((odds > 0) != y)


def simulated() -> None:
    heading("Classes", "Features", "Rows a class", "Kernel", "LDA", "QDA")
    normal = [
        (kind, p, n)
        for kind in ("equal", "unequal")
        for p in (2, 10)
        for n in (20, 200)
    ]
    for kind, p, n in [*normal, ("XOR", 10, 200), ("stripes", 10, 200)]:
        rng, excess = np.random.default_rng(0), []
        for _ in range(200 if n == 20 else 60):
            (X, y, _), (*test, bayes) = draw(kind, p, n, rng), draw(kind, p, 4000, rng)
            models = (
                KernelDensityClassifier(),
                LinearDiscriminant(),
                QuadraticDiscriminant(),
            )
            excess.append(
                [100 * (1 - m.fit(X, y).score(*test) - bayes) for m in models]
            )
        means, errors = (
            np.mean(excess, axis=0),
            np.std(excess, axis=0) / len(excess) ** 0.5,
        )
        row(
            kind,
            p,
            n,
            *(f"{m:.2f} ± {e:.2f}" for m, e in zip(means, errors, strict=True)),
        )


def main(only: str) -> None:
    real(only)
    if only in "simulated":
        simulated()
