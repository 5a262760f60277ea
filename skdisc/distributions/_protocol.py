"""One way to check, sample and evaluate any distribution, whatever shapes it uses."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.linalg.lapack import dpotrf

from .._compute import blocks
from .._validation import as_generator, check_integer, require_memory

FrozenNormal: Any = type(stats.multivariate_normal())
FrozenT: Any = type(stats.multivariate_t())


class Distribution:
    """Base of our distributions: SciPy's methods, from two that work on rows."""

    dim: int

    def _log_density(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError

    def logpdf(self, x: ArrayLike) -> Any:
        """Return the log density, which does not underflow in the tails.

        Parameters
        ----------
        x : array-like of shape (..., dim)
            Points. With one dimension, the last axis may be left out.

        Returns
        -------
        float or ndarray
            One value for each point.
        """
        points = np.asarray(x, dtype=np.float64)
        if self.dim == 1 and (points.ndim < 2 or points.shape[-1] != 1):
            points = points[..., None]
        if points.shape[-1:] != (self.dim,):
            raise ValueError(
                f"`x` has shape {points.shape}, but the distribution has {self.dim} "
                "features. Give one point a row."
            )
        with np.errstate(all="ignore"):
            values = self._log_density(points.reshape(-1, self.dim))
        return values.reshape(points.shape[:-1])[()]

    def pdf(self, x: ArrayLike) -> Any:
        """Return the density.

        Parameters
        ----------
        x : array-like of shape (..., dim)
            Points. With one dimension, the last axis may be left out.

        Returns
        -------
        float or ndarray
            One value for each point.
        """
        return np.exp(self.logpdf(x))

    def rvs(
        self, size: int | Sequence[int] = 1, random_state: Any = None
    ) -> np.ndarray:
        """Draw random points.

        Parameters
        ----------
        size : int or tuple of int, default=1
            How many.
        random_state : int, Generator or RandomState, default=None
            Seed. NumPy's global generator is never used.

        Returns
        -------
        ndarray of shape (size, dim)
            The points. With one dimension, the last axis is left out.
        """
        shape = [check_integer(n, "size", 0) for n in np.atleast_1d(size).tolist()]
        n = int(np.prod(shape))
        require_memory(3 * n * self.dim, f"Drawing {n:,} points", "Draw them in parts.")
        points = self._draw(n, as_generator(random_state))
        return points.reshape(shape if self.dim == 1 else [*shape, self.dim])


def from_scipy(thing: Any) -> bool:
    """Say whether an object's class, or a parent of it, is from scipy.stats."""
    return any(c.__module__.startswith("scipy.stats") for c in type(thing).__mro__)


def check_distribution(distribution: Any, name: str, *methods: str) -> None:
    """Refuse an object that lacks ``methods``, or that would not survive copying."""
    if from_scipy(distribution) and hasattr(distribution, "sample"):
        raise TypeError(
            f"{name} is one of SciPy's new random variables, such as "
            "scipy.stats.Normal, which can lose their parameters when copied. Use a "
            "frozen distribution, such as scipy.stats.norm(loc, scale)."
        )
    if from_scipy(distribution) and hasattr(distribution, "dist"):
        parameters = (*distribution.args, *distribution.kwds.values())
        if any(np.size(parameter) > 1 for parameter in parameters):
            raise ValueError(
                f"{name} is a distribution of one feature, but has arrays as "
                "parameters. For several features use one such as "
                "scipy.stats.multivariate_normal(mean, cov)."
            )
    for method in methods:
        if not callable(getattr(distribution, method, None)):
            raise TypeError(
                f"{name} has no `{method}` method; got {distribution!r}. Give a "
                "distribution such as scipy.stats.multivariate_normal(mean, cov)."
            )


def check_populations(distributions: Any, *methods: str) -> dict[Any, Any]:
    """Return distributions by class label; those in a sequence are numbered from 0."""
    if not isinstance(distributions, Mapping | list | tuple):
        raise TypeError(
            "`distributions` must be a mapping from class label to distribution, or "
            f"a list of distributions; got {distributions!r}."
        )
    if not isinstance(distributions, Mapping):
        distributions = dict(enumerate(distributions))
    for label, distribution in distributions.items():
        check_distribution(
            distribution, f"The distribution of class {label!r}", *methods
        )
    return dict(distributions)


def shared_dimension(distributions: Mapping[Any, Any], noun: str) -> int:
    """Return the number of features, which the distributions must agree on."""
    rng = np.random.default_rng(0)
    dims = {key: draw(each, 2, rng).shape[1] for key, each in distributions.items()}
    (first, dim), *others = dims.items()
    for key, other in others:
        if other != dim:
            raise ValueError(
                f"{noun.capitalize()} {first!r} has {dim} features, but {noun} "
                f"{key!r} has {other}. All must have the same features."
            )
    return dim


def log_density(distribution: Any, X: np.ndarray) -> np.ndarray:
    """Return the log density of each row of X, of shape (n,)."""
    n, p = X.shape
    # SciPy's multivariate laws would broadcast a single column without complaint.
    dim = getattr(distribution, "dim", p)
    if dim != p:
        raise ValueError(f"X has {p} features, but the distribution has {dim}.")
    if (
        type(distribution) is FrozenNormal
        and distribution.cov_object.rank == p <= n / 8
    ):
        return _normal_log_density(distribution, X)
    values = np.asarray(distribution.logpdf(X), dtype=np.float64)
    if values.size != n:
        raise ValueError(
            f"`logpdf` gave shape {values.shape} for {n} rows of {p} features. Use a "
            f"distribution of {p} features, which gives one value a row."
        )
    return values.reshape(n)


def _normal_log_density(normal: Any, X: np.ndarray) -> np.ndarray:
    """Use SciPy's own factors, but in blocks and along columns, which is faster."""
    (n, p), covariance = X.shape, normal.cov_object
    whitener, out = covariance.whiten(np.eye(p)).T, np.empty(n)
    for part in blocks(n, p, max(2**14, 256 * p)):
        gaps = whitener @ np.subtract(X[part].T, normal.mean[:, None], order="C")
        np.einsum("ji,ji->i", gaps, gaps, out=out[part])
    out += float(covariance.log_pdet) + p * math.log(2 * math.pi)
    out *= -0.5
    return out


def draw(distribution: Any, n: int, rng: np.random.Generator) -> np.ndarray:
    """Return n random rows, of shape (n, p), for n of at least 1."""
    # SciPy checks and decomposes the matrix anew for each sample, which takes as long
    # as fitting a classifier.
    if type(distribution) is FrozenNormal:
        points = normal_noise(distribution.cov, n, rng)
        points += distribution.mean
        return points
    if type(distribution) is FrozenT:
        points = normal_noise(distribution.shape, n, rng)
        if (df := distribution.df) < np.inf:
            points *= np.sqrt(df / rng.chisquare(df, (n, 1)))
        points += distribution.loc
        return points
    if getattr(type(distribution), "rvs", None) is Distribution.rvs:
        return distribution._draw(n, rng)
    points = distribution.rvs(size=n, random_state=rng)
    return np.asarray(points, dtype=np.float64).reshape(n, -1)


def normal_noise(cov: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Return n normal rows of mean zero, in column order: NumPy is slow along rows."""
    root, singular = dpotrf(cov, lower=True)
    if singular:
        variances, axes = np.linalg.eigh(cov)
        variances[variances < 1e-14 * variances[-1]] = 0
        root = axes * np.sqrt(variances)
    return (root @ rng.standard_normal((len(cov), n))).T


def finite_array(values: ArrayLike, name: str, ndmin: int) -> np.ndarray:
    """Return a parameter as a new array of finite numbers."""
    try:
        array = np.array(values, dtype=np.float64, ndmin=ndmin)
        if np.isfinite(array).all():
            return array
    except (TypeError, ValueError):
        pass
    raise ValueError(f"`{name}` must be an array of finite numbers; got {values!r}.")
