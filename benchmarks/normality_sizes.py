"""How often each normality test rejects normal samples at a nominal 5%.

Prints the table of docs/assumptions.md.
"""

import argparse

import numpy as np

from skdisc.stats import henze_zirkler, mardia, multivariate_shapiro, royston

TESTS = [
    "Mardia skewness",
    "Mardia kurtosis",
    "Henze-Zirkler",
    "Royston",
    "Multivariate Shapiro",
]


def pvalues(X: np.ndarray) -> list[float]:
    """Return the p-value of each of TESTS."""
    moments = mardia(X)
    others = [test(X) for test in (henze_zirkler, royston, multivariate_shapiro)]
    return [result.pvalue for result in (moments.skewness, moments.kurtosis, *others)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=5000)
    replicates = parser.parse_args().replicates

    print("| Rows | Features |", " | ".join(TESTS), "|")
    print("|---:" * (2 + len(TESTS)) + "|")
    for n in (20, 50, 200):
        for p in (2, 4, 8):
            rng = np.random.default_rng([n, p])
            found = [pvalues(rng.normal(size=(n, p))) for _ in range(replicates)]
            sizes = 100 * (np.array(found) < 0.05).mean(axis=0)
            print(f"| {n} | {p} |", " | ".join(f"{size:.1f}" for size in sizes), "|")


if __name__ == "__main__":
    main()
