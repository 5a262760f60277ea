"""Classic data sets of discriminant analysis."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from ._files import read_table, read_text


def _load(name: str, return_X_y: bool, as_frame: bool) -> Any:
    table = read_table(f"{name}.csv")
    *features, label = table.columns
    table = table.astype(dict.fromkeys(features, np.float64))
    X, y = table[features], table[label]
    if not as_frame:
        X, y = np.array(X, order="C"), np.array(y.tolist())
    if return_X_y:
        return X, y
    return Bunch(
        data=X,
        target=y,
        frame=table if as_frame else None,
        feature_names=features,
        target_names=np.unique(y.tolist()),
        DESCR=read_text(f"{name}.txt"),
    )


def load_banknotes(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load measurements of genuine and counterfeit Swiss banknotes.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` instead of a Bunch.
    as_frame : bool, default=False
        Return a DataFrame and a Series instead of arrays.

    Returns
    -------
    Bunch, or tuple if ``return_X_y``
        ``data`` of shape (200, 6), ``target`` (the class names themselves),
        ``feature_names``, ``target_names``, ``frame`` (both in one table, if
        ``as_frame``) and ``DESCR``, which gives the units and the source.

    Examples
    --------
    >>> from skdisc.datasets import load_banknotes
    >>> X, y = load_banknotes(return_X_y=True)
    >>> X.shape, sorted(set(y.tolist()))
    ((200, 6), ['counterfeit', 'genuine'])
    """
    return _load("banknotes", return_X_y, as_frame)


def load_flea_beetles(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load Lubischew's measurements of three species of Chaetocnema.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` instead of a Bunch.
    as_frame : bool, default=False
        Return a DataFrame and a Series instead of arrays.

    Returns
    -------
    Bunch, or tuple if ``return_X_y``
        ``data`` of shape (74, 6), ``target`` (the class names themselves),
        ``feature_names``, ``target_names``, ``frame`` (both in one table, if
        ``as_frame``) and ``DESCR``, which gives the units and the source.

    Examples
    --------
    >>> from skdisc.datasets import load_flea_beetles
    >>> X, y = load_flea_beetles(return_X_y=True)
    >>> X.shape, sorted(set(y.tolist()))
    ((74, 6), ['concinna', 'heikertingeri', 'heptapotamica'])
    """
    return _load("flea_beetles", return_X_y, as_frame)


def load_insects(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load twenty insects of two species, few enough to follow by hand.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` instead of a Bunch.
    as_frame : bool, default=False
        Return a DataFrame and a Series instead of arrays.

    Returns
    -------
    Bunch, or tuple if ``return_X_y``
        ``data`` of shape (20, 3), ``target`` (the class names themselves),
        ``feature_names``, ``target_names``, ``frame`` (both in one table, if
        ``as_frame``) and ``DESCR``, which gives the units and the source.

    Examples
    --------
    >>> from skdisc.datasets import load_insects
    >>> X, y = load_insects(return_X_y=True)
    >>> X.shape, sorted(set(y.tolist()))
    ((20, 3), ['a', 'b'])
    """
    return _load("insects", return_X_y, as_frame)


def load_salmon(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load growth rings of Alaskan and Canadian salmon.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` instead of a Bunch.
    as_frame : bool, default=False
        Return a DataFrame and a Series instead of arrays.

    Returns
    -------
    Bunch, or tuple if ``return_X_y``
        ``data`` of shape (100, 2), ``target`` (the class names themselves),
        ``feature_names``, ``target_names``, ``frame`` (both in one table, if
        ``as_frame``) and ``DESCR``, which gives the units and the source.

    Examples
    --------
    >>> from skdisc.datasets import load_salmon
    >>> X, y = load_salmon(return_X_y=True)
    >>> X.shape, sorted(set(y.tolist()))
    ((100, 2), ['alaskan', 'canadian'])
    """
    return _load("salmon", return_X_y, as_frame)


def load_turtles(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load carapace dimensions of female and male painted turtles.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` instead of a Bunch.
    as_frame : bool, default=False
        Return a DataFrame and a Series instead of arrays.

    Returns
    -------
    Bunch, or tuple if ``return_X_y``
        ``data`` of shape (48, 3), ``target`` (the class names themselves),
        ``feature_names``, ``target_names``, ``frame`` (both in one table, if
        ``as_frame``) and ``DESCR``, which gives the units and the source.

    Examples
    --------
    >>> from skdisc.datasets import load_turtles
    >>> X, y = load_turtles(return_X_y=True)
    >>> X.shape, sorted(set(y.tolist()))
    ((48, 3), ['female', 'male'])
    """
    return _load("turtles", return_X_y, as_frame)
