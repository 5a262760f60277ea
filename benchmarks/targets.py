"""The headline jobs, each beside its fastest peer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pingouin
import skfuzzy
from mlxtend.evaluate import bootstrap_point632_score
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import (
    LinearDiscriminantAnalysis,
    QuadraticDiscriminantAnalysis,
)
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklego.neighbors import BayesianKernelDensityClassifier
from statsmodels.nonparametric.kernel_density import KDEMultivariate

from skdisc import (
    FuzzyCMeans,
    KernelDensityClassifier,
    LinearDiscriminant,
    QuadraticDiscriminant,
)
from skdisc.model_selection import bootstrap_error, leave_one_out_error
from skdisc.stats import henze_zirkler

from .peers import ScipyKernel, tuned_svc
from .timing import Work, classes, duration, heading, race, ratio, row

# The job, our way, the peer, its ways (the fastest counts), and the ratio wanted.
Job = tuple[str, Work, str, list[Work], float]


def use(model: Any, X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> Work:
    return lambda: model.fit(X, y).predict_proba(queries)


def kernel_jobs() -> Iterator[Job]:
    for p, wanted in (2, 12), (8, 8), (50, 8):
        data = *classes(1000, p), classes(4000, p, seed=1)[0]
        ours = use(KernelDensityClassifier("normal_reference", shape="full"), *data)
        name = f"Kernel fit and predict_proba, 1,000 x {p}, 4,000 queries"
        yield name, ours, "scipy gaussian_kde", [use(ScipyKernel(), *data)], wanted
    X, y = make_classification(1000, 10, n_informative=6, n_redundant=0, random_state=0)
    auto, fixed = KernelDensityClassifier(), KernelDensityClassifier("normal_reference")
    search = partial(tuned_svc(10).fit, X, y)
    yield (
        '"auto" fit, 1,000 x 10',
        partial(auto.fit, X, y),
        "12-point SVC search",
        [search],
        3,
    )
    ours, one = (
        partial(m.fit(X, y).predict_proba, np.tile(X, (4, 1))) for m in (auto, fixed)
    )
    yield '"auto" predict_proba, same', ours, "one fixed bandwidth", [one], 0.25
    A, labels = classes(500, 2)
    yield (
        '"likelihood_cv" fit, 500 x 2',
        partial(KernelDensityClassifier("likelihood_cv").fit, A, labels),
        "statsmodels cv_ml",
        [lambda: [KDEMultivariate(A[labels == k], "cc", "cv_ml") for k in (0, 1)]],
        25,
    )


def gaussian_jobs() -> Iterator[Job]:
    X, y = classes(200_000, 50, 3)
    for name, model, peers, wanted in [
        (
            "LDA",
            LinearDiscriminant(),
            [LinearDiscriminantAnalysis(s) for s in ("lsqr", "eigen", "svd")],
            (2.5, 1.5),
        ),
        ("QDA", QuadraticDiscriminant(), [QuadraticDiscriminantAnalysis()], (6, 2.5)),
    ]:
        fits = [partial(m.fit, X, y) for m in (model, *peers)]
        yield f"{name} fit, 200,000 x 50", fits[0], "scikit-learn", fits[1:], wanted[0]
        ours, theirs = (
            partial(m.fit(X, y).predict_proba, X) for m in (model, peers[0])
        )
        yield f"{name} predict_proba, same", ours, "scikit-learn", [theirs], wanted[1]
    A, labels = classes(40, 2)
    ours, theirs = (
        lambda m=m: clone(m).fit(A, labels).predict(A)
        for m in (LinearDiscriminant(), LinearDiscriminantAnalysis())
    )
    yield "LDA clone, fit and predict, 40 x 2", ours, "scikit-learn", [theirs], 2


def resampling_jobs() -> Iterator[Job]:
    X, y = classes(1000, 5)
    lda, peer = LinearDiscriminant(), LinearDiscriminantAnalysis()
    refits = partial(cross_val_predict, peer, X, y, cv=LeaveOneOut())
    ours = partial(leave_one_out_error, lda, X, y)
    yield "LDA leave-one-out, 1,000 x 5", ours, "cross_val_predict", [refits], 1000
    for name, model, rival, peer_name, wanted in [
        ("LDA", lda, peer, "mlxtend", 30),
        (
            "Kernel",
            KernelDensityClassifier("normal_reference"),
            BayesianKernelDensityClassifier(0.5),
            "mlxtend with scikit-lego",
            100,
        ),
    ]:
        ours = partial(bootstrap_error, model, X, y, random_state=0)
        theirs = partial(bootstrap_point632_score, rival, X, y, 200)
        yield f"{name} .632+, same, 200 resamples", ours, peer_name, [theirs], wanted


def other_jobs() -> Iterator[Job]:
    X = classes(100_000, 8, 5)[0]
    start = np.random.default_rng(0).dirichlet(np.ones(5), len(X)).T
    for m, wanted in (2, 15), (1.5, 8):
        ours = partial(
            FuzzyCMeans(5, fuzziness=m, init=X[:5], max_iter=50, tol=0).fit, X
        )
        theirs = partial(skfuzzy.cmeans, X.T, 5, m, 0, 50, init=start)
        yield (
            f"50 c-means steps, 100,000 x 8, 5 clusters, m = {m}",
            ours,
            "scikit-fuzzy",
            [theirs],
            wanted,
        )
    X = classes(100, 2)[0]
    theirs = partial(skfuzzy.cmeans, X.T, 2, 2, 1e-6, 300, seed=0)
    yield (
        "c-means fit, 100 x 2",
        partial(FuzzyCMeans(random_state=0).fit, X),
        "scikit-fuzzy",
        [theirs],
        3,
    )
    X = classes(3000, 4)[0]
    theirs = partial(pingouin.multivariate_normality, X)
    yield "Henze-Zirkler, 3,000 x 4", partial(henze_zirkler, X), "pingouin", [theirs], 8


def main(only: str) -> None:
    heading("Job", "skdisc", "Peer", "Peer's time", "Times as fast", "Goal")
    for jobs in kernel_jobs, gaussian_jobs, resampling_jobs, other_jobs:
        for name, ours, peer, theirs, wanted in jobs():
            if only in name:
                ours()  # compiles
                mine, *others = race(ours, *theirs)
                speed = min(others) / mine
                shown = ratio(speed) if wanted >= 1 else f"{speed:.2f}"
                row(
                    name,
                    duration(mine),
                    peer,
                    duration(min(others)),
                    shown,
                    f"{wanted:,}",
                )
