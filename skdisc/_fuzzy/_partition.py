"""Running fuzzy c-means from several starts, and noticing when it collapses."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.linalg import eigvalsh
from scipy.spatial.distance import pdist

from .._compute import evenly, middle, squared_lengths
from .._validation import check_number, require_memory

if TYPE_CHECKING:
    from .._compute.cmeans import Cloud, Partition


def check_fuzziness(value: Any) -> float | None:
    """Return the exponent m, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    return check_number(value, "fuzziness", 1, 100, otherwise='"auto"')


def make_cloud(X: np.ndarray, weights: np.ndarray, n_clusters: int) -> "Cloud":
    """Lay out rows for clustering."""
    from .._compute.cmeans import Cloud

    require_memory(
        len(X) * (3 * n_clusters + X.shape[1]) + n_clusters**2,
        f"The memberships of {len(X):,} rows in {n_clusters:,} clusters",
        "Use fewer clusters, or a sample of the rows.",
    )
    origin = middle(X)
    extent = np.abs(X[evenly(len(X), 256)] - origin).max(initial=0)
    # A power of two as the unit is exact.
    unit = 2.0 ** math.frexp(extent or np.abs(X).max(initial=0))[1]
    return Cloud(X, weights, origin, unit)


def best_run(
    cloud: "Cloud", starts: list[np.ndarray], m: float, max_iter: int, tol: float
) -> "Partition":
    """Return the run of least objective; rounding must not choose among equals."""
    runs = (cloud.run(start, m, max_iter, tol) for start in starts)
    best = next(runs)
    for run in runs:
        best = run if run.objective < best.objective * (1 - 1e-5) else best
    return best


def closest_pair(centers: np.ndarray) -> float:
    """Return the least squared distance between two centres; inf if there is one."""
    return float(pdist(centers, "sqeuclidean").min(initial=np.inf))


def has_collapsed(partition: "Partition", m: float, total_weight: float) -> bool:
    """Say whether two centres have all but met, beside the spread of their rows."""
    # Memberships near 1/c deflate the objective by c^(m - 1).
    evenness = 1 / partition.memberships[:, :512].max(axis=0).mean()
    spread = partition.objective / total_weight * evenness ** (m - 1)
    return closest_pair(partition.centers) <= 1e-3 * spread


def safe_fuzziness(X: np.ndarray, weights: np.ndarray, m: float) -> float:
    """Return a fuzziness, below the m that collapsed, at which the clusters can part.

    All centres at the mean is a stable solution when m > 1 / (1 - 2L), with L the top
    eigenvalue of the mean outer product of the centred, unit-length rows (Yu, Cheng and
    Huang 2004). This goes halfway from there to 1.
    """
    some = evenly(len(X), min(max(2**18 // X.shape[1], 250), 1000))
    shares = weights[some] / weights[some].sum()
    rows = X[some] - shares @ X[some]
    lengths = squared_lengths(rows)
    rows *= np.sqrt(shares / np.where(lengths > 0, lengths, 1))[:, None]
    products = rows.T @ rows if rows.shape[1] < len(rows) else rows @ rows.T
    (top,) = eigvalsh(products, subset_by_index=[len(products) - 1] * 2)
    return (1 + min(m, 1 / (1 - 2 * top) if top < 0.5 else m)) / 2
