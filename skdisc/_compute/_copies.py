"""Repeated rows: merging them, and telling copies from ties that rounding made."""

from typing import NamedTuple

import numpy as np

from ._arrays import distinct_rows
from ._frames import FUZZ, smallest_gaps


class Distinct(NamedTuple):
    """Distinct rows, class by class, in an order free of units and of the input's."""

    rows: np.ndarray  # indices into the original table
    codes: np.ndarray
    weights: np.ndarray

    @property
    def members(self) -> list[np.ndarray]:
        """Positions of each class's rows."""
        ends = np.bincount(self.codes).cumsum()
        return np.split(np.arange(len(self.codes)), ends[:-1])

    @property
    def has_many_pairs(self) -> bool:
        """Whether leaving a row out often leaves its class without a covariance.

        That would give away its label to any rule that uses each class's own.
        """
        return bool(np.mean(np.bincount(self.codes)[self.codes] == 2) > 0.1)

    def thin(self, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of about ``most`` rows, and how many each stands for.

        The rows are spread evenly over each class, and small classes are kept whole.
        """
        n = len(self.rows)
        if n <= most:
            return np.arange(n), np.ones(n)
        positions, factors = [], []
        members = self.members
        for indices in members:
            count = max(most * len(indices) // n, most // (4 * len(members)), 2)
            chosen = indices[evenly(len(indices), count)]
            positions.append(chosen)
            factor = self.weights[indices].sum() / self.weights[chosen].sum()
            factors.append(np.full(len(chosen), factor))
        return np.concatenate(positions), np.concatenate(factors)

    def scorable(
        self, most: int, mass: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions and weights of about ``most`` rows to leave out.

        A row whose ``mass`` is all of its class's size cannot be scored.
        """
        rows, factors = self.thin(most)
        usable = mass[rows] < 0.999 * sizes[self.codes[rows]]
        return rows[usable], (factors * self.weights[rows])[usable]


def evenly(n: int, most: int) -> np.ndarray:
    """Return up to ``most`` positions in range(n), spread without a fixed period."""
    if n <= most:
        return np.arange(n)
    # Golden-ratio steps: a fixed stride could fall into step with gridded data.
    within = np.arange(most) * 0.6180339887498949 % 1
    edges = np.arange(most + 1) * n // most
    return edges[:-1] + (within * np.diff(edges)).astype(np.intp)


def merge_copies(
    X: np.ndarray, members: list[np.ndarray], weights: np.ndarray
) -> Distinct:
    """Merge the rows that agree in every column and in class, adding their weights."""
    found = [distinct_rows(X[indices], weights[indices]) for indices in members]
    return Distinct(
        np.concatenate([m[rows] for m, (rows, _) in zip(members, found, strict=True)]),
        np.arange(len(members)).repeat([len(rows) for rows, _ in found]),
        np.concatenate([totals for _, totals in found]),
    )


def rounding_steps(X: np.ndarray) -> np.ndarray:
    """Return the step to which each column seems rounded: tiny if it is not."""
    return smallest_gaps(X, FUZZ * np.abs(X).max(axis=0))


def tie_probability(X: np.ndarray, weights: np.ndarray, steps: np.ndarray) -> float:
    """Return the chance that two normal rows like these round to the same values."""
    varying = np.isfinite(steps)
    if not 0 < varying.sum() <= 30:
        return float(not varying.any())
    shares = weights / weights.sum()
    cells = (X[:, varying] - X[0, varying]) / steps[varying]
    cells -= shares @ cells
    spread = np.linalg.eigvalsh((cells.T * shares) @ cells)
    return float(np.exp(-0.5 * np.log1p(4 * np.pi * np.maximum(spread, 0)).sum()))


def leave_out_plan(X: np.ndarray, distinct: Distinct) -> tuple[Distinct, np.ndarray]:
    """Return the rows reweighted for leave-one-out, and the weight each takes with it.

    A row leaves with all its copies, or a bootstrap resample would reward the rule that
    memorises it; the sample then counts as its number of distinct rows. Only where the
    possible values are so few that ties are bound to occur does one copy leave alone.
    """
    weights = distinct.weights
    if (weights > 1).any() and (weights == np.round(weights)).all():
        rows = np.asarray(X[distinct.rows], dtype=np.float64)
        steps = rounding_steps(rows)
        sizes, found = np.bincount(distinct.codes, weights), np.bincount(distinct.codes)
        chances = (found > 1) * [
            tie_probability(rows[m], weights[m], steps) for m in distinct.members
        ]
        # A row must expect a tie, and not merely because the weights are large.
        ties, filled = np.average(
            [sizes * chances, found * chances], axis=1, weights=sizes
        )
        if ties > 0.5 and filled > 0.15:
            return distinct, np.ones(len(weights))
    weights = weights / weights.mean()
    return distinct._replace(weights=weights), weights
