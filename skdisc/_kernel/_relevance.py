"""How much each feature should count in the distance between rows."""

from itertools import pairwise

import numpy as np
from scipy.optimize import Bounds, minimize

_PENALTY = 2.0  # on the sum of the weights, which sends those of noise to zero
_STEPS = 30


def feature_weights(
    Z: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return v >= 0 for the kernel exp(-sum_d v_d² (z_d - z'_d)² / 2).

    The weights minimise the leave-one-out log loss of the kernel rule, plus a lasso
    penalty: neighbourhood components analysis (Goldberger et al. 2004) with a diagonal
    metric. Z has unit variances, and rows sorted by class.
    """
    from .._compute.kernel_scans import PairScatter, kernel_rows

    edges = np.r_[0, np.bincount(codes).cumsum()]
    classes = [np.arange(a, b) for a, b in pairwise(edges) if b - a > 1]
    log_weights, p = np.log(weights), Z.shape[1]

    def objective(v: np.ndarray) -> tuple[float, np.ndarray]:
        scatter, loss = PairScatter(Z), _PENALTY * v.sum()
        for rows, values, sums, _ in kernel_rows(Z * v, log_weights, classes):
            own = values[:, edges[codes[rows[0]]] : edges[codes[rows[0]] + 1]]
            right = own.sum(axis=1) / sums
            floored = (
                right + 1e-3
            )  # so that one mislabelled row cannot steer the metric
            loss -= weights[rows] @ np.log(floored)
            own *= (1 - 1 / right)[:, None]
            scatter.add(rows, values, -weights[rows] * right / floored / sums, 0.0)
        return loss, _PENALTY + v * scatter.result(diagonal=True)

    result = minimize(
        objective,
        np.full(p, min(1, (6 / p) ** 0.5)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(0, 30),
        options={"maxfun": _STEPS, "ftol": 1e-5},
    )
    # The search amplifies rounding in the input, as from a change of units. This hides
    # it.
    return np.round(result.x * 16) / 16
