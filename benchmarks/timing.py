"""Data, clocks and tables for the benchmarks."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

Work = Callable[[], Any]


def classes(n: int, p: int, K: int = 2, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return n shuffled rows of K equal normal classes that overlap."""
    rng = np.random.default_rng(seed)
    means = np.random.default_rng(99).normal(size=(K, p)) * 1.5 / np.sqrt(p)
    y = rng.permutation(np.arange(n) % K)
    return rng.normal(size=(n, p)) + means[y], y


def race(*works: Work, seconds: float = 1.0) -> list[float]:
    """Return each work's best time. They take turns, so they share the machine's noise.

    Work that takes over five seconds runs once.
    """
    best, spent = [np.inf] * len(works), [0.0] * len(works)
    for turn in range(1000):
        waiting = [
            i for i in range(len(works)) if spent[i] < (5 if turn < 3 else seconds)
        ]
        if not waiting:
            break
        for i in waiting:
            for _ in range(3 if best[i] < 0.1 else 1):  # the first warms the caches
                start = time.perf_counter()
                works[i]()
                taken = time.perf_counter() - start
                best[i], spent[i] = min(best[i], taken), spent[i] + taken
    return best


def duration(seconds: float) -> str:
    """Return a time to three figures."""
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def ratio(value: float) -> str:
    """Return a speed-up."""
    return f"{value:,.0f}" if value >= 30 else f"{value:.1f}"


def heading(*names: str) -> None:
    """Start a Markdown table."""
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: Any) -> None:
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
