"""What a Gaussian rule keeps of its training rows, and how more rows are added."""

from typing import NamedTuple

import numpy as np

from .._compute import (
    Moments,
    Spread,
    class_moments,
    distinct_rows,
    merge_copies,
    merge_moments,
)
from .._validation import Sample, require_memory


class FewRows(NamedTuple):
    """The distinct rows themselves, kept while too few to span the columns."""

    X: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    rows: np.ndarray  # (K,) rows in each class before copies were merged

    @property
    def sizes(self) -> np.ndarray:
        """Total weight of each class."""
        return np.bincount(self.codes, self.weights, len(self.rows))

    def moments(self, spread: Spread, Z: np.ndarray | None = None) -> Moments:
        """Return the moments of the rows, or of their coordinates Z."""
        Z = self.X if Z is None else Z
        members = [np.flatnonzero(self.codes == k) for k in range(len(self.rows))]
        require_matrices(len(members), Z.shape[1], spread)
        return class_moments(Z, members, self.weights, spread)._replace(rows=self.rows)


Summary = Moments | FewRows


def summarize(sample: Sample, spread: Spread) -> Summary:
    """Return the moments, or the rows if they are too few for a pooled covariance."""
    X, members = sample.X, sample.members
    filled = [indices for indices in members if len(indices)]
    needed = X.shape[1] + len(filled)
    if not _has_distinct_rows(X, filled, needed):
        distinct = merge_copies(X, filled, sample.weights)
        if len(distinct.rows) < needed:
            return FewRows(
                X[distinct.rows].astype(np.float64),
                sample.codes[distinct.rows],
                distinct.weights,
                np.array([len(indices) for indices in members]),
            )
    require_matrices(len(members), X.shape[1], spread)
    return class_moments(X, members, sample.weights, spread)


def _has_distinct_rows(X: np.ndarray, members: list[np.ndarray], needed: int) -> bool:
    """Look for ``needed`` distinct rows among the first few, as ordinary data have."""
    if members and len(set(X[members[0][:needed], 0].tolist())) == needed:
        return True
    head = np.concatenate([indices[: 4 * needed] for indices in members])[: 8 * needed]
    if len(head) < needed:
        return False
    if len(set(X[head, 0].tolist())) >= needed:
        return True
    return len(distinct_rows(X[head], np.ones(len(head)))[0]) >= needed


def require_matrices(n_classes: int, p: int, spread: Spread) -> None:
    copies = {"each": 5 * n_classes + 3, "pooled": 6, "diagonal": 0}[spread]
    require_memory(
        copies * p * p,
        f"Fitting covariance matrices of {p:,} features",
        "Select or combine features first, for example with PCA.",
    )


def relabel(summary: Summary, sources: np.ndarray, spread: Spread) -> Summary:
    """Return a summary whose class k was class ``sources[k]``, or is new for -1."""

    def moved(values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, np.zeros_like(values[:1])])[sources]

    if isinstance(summary, FewRows):
        codes = (summary.codes[:, None] == sources).argmax(axis=1)
        return summary._replace(codes=codes, rows=moved(summary.rows))
    scatters = moved(summary.scatters) if spread == "each" else summary.scatters
    return Moments(
        moved(summary.sizes), moved(summary.rows), moved(summary.means), scatters
    )


def combine(old: Summary, sample: Sample, spread: Spread) -> Summary:
    """Return the summary of the old rows and the new, which have the same classes."""
    if isinstance(old, Moments):
        new = class_moments(sample.X, sample.members, sample.weights, spread)
        return merge_moments(old, new)
    both = Sample(
        np.concatenate([old.X, sample.X]),
        np.concatenate([old.codes, sample.codes]),
        np.concatenate([old.weights, sample.weights]),
        sample.classes,
        sample.names,
    )
    rows = old.rows + [len(indices) for indices in sample.members]
    return summarize(both, spread)._replace(rows=rows)
