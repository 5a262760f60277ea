"""Rows of whatever a pipeline takes: arrays, data frames, sparse matrices, texts."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import _safe_indexing


def count_rows(X: Any) -> int:
    """Return the number of rows."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take(X: Any, rows: np.ndarray) -> Any:
    """Return some rows, in the same kind of container."""
    return X[rows] if type(X) is np.ndarray else _safe_indexing(X, rows)


def fingerprints(X: Any) -> np.ndarray:
    """Return a number for each row, the same for equal rows."""
    if sparse.issparse(X):
        return X @ np.random.default_rng(0).random(X.shape[1])
    if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):
        X = {name: np.asarray(X[name]) for name in X.columns}
    elif hasattr(X, "shape") and not isinstance(X, pd.DataFrame):
        X = np.asarray(X).reshape(X.shape[0], -1)
    table = pd.DataFrame(X)
    # Cells may hold lists or dictionaries, which have no hash of their own.
    if any(dtype == np.dtype(object) for dtype in table.dtypes):
        table = table.map(repr)
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def encode_groups(groups: Any, n_rows: int, name: str = "groups") -> np.ndarray:
    """Number the groups in order of appearance, so that their names do not matter."""
    labels = np.asarray(groups)
    if labels.shape not in [(n_rows,), (n_rows, 1)]:
        raise ValueError(
            f"`{name}` has shape {labels.shape}; give one label for each of the "
            f"{n_rows} rows."
        )
    codes = pd.factorize(labels.ravel())[0]
    if (codes < 0).any():
        raise ValueError(
            f"`{name}` has missing labels, first in row {codes.argmin()}. Drop those "
            "rows."
        )
    return codes
