"""The standardised, non-redundant coordinates in which a Gaussian rule is fitted."""

from typing import NamedTuple

import numpy as np

from .._compute import Frame, Moments, Spread, independent_columns, within_frame
from ._summary import FewRows, Summary


class Coordinates(NamedTuple):
    """A frame, and the class moments in it."""

    frame: Frame
    moments: Moments
    means: np.ndarray  # (K, p) in the data's units
    added: np.ndarray  # (r,) variance given to the coordinates that have none
    separating: np.ndarray  # columns that tell the classes apart without error
    short: float | None  # the rank that the rows allow, if that is less than r


def choose_coordinates(
    summary: Summary, spread: Spread, X: np.ndarray, most: float = np.inf
) -> Coordinates:
    """Standardise by the pooled variances, and drop the columns that add nothing.

    X holds some of the rows. ``most`` is the rank that the rows behind given moments
    allow.
    """
    if isinstance(summary, FewRows):
        most = len(summary.X) - len(summary.rows)
        raw = summary.moments("diagonal")
        frame, flat = within_frame(raw)
        frame = frame.spanning(summary.X)
        moments = summary.moments(spread, frame.project(summary.X))
    else:
        raw = summary
        frame, flat = within_frame(raw)
        columns = frame.columns
        scale = frame.scale[columns]
        scatters = raw.select(columns).scatters / (scale[:, None] * scale)
        moments = Moments(raw.sizes, raw.rows, frame.standardize(raw.means), scatters)
    pooled = moments.pooled()
    added, separating = np.zeros(len(pooled)), flat.nonzero()[0]
    if frame.basis is not None:
        return Coordinates(frame, moments, raw.means, added, separating, most)
    columns = frame.columns
    found = independent_columns(pooled, moments.means, most, X, frame)
    if found is None:
        return Coordinates(
            frame, moments, raw.means, 1.0 * flat[columns], separating, most
        )
    keep, added = found
    if len(keep) < len(columns):
        scale = np.full(len(flat), np.inf)
        scale[columns[keep]] = frame.scale[columns[keep]]
        frame = Frame(frame.center, scale)
    separating = columns[keep[added > 0]]
    return Coordinates(frame, moments.select(keep), raw.means, added, separating, None)
