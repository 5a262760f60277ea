"""Labels and weights, and the checked sample that estimators fit."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from ._features import check_features, check_table, column_names
from ._wording import listing


@dataclass(frozen=True)
class Sample:
    """Checked training data. Nothing may write to its arrays."""

    X: np.ndarray  # (n, p)
    codes: np.ndarray  # (n,) positions in `classes`
    weights: np.ndarray  # (n,) ones if none were given
    classes: np.ndarray  # (K,) sorted labels
    names: list[Any]  # (p,) column names, or positions

    @cached_property
    def sizes(self) -> np.ndarray:
        """Total weight of each class."""
        return np.bincount(self.codes, self.weights, len(self.classes))

    @cached_property
    def members(self) -> list[np.ndarray]:
        """Indices of each class's rows of positive weight."""
        codes = self.codes.astype(np.min_scalar_type(len(self.classes)))
        codes[self.weights == 0] = len(self.classes)
        order = codes.argsort(kind="stable")
        sizes = np.bincount(codes, minlength=len(self.classes)).tolist()
        ends = accumulate(sizes[: len(self.classes)], initial=0)
        return [order[start:end] for start, end in pairwise(ends)]

    def take(self, rows: np.ndarray) -> "Sample":
        """Return some of the rows, keeping the list of classes."""
        return Sample(
            self.X[rows], self.codes[rows], self.weights[rows], self.classes, self.names
        )

    def without_empty_classes(self) -> "Sample":
        """Return the sample without the classes that have no weight."""
        present = self.sizes > 0
        if present.all():
            return self
        kept = self.take(present[self.codes])
        codes = (present.cumsum() - 1)[kept.codes]
        return Sample(kept.X, codes, kept.weights, self.classes[present], self.names)


def check_sample(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    native: bool = False,
    reset: bool = True,
) -> Sample:
    """Check labelled data, recording its columns on ``estimator`` unless None."""
    if estimator is None:
        values = check_table(X, native=native)
    else:
        values = check_features(estimator, X, reset=reset, native=native)
    classes, codes = encode_labels(y, len(values))
    weights = check_weights(sample_weight, len(values))
    recorded = getattr(estimator, "feature_names_in_", None)  # quicker than pandas
    names = column_names(X, values.shape[1]) if recorded is None else recorded.tolist()
    return Sample(values, codes, weights, classes, names)


def encode_labels(y: Any, n_rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each label's position among them."""
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")
    if isinstance(y, np.ma.MaskedArray) and y.mask.any():
        y = np.where(y.mask, np.array(None), y)
    labels = np.asarray(y)
    if not labels.dtype.isnative:
        labels = labels.astype(labels.dtype.newbyteorder("="))
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        labels = np.asarray(y, dtype=object)  # or NumPy turns NaN and 1 into text
    if labels.ndim != 1 or labels.dtype.kind == "c":
        labels = column_or_1d(labels, warn=True)
    if n_rows is not None and len(labels) != n_rows:
        raise ValueError(
            "X and y have inconsistent numbers of samples: "
            f"{n_rows} rows and {len(labels)} labels."
        )
    if (
        labels.dtype.kind == "i"
        and len(labels)
        and 0 <= np.bitwise_or.reduce(labels) < 4096
    ):
        present = np.bincount(labels) > 0  # several times quicker than hashing
        classes = present.nonzero()[0].astype(labels.dtype)
        if len(classes) == len(present):
            return classes, labels.astype(np.intp)
        return classes, (present.cumsum() - 1).take(labels)
    codes, found = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError(
            f"y has missing labels (NaN or None), first in row {codes.argmin()}. "
            "Drop those rows."
        )
    try:
        order = found.argsort()
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in found}))
        raise ValueError(
            f"y mixes labels of type {kinds}. Convert them to one type."
        ) from None
    classes = found[order]
    if classes.dtype == object and len(classes):
        is_text = isinstance(classes[0], str)
        if np.isscalar(classes[0]) and (not is_text or isinstance(y, list | tuple)):
            classes = np.array(classes.tolist())
    if classes.dtype.kind == "f":
        if np.isinf(classes).any():
            raise ValueError("y contains infinity. Drop those rows.")
        if (classes != np.round(classes)).any():
            raise ValueError(
                "Unknown label type: y is continuous, and classes must be integers, "
                "text or booleans. If these values name classes, convert them to text."
            )
    return classes, order.argsort()[codes]


def require_same_type(labels: np.ndarray, classes: np.ndarray) -> None:
    """Refuse text labels for classes that are not text, and the other way round."""
    if isinstance(labels[0], str) != isinstance(classes[0], str):
        raise ValueError(
            f"y has {listing(labels, 'label')}, of another type than "
            f"{listing(classes)}."
        )


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return one finite, non-negative weight a row, not all zero."""
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, np.ma.MaskedArray):
        sample_weight = np.where(sample_weight.mask, np.nan, sample_weight)
    try:
        weights = np.array(np.asarray(sample_weight), dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError("`sample_weight` must hold numbers, none missing.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"`sample_weight` has shape {weights.shape}; give one weight for each of "
            f"the {n_rows} rows."
        )
    wrong = ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        raise ValueError(
            "`sample_weight` must be finite and not negative; row "
            f"{wrong.argmax()} has {weights[wrong.argmax()]}."
        )
    if not weights.any():
        raise ValueError("`sample_weight` is all zero: some weight must be positive.")
    return weights
