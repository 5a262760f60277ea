"""
Linear, quadratic and kernel rules: the Estévez study
=====================================================

Repeats Isabel Estévez's 2013 simulation on all twelve scenarios, at 20, 200 and 500
rows per class. It sets each rule's true error beside the published one and the Bayes
error, tries two ways to choose the kernel's bandwidth, and measures how well five
estimates predict the true error. Tables and figures go to a folder::

    python examples/estevez_study.py [--output DIR] [--full] [--jobs N]

The scenarios' parameters are inferred from the published errors, and seven of the
twelve are only calibrated stand-ins: see ``load_estevez_study().DESCR``.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdisc import KernelDensityClassifier, LinearDiscriminant, QuadraticDiscriminant
from skdisc.datasets import load_estevez_study
from skdisc.plot import DecisionRegionDisplay, DistributionDisplay, ErrorCurveDisplay
from skdisc.simulation import Scenario, simulate

STUDY = load_estevez_study()
SIZES = (20, 200, 500)
ESTIMATES = ("apparent", "leave_one_out", "out_of_bag", "point632", "point632_plus")
CELL = ["scenario", "n_train"]

RULES = {
    "LDA": make_pipeline(StandardScaler(), LinearDiscriminant()),
    "QDA": make_pipeline(StandardScaler(), QuadraticDiscriminant()),
    "kernel": make_pipeline(
        StandardScaler(), KernelDensityClassifier("normal_reference")
    ),
}
BANDWIDTHS = {
    "kernel": RULES["kernel"],
    "searched": make_pipeline(
        StandardScaler(),
        GridSearchCV(
            KernelDensityClassifier("normal_reference"),
            {"bandwidth_factor": [3.0, 2.0, 1.4, 1.0, 0.7]},  # a tie goes to the widest
        ),
    ),
    "auto": make_pipeline(StandardScaler(), KernelDensityClassifier()),
}


class Replicates(NamedTuple):
    """How many samples each part of the study draws in each cell."""

    errors: int
    estimates: int
    bandwidths: int


QUICK, FULL = Replicates(100, 12, 5), Replicates(200, 200, 20)


def compare(summary: pd.DataFrame) -> pd.DataFrame:
    """Set our errors beside the published ones, and judge each difference."""
    published = STUDY.published.rename(columns={"error": "published"})
    table = summary.merge(published, how="left")
    table["difference"] = table["error"] - table["published"]
    # The first term allows for the thesis's own noise, and for inferred parameters.
    slack = np.where(table["n_train"] < 200, 0.02, 0.006)
    table["tolerance"] = slack + 3 * table["standard_error"]
    return table


def bayes_errors(scenarios: dict[str, Scenario]) -> pd.DataFrame:
    """Set our Bayes errors beside the published ones."""
    table = STUDY.design[STUDY.design["scenario"].isin(scenarios)]
    table = table.rename(columns={"published_bayes_error": "published"})
    table["error"] = [scenarios[name].bayes_error() for name in table["scenario"]]
    return table.assign(difference=table["error"] - table["published"], tolerance=0.005)


def verdict(table: pd.DataFrame, what: str) -> str:
    """Say how many published values were matched, and name any that were not."""
    table = table.dropna(subset="published")
    missed = table[~(table["difference"].abs() <= table["tolerance"])]
    text = (
        f"{'DISAGREES' if len(missed) else 'AGREES'}: {len(table) - len(missed)} of "
        f"{len(table)} published {what} are matched within tolerance; the largest "
        f"difference is {table['difference'].abs().max():.4f}."
    )
    cells = missed.filter([*CELL, "model"]).astype(str).to_numpy()
    return text + "".join(f" Missed: {' '.join(cell)}." for cell in cells)


def markdown(cells: pd.DataFrame, values: list[str], columns: str) -> str:
    """Lay out ``text`` with a row for each of ``values``, keeping the order."""
    header = [*values, *cells[columns].unique()]
    lines = [header, ["---"] * len(header)]
    for key, row in cells.groupby(values, sort=False):
        lines.append([*key, *row["text"]])
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def error_table(errors: pd.DataFrame, bayes: pd.DataFrame) -> str:
    """Return each error, with the published one in brackets."""
    limits = errors[CELL].drop_duplicates().merge(bayes).assign(model="Bayes")
    cells = pd.concat([errors, limits])
    cells["text"] = [
        f"{ours:.3f}" + ("" if np.isnan(theirs) else f" ({theirs:.3f})")
        for ours, theirs in zip(cells["error"], cells["published"], strict=True)
    ]
    return markdown(cells, CELL, "model")


def bandwidth_table(errors: pd.DataFrame) -> str:
    """Return the fixed bandwidth's error, and what each choice adds on its samples."""
    keys = [*CELL, "replicate"]
    fixed = errors[errors["model"] == "kernel"].set_index(keys)["error"]
    rows = errors.join(fixed.rename("fixed"), on=keys)
    rows["error"] -= rows["fixed"] * (rows["model"] != "kernel")
    groups = rows.groupby([*CELL, "model"], sort=False)["error"]
    cells = groups.agg(["mean", "sem"]).reset_index()
    cells["text"] = [
        f"{mean:.3f}" if model == "kernel" else f"{mean:+.3f} ± {sem:.3f}"
        for model, mean, sem in cells[["model", "mean", "sem"]].to_numpy()
    ]
    return markdown(cells, CELL, "model")


def estimate_table(bias: pd.DataFrame) -> str:
    """Return bias and, in brackets, RMSE, both pooled over the scenarios."""
    groups = bias.assign(mse=bias["rmse"] ** 2).groupby(
        ["n_train", "model", "estimate"], sort=False
    )
    cells = groups[["bias", "mse"]].mean().reset_index()
    cells["text"] = [
        f"{mean:+.3f} ({mse**0.5:.3f})"
        for mean, mse in cells[["bias", "mse"]].to_numpy()
    ]
    return markdown(cells, ["n_train", "model"], "estimate")


def draw_scenario(name: str, scenario: Scenario) -> Figure:
    """Draw the populations, and each rule's regions under the Bayes boundary."""
    X, y = scenario.sample(200, random_state=0)
    figure = Figure(figsize=(14, 3.9), layout="constrained")
    first, *others = figure.subplots(1, 1 + len(RULES), sharex=True, sharey=True)
    DistributionDisplay.from_distributions(scenario.distributions, X, y, ax=first)
    first.set_title(f"{name}, 200 rows per class")
    for ax, (rule, model) in zip(others, RULES.items(), strict=True):
        DecisionRegionDisplay.from_estimator(
            clone(model).fit(X, y),
            X,
            y,
            features=[0, 1],
            reference=scenario.oracle(),
            mark_errors=False,
            grid_resolution=150,
            ax=ax,
            legend=False,
        )
        ax.set_title(f"{rule} (Bayes boundary dashed)")
    return figure


def run(
    scenarios: dict[str, Scenario], replicates: Replicates, output: Path, jobs: int
) -> str:
    """Run the study, write its files, and return its report in Markdown."""
    output.mkdir(parents=True, exist_ok=True)
    # One seed, so every part sees the same samples.
    sample = partial(simulate, scenarios, n_train=SIZES, random_state=2013, n_jobs=jobs)
    result = sample(
        RULES, n_replicates=replicates.estimates, estimates=["true", *ESTIMATES]
    )
    bias = result.bias()
    if replicates.errors != replicates.estimates:
        result = sample(RULES, n_replicates=replicates.errors)
    errors = compare(result.summary().query("estimate == 'true'"))
    chosen = sample(BANDWIDTHS, n_replicates=replicates.bandwidths)
    bayes = bayes_errors(scenarios)

    errors.to_csv(output / "errors.csv", index=False)
    bayes.to_csv(output / "bayes_errors.csv", index=False)
    chosen.summary().to_csv(output / "bandwidths.csv", index=False)
    bias.to_csv(output / "estimates.csv", index=False)

    limits = errors[CELL].drop_duplicates().merge(bayes)
    limits = limits.assign(model="Bayes", estimate="true", standard_error=0.0)
    curves = ErrorCurveDisplay.from_summary(
        pd.concat([errors, limits]), figure=Figure()
    )
    curves.figure_.savefig(output / "errors.png", dpi=120)
    for name, scenario in scenarios.items():
        if scenario.n_features == 2:
            draw_scenario(name, scenario).savefig(output / f"{name}.png", dpi=100)

    sections = {
        "errors": f"True error over {replicates.errors} samples; published values in "
        f"brackets.\n\n{error_table(errors, bayes)}",
        "bandwidths": "True error with the fixed bandwidth, and the change from "
        f"choosing it, ± one standard error, over {replicates.bandwidths} samples."
        f"\n\n{bandwidth_table(chosen.errors)}",
        "estimates": f"Bias (RMSE) of each estimate over {replicates.estimates} "
        f"samples of every scenario.\n\n{estimate_table(bias)}",
        "verdict": f"{verdict(errors, 'errors')}\n\n{verdict(bayes, 'Bayes errors')}",
    }
    for name, text in sections.items():
        (output / f"{name}.md").write_text(f"{text}\n", encoding="utf-8")
    return "\n\n".join(sections.values())


def main() -> None:
    """Run the study as the command line asks."""
    parser = argparse.ArgumentParser(description="Repeat Estévez's simulation study.")
    parser.add_argument("--output", type=Path, default="estevez_output", metavar="DIR")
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
