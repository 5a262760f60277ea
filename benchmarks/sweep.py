"""Every estimator and function, through each interface, on shapes far apart."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pingouin
import skfuzzy
from scipy import stats as scipy_stats
from sklearn.base import clone
from sklearn.covariance import MinCovDet
from sklearn.discriminant_analysis import (
    LinearDiscriminantAnalysis,
    QuadraticDiscriminantAnalysis,
)
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.multivariate.manova import MANOVA

from skdisc import (
    FuzzyCMeans,
    FuzzyCMeansClassifier,
    KernelDensityClassifier,
    LinearDiscriminant,
    OracleClassifier,
    QuadraticDiscriminant,
    stats,
)
from skdisc.distributions import Mixture, MultivariateSkewNormal
from skdisc.feature_selection import StepwiseSelector
from skdisc.model_selection import (
    StratifiedBootstrap,
    bootstrap_error,
    leave_one_out_error,
    point632,
)

from .peers import ScipyKernel
from .timing import Work, classes, duration, heading, race, ratio, row

# Rows, features, classes, and whether they come as a data frame with text labels.
SHAPES = [
    (30, 3, 2, False),
    (30, 3, 2, True),
    (3000, 1, 2, False),
    (3000, 12, 4, True),
    (10_000, 10, 200, False),
    (5000, 300, 3, False),
    (300, 2000, 2, False),
    (1_000_000, 6, 3, False),
    (1_000_000, 6, 3, True),
]


def table(n: int, p: int, K: int, frame: bool) -> tuple[Any, Any]:
    X, y = classes(n, p, K)
    if frame:
        return pd.DataFrame(X).add_prefix("x"), pd.Series(y).map("class {}".format)
    return X, y


def cell(ours: Work, *theirs: Work) -> str:
    """Return our time and, if a peer can do the job at all, the speed-up over it."""
    ours()
    try:
        mine, *others = race(ours, *theirs, seconds=0.15)
    except (ValueError, np.linalg.LinAlgError):
        mine, *others = race(ours, seconds=0.15)
    return duration(mine) + (f" ({ratio(min(others) / mine)})" if others else "")


def interfaces(model: Any, X: Any, y: Any, most: int) -> Iterator[Work]:
    """Yield the jobs of one estimator, with at most so many queries."""
    yield partial(model.fit, X, y)
    yield partial(model.predict_proba, X[:most])
    yield partial(model.predict, X[:1])
    if len(X) <= 10_000:
        pipeline = make_pipeline(StandardScaler(), model)
        yield partial(cross_val_score, pipeline, X, y, cv=3, error_score="raise")
        search = GridSearchCV(
            pipeline,
            {"standardscaler": [StandardScaler(), None]},
            cv=3,
            error_score="raise",
        )
        yield partial(search.fit, X, y)


def estimators(only: str) -> None:
    heading(
        "Estimator",
        "Data",
        "fit",
        "predict_proba",
        "predict, 1 row",
        "cross_val_score",
        "GridSearchCV",
    )
    for name, model, peers, pairs in [
        (
            "LDA",
            LinearDiscriminant(),
            [LinearDiscriminantAnalysis(s) for s in ("svd", "lsqr")],
            np.inf,
        ),
        ("QDA", QuadraticDiscriminant(), [QuadraticDiscriminantAnalysis()], np.inf),
        ("Kernel", KernelDensityClassifier("normal_reference"), [ScipyKernel()], 5e7),
        ('"auto"', KernelDensityClassifier(), [], 5e7),
        ("Fuzzy", FuzzyCMeansClassifier(random_state=0), [], np.inf),
    ]:
        for n, p, K, frame in SHAPES:
            shape = f"{n:,} x {p:,}, {K} classes" + ", frame" * frame
            if only in f"{name} {shape}":
                X, y = table(n, p, K, frame)
                # With many more features than rows, lsqr is by far the slower solver.
                rivals = (model, *peers[: 1 if p > n else None])
                jobs = zip(
                    *(interfaces(m, X, y, int(min(n, pairs / n))) for m in rivals),
                    strict=True,
                )
                row(name, shape, *[*(cell(*job) for job in jobs), "", ""][:5])


def clusters(only: str) -> None:
    heading("FuzzyCMeans", "fit, 20 steps", "predict_proba")
    for n, p, c in (
        (30, 3, 3),
        (200_000, 3, 3),
        (20_000, 30, 10),
        (3000, 10, 200),
        (5000, 100, 4),
        (1000, 2000, 5),
    ):
        shape = f"{n:,} x {p:,}, {c} clusters"
        if only in f"FuzzyCMeans {shape}":
            X, _ = classes(n, p, c)
            model = FuzzyCMeans(c, fuzziness=2, max_iter=20, tol=0, random_state=0)
            fit = cell(partial(model.fit, X), partial(skfuzzy.cmeans, X.T, c, 2, 0, 20))
            peer = partial(skfuzzy.cmeans_predict, X.T, model.cluster_centers_, 2, 0, 1)
            row(shape, fit, cell(partial(model.predict_proba, X), peer))


def functions(n: int, p: int) -> Iterator[tuple[str, Work, list[Work]]]:
    X, y = classes(n, p, 3)
    frame = pd.DataFrame(X).assign(y=y)
    lda, qda, peer = (
        LinearDiscriminant().fit(X, y),
        QuadraticDiscriminant(),
        LinearDiscriminantAnalysis().fit(X, y),
    )
    for method in "predict", "transform", "decision_function", "predict_log_proba":
        yield (
            f"LDA {method}",
            partial(getattr(lda, method), X),
            [partial(getattr(peer, method), X)],
        )
    for case, Z, labels in ("two classes", X, y == 0), ("float32", X.astype("f4"), y):
        ours, theirs = (
            partial(clone(model).fit(Z, labels).predict, Z) for model in (lda, peer)
        )
        yield f"LDA predict, {case}", ours, [theirs]
    yield "LDA partial_fit", partial(LinearDiscriminant().partial_fit, X, y), []
    shrunk = partial(LinearDiscriminantAnalysis("lsqr", "auto").fit, X, y)
    yield (
        'LDA fit, "auto"',
        partial(LinearDiscriminant(shrinkage="auto").fit, X, y),
        [shrunk],
    )
    yield (
        'QDA fit, "auto"',
        partial(QuadraticDiscriminant(pooling="auto", shrinkage="auto").fit, X, y),
        [],
    )
    for selector in "likelihood_cv", "least_squares_cv", "plug_in":
        yield (
            f'Kernel fit, "{selector}"',
            partial(KernelDensityClassifier(selector).fit, X, y),
            [],
        )
    laws = {k: scipy_stats.multivariate_normal(np.full(p, k)) for k in range(3)}
    densities = [lambda: [law.logpdf(X) for law in laws.values()]]
    yield (
        "Oracle predict_proba",
        partial(OracleClassifier(laws).fit(X, y).predict_proba, X),
        densities,
    )
    yield (
        "Mixture logpdf",
        partial(Mixture(list(laws.values()), [0.2, 0.3, 0.5]).logpdf, X),
        [],
    )
    skewed = MultivariateSkewNormal(np.zeros(p), np.eye(p), np.ones(p))
    yield (
        "Skew-normal rvs and logpdf",
        lambda: skewed.logpdf(skewed.rvs(n, random_state=0)),
        [],
    )
    yield (
        "StratifiedBootstrap, 200",
        lambda: list(StratifiedBootstrap().split(X, y)),
        [],
    )
    yield "QDA leave_one_out_error", partial(leave_one_out_error, qda, X, y), []
    yield "QDA bootstrap_error", partial(bootstrap_error, qda, X, y), []
    yield (
        "LDA cross_val_score, point632",
        partial(cross_val_score, lda, X, y, **point632()),
        [],
    )
    yield (
        "box_m",
        partial(stats.box_m, X, y),
        [partial(pingouin.box_m, frame, list(range(p)), "y")],
    )
    design = np.c_[np.ones(n), y == 1, y == 2]
    yield (
        "wilks_lambda",
        partial(stats.wilks_lambda, X, y),
        [lambda: MANOVA(X, design).mv_test([("y", np.eye(3)[1:])])],
    )
    for test in stats.mardia, stats.henze_zirkler:
        yield test.__name__, partial(test, X), []
    for test in stats.royston, stats.multivariate_shapiro:
        yield f"{test.__name__}, up to 2,000 rows", partial(test, X[:2000]), []
    yield (
        "robust_outliers",
        partial(stats.robust_outliers, X),
        [partial(MinCovDet().fit, X)],
    )
    for function in stats.check_assumptions, stats.canonical_analysis:
        yield function.__name__, partial(function, X, y), []
    forward = SequentialFeatureSelector(peer, tol=1e-3, cv=2)
    yield (
        "StepwiseSelector",
        partial(StepwiseSelector().fit, X, y),
        [partial(forward.fit, X, y)],
    )


def main(only: str) -> None:
    estimators(only)
    clusters(only)
    shapes = (30, 3), (5000, 10), (50_000, 10)
    heading("Job", *(f"{n:,} x {p}" for n, p in shapes))
    for jobs in zip(*(functions(*shape) for shape in shapes), strict=True):
        if only in f"function {jobs[0][0]}":
            row(jobs[0][0], *(cell(ours, *theirs) for _, ours, theirs in jobs))
