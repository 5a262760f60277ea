"""Inner folds that keep the copies of a row together."""

from collections.abc import Iterator
from copy import copy
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import (
    BaseCrossValidator,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
    check_cv,
)

from ._rows import count_rows, fingerprints, take
from ._splitters import Split, WholeSample


class CopiesTogether(BaseCrossValidator):
    """Apply ``cv`` to the distinct rows of a resample; copies follow their row.

    Otherwise a search would be tested on copies of its training rows, and would
    choose whatever memorises them. ``origin`` is the source row of each row of the
    resample, and ``groups`` its group, if any. ``seed`` serves an unseeded ``cv``.
    """

    def __init__(
        self, cv: Any, origin: np.ndarray, groups: np.ndarray | None, seed: int | None
    ) -> None:
        self.cv = cv
        self.origin = origin
        self.groups = groups
        self.seed = seed

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Generate the inner folds."""
        splitter, distinct, first, source = self._reduce(X, y)
        for train, test in splitter.split(*distinct):
            if isinstance(splitter, WholeSample):
                # Its scorer draws resamples of its own, and cannot tell copies apart.
                yield first[train], first[test]
            else:
                yield _follow(train, source), _follow(test, source)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of inner folds."""
        if X is None:
            return self._splitter(None, None).get_n_splits()
        splitter, distinct, _, _ = self._reduce(X, y)
        return splitter.get_n_splits(*distinct)

    def _reduce(self, X: Any, y: Any) -> tuple[Any, tuple, np.ndarray, np.ndarray]:
        # A search within a search sees only some rows, and knows copies by content.
        whole = count_rows(X) == len(self.origin)
        identity = self.origin if whole else fingerprints(X)
        groups = self.groups if whole else None
        if groups is not None and _ignores_groups(self.cv):
            identity, groups = groups, None  # one row stands for each group
        _, first, source = np.unique(identity, return_index=True, return_inverse=True)
        order = first.argsort()
        first, source = first[order], order.argsort()[source]
        labels = None if y is None else take(y, first)
        groups = None if groups is None else groups[first]
        distinct = (take(X, first), labels, groups)
        return self._splitter(labels, groups), distinct, first, source

    def _splitter(self, y: Any, groups: np.ndarray | None) -> Any:
        cv = self.cv
        if isinstance(cv, Real) and not isinstance(cv, Integral):
            cv = StratifiedShuffleSplit(1, test_size=cv)
        elif y is not None and (cv is None or isinstance(cv, Integral)):
            # A small resample may have fewer distinct rows than there are folds.
            largest = np.unique(np.ravel(y), return_counts=True)[1].max()
            cv = min(5 if cv is None else int(cv), max(int(largest), 2))
        cv = check_cv(cv, y, classifier=True)
        if groups is not None and type(cv) in (KFold, StratifiedKFold):
            cv = StratifiedGroupKFold(
                cv.n_splits, shuffle=cv.shuffle, random_state=cv.random_state
            )
        if is_unseeded(cv):
            cv = copy(cv)
            cv.random_state = self.seed
        return cv


def _ignores_groups(cv: Any) -> bool:
    """Say whether a splitter neither takes groups nor has a twin that does."""
    if cv is None or isinstance(cv, Integral) or type(cv) in (KFold, StratifiedKFold):
        return False
    return not (isinstance(cv, WholeSample) or "Group" in type(cv).__name__)


def is_unseeded(cv: Any) -> bool:
    """Say whether a splitter gives different folds every time."""
    if isinstance(cv, WholeSample):
        return False
    return getattr(cv, "shuffle", True) and getattr(cv, "random_state", 0) is None


def _follow(chosen: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Return each row as many times as its source was chosen."""
    times = np.bincount(chosen, minlength=source.max() + 1)
    return np.arange(len(source)).repeat(times[source])
