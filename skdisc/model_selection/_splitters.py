"""Bootstrap resamples, as scikit-learn splitters and as counts of copies."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from .._compute import blocks
from .._validation import as_generator, check_integer, warn
from ._rows import count_rows, encode_groups

Split = tuple[np.ndarray, np.ndarray]

# A larger stratum is drawn whole less than once in 1e10 resamples.
_SMALL_STRATUM = 25


def draw_counts(
    strata: np.ndarray, n_splits: int, rng: np.random.Generator, unit: str
) -> Iterator[np.ndarray]:
    """Yield blocks (b, n) of the copies of each unit, drawn within ``strata``.

    Every stratum of two or more units leaves at least one out.
    """
    n, sizes = len(strata), np.bincount(strata)
    if sizes.max(initial=0) < 2:
        raise ValueError(f"No resample can leave anything out: give at least 2 {unit}.")
    rank = strata.argsort(kind="stable").argsort()
    starts = sizes.cumsum() - sizes
    first, size = starts.repeat(sizes), sizes.repeat(sizes).astype(np.float64)
    small = (sizes > 1) & (sizes <= _SMALL_STRATUM)

    def draw(b: int) -> np.ndarray:
        picks = rng.random((b, n))
        picks *= size
        cells = picks.astype(np.intp)
        cells += first
        cells += n * np.arange(b)[:, None]
        return np.bincount(cells.ravel(), minlength=b * n).astype("u1").reshape(b, n)

    for part in blocks(n_splits, n):
        counts = draw(part.stop - part.start)
        while small.any():
            whole = small & (np.minimum.reduceat(counts, starts, axis=1) > 0)
            again = np.flatnonzero(whole.any(axis=1))
            if not len(again):
                break
            redrawn = whole[again].repeat(sizes, axis=1)
            counts[again] = np.where(redrawn, draw(len(again)), counts[again])
        yield counts.take(rank, axis=1)


def as_split(counts: np.ndarray) -> Split:
    """Return the rows drawn, each as often as it was drawn, and the rows left out."""
    return np.arange(len(counts)).repeat(counts), np.flatnonzero(counts == 0)


class BaseBootstrap(BaseCrossValidator):
    """What the three bootstrap splitters share."""

    def __init__(self, n_splits: int = 200, *, random_state: Any = None) -> None:
        self.n_splits = check_integer(n_splits, "n_splits")
        self.random_state = random_state

    def _counts(self, n_rows: int, y: Any, groups: Any) -> Iterator[np.ndarray]:
        """Yield blocks (b, n) of the copies of each row."""
        raise NotImplementedError

    def _draw(self, strata: np.ndarray, unit: str) -> Iterator[np.ndarray]:
        return draw_counts(strata, self.n_splits, as_generator(self.random_state), unit)

    def _ignore(self, groups: Any) -> None:
        if groups is not None:
            warn(
                f"{type(self).__name__} ignores `groups`. Use GroupBootstrap to keep "
                "each group together."
            )

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Generate the resamples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Only the number of rows is used.
        y : array-like of shape (n_samples,), default=None
            Class labels, for `StratifiedBootstrap`.
        groups : array-like of shape (n_samples,), default=None
            Group labels, for `GroupBootstrap`.

        Yields
        ------
        train : ndarray
            The rows drawn, in order, each as often as it was drawn.
        test : ndarray
            The rows left out; never empty.
        """
        for block in self._counts(count_rows(X), y, groups):
            yield from map(as_split, block)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of resamples.

        Parameters
        ----------
        X, y, groups : object
            Ignored.

        Returns
        -------
        int
            `n_splits`.
        """
        return self.n_splits


class Bootstrap(BaseBootstrap):
    """Train on n rows drawn with replacement, and test on the rows left out.

    About 37% of the rows are left out of each resample. A rare class can be missing
    from either side; `StratifiedBootstrap` prevents that.

    Parameters
    ----------
    n_splits : int, default=200
        Number of resamples.
    random_state : int, RandomState or Generator, default=None
        An integer gives the same resamples at every call of `split`.

    Examples
    --------
    >>> from skdisc.model_selection import Bootstrap
    >>> train, test = next(Bootstrap(random_state=0).split(range(10)))
    >>> len(train), sorted({*train, *test}) == list(range(10))
    (10, True)
    """

    def _counts(self, n_rows: int, y: Any, groups: Any) -> Iterator[np.ndarray]:
        self._ignore(groups)
        return self._draw(np.zeros(n_rows, dtype=np.intp), "rows")


class StratifiedBootstrap(BaseBootstrap):
    """Draw with replacement within each class, and test on the rows left out.

    Every resample has the class sizes of the data. A class that happens to be drawn
    whole is drawn again, so every class of two or more rows is in every test set too,
    and scores such as log loss and AUC are always defined.

    Parameters
    ----------
    n_splits : int, default=200
        Number of resamples.
    random_state : int, RandomState or Generator, default=None
        An integer gives the same resamples at every call of `split`.

    Examples
    --------
    >>> import numpy as np
    >>> from skdisc.model_selection import StratifiedBootstrap
    >>> y = np.repeat([0, 1], [17, 3])
    >>> train, test = next(StratifiedBootstrap(random_state=0).split(y, y))
    >>> np.bincount(y[train])
    array([17,  3])
    """

    def _counts(self, n_rows: int, y: Any, groups: Any) -> Iterator[np.ndarray]:
        self._ignore(groups)
        if y is None:
            raise ValueError("StratifiedBootstrap needs the class labels: pass y.")
        return self._draw(encode_groups(y, n_rows, "y"), "rows of some class")


class GroupBootstrap(BaseBootstrap):
    """Draw whole groups with replacement, and test on the groups left out.

    For repeated measures, where rows of one subject must not be on both sides.

    Parameters
    ----------
    n_splits : int, default=200
        Number of resamples.
    random_state : int, RandomState or Generator, default=None
        An integer gives the same resamples at every call of `split`.

    Examples
    --------
    >>> import numpy as np
    >>> from skdisc.model_selection import GroupBootstrap
    >>> subject = np.repeat(["a", "b", "c", "d"], 3)
    >>> cv = GroupBootstrap(random_state=0)
    >>> train, test = next(cv.split(subject, groups=subject))
    >>> set(subject[train]) & set(subject[test])
    set()
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def _counts(self, n_rows: int, y: Any, groups: Any) -> Iterator[np.ndarray]:
        if groups is None:
            raise ValueError(
                "GroupBootstrap needs a label for each row: pass `groups`."
            )
        codes = encode_groups(groups, n_rows)
        strata = np.zeros(codes.max(initial=0) + 1, dtype=np.intp)
        return (block.take(codes, axis=1) for block in self._draw(strata, "groups"))


class WholeSample(BaseCrossValidator):
    """The splitter of `point632`: one split, that hands the scorer the whole sample.

    The test set is every row, then every row again backwards. By that mirror the
    scorer knows that it holds the training sample, and not new rows.
    """

    MIN_ROWS = 4  # fewer could mirror each other by chance
    # Halving searches would score a subsample of the test set, which the scorer would
    # take for new rows. They refuse a splitter that declares this.
    shuffle, random_state = True, None

    def __repr__(self) -> str:
        return "point632()['cv']"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Generate the one split."""
        if groups is not None:
            raise ValueError(
                "point632 cannot keep `groups` together, because scikit-learn does not "
                "pass them to a scorer. Use bootstrap_error(..., groups=groups), or "
                "cv=GroupBootstrap()."
            )
        rows = np.arange(count_rows(X))
        if len(rows) < self.MIN_ROWS or y is None or len(np.unique(y)) < 2:
            raise ValueError(
                f"point632 needs y, with two classes and at least {self.MIN_ROWS} rows."
            )
        yield rows, np.concatenate([rows, rows[::-1]])

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return 1."""
        return 1
