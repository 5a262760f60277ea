"""The kernel density classifier."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._base import DensityClassifier
from .._compute import Frame, blocks, log_sum
from .._validation import Sample, check_choice, check_number, require_memory
from ._auto import automatic_kernels
from ._average import Average
from ._classical import SELECTORS, classical_kernels
from ._densities import Kernels
from ._evaluation import bounded_scores, exact_scores
from ._explicit import explicit_kernels
from ._resampling import left_out_densities, resampled_densities

# Further than this many times the data's extent, rounding hides which row is nearest.
_REACH = 1e7


class KernelDensityClassifier(DensityClassifier):
    """Bayes' rule on a Gaussian kernel density estimate of each class.

    By default it tunes itself. It tries rules that run from nearest neighbours to
    linear and quadratic discriminant analysis, on the features as given, with skewed
    features straightened, and with irrelevant ones weighted down. Each is scored and
    calibrated by leave-one-out, and the posteriors of up to four are averaged. Nothing
    is random, and features need no scaling.

    Parameters
    ----------
    bandwidth : str, float, array-like or mapping, default="auto"
        - "auto": chosen to classify well, as above.
        - "normal_reference": sd (4 / ((p + 2) n_k))^(1 / (p + 4)), as in R's sm and ks.
        - "likelihood_cv", "least_squares_cv", "plug_in": chosen to estimate each
          class's density well.
        - A number or vector: the kernel's standard deviations, in the data's units.
        - A matrix: the kernel's covariance.
        - A mapping from each label to a number, vector or matrix.
    bandwidth_factor : float, default=1.0
        Multiplies the kernel's standard deviations. This is the parameter to search.
    shape : {"diagonal", "full"}, default="diagonal"
        Whether the named selectors, other than "auto", may tilt the kernel.
    priors : "equal", mapping, Series or sequence, default=None
        Class probabilities, by label or in the order of `classes_`. None takes the
        classes' shares of the sample.
    costs : array-like or DataFrame of shape (n_classes, n_classes), default=None
        ``costs[true, predicted]``; `predict` minimises the expected cost.
    tol : float, default=0.0
        Largest absolute error allowed in any posterior. Above 0, large problems with up
        to three features take linear time.
    n_jobs : int, default=None
        Threads for predicting. -1 uses every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted labels.
    priors_ : ndarray of shape (n_classes,)
        Priors used.
    feature_importances_ : ndarray of shape (n_features,)
        Under "auto": each feature's share of the relevance weights.
    transformed_features_ : ndarray of int
        Under "auto": positions of the features that the "transformed" rules straighten.

    Notes
    -----
    Under "auto", `predict_joint_log_proba` is the log of the averaged posterior plus
    the log density of the row, which comes from the rule that `bandwidths_` describes.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skdisc import KernelDensityClassifier
    >>> X, y = make_moons(400, noise=0.2, random_state=0)
    >>> model = KernelDensityClassifier().fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.95
    True
    """

    def __init__(
        self,
        bandwidth: Any = "auto",
        *,
        bandwidth_factor: float = 1.0,
        shape: str = "diagonal",
        priors: Any = None,
        costs: Any = None,
        tol: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.bandwidth_factor = bandwidth_factor
        self.shape = shape
        self.priors = priors
        self.costs = costs
        self.tol = tol
        self.n_jobs = n_jobs

    def _fit(self, sample: Sample) -> None:
        factor = check_number(self.bandwidth_factor, "bandwidth_factor", 1e-30, 1e30)
        shape = check_choice(self.shape, "shape", ("diagonal", "full"))
        self._check_prediction_parameters()
        for name in ("feature_importances_", "transformed_features_", "_table"):
            if hasattr(self, name):  # left by an earlier fit under "auto"
                delattr(self, name)
        self._model: Kernels | Average
        if not isinstance(self.bandwidth, str):
            self._model = self._density = explicit_kernels(
                sample, self.bandwidth, factor
            )
            self._plain = True
        elif check_choice(self.bandwidth, "bandwidth", ("auto", *SELECTORS)) != "auto":
            self._density, self._plain = classical_kernels(
                sample, self.bandwidth, shape, factor
            )
            self._model = self._density
        else:
            choice = automatic_kernels(sample, factor)
            self._model, self._density, self._table = choice[:3]
            self.feature_importances_ = choice.relevance
            self.transformed_features_ = choice.warp.columns
        frame = self._density.frame
        radius = max(
            np.abs(frame.standardize(sample.X[part])).max(initial=1)
            for part in blocks(*sample.X.shape)
        )
        self._extent = Frame(frame.center, frame.scale * radius)

    def _check_prediction_parameters(self) -> None:
        check_number(self.tol, "tol", 0, 1)
        if not (
            self.n_jobs is None or (isinstance(self.n_jobs, Integral) and self.n_jobs)
        ):
            raise ValueError(
                f"`n_jobs` must be None or a whole number other than 0; got "
                f"{self.n_jobs!r}."
            )

    @property
    def bandwidths_(self) -> np.ndarray:
        """Kernel covariances, (n_classes, n_features, n_features).

        Entries of a column that is ignored, being constant, are zero. Under "auto"
        these belong to the best single rule on the features as given.
        """
        self._require_fit()
        require_memory(
            (2 * len(self.classes_) + 2) * self.n_features_in_**2,
            "`bandwidths_`",
            "Predictions do not need it.",
        )
        return self._density.covariances()

    @property
    def rules_(self) -> pd.DataFrame:
        """Under "auto": a row for each rule of the average, with its settings."""
        if "_table" not in vars(self):
            raise AttributeError('`rules_` exists after a fit with bandwidth="auto".')
        return pd.DataFrame(self._table)

    def _scores(self, model: Kernels | Average, X: np.ndarray) -> np.ndarray:
        self._check_prediction_parameters()
        if self.tol > 0:
            return bounded_scores(model, X, self.priors_, self.tol, self.n_jobs)
        return exact_scores(model, X, self.n_jobs)

    def _log_scores(self, X: np.ndarray) -> np.ndarray:
        return self._scores(self._model, self._extent.pull_in(X, _REACH))

    def _log_densities(self, X: np.ndarray) -> np.ndarray:
        densities = self._scores(self._density, X)
        if not isinstance(self._model, Average):
            return densities
        scores, log_priors = self._log_scores(X), np.log(self.priors_)[:, None]
        return scores - log_sum(scores + log_priors) + log_sum(densities + log_priors)

    def _shortcuts_apply(self, rescaled: bool) -> bool:
        if isinstance(self.bandwidth, str):
            return self.bandwidth == "normal_reference" and self.tol == 0
        return not rescaled and self.tol == 0

    def _reference(self) -> float | None:
        return self.bandwidth_factor if isinstance(self.bandwidth, str) else None

    def _left_out_densities(self, sample: Sample) -> np.ndarray | None:
        if not (self._plain and self._density.means.size):
            return None
        return left_out_densities(sample, self._density, self._reference())

    def _resampled_densities(
        self, sample: Sample, counts: np.ndarray
    ) -> np.ndarray | None:
        if not (self._plain and self._density.means.size):
            return None
        return resampled_densities(sample, counts, self._density, self._reference())
