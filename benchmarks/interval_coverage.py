"""How often 95% intervals cover the true error, across the Estévez scenarios.

The true error is that of the rule fitted to each sample, measured on fresh rows.
Prints the table of docs/error.md.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import skdisc
from skdisc.datasets import load_estevez_study
from skdisc.model_selection import bootstrap_error, leave_one_out_error
from skdisc.simulation import Scenario

SIZES = (20, 200)


def cell(
    scenario: Scenario, size: int, replicates: int, seed: int, rules: list[str]
) -> pd.DataFrame:
    """Return the coverage and mean width of each rule's two intervals, in percent."""
    makers = {
        "LDA": skdisc.LinearDiscriminant,
        "QDA": skdisc.QuadraticDiscriminant,
        "kernel": lambda: skdisc.KernelDensityClassifier("normal_reference"),
    }
    rng, records = np.random.default_rng([seed, size]), []
    for _ in range(replicates):
        X, y = scenario.sample(size, rng)
        # Noise in the true error lowers the measured coverage, so it is kept small.
        new, labels = scenario.sample(max(2000, 25 * size), rng)
        resamples = int(rng.integers(2**32))
        for rule in rules:
            model = makers[rule]()
            with warnings.catch_warnings(
                action="ignore", category=skdisc.SkdiscWarning
            ):
                true = np.mean(model.fit(X, y).predict(new) != labels)
                results = {
                    ".632+": bootstrap_error(model, X, y, random_state=resamples),
                    "LOO": leave_one_out_error(model, X, y),
                }
            for name, result in results.items():
                low, high = result.interval()
                records.append((f"{rule} {name}", low <= true <= high, high - low))
    table = pd.DataFrame(records, columns=["interval", "coverage", "width"])
    return 100 * table.groupby("interval", sort=False).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--rules", nargs="+", default=["LDA", "QDA", "kernel"])
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    tasks = {
        (size, name): delayed(cell)(scenario, size, args.replicates, seed, args.rules)
        for size in args.sizes
        for seed, (name, scenario) in enumerate(load_estevez_study().scenarios.items())
    }
    cells = dict(zip(tasks, Parallel(args.jobs)(tasks.values()), strict=True))
    table = pd.concat(cells).unstack(sort=False)
    print("| Rows per class | Scenario |", " | ".join(table["coverage"]), "|")
    print("|---:|---|" + "---:|" * table["coverage"].shape[1])
    for size in args.sizes:
        part = table.loc[size]
        rows = [*part["coverage"].iterrows(), ("mean width", part["width"].mean())]
        for name, row in rows:
            print(f"| {size} | {name} |", " | ".join(f"{v:.1f}" for v in row), "|")
    print(f"\nLowest coverage: {table['coverage'].min().min():.1f}%")


if __name__ == "__main__":
    main()
