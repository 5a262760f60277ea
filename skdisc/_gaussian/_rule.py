"""What the linear and the quadratic rule share."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from .._base import DensityClassifier, all_or_nothing
from .._compute import Spread, unwhiten
from .._covariance import (
    Coordinates,
    Summary,
    choose_coordinates,
    combine,
    describe,
    fit_normals,
    relabel,
    require_matrices,
    summarize,
)
from .._validation import (
    Sample,
    check_choice,
    check_number,
    check_sample,
    encode_labels,
    listing,
    require_same_type,
    warn,
)
from ._resampling import left_out_densities, resampled_densities
from ._robust import estimated_moments
from ._tuning import choose_regularization


def check_share(value: Any, name: str) -> float | str:
    """Return a pooling or shrinkage: a number from 0 to 1, or "auto"."""
    if value is None:
        return 0.0
    if isinstance(value, str) and value == "auto":
        return value
    return check_number(value, name, 0, 1, otherwise='"auto" or None')


def _needs_only_moments(rule: "GaussianRule") -> bool:
    if not rule._moments_suffice():
        raise AttributeError(
            '`partial_fit` keeps only moments, but "auto" and `covariance_estimator` '
            "need all the rows. Give numbers, or use `fit`."
        )
    return True


class GaussianRule(DensityClassifier):
    """Base of the rules with normal classes."""

    shrinkage: Any
    rule: Any
    covariance_estimator: Any
    _streams = True
    _spread: ClassVar[Spread]

    def _pooling(self) -> float | str:
        raise NotImplementedError

    def _moments_suffice(self) -> bool:
        """Say whether no setting needs the rows themselves."""
        shares = getattr(self, "pooling", None), self.shrinkage
        return self.covariance_estimator is None and not any(
            isinstance(share, str) for share in shares
        )

    def _fit(self, sample: Sample) -> None:
        if self.covariance_estimator is None:
            summary = summarize(sample, self._spread)
        else:
            summary = estimated_moments(sample, self.covariance_estimator, self._spread)
        self._declared, self._remarks = False, ""
        self._estimate(summary, sample)

    @available_if(_needs_only_moments)
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add rows, with the same result as one `fit` to all rows so far.

        Not available with "auto" or a `covariance_estimator`, which need every row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            More rows.
        y : array-like of shape (n_samples,)
            Their labels.
        classes : array-like of shape (n_classes,), default=None
            Every label that will occur. A class not yet seen has probability 0. If
            None, `classes_` grows as labels arrive.
        sample_weight : array-like of shape (n_samples,), default=None
            Frequencies, as in `fit`.

        Returns
        -------
        self
            The updated classifier.
        """
        with all_or_nothing(self):
            first = "classes_" not in vars(self)
            sample = check_sample(self, X, y, sample_weight, native=True, reset=first)
            if first:
                self._declared, self._remarks = False, ""
            known = self._widen_classes(sample.classes, classes, first)
            codes = np.searchsorted(known, sample.classes)[sample.codes]
            sample = replace(sample, codes=codes, classes=known)
            if first:
                summary = summarize(sample, self._spread)
            else:
                sources = np.full(len(known), -1)
                sources[np.searchsorted(known, self.classes_)] = range(
                    len(self.classes_)
                )
                old = relabel(self._summary, sources, self._spread)
                summary = combine(old, sample, self._spread)
            self._set_classes(known, summary.sizes, keep_empty=True)
            self._estimate(summary, sample)
            self._finish()
        return self

    def _widen_classes(self, found: np.ndarray, given: Any, first: bool) -> np.ndarray:
        known = found if first else self.classes_
        require_same_type(found, known)
        seen = np.union1d(known, found)
        if given is not None:
            known, self._declared = encode_labels(given)[0], True
        elif not self._declared:
            return seen
        allowed = set(known.tolist())
        if strangers := [label for label in seen.tolist() if label not in allowed]:
            raise ValueError(
                f"y has {listing(strangers, 'label')}, which `classes` lacks. List "
                "every label in `classes`."
            )
        return known

    def _estimate(self, summary: Summary, sample: Sample) -> None:
        pooling, shrinkage = self._pooling(), check_share(self.shrinkage, "shrinkage")
        rule = check_choice(self.rule, "rule", ("plug_in", "predictive"))
        self._summary, present = summary, summary.rows > 0
        all_present = np.count_nonzero(present) == len(present)
        if not all_present:
            summary = relabel(summary, np.flatnonzero(present), self._spread)
        coordinates = choose_coordinates(summary, self._spread, sample.X)
        if isinstance(pooling, str) or isinstance(shrinkage, str):
            pooling, shrinkage = self._tune(sample, coordinates, pooling, shrinkage)
        normals, poolings = fit_normals(
            coordinates, pooling, shrinkage, rule == "predictive"
        )
        borrowers = self.classes_[present][poolings != pooling]
        rescue = normals.shrinkage * (normals.shrinkage != shrinkage)
        remarks = describe(sample, coordinates, borrowers, rescue)
        if remarks and remarks != self._remarks:
            advice = "Set `pooling` to choose how much. " * bool(len(borrowers))
            advice += 'Set `shrinkage` to a number or "auto" to choose.' * bool(rescue)
            warn((remarks + advice).strip())
        self._remarks = remarks
        # Shortcuts need the plain case, and these moments.
        self._moments = (
            None if remarks or coordinates.short is not None else coordinates.moments
        )
        self.means_, self.shrinkage_ = coordinates.means, normals.shrinkage
        if not all_present:
            # A class not yet seen has prior 0, so any density will do for it.
            stand_in = np.maximum(present.cumsum() - 1, 0)
            normals, poolings = normals.reorder(stand_in), poolings[stand_in]
            self.means_ = np.where(present[:, None], self.means_[stand_in], np.nan)
        self._normals, self._poolings = normals, (pooling, poolings)

    def _tune(
        self,
        sample: Sample,
        coordinates: Coordinates,
        pooling: float | str,
        shrinkage: float | str,
    ) -> tuple[float, float]:
        if self.covariance_estimator is not None:
            raise ValueError(
                '"auto" leaves rows out of the ordinary covariance, so cannot be used '
                "with `covariance_estimator`. Give a number, or use GridSearchCV."
            )
        return choose_regularization(sample, coordinates, pooling, shrinkage)

    def _log_scores(self, X: np.ndarray) -> np.ndarray:
        return self._normals.log_densities(X)

    def _pull_in(self, X: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if not -1e250 < scores.min() <= scores.max() < 1e250:
            far = ~(np.abs(scores).max(axis=0) < 1e250)
            scores[:, far] = self._log_scores(
                self._normals.frame.pull_in(X[far], 1e100)
            )
        return scores

    def _covariances(self) -> np.ndarray:
        self._require_fit()
        normals = self._normals
        require_matrices(len(normals.whiteners), self.n_features_in_, self._spread)
        return normals.frame.covariances(unwhiten(normals.whiteners), normals.shrinkage)

    def _shortcuts_apply(self, rescaled: bool) -> bool:
        return self._moments_suffice()

    def _left_out_densities(self, sample: Sample) -> np.ndarray | None:
        if self._moments is None:
            return None
        return left_out_densities(
            sample, self._moments, self._normals, float(self._pooling())
        )

    def _resampled_densities(
        self, sample: Sample, counts: np.ndarray
    ) -> np.ndarray | None:
        if self._moments is None:
            return None
        return resampled_densities(
            sample, counts, self._moments, self._normals, float(self._pooling())
        )
