"""Finite mixtures of any distributions."""

from dataclasses import KW_ONLY, dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from .._compute import log_sum
from ._protocol import (
    Distribution,
    check_distribution,
    draw,
    finite_array,
    log_density,
    shared_dimension,
)


@dataclass(eq=False)
class Mixture(Distribution):
    """A population made of several others.

    Parameters
    ----------
    components : sequence of distributions
        Anything with ``logpdf`` and ``rvs``, all with the same features.
    weights : array-like of shape (n_components,)
        The share of each component. They are divided by their sum.
    fixed_counts : bool, default=False
        Give each component its share of every sample, to the nearest point, instead
        of a random number. Points then have the same distribution, but are not
        independent.

    Attributes
    ----------
    dim : int
        Number of features.

    Examples
    --------
    >>> from scipy.stats import multivariate_normal
    >>> from skdisc.distributions import Mixture
    >>> parts = [multivariate_normal([-2, 0]), multivariate_normal([2, 0])]
    >>> law = Mixture(parts, [0.25, 0.75])
    >>> print(law.pdf([2, 0]).round(4))
    0.1194
    """

    components: Any
    weights: Any
    _: KW_ONLY
    fixed_counts: bool = False

    def __post_init__(self) -> None:
        self.components = list(self.components)
        weights = finite_array(self.weights, "weights", 1)
        if weights.shape != (len(self.components),):
            raise ValueError(
                f"`weights` has shape {weights.shape}; give one weight for each of "
                f"the {len(self.components)} components."
            )
        if (weights < 0).any() or not weights.any():
            raise ValueError(
                f"`weights` must not be negative or all zero; got {self.weights!r}."
            )
        self.weights = weights / weights.sum()
        for index, component in enumerate(self.components):
            check_distribution(component, f"Component {index}", "logpdf", "rvs")
        self.dim = shared_dimension(dict(enumerate(self.components)), "component")

    def _log_density(self, X: np.ndarray) -> np.ndarray:
        terms = [
            np.log(weight) + log_density(component, X)
            for component, weight in zip(self.components, self.weights, strict=True)
            if weight > 0
        ]
        return log_sum(np.array(terms))

    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        if self.fixed_counts:
            # One random offset rounds every share up or down without bias.
            offset, shares = rng.random(), accumulate(self.weights[:-1].tolist())
            ends = [min(int(n * share + offset), n) for share in shares]
            counts = [end - start for start, end in pairwise([0, *ends, n])]
        else:
            counts = rng.multinomial(n, self.weights).tolist()
        parts = [
            draw(component, count, rng).T
            for component, count in zip(self.components, counts, strict=True)
            if count
        ]
        columns = np.concatenate([np.empty((self.dim, 0)), *parts], axis=1)
        return columns.take(rng.permutation(n), axis=1).T
