"""A million rows, two cores, memory and start-up."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from KDEpy import FFTKDE
from scipy.interpolate import RegularGridInterpolator
from sklearn.base import clone

from skdisc import KernelDensityClassifier, LinearDiscriminant, QuadraticDiscriminant
from skdisc.datasets import load_banknotes, load_estevez_study
from skdisc.report import analyze
from skdisc.simulation import simulate

from .timing import Work, classes, duration, heading, race, row


def peak_megabytes(work: Work) -> str:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f} MB"


def binned(
    X: np.ndarray, y: np.ndarray, queries: np.ndarray, width: float
) -> np.ndarray:
    """Return posteriors from KDEpy, on a grid of about a million nodes."""
    p, densities = X.shape[1], []
    nodes = {1: 4096, 2: 1024, 3: 128}[p]
    for k in 0, 1:
        grid, values = (
            FFTKDE(bw=width).fit(X[y == k]).evaluate((nodes,) * p if p > 1 else nodes)
        )
        axes = [np.unique(column) for column in grid.reshape(-1, p).T]
        surface = RegularGridInterpolator(
            axes, values.reshape((nodes,) * p), bounds_error=False, fill_value=1e-300
        )
        densities.append(surface(queries))
    return (densities / np.sum(densities, axis=0)).T


def million() -> None:
    heading(
        "Features",
        "Bandwidth",
        "tol=1e-3",
        "Exact",
        "Share",
        "Largest error",
        "Memory",
        "KDEpy",
        "Its largest error",
    )
    for p, bandwidth in (
        (1, "normal_reference"),
        (2, "normal_reference"),
        (3, "normal_reference"),
        (2, "auto"),
    ):
        (X, y), queries = classes(10**6, p), classes(10**6, p, seed=1)[0]
        if bandwidth == "auto":  # on normal classes it would choose no kernel at all
            y = y ^ (X[:, 0] > 0)
        model = KernelDensityClassifier(bandwidth, tol=1e-3)
        # The farthest queries are where an approximation fails.
        probes = np.r_[0:500, (queries**2).sum(axis=1).argsort()[-500:]]
        loose = model.fit(X, y).predict_proba(queries)[probes]
        exact = clone(model).set_params(tol=0).fit(X, y)
        truth = exact.predict_proba(queries[probes])

        def whole(
            model: KernelDensityClassifier = model, data: tuple = (X, y, queries)
        ) -> None:
            model.fit(*data[:2]).predict_proba(data[2])

        quick, slow = race(whole, partial(exact.predict_proba, queries[:1000]))
        peer = ["", ""]
        if bandwidth != "auto":
            work = partial(binned, X, y, queries, model.bandwidths_[0, 0, 0] ** 0.5)
            peer = [
                duration(*race(work)),
                f"{np.abs(work()[probes] - truth).max():.1g}",
            ]
        error = f"{np.abs(loose - truth).max():.1g}"
        row(
            p,
            bandwidth,
            duration(quick),
            f"{slow * 1000:,.0f} s",
            f"{quick / slow / 1000:.2%}",
            error,
            peak_megabytes(whole),
            *peer,
        )


def memory() -> None:
    for p in 2, 50:
        (X, y), model = (
            classes(100_000, p),
            KernelDensityClassifier("normal_reference", n_jobs=2),
        )
        peak = peak_megabytes(
            lambda X=X, y=y, model=model: model.fit(X, y).predict_proba(X)
        )
        row(
            f"Kernel, 100,000 x {p} by 100,000 queries: peak memory above the data",
            peak,
        )


def cores() -> None:
    for p in 2, 50:
        X, y = classes(40_000 if p == 2 else 20_000, p)
        models = (
            KernelDensityClassifier("normal_reference", n_jobs=n).fit(X, y)
            for n in (1, 2)
        )
        one, two = race(
            *(partial(model.predict_proba, X) for model in models), seconds=4
        )
        row(f"Kernel, {len(X):,} x {p}: speed-up from two threads", f"{one / two:.2f}")


def simulation() -> None:
    scenarios = load_estevez_study().scenarios
    rules = {
        "LDA": LinearDiscriminant(),
        "QDA": QuadraticDiscriminant(),
        "kernel": KernelDensityClassifier("normal_reference"),
    }
    scenario = scenarios["E1-1"]

    def samples() -> Iterator[tuple]:
        rng = np.random.default_rng(0)
        for _ in range(200):
            yield *scenario.sample(200, rng), *scenario.sample(2000, rng)

    for name, models in ("LDA alone", {"LDA": rules["LDA"]}), ("three rules", rules):
        run = partial(
            simulate,
            {"E1-1": scenario},
            models,
            n_train=200,
            random_state=0,
            progress=False,
        )

        def fits(samples: Iterable[tuple], models: dict = models) -> None:
            for X, y, queries, truth in samples:
                for model in models.values():
                    np.mean(clone(model).fit(X, y).predict(queries) != truth)

        whole, own, loop = race(
            run,
            partial(fits, list(samples())),
            lambda fits=fits: fits(samples()),
            seconds=3,
        )
        for baseline, taken in (
            ("the models' own", own),
            ("a loop that also draws the samples", loop),
        ):
            row(
                f"simulate, {name}: time added to {baseline}",
                f"{whole / taken - 1:.0%}",
            )
    run(n_replicates=1000, n_jobs=2)  # starts the workers, which takes a few seconds
    one, two = race(*(partial(run, n_replicates=2000, n_jobs=n) for n in (1, 2)))
    row("simulate: speed-up from two workers, once started", f"{one / two:.2f}")


def report() -> None:
    for name, data in (
        ("banknotes", load_banknotes(return_X_y=True)),
        ("20,000 x 20", classes(20_000, 20, 3)),
    ):
        row(
            f"analyze, {name}",
            duration(*race(partial(analyze, *data, random_state=0, progress=False))),
        )


def start_up() -> None:
    def python(code: str, cache: str) -> Work:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        return partial(
            subprocess.run, [sys.executable, "-c", code], env=environment, check=True
        )

    ours, theirs = race(
        python("import skdisc", ""),
        python("import sklearn.discriminant_analysis", ""),
        seconds=8,
    )
    row("Python with `import skdisc`", duration(ours))
    row("Python with `import sklearn.discriminant_analysis`", duration(theirs))
    for model in (
        "LinearDiscriminant()",
        "KernelDensityClassifier(1.0)",
        "KernelDensityClassifier()",
        "FuzzyCMeans()",
    ):
        code = "import skdisc, numpy; X = numpy.sin(range(60)).reshape(30, 2); "
        code += f"skdisc.{model}.fit(X, [0, 1] * 15).predict(X)"
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            python(code, cache)()
            cold, (warm,) = time.perf_counter() - start, race(python(code, cache))
        row(
            f"The same, and a first `{model}`: cold and warm cache",
            f"{duration(cold)}, {duration(warm)}",
        )


def main(only: str) -> None:
    if only in "million":
        million()
    heading("Measurement", "Result")
    for part in memory, cores, simulation, report, start_up:
        if only in part.__name__:
            part()
