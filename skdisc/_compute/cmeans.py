"""The fuzzy c-means step, fused: distances, memberships and new centres in one pass.

With r_k = d²_min / d²_k and t_k = r_k^(1 / (m - 1)), the memberships are u_k = t_k / S,
where S = sum t. Every r is at most 1, so nothing overflows as m nears 1. The weights of
the new centres, u^m = u r S^(1 - m), need no second power for each cluster.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ._arrays import blocks
from ._jit import compiled, inlined, plain
from ._lanes import (
    WIDTH,
    at_most,
    exp2,
    lanes,
    largest,
    load,
    log2,
    maximum,
    minimum,
    pack,
    store,
    total,
)


@inlined
def _distances(panels: np.ndarray, i: int, centers: np.ndarray, k: int) -> Any:
    p, sums = centers.shape[1], lanes(0.0)
    for d in range(p):
        gap = load(panels, i * p + d * WIDTH) - centers[k, d]
        sums += gap * gap
    return sums


@inlined
def _affinities(nearest: Any, m: float, ratios: np.ndarray, powers: np.ndarray) -> Any:
    """Turn squared distances into r, in place, and fill in t; return S."""
    sums = lanes(0.0)
    for at in range(0, len(ratios), WIDTH):
        distance = load(ratios, at)
        if m == 1:  # the first of the nearest takes all
            r = t = at_most(distance, nearest) * (1.0 - sums)
        else:
            on_centre = at_most(distance, 0.0)
            r = t = (nearest + on_centre) / (distance + on_centre)
            if m != 2:
                exponent = log2(r) * (1 / (m - 1))
                t = exp2(exponent) * (at_most(-400.0, exponent) * at_most(1e-300, r))
        store(ratios, at, r)
        store(powers, at, t)
        sums += t
    return sums


@inlined
def _add_pulls(
    panels: np.ndarray, start: int, stop: int, pulls: np.ndarray, sums: np.ndarray
) -> None:
    """Add to the (c, p + 1) sums each cluster's pulls times these rows, and times 1."""
    (c, size), p = pulls.shape, panels.shape[1]
    for band in range(0, p + 1, 12):  # columns that fit in the nearest cache
        for k in range(c):
            # Two columns at a time share the loading of the pulls.
            for d in range(band, min(band + 12, p + 1), 2):
                first = second = lanes(0.0)
                for i in range(start, stop, WIDTH):
                    pull, at = load(pulls, k * size + i - start), i * p + d * WIDTH
                    first += pull * load(panels, at) if d < p else pull
                    if d < p:
                        second += pull * load(panels, at + WIDTH) if d + 1 < p else pull
                sums[k, d] += total(first)
                if d < p:
                    sums[k, d + 1] += total(second)


@compiled
def _step(
    panels: np.ndarray,
    weights: np.ndarray,
    centers: np.ndarray,
    m: float,
    memberships: np.ndarray,
    move: bool,
) -> tuple[float, float]:
    """Update the (c, n) memberships, and if ``move`` the centres.

    Returns the largest change in a membership, and the objective before the move.
    """
    (c, p), n = centers.shape, len(weights)
    size = 256
    ratios, powers, pulls = (
        np.empty(c * WIDTH),
        np.empty(c * WIDTH),
        np.empty((c, size)),
    )
    sums, change, objective = np.zeros((c, p + 1)), lanes(0.0), lanes(0.0)
    for start in range(0, n, size):
        stop = min(start + size, n)
        for i in range(start, stop, WIDTH):
            nearest = lanes(math.inf)
            for k in range(c):
                distance = _distances(panels, i, centers, k)
                store(ratios, k * WIDTH, distance)
                nearest = minimum(nearest, distance)
            inverse = 1.0 / _affinities(nearest, m, ratios, powers)
            weight = load(weights, i) * (
                inverse if m == 2 or m == 1 else exp2((m - 1) * log2(inverse))
            )
            objective += weight * nearest
            for k in range(c):
                u = load(powers, k * WIDTH) * inverse
                shift = u - load(memberships, k * n + i)
                change = maximum(change, shift * shift)
                store(memberships, k * n + i, u)
                store(pulls, k * size + i - start, u * load(ratios, k * WIDTH) * weight)
        if move:
            _add_pulls(panels, start, stop, pulls, sums)
    for k in range(c):
        if sums[k, p] > 0:  # a cluster that has lost every row stays where it is
            for d in range(p):
                centers[k, d] = sums[k, d] / sums[k, p]
    return math.sqrt(largest(change)), total(objective)


@compiled
def _iterate(
    panels: np.ndarray,
    weights: np.ndarray,
    centers: np.ndarray,
    m: float,
    memberships: np.ndarray,
    steps: int,
    tol: float,
) -> tuple[int, bool]:
    for step in range(steps):
        if _step(panels, weights, centers, m, memberships, steps > 0)[0] < tol:
            return step + 1, True
    return steps, False


@compiled
def _seed(panels: np.ndarray, weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007), from uniform draws."""
    (c, trials), n, p = draws.shape, len(weights), panels.shape[1]
    centers, candidate = np.empty((c, p)), np.empty((1, p))
    nearest, trial, best = np.full(n, math.inf), np.empty(n), np.empty(n)
    cumulative = np.empty(n)
    for k in range(c):
        mass, least = 0.0, math.inf
        for i in range(n):
            mass += weights[i] * (nearest[i] if k else 1.0)
            cumulative[i] = mass
        for t in range(trials if k else 1):
            row = 0
            while row < n - 1 and cumulative[row] < draws[k, t] * mass:
                row += 1
            for d in range(p):
                candidate[0, d] = panels[row // WIDTH, d, row % WIDTH]
            potential = lanes(0.0)
            for i in range(0, n, WIDTH):
                distance = minimum(
                    load(nearest, i), _distances(panels, i, candidate, 0)
                )
                store(trial, i, distance)
                potential += distance * load(weights, i)
            if total(potential) < least * (1 - 1e-5):  # rounding must not break a tie
                least, best, trial = total(potential), trial, best
                for d in range(p):
                    centers[k, d] = candidate[0, d]
        nearest, best = best, nearest
    return centers


class Partition(NamedTuple):
    """The result of one run."""

    centers: np.ndarray  # (c, p)
    memberships: np.ndarray  # (c, n) at those centres
    objective: float
    steps: int


class Cloud:
    """Weighted rows, laid out once for any number of runs.

    They are measured from ``center`` in multiples of ``unit``, so that squared
    distances neither overflow nor underflow.
    """

    def __init__(
        self, X: np.ndarray, weights: np.ndarray, center: np.ndarray, unit: float
    ) -> None:
        self.n, self.center, self.factor = len(X), plain(center), 1 / unit
        self.panels = pack(plain(X), self.center, self.factor)
        self.weights = np.zeros(len(self.panels) * WIDTH)
        self.weights[: self.n] = weights

    def seeds(self, n_clusters: int, generator: np.random.Generator) -> np.ndarray:
        """Return starting centres."""
        draws = generator.random((n_clusters, 2 + int(math.log(n_clusters))))
        return _seed(self.panels, self.weights, draws) / self.factor + self.center

    def run(
        self, start: np.ndarray, m: float, max_iter: int = 0, tol: float = 0.0
    ) -> Partition:
        """Move the centres until no membership changes by tol, or max_iter times."""
        centers = plain((start - self.center) * self.factor)
        memberships = np.zeros((len(centers), len(self.weights)))
        state, steps = (self.panels, self.weights, centers, m, memberships), 0
        # Back in Python every so often, for Ctrl-C.
        for part in blocks(max_iter, self.panels.size * len(centers), 2**27):
            done, converged = _iterate(*state, part.stop - part.start, tol)
            steps += done
            if converged:
                break
        objective = _step(*state, False)[1] / self.factor**2
        return Partition(
            centers / self.factor + self.center,
            memberships[:, : self.n],
            objective,
            steps,
        )
