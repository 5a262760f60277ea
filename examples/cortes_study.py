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
from skdisc.simulation import Scenario, simulate

STUDY = datasets.load_cortes_study()
SIZES = (20, 50, 100)
SEED = 2014
KEYS = ["scenario", "n_train", "model", "estimate"]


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
}
OURS = {"kernel": KernelDensityClassifier()}


class Replicates(NamedTuple):
    """How many samples are drawn in each cell."""

    published: int  # first protocol, in the cells that have published values
    other: int  # first protocol, elsewhere
    described: int  # second protocol
    kernel: int  # second protocol, for our rule, which tunes itself on every sample
    resamples: int  # bootstrap resamples of the real data


QUICK, FULL = Replicates(150, 15, 15, 6, 100), Replicates(5000, 200, 200, 50, 200)


def ignore_separation() -> None:
    """Silence logistic regression, which cannot converge if a line splits a sample."""
    for category in (ConvergenceWarning, LinAlgWarning):
        warnings.simplefilter("ignore", category)


def held_out_errors(name: str, scenario: Scenario, replicates: range) -> pd.DataFrame:
    """Return errors by replicate, model and size, from one fit for all the sizes.

    A size is scored on n test rows per class, so each cell has exactly the
    distribution that a fit of its own would give it.
    """
    models, rows = {method: clone(each) for method, each in HELD_OUT.items()}, []
    with warnings.catch_warnings():
        ignore_separation()
        for replicate in replicates:
            rng = np.random.default_rng([SEED, zlib.crc32(name.encode()), replicate])
            train, (X, y) = scenario.sample(50, rng), scenario.sample(max(SIZES), rng)
            for method, model in models.items():
                wrong = (model.fit(*train).predict(X) != y).reshape(2, -1)
                rows += [(name, n, method, "true", wrong[:, :n].mean()) for n in SIZES]
    return pd.DataFrame(rows, columns=[*KEYS, "error"])


def published_protocol(
    scenarios: dict[str, Scenario], replicates: Replicates, jobs: int
) -> pd.DataFrame:
    """Return the mean errors under the protocol that yields the published tables."""
    tabled = set(STUDY.published[["scenario", "n_train"]].itertuples(index=False))
    counts = {
        (name, n): replicates.published if (name, n) in tabled else replicates.other
        for name in scenarios
        for n in SIZES
    }
    tasks = []
    for name, scenario in scenarios.items():
        every = range(max(counts[name, n] for n in SIZES))
        parts = [every[start : start + 125] for start in every[::125]]
        tasks += [delayed(held_out_errors)(name, scenario, part) for part in parts]
    results = Parallel(jobs, return_as="generator")(tasks)
    errors = pd.concat(tqdm(results, "SVM and LR", len(tasks), leave=False, delay=2))
    held_out = errors.groupby(KEYS, sort=False, as_index=False)["error"].agg(
        error="mean", standard_error="sem", n_replicates="count"
    )
    resubstituted = [
        simulate(
            {
                name: each
                for name, each in scenarios.items()
                if counts[name, n] == count
            },
            RESUBSTITUTED,
            n_train=n,
            n_replicates=count,
            estimates="apparent",
            random_state=SEED,
            n_jobs=jobs,
        ).summary()
        for n, count in sorted({(n, count) for (_, n), count in counts.items()})
    ]
    return pd.concat([held_out.assign(n_failed=0), *resubstituted])


def described_protocol(
    scenarios: dict[str, Scenario], replicates: Replicates, jobs: int
) -> pd.DataFrame:
    """Return the mean errors after training on n / 2 independent rows per class."""
    table = pd.concat(
        simulate(
            scenarios,
            models,
            n_train=[n // 2 for n in SIZES],
            n_test=max(SIZES),
            n_replicates=count,
            random_state=SEED,
            n_jobs=jobs,
        ).summary()
        for models, count in [
            (DESCRIBED, replicates.described),
            (OURS, replicates.kernel),
        ]
    )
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
        for method, model in (DESCRIBED | OURS | HELD_OUT).items():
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
        display = ErrorCurveDisplay.from_summary(
            table.sort_values(["n_train", "distribution"], kind="stable").assign(
                estimate="error"
            ),
            x="distance",
            by=["distribution", "n_train"],
            figure=Figure(),
            order=[*DESCRIBED, *OURS, "Bayes"],
        )
        for ax in display.axes_:
            ax.set_ylim(0, 1.1 * table["error"].max())
        figure = display.figure_
        figure.supxlabel(f"The {protocol} protocol: {p} features, {covariance} matrix")
        figure.savefig(output / f"{protocol}_{covariance}_p{p}.png", dpi=100)


def run(
    scenarios: dict[str, Scenario], replicates: Replicates, output: Path, jobs: int
) -> str:
    """Run the study, write its files, and return its report in Markdown."""
    output.mkdir(parents=True, exist_ok=True)
    # On samples this small, scikit-learn's checks cost as much as its arithmetic.
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        ignore_separation()
        first = published_protocol(scenarios, replicates, jobs)
        second = described_protocol(scenarios, replicates, jobs)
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
        f"distance ({replicates.kernel} for the kernel rule)."
        f"\n\n{markdown(pooled, panel, 'error')}",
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
