"""Bayes' rule: from class scores to posteriors and decisions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ._compute import blocks, first_true, log_softmax, softmax
from ._validation import (
    Sample,
    check_costs,
    check_features,
    check_priors,
    check_sample,
    check_weights,
    encode_labels,
    listing,
    require_memory,
    require_same_type,
)

Reading = Callable[[np.ndarray], np.ndarray]

_TIE = 1e-11  # scores this close are equal but for rounding
_DOUBT = 1e-7  # and this close, a shortcut and a refit might order them differently


@contextmanager
def all_or_nothing(estimator: BaseEstimator) -> Iterator[None]:
    """Put an estimator back as it was if fitting it fails."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        vars(estimator).clear()
        vars(estimator).update(before)
        raise


class BayesClassifier(ClassifierMixin, BaseEstimator):
    """Base of every classifier: owns labels, weights, priors and costs.

    A family implements `_fit` and `_log_scores`. Scores are laid out with the classes
    first, (K, n), so that NumPy reduces over them at full speed.
    """

    priors: Any
    costs: Any
    # True if the family converts X block by block, so needs no float64 copy of it.
    _streams: ClassVar[bool] = False

    def _fit(self, sample: Sample) -> None:
        """Estimate the densities. `classes_` and `priors_` are already set."""
        raise NotImplementedError

    def _finish(self) -> None:
        """Derive from the fit what users see, which leave-one-out does not need."""

    def _log_scores(self, X: np.ndarray) -> np.ndarray:
        """Return a new (K, n) array of log densities, up to a constant for each row."""
        raise NotImplementedError

    def _pull_in(self, X: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return the scores, redone from nearer in for queries too far to compare."""
        return scores

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the rule to labelled rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numeric features.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Frequencies: weight 3 equals the row three times. Weights that average
            less than 1 are read as proportions.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._fit_rows(X, y, sample_weight)
        return self

    def _fit_rows(
        self, X: Any, y: Any, sample_weight: Any = None, *, finish: bool = True
    ) -> Sample:
        with all_or_nothing(self):
            sample = check_sample(self, X, y, sample_weight, native=self._streams)
            self._set_classes(sample.classes, sample.sizes)
            if sample_weight is not None:
                sample = sample.without_empty_classes()
                if not self._streams and not sample.weights.all():
                    sample = sample.take(sample.weights > 0)
            self._fit(sample)
            if finish:
                self._finish()
        return sample

    def _set_classes(
        self, classes: np.ndarray, sizes: np.ndarray, keep_empty: bool = False
    ) -> None:
        """Store the classes, with their priors and costs.

        A class without weight is dropped, or with ``keep_empty`` given a prior of 0.
        """
        filled = sizes > 0
        n_filled = np.count_nonzero(filled)
        if n_filled < 2 and not keep_empty:
            raise ValueError(
                f"y has only one class, {listing(classes[filled])}. Give rows, with "
                "positive weight, from at least two."
            )
        priors = check_priors(self.priors, classes, sizes)
        costs = check_costs(self.costs, classes)
        if n_filled < len(classes):
            priors = priors * filled
            if not priors.any():
                raise ValueError("`priors` is zero for every class that has weight.")
            kept = filled | keep_empty
            classes, priors = classes[kept], priors[kept] / priors.sum()
            costs = None if costs is None else costs[np.ix_(kept, kept)]
        self.classes_, self.priors_, self.costs_ = classes, priors, costs

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class of least expected cost; ties go to the first class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels. Without `costs`, the most probable class.
        """
        return self._read_posteriors(X, self._choose)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the posterior probability of each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities, in the order of `classes_`.
        """
        return self._read_posteriors(X, softmax).T

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Return log posterior probabilities, which do not underflow.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Log probabilities, in the order of `classes_`.
        """
        return self._read_posteriors(X, log_softmax).T

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the share of rows that `predict` gets right.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to classify.
        y : array-like of shape (n_samples,)
            Their labels, of any type that `fit` takes.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the rows.

        Returns
        -------
        float
            The accuracy.
        """
        predicted = self.predict(X)
        labels, codes = encode_labels(y, len(predicted))
        require_same_type(labels, self.classes_)
        weights = check_weights(sample_weight, len(codes))
        return float(np.average(predicted == labels[codes], weights=weights))

    def _require_fit(self) -> None:
        if "classes_" not in vars(self):  # much quicker than scikit-learn's check
            check_is_fitted(self, "classes_")

    def _check_queries(self, X: Any, *, finite: bool = True) -> np.ndarray:
        self._require_fit()
        queries = check_features(
            self, X, reset=False, native=self._streams, finite=finite
        )
        size = 2 * len(queries) * len(self.classes_)
        require_memory(
            size, "Scoring every class of every row", "Pass fewer at a time."
        )
        return queries

    def _read_posteriors(self, X: Any, read: Reading) -> np.ndarray:
        """Return ``read`` of the (K, n) unnormalised log posteriors.

        It may overwrite them, and must treat each query alone, along the last axis.
        """
        queries = self._check_queries(X)
        with np.errstate(all="ignore"):
            return read(self._posterior_scores(queries))

    def _posterior_scores(self, X: np.ndarray) -> np.ndarray:
        scores = self._pull_in(X, self._log_scores(X))
        scores += np.log(self.priors_)[:, None]
        return scores

    def _choose(self, scores: np.ndarray) -> np.ndarray:
        """Return the first class that is best but for rounding."""
        merits = self._merits(scores)
        two = len(merits) == 2
        best = merits[1] if two else merits.max(axis=0)
        enough = best - _TIE * (1 + 1e-4 * np.abs(best))
        return self.classes_.take(
            merits[0] < enough if two else first_true(merits >= enough)
        )

    def _merits(self, scores: np.ndarray) -> np.ndarray:
        """Return what `predict` maximises over the first axis, on a log scale."""
        if self.costs_ is None:
            return scores
        risks = np.tensordot(self.costs_.T, softmax(scores.copy()), 1)
        return -np.log(np.maximum(risks, 1e-320))

    # Shortcuts for skdisc.model_selection. A family that has them defines
    # `_left_out_densities` and `_resampled_densities`.

    def _leave_one_out(
        self, X: Any, y: Any, *, rescaled: bool = False
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Return what refitting without each row would say of that row.

        The estimator is left half fitted, so call this on a copy.

        Returns class positions (n,), posteriors (n, K) and a mask (n,) of the rows
        that must be refitted after all; or None if these settings have no shortcut.
        ``rescaled`` says that each refit would first shift and scale the columns.
        """
        if not self._has_shortcuts(rescaled):
            return None
        sample = self._fit_rows(X, y, finish=False)
        with np.errstate(all="ignore"):
            scores = self._left_out_densities(sample)
            if scores is None:
                return None
            own = sample.codes == np.arange(len(self.classes_))[:, None]
            scores += self._log_priors(sample.sizes[:, None] - own)
            codes, unsure = self._decide(scores)
            return codes, softmax(scores).T, unsure | (sample.sizes < 2)[sample.codes]

    def _bootstrap(
        self, X: Any, y: Any, counts: np.ndarray, *, rescaled: bool = False
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Fit, and return what a refit to each resample would say of the rows left out.

        ``counts`` (B, n) holds the copies of each row in each resample. Returns class
        positions (B, n), meaningful where the count is 0, and a mask (B,) of the
        resamples that must be refitted after all; or None, as `_leave_one_out` does.
        """
        if not self._has_shortcuts(rescaled):
            return None
        sample = self._fit_rows(X, y)
        codes = np.empty(counts.shape, dtype=np.min_scalar_type(len(self.classes_)))
        refit = np.empty(len(counts), dtype=bool)
        n, p = sample.X.shape
        for part in blocks(len(counts), len(self.classes_) * max(n, p * p), 2**20):
            weights = counts[part].astype(np.float64)
            sizes = np.stack([weights[:, rows].sum(axis=1) for rows in sample.members])
            with np.errstate(all="ignore"):
                scores = self._resampled_densities(sample, weights)
                if scores is None:
                    return None
                scores += self._log_priors(sizes)[:, :, None]
                codes[part], unsure = self._decide(scores)
            refit[part] = (unsure & (weights == 0)).any(axis=1) | ~sizes.all(axis=0)
        return codes, refit

    def _shortcuts_apply(self, rescaled: bool) -> bool:
        """Say whether the parameters allow a shortcut."""
        return False

    def _left_out_densities(self, sample: Sample) -> np.ndarray | None:
        """Return (K, n) leave-one-out log densities, NaN where a refit must decide."""
        raise NotImplementedError

    def _resampled_densities(
        self, sample: Sample, counts: np.ndarray
    ) -> np.ndarray | None:
        """Return (K, B, n) log densities, NaN where a refit must decide."""
        raise NotImplementedError

    def _has_shortcuts(self, rescaled: bool) -> bool:
        # A subclass that overrides any method may no longer be the rule we know.
        lineage = type(self).__mro__
        ours = next(c for c in lineage if c.__module__.startswith("skdisc."))
        for owner in (self, *lineage[: lineage.index(ours)]):
            for name in vars(owner):
                inherited = getattr(ours, name, None)
                if callable(inherited) and not name.startswith(("__", "set_")):
                    return False
        return self._shortcuts_apply(rescaled)

    def _log_priors(self, sizes: np.ndarray) -> np.ndarray:
        """Return the log priors, up to a constant, of refits with these class sizes."""
        return np.log(sizes if self.priors is None else self.priors_[:, None])

    def _decide(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return decisions, and a mask of those that rounding could have changed."""
        merits = self._merits(scores)
        best = merits.max(axis=0)
        codes = np.zeros(best.shape, dtype=np.min_scalar_type(len(merits)))
        rivals = np.zeros(best.shape, dtype=codes.dtype)
        top = best if merits is scores else scores.max(axis=0)
        best -= _DOUBT * (1 + np.abs(top))
        for code, merit in enumerate(merits):
            near = merit >= best
            rivals += near
            codes += near * codes.dtype.type(code)
        return np.minimum(codes, len(merits) - 1), rivals != 1


class DensityClassifier(BayesClassifier):
    """A Bayes classifier whose scores are normalised densities."""

    def _log_densities(self, X: np.ndarray) -> np.ndarray:
        """Return (K, n) log densities; override if `_log_scores` omits a constant."""
        return self._log_scores(X)

    def predict_joint_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Return log prior + log class density.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to score.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Joint log probabilities, in the order of `classes_`.
        """
        queries = self._check_queries(X)
        with np.errstate(all="ignore"):
            # NaN, from overflow far away, becomes -inf.
            densities = np.fmax(self._log_densities(queries), -np.inf)
            return densities.T + np.log(self.priors_)
