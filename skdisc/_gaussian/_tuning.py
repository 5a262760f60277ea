"""Choosing pooling and shrinkage by leave-one-out."""

import numpy as np

from .._compute import (
    RANK_TOLERANCE,
    LeftOut,
    blocks,
    leave_out_plan,
    left_out_distances,
    merge_copies,
    softmax,
)
from .._covariance import Coordinates
from .._validation import Sample

# The most regular come first, and win a tie.
_POOLINGS = (1.0, 0.9, 0.75, 0.5, 0.25, 0.1, 0.0)
_SHRINKAGES = (1.0, 0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.003, 0.001, 0.0)
_SCORED_ROWS = 5000


def choose_regularization(
    sample: Sample,
    coordinates: Coordinates,
    pooling: float | str,
    shrinkage: float | str,
) -> tuple[float, float]:
    """Replace each "auto" with the value of least leave-one-out Brier score."""
    poolings: tuple[float, ...] = _POOLINGS if isinstance(pooling, str) else (pooling,)
    shrinkages = np.array(_SHRINKAGES if isinstance(shrinkage, str) else [shrinkage])
    merged = merge_copies(sample.X, sample.members, sample.weights)
    if merged.has_many_pairs:
        poolings = poolings[:1]
    distinct, mass = leave_out_plan(sample.X, merged)
    unit = distinct.weights.sum() / merged.weights.sum()
    moments = coordinates.moments
    scatters = unit * moments.scatters
    if coordinates.added.any():
        shares = (
            moments.sizes if len(scatters) > 1 else moments.sizes.sum(keepdims=True)
        )
        scatters += unit * shares[:, None, None] * np.diag(coordinates.added)
    moments = moments._replace(sizes=unit * moments.sizes, scatters=scatters)
    scored, weights = distinct.scorable(_SCORED_ROWS, mass, moments.sizes)
    Z = coordinates.frame.project(sample.X[distinct.rows[scored]])
    codes, K = distinct.codes[scored], len(moments.sizes)
    losses = np.zeros((len(poolings), len(shrinkages)))
    for part in blocks(len(Z), K * len(shrinkages), 2**21):
        left = LeftOut(Z[part], codes[part], mass[scored[part]])
        truth = (left.codes == np.arange(K)[:, None])[:, None]
        for i, share in enumerate(poolings):
            distances, log_roots = left_out_distances(
                left, moments, share, shrinkages, RANK_TOLERANCE
            )
            scores = np.log(moments.sizes)[:, None] - log_roots - distances / 2
            brier = np.square(softmax(scores.swapaxes(0, 1)) - truth).sum(axis=0)
            # A row without which the rule does not exist counts as plainly wrong.
            losses[i] += np.nan_to_num(brier, nan=2.0) @ weights[part]
    i, j = np.argwhere(losses <= losses.min() * (1 + 1e-5) + 1e-6)[0]
    return poolings[i], float(shrinkages[j])
