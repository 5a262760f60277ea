"""
SVM, fuzzy c-means, logistic regression and LDA: the Cortés study
=================================================================

Repeats Catalina Cortés Vélez's 2014 simulation on normal, skew-normal and t
populations, twice: by the protocol that yields the published tables, and by the one
that the thesis describes, where every method is trained on an independent sample. It
ends with the comparison on real data. Tables and figures go to a folder::

    python examples/cortes_study.py [--output DIR] [--full] [--jobs N]
"""

import argparse
import time
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.linalg import LinAlgWarning
from scipy.optimize import linear_sum_assignment
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from skdisc import FuzzyCMeans, KernelDensityClassifier, LinearDiscriminant, datasets
from skdisc.model_selection import bootstrap_error
from skdisc.plot import ErrorCurveDisplay
from skdisc.simulation import Scenario, SimulationResult, simulate

STUDY = datasets.load_cortes_study()
SIZES = (20, 50, 100)
SEED = 2014


def unpenalised() -> LogisticRegression:
    """Return R's glm. The default solver stops early, which acts as a penalty."""
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    # scikit-learn 1.10 replaces C by alpha.
    no_penalty = {"alpha": 0} if "alpha" in model.get_params() else {"C": np.inf}
    return model.set_params(**no_penalty)


FC, LDA, LR = FuzzyCMeans(2, fuzziness=2.0), LinearDiscriminant(), unpenalised()
# The published tables: these are fitted to 50 other rows per class, whatever n is ...
HELD_OUT = {"SVM": make_pipeline(StandardScaler(), SVC(C=100, gamma=1)), "LR": LR}
# ... and these to the very rows that they classify.
RESUBSTITUTED = {"FC": FC, "LDA": LDA}
# The protocol as described. The SVM has the defaults of R's e1071.
DESCRIBED = {
    "SVM": make_pipeline(StandardScaler(), SVC(gamma="auto")),
    "FC": FC,
    "LR": LR,
    "LDA": LDA,
    "kernel": KernelDensityClassifier(),
}


class Replicates(NamedTuple):
    """How many samples are drawn in each cell."""

    published: int  # first protocol, in the scenarios that have published values
    other: int  # first protocol, elsewhere
    described: int  # second protocol
    resamples: int  # bootstrap resamples of the real data


QUICK, FULL = Replicates(250, 30, 30, 100), Replicates(5000, 200, 200, 200)


def held_out_errors(name: str, scenario: Scenario, replicates: range) -> np.ndarray:
    """Return errors by size, model and replicate, from one fit for all the sizes.

    A size is scored on its own n test rows per class, so each cell has exactly the
    distribution that a fit of its own would give it.
    """
    errors = np.empty((len(SIZES), len(HELD_OUT), len(replicates)))
    for r, replicate in enumerate(replicates):
        rng = np.random.default_rng([SEED, zlib.crc32(name.encode()), replicate])
        train, (X, y) = scenario.sample(50, rng), scenario.sample(max(SIZES), rng)
        for m, model in enumerate(HELD_OUT.values()):
            with warnings.catch_warnings():
                ignore_separation()
                wrong = (clone(model).fit(*train).predict(X) != y).reshape(2, -1)
            errors[:, m, r] = [wrong[:, :n].mean() for n in SIZES]
    return errors


def ignore_separation() -> None:
    """Silence logistic regression, which cannot converge if a line splits a sample."""
    for category in (ConvergenceWarning, LinAlgWarning):
        warnings.simplefilter("ignore", category)


def published_protocol(
    scenarios: dict[str, Scenario], n_replicates: int, jobs: int
) -> pd.DataFrame:
    """Return the mean errors under the protocol that yields the published tables."""
    parts = [range(n_replicates)[i : i + 125] for i in range(0, n_replicates, 125)]
    tasks = [
        delayed(held_out_errors)(name, scenario, part)
        for name, scenario in scenarios.items()
        for part in parts
    ]
    results = Parallel(jobs, return_as="generator")(tasks)
    errors = list(tqdm(results, "SVM and LR", len(tasks), leave=False, delay=2))
    by_scenario = np.split(np.concatenate(errors, axis=-1), len(scenarios), axis=-1)
    values = np.stack(by_scenario)[:, :, :, None]
    held_out = SimulationResult(
        tuple(scenarios), SIZES, tuple(HELD_OUT), ("true",), SEED, values, {}
    )
    resubstituted = simulate(
        scenarios,
        RESUBSTITUTED,
        n_train=SIZES,
        n_replicates=n_replicates,
        estimates="apparent",
        random_state=SEED,
        n_jobs=jobs,
    )
    return pd.concat([held_out.summary(), resubstituted.summary()])


def described_protocol(
    scenarios: dict[str, Scenario], n_replicates: int, jobs: int
) -> pd.DataFrame:
    """Return the mean errors after training on n / 2 independent rows per class."""
    table = simulate(
        scenarios,
        DESCRIBED,
        n_train=[n // 2 for n in SIZES],
        n_test=max(SIZES),
        n_replicates=n_replicates,
        random_state=SEED,
        n_jobs=jobs,
    ).summary()
    bayes = table[table["model"] == "LDA"].assign(model="Bayes", standard_error=0.0)
    limits = {name: scenario.bayes_error() for name, scenario in scenarios.items()}
    bayes["error"] = bayes["scenario"].map(limits)
    return pd.concat([table, bayes])


def compare(errors: pd.DataFrame) -> pd.DataFrame:
    """Set our errors beside the published ones, with z for each difference."""
    table = STUDY.published.rename(columns={"error": "published"}).merge(errors)
    theirs, n_rows, ours = (
        table["published"],
        2 * table["n_train"],
        table["n_replicates"],
    )
    spread = table["standard_error"] * np.sqrt(ours)
    # A handful of mistakes says little of the spread, so the binomial one stands in.
    scarce = table["error"] * n_rows * ours < 10
    spread = spread.mask(scarce, np.sqrt(theirs * (1 - theirs) / n_rows))
    noise = spread * np.sqrt(1 / ours + 1 / 5000)
    return table.assign(z=(table["error"] - theirs) / noise)


def verdict(table: pd.DataFrame) -> str:
    """Say how many published cells were matched, and name any that were not."""
    missed = table[~(table["z"].abs() <= 4)]
    text = (
        f"{'DISAGREES' if len(missed) else 'AGREES'}: {len(table) - len(missed)} of "
        f"{len(table)} published cells lie within 4 standard errors of ours. The "
        f"largest distance is {table['z'].abs().max():.1f} standard errors, and the "
        f"root mean square {np.sqrt((table['z'] ** 2).mean()):.2f}."
    )
    cells = missed[["scenario", "n_train", "model"]].astype(str).to_numpy()
    return text + "".join(f" Missed: {' '.join(cell)}." for cell in cells)


def real_data(n_resamples: int, jobs: int) -> pd.DataFrame:
    """Return apparent and .632+ errors on the real data sets."""
    rows = []
    for name in ("salmon", "turtles", "flea_beetles"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        for method, model in (DESCRIBED | HELD_OUT).items():
            if model is FC:  # it never sees a label, so has no optimism to correct
                fuzzy = clone(FC).set_params(n_clusters=len(set(y)), random_state=SEED)
                counts = pd.crosstab(fuzzy.fit_predict(X), y).to_numpy()
                right = counts[linear_sum_assignment(counts, maximize=True)].sum()
                rows.append((name, method, 1 - right / len(y), np.nan))
            else:
                found = bootstrap_error(
                    model, X, y, cv=n_resamples, random_state=SEED, n_jobs=jobs
                )
                rows.append((name, method, found.apparent, found.point632_plus))
    return pd.DataFrame(rows, columns=["data", "model", "apparent", "point632_plus"])


def markdown(table: pd.DataFrame, rows: list[str], *shown: str) -> str:
    """Lay out percentages by model, with a second column's in brackets."""
    header = [*rows, *table["model"].unique()]
    lines = [header, ["---"] * len(header)]
    for key, group in table.groupby(rows, sort=False):
        cells = [
            f"{first:.2f}" + "".join(f" ({x:.2f})" for x in rest if not np.isnan(x))
            for first, *rest in 100 * group[list(shown)].to_numpy()
        ]
        lines.append([*key, *cells])
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def draw(errors: pd.DataFrame, protocol: str, output: Path) -> None:
    """Save error against distance: a figure for each matrix and dimension."""
    for (covariance, p), table in errors.groupby(["covariance", "n_features"]):
        figure = Figure(figsize=(10, 8.5), layout="constrained")
        panels = table.sort_values(["n_train", "distribution"], kind="stable")
        shape = panels["n_train"].nunique(), panels["distribution"].nunique()
        ErrorCurveDisplay.from_summary(
            panels.assign(estimate="error"),
            x="distance",
            by=["distribution", "n_train"],
            ax=figure.subplots(*shape, sharey=True),
            order=[*DESCRIBED, "Bayes"],
        )
        figure.suptitle(f"{protocol} protocol, {p} features, {covariance} matrix")
        figure.savefig(output / f"{protocol}_{covariance}_p{p}.png", dpi=100)


def run(
    scenarios: dict[str, Scenario], replicates: Replicates, output: Path, jobs: int
) -> str:
    """Run the study, write its files, and return its report in Markdown."""
    output.mkdir(parents=True, exist_ok=True)
    known = set(STUDY.published["scenario"])
    tabled = {name: each for name, each in scenarios.items() if name in known}
    others = {name: each for name, each in scenarios.items() if name not in known}
    # On samples this small, scikit-learn's checks cost as much as its arithmetic.
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        ignore_separation()
        first = pd.concat(
            published_protocol(group, count, jobs)
            for group, count in [
                (tabled, replicates.published),
                (others, replicates.other),
            ]
            if group
        )
        second = described_protocol(scenarios, replicates.described, jobs)
        real = real_data(replicates.resamples, jobs)
    first, second = STUDY.design.merge(first), STUDY.design.merge(second)
    compared = compare(first)

    compared.to_csv(output / "comparison.csv", index=False)
    real.to_csv(output / "real_data.csv", index=False)
    for protocol, errors in [("published", first), ("described", second)]:
        errors.to_csv(output / f"{protocol}_protocol.csv", index=False)
        draw(errors, protocol, output)

    panel = ["n_features", "covariance", "n_train"]
    pooled = second.groupby([*panel, "model"], sort=False)["error"].mean().reset_index()
    cell = ["table", "distribution", "distance"]
    sections = {
        "published": f"Percent error over {replicates.published} samples; published "
        f"values in brackets.\n\n{markdown(compared, cell, 'error', 'published')}",
        "described": f"Percent error after training on `n_train` independent rows per "
        f"class, over {replicates.described} samples of each distribution and "
        f"distance.\n\n{markdown(pooled, panel, 'error')}",
        "real_data": "Percent apparent error; the .632+ estimate in brackets."
        f"\n\n{markdown(real, ['data'], 'apparent', 'point632_plus')}",
        "verdict": verdict(compared),
    }
    for name, text in sections.items():
        (output / f"{name}.md").write_text(f"{text}\n", encoding="utf-8")
    return "\n\n".join(sections.values())


def main() -> None:
    """Run the study as the command line asks."""
    parser = argparse.ArgumentParser(description="Repeat Cortés's simulation study.")
    parser.add_argument("--output", type=Path, default="cortes_output", metavar="DIR")
    parser.add_argument("--full", action="store_true", help="draw many more samples")
    parser.add_argument(
        "--jobs", type=int, default=-1, metavar="N", help="workers (default: all cores)"
    )
    options, start = parser.parse_args(), time.perf_counter()
    replicates = FULL if options.full else QUICK
    print(run(STUDY.scenarios, replicates, options.output, options.jobs))
    print(f"\nWrote {options.output} in {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
