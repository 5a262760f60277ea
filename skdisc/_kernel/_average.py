"""A weighted average of the calibrated posteriors of a few kernel rules."""

from typing import NamedTuple

import numpy as np

from .._compute import log_softmax, log_sum
from ._densities import Kernels
from ._warp import Warp

_TEMPERATURES = 2.0 ** np.arange(-0.5, 5.1, 0.5)
_VOTES = 12  # weights are multiples of one vote
_MOST_RULES, _MOST_KERNEL_RULES = 4, 3  # which bound the cost of predicting


class Member(NamedTuple):
    """One rule of the average."""

    kernels: Kernels
    warp: Warp
    weight: float
    temperature: float


class Average(NamedTuple):
    """Gives log densities up to a constant for each row, as Bayes' rule needs them."""

    members: list[Member]
    log_shares: np.ndarray  # (K,) the priors under which the members were calibrated
    log_rows: float  # odds beyond e**log_rows are more than the sample can vouch for

    @property
    def parts(self) -> list[Kernels]:
        """The kernel densities that a prediction evaluates."""
        return [member.kernels for member in self.members]

    def log_densities(self, X: np.ndarray) -> np.ndarray:
        """Return (K, n) scores."""
        posteriors = [
            log_softmax(self._tempered(m, m.kernels.log_densities(m.warp.apply(X))))
            for m in self.members
        ]
        return self._mix(posteriors)

    def log_density_bounds(self, X: np.ndarray, error: float) -> np.ndarray:
        """Return (2, K, n) bounds on the scores; every step below is monotone."""
        posteriors = []
        for m in self.members:
            allowed = error * min(m.temperature, 1) / 2
            bounds = m.kernels.log_density_bounds(m.warp.apply(X), allowed)
            posteriors.append(posterior_bounds(self._tempered(m, bounds)))
        return self._mix(posteriors)

    def _tempered(self, member: Member, densities: np.ndarray) -> np.ndarray:
        densities += self.log_shares[:, None]
        densities /= member.temperature
        return densities

    def _mix(self, posteriors: list[np.ndarray]) -> np.ndarray:
        for posterior, member in zip(posteriors, self.members, strict=True):
            posterior += np.log(member.weight)
        scores = log_sum(np.array(posteriors)) if len(posteriors) > 1 else posteriors[0]
        # Rarer than one row in the sample, a probability falls off as a power and not
        # as a normal tail. It still tends to zero, so any prior or cost can be
        # overcome.
        limits = np.broadcast_to(self.log_shares[:, None] - self.log_rows, scores.shape)
        rare = scores < limits
        scores[rare] = limits[rare] - 3 * np.log1p((limits[rare] - scores[rare]) / 3)
        return scores - self.log_shares[:, None]


def posterior_bounds(bounds: np.ndarray) -> np.ndarray:
    """Return (2, K, n) bounds on log posteriors, from bounds on the joint scores."""
    lower, upper = bounds
    return np.array([lower - log_sum(upper), np.minimum(upper - log_sum(lower), 0)])


def calibrate(
    scores: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the temperature of least log loss, the posteriors, and each row's loss."""
    from .._compute.kernel_scans import tempered_sums

    scores = scores - scores.max(axis=0)
    sums = tempered_sums(scores, _TEMPERATURES)
    right = np.exp(scores[codes, np.arange(len(codes))] / _TEMPERATURES[:, None]) / sums
    losses = -np.log(right + 0.1 / scores.size)
    # The slight pull towards 1 settles the case of classes that never overlap.
    best = (losses @ weights + 0.02 * np.log2(_TEMPERATURES) ** 2).argmin()
    return (
        _TEMPERATURES[best],
        np.exp(scores / _TEMPERATURES[best]) / sums[best],
        losses[best],
    )


def plausibility(
    losses: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Weight each rule by how far it trails the best, against the error of that gap."""
    totals = losses @ weights + penalties
    gaps = losses - losses[totals.argmin()]
    gaps -= (gaps @ weights / weights.sum())[:, None]
    errors = np.sqrt(gaps**2 @ weights**2)
    shares = np.exp((totals.min() - totals) / (0.5 + errors / 3))
    return shares / shares.sum()


def choose_few(
    posteriors: np.ndarray, shares: np.ndarray, costly: np.ndarray
) -> np.ndarray:
    """Return weights on a few rules whose average is closest to that of all the rules.

    Each vote goes to the rule that brings the two closest, in squared difference of the
    (rules, K, n) posteriors.
    """
    live = np.flatnonzero(shares > 0.01 * shares.max())
    flat = posteriors[live].reshape(len(live), -1)
    flat -= shares[live] @ flat / shares[live].sum()
    gram, votes = flat @ flat.T, np.zeros(len(live))
    for _ in range(_VOTES):
        distances = 2 * gram @ votes + gram.diagonal()
        distances += 1e-4 * np.arange(len(live))  # the simpler rule wins a near tie
        if np.count_nonzero(votes) == _MOST_RULES:
            distances[votes == 0] = np.inf
        if np.count_nonzero(votes[costly[live]]) == _MOST_KERNEL_RULES:
            distances[costly[live] & (votes == 0)] = np.inf
        votes[distances.argmin()] += 1
    return np.bincount(live, votes, len(shares)) / _VOTES
