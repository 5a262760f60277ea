"""Normal rules whose class covariances are rid of differences that are only noise.

On the axes that make the pooled scatter the identity and a class's scatter diagonal,
the class holds a share f of each. Sampling pushes these shares apart, so classes seem
to differ in every direction. Stein's correction pulls neighbouring shares together and
leaves a lone one nearly alone: the rule is linear in most directions, and quadratic in
those where the classes really differ.
"""

import numpy as np

from .._compute import LeftOut, Moments, blocks, squared_lengths, whiten

SHRINKAGE = 0.001  # keeps redundant columns harmless
_MOST_WORK = 2500  # eigenproblems for each row left out, times their size squared
_SMOOTHING = 0.8  # from 0.5 to 1 makes little difference
_REACH = 1.5  # in standard errors; from 1 to 2 makes little difference


def worth_correcting(moments: Moments) -> bool:
    """Say if each class has a covariance, and leaving rows out is affordable."""
    K, r = moments.means.shape
    enough = len(moments.scatters) == K and moments.sizes.min() >= r + 2.5
    return enough and r > 2 and (K if K > 2 else 1) * r * r <= _MOST_WORK


def corrected_covariances(moments: Moments) -> np.ndarray:
    """Return the (K, r, r) covariances."""
    whitener, scatters = _relative_scatters(moments)
    shares, axes = np.linalg.eigh(scatters)
    degrees = moments.sizes[:, None] - 1
    variances = _variances(shares, degrees, degrees.sum() - degrees)
    axes = np.linalg.solve(whitener, axes)
    return axes * variances[:, None] @ axes.swapaxes(1, 2)


def left_out_densities(left: LeftOut, moments: Moments) -> np.ndarray:
    """Return (K, n) log densities without each row, less a constant for that row."""
    (K, r), n = moments.means.shape, len(left.Z)
    whitener, scatters = _relative_scatters(moments)
    Y, means = left.Z @ whitener.T, moments.means @ whitener.T
    stretch = left.stretch(moments)
    # A row takes w wᵀ from the scatters. Then I + grow w wᵀ makes the pooled one I.
    W = (Y - means[left.codes]) * np.sqrt(left.mass * stretch)[:, None]
    kept = np.sqrt(np.maximum(1 - squared_lengths(W), 1e-12))
    grow = 1 / (kept * (1 + kept))
    out = np.empty((K, n))
    for part in blocks(n, r * r):
        outer = W[part, :, None] * W[part, None, :]
        sphere = np.eye(r) + grow[part, None, None] * outer
        total = moments.sizes.sum() - K - left.mass[part]
        for k in range(K):
            own = left.codes[part] == k
            if (K == 2 and k == 0) or K > 2:
                scatter = scatters[k] - own[:, None, None] * outer
                shares, axes = np.linalg.eigh(sphere @ scatter @ sphere)
            else:  # the second of two classes holds what the first does not
                shares = 1 - shares
            degrees = np.maximum(moments.sizes[k] - 1 - own * left.mass[part], 1)
            others = np.maximum(total - degrees, 1)
            variances = _variances(shares, degrees[:, None], others[:, None])
            gaps = (Y[part] - means[k]) * np.where(own, stretch[part], 1)[:, None]
            squares = (gaps[:, None] @ sphere @ axes)[:, 0] ** 2
            out[k, part] = -(squares / variances + np.log(variances)).sum(axis=1) / 2
    return out


def _relative_scatters(moments: Moments) -> tuple[np.ndarray, np.ndarray]:
    """Return the whitener of the pooled scatter, and each class's scatter under it."""
    ridge = SHRINKAGE * moments.sizes[:, None, None] * np.eye(moments.means.shape[1])
    scatters = moments.scatters + ridge
    whitener, _ = whiten(scatters.sum(axis=0), 0.0)
    return whitener, whitener @ scatters @ whitener.T


def _variances(shares: np.ndarray, own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the variance on each axis, given the degrees of freedom on either side.

    Two Wishart matrices give the shares a density in which each pair repels as
    1 / (f_i - f_j). That force is smoothed over the shares' sampling error, and undone.
    Ratios of variances that are then still within sampling error are averaged.
    """
    r = shares.shape[-1]
    shares = shares.clip(1e-12, 1 - 1e-12)
    spread, error = shares * (1 - shares), 1 / own + 1 / others
    blur = _SMOOTHING**2 * error * r ** (1 / 3) * spread
    gaps = shares[..., :, None] - shares[..., None, :]
    forces = gaps / (gaps * gaps + blur[..., :, None] * spread[..., None, :])
    excess = (r - 1) * (2 * shares - 1) + 2 * spread * forces.sum(axis=-1)
    inside = shares / own * np.exp(np.clip(-excess / own, -2, 2))
    outside = (1 - shares) / others * np.exp(np.clip(excess / others, -2, 2))
    ratios = np.log(inside / outside)
    gaps = ratios[..., None, :] - ratios[..., :, None]
    near = np.exp(-np.minimum(gaps * gaps / (4 * _REACH**2 * error[..., None]), 50))
    return inside * np.exp((1 - shares) * (near * gaps).sum(-1) / near.sum(-1))
