"""The .632 and .632+ estimates as a score for scikit-learn's searches."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import accuracy_score

from .._validation import as_generator, check_integer
from ._bootstrap import bootstrap_error
from ._notices import collecting
from ._rows import fingerprints, take
from ._splitters import WholeSample

_PROBES = 500  # rows on which two fits are compared
_REFITS = 200  # that an unseeded fit must stand far from, before it is refused


def point632(
    n_splits: int = 200, *, plus: bool = True, random_state: Any = None
) -> dict[str, Any]:
    """Return the arguments that make scikit-learn score by the .632+ bootstrap.

    Unpack the result into `cross_val_score`, `cross_validate`, `GridSearchCV` or
    `RandomizedSearchCV`. There is one score, an accuracy: exactly 1 minus the estimate
    of `bootstrap_error` with the same seed. All candidates share the resamples. On any
    other rows, as in ``search.score`` or an outer loop, the score is plain accuracy.

    Fit parameters, `groups`, `FrozenEstimator`, `learning_curve` and halving searches
    are refused, as the score would describe some other model.

    Parameters
    ----------
    n_splits : int, default=200
        Number of stratified resamples.
    plus : bool, default=True
        False gives the plain .632 estimate, which flatters rules that overfit.
    random_state : int, RandomState or Generator, default=None
        Seeds the resamples, and any unseeded part of the estimator.

    Returns
    -------
    dict
        ``cv``, ``scoring`` and ``error_score``. They work only together.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import cross_val_score
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.model_selection import point632
    >>> X, y = load_iris(return_X_y=True)
    >>> cross_val_score(LinearDiscriminant(), X, y, **point632(random_state=0)).round(2)
    array([0.98])
    """
    rng = as_generator(random_state)
    seed = random_state if isinstance(random_state, Integral) else rng.integers(2**63)
    return {
        "cv": WholeSample(),
        "scoring": Point632Scorer(check_integer(n_splits, "n_splits"), plus, int(seed)),
        # Otherwise a refusal would become NaN, and a search would carry on.
        "error_score": "raise",
    }


@dataclass(frozen=True)
class Point632Scorer:
    """Bootstraps the sample that `WholeSample` hands it; otherwise gives accuracy."""

    n_splits: int
    plus: bool
    seed: int

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        if not _is_mirrored(X, np.ravel(y)):
            return float(accuracy_score(y, estimator.predict(X)))
        rows = np.arange(len(y) // 2)
        X, y = take(X, rows), take(y, rows)
        with collecting():  # the caller's own fit has given these warnings
            plain = _is_plain_fit(estimator, X, y)
        if not plain:
            raise ValueError(
                "point632 refits the estimator to resamples of the whole sample, but "
                "was handed one fitted in some other way: with fit parameters such as "
                "sample_weight, or to part of the rows as in learning_curve. Use "
                "cv=StratifiedBootstrap() for those. If neither applies, give the "
                "estimator a random_state."
            )
        result = bootstrap_error(
            estimator, X, y, cv=self.n_splits, random_state=self.seed, progress=False
        )
        return 1 - (result.point632_plus if self.plus else result.point632)


def _is_mirrored(X: Any, y: np.ndarray) -> bool:
    if len(y) % 2 or len(y) < 2 * WholeSample.MIN_ROWS:
        return False
    if (y != y[::-1]).any() or (y == y[0]).all():
        return False
    rows = fingerprints(X)
    return np.array_equal(rows, rows[::-1], equal_nan=True)


def _is_plain_fit(fitted: Any, X: Any, y: Any) -> bool:
    """Say whether ``fitted`` could have come from ``fit(X, y)``.

    It must be about as near to a refit as refits are to each other. For a
    deterministic estimator that means equal, and one refit settles it.
    """
    probes = take(X, np.arange(0, len(y), -(-len(y) // _PROBES)))

    def answers(model: Any) -> np.ndarray:
        for method in ("predict_proba", "decision_function"):
            if hasattr(model, method):
                return np.nan_to_num(getattr(model, method)(probes))
        return np.ravel(model.predict(probes))[:, None] == np.unique(y)

    def refitted() -> np.ndarray:
        return answers(clone(fitted).fit(X, y)) * 1.0

    given, first = answers(fitted), refitted()
    if given.shape != first.shape:
        return False
    gap = np.abs(given - first).mean()
    return bool(gap <= 1e-6 * np.abs(first).mean()) or any(
        gap <= 2 * np.abs(refitted() - first).mean() for _ in range(_REFITS)
    )
