"""Tables of features, from any container to a finite array."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from ._wording import listing

# Variances are squares of the data, and have to fit in a double.
_LARGEST, _SMALLEST = 1e140, 1e-140


def column_names(X: Any, n_features: int) -> list[Any]:
    """Return a data frame's column names, or the positions for anything else."""
    names = getattr(X, "columns", range(n_features))
    if not isinstance(X, pd.DataFrame):  # Arrow's `columns` are the data themselves
        names = getattr(X, "column_names", names)
    return names.tolist() if isinstance(names, pd.Index) else list(names)


def check_table(
    X: Any, *, training: bool = True, native: bool = False, finite: bool = True
) -> np.ndarray:
    """Return X as a finite 2-D array: C-ordered float64, unless ``native``.

    ``native`` keeps any numeric dtype and order, for callers that convert block by
    block. The result may share memory with X, and may be read-only. ``training``
    data must also have squares that can be computed. Without ``finite``, the values
    are left for the caller to check.
    """
    values = _as_numbers(X)
    if finite and values.dtype.kind == "f":
        _check_values(values, X, training)
    return values if native else np.ascontiguousarray(values, dtype=np.float64)


def check_features(
    estimator: Any, X: Any, *, reset: bool, native: bool = False, finite: bool = True
) -> np.ndarray:
    """Apply `check_table`, and record (``reset``) or compare the columns."""
    # validate_data takes as long as a small fit, so it is kept for what it must say.
    if hasattr(X, "columns"):
        names = column_names(X, 0)
        known = getattr(estimator, "feature_names_in_", np.zeros(0)).tolist()
        if reset and set(map(type, names)) == {str} and len(set(names)) == len(names):
            estimator.feature_names_in_ = np.array(names, dtype=object)
            estimator.n_features_in_ = len(names)
        elif reset or not known or known != names:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        return check_table(X, training=reset, native=native, finite=finite)
    values = check_table(X, training=reset, native=native, finite=finite)
    if hasattr(estimator, "feature_names_in_") or not (
        reset or values.shape[1] == estimator.n_features_in_
    ):
        validate_data(estimator, values, reset=reset, skip_check_array=True)
    elif reset:
        estimator.n_features_in_ = values.shape[1]
    return values


def _as_numbers(X: Any) -> np.ndarray:
    values = X
    if isinstance(X, np.ma.MaskedArray):
        values = np.ma.filled(X.astype(np.float64), np.nan)
    elif isinstance(X, pd.DataFrame) and X.size:
        dtypes = set(X.dtypes)
        if not all(isinstance(d, np.dtype) and d.kind in "fiub" for d in dtypes):
            return _convert_columns(X)
        values = X.to_numpy(dtype=None if len(dtypes) == 1 else np.float64)
    elif hasattr(X, "columns") and X.shape[0] and X.shape[1]:
        columns = {name: np.asarray(X[name]) for name in column_names(X, 0)}
        return _convert_columns(pd.DataFrame(columns, copy=False))
    elif isinstance(X, list | tuple):
        try:
            values = np.asarray(X)
        except ValueError:
            raise ValueError("The rows of X must all have the same length.") from None
    if type(values) is np.ndarray and values.ndim == 2 and values.size:
        if values.dtype.kind in "iub" or values.dtype in (np.float64, np.float32):
            return values
        if values.dtype.kind in "OUSMm":
            return _convert_columns(pd.DataFrame(values))
    return check_array(values, dtype=np.float64, ensure_all_finite=False)


def _convert_columns(frame: pd.DataFrame) -> np.ndarray:
    values = np.empty(frame.shape, order="F")
    unusable = []
    for position, (name, column) in enumerate(frame.items()):
        if column.dtype.kind == "c":
            raise ValueError(f"Complex data not supported, as in column {name!r}.")
        if column.dtype.kind in "Mm":
            unusable.append(name)
            continue
        try:
            if column.dtype.kind not in "fiub":
                column = column.astype(object)
            values[:, position] = column.to_numpy(dtype=np.float64, na_value=np.nan)
        except ValueError:
            unusable.append(name)
        except TypeError as error:
            raise TypeError(f"Column {name!r} of X is not numeric: {error}") from None
    if unusable:
        raise ValueError(
            f"X has text or dates in {listing(unusable, 'column')}. Drop such "
            "columns, or encode them as numbers, for example with OneHotEncoder in a "
            "ColumnTransformer."
        )
    return values


def _check_values(values: np.ndarray, X: Any, training: bool) -> None:
    def named(mask: np.ndarray) -> str:
        names = column_names(X, values.shape[1])
        return listing([names[j] for j in np.flatnonzero(mask)], "column")

    # One pass with no temporary clears ordinary data.
    if values.flags.forc:
        flat = values.ravel(order="K")
        energy = float(np.vdot(flat, flat))  # unlike `@`, it overflows in silence
    else:
        with np.errstate(all="ignore"):
            energy = float(np.einsum("ij,ij->", values, values))
    suspect = not energy < _LARGEST**2
    if (
        training
        and not suspect
        and values.dtype.itemsize >= 8
        and np.count_nonzero(np.abs(values[0]) < _SMALLEST)
    ):
        head = np.abs(values[:64]).max(axis=0)
        suspect = bool(head[head < _SMALLEST].any())
    if not suspect:
        return
    size = np.maximum(values.max(axis=0), -values.min(axis=0)).astype(np.float64)
    if np.isnan(size).any():
        raise ValueError(
            f"X has missing values (NaN) in {named(np.isnan(size))}. Drop those rows, "
            "or fill them in, for example with SimpleImputer in a pipeline."
        )
    if np.isinf(size).any():
        raise ValueError(
            f"X has infinity in {named(np.isinf(size))}. Drop those rows, or replace "
            "the values."
        )
    extreme = (size > _LARGEST) | ((size > 0) & (size < _SMALLEST))
    if training and extreme.any():
        raise ValueError(
            f"X has a scale outside {_SMALLEST:g} to {_LARGEST:g} in {named(extreme)}, "
            "so its variance cannot be computed. Change the units."
        )
