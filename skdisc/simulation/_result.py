"""The errors of a simulation, and their tables."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class SimulationResult:
    """What `simulate` measured.

    Attributes
    ----------
    scenarios, n_train, models, estimates : tuple
        The names along the first four axes of `values`.
    random_state : int
        The seed. Pass it to `simulate` to get the same samples again.
    values : ndarray of shape (scenarios, sizes, models, estimates, replicates)
        Every error; NaN where the model failed.
    failures : dict
        What was raised, by position in `values`.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.simulation import Scenario, simulate
    >>> result = simulate(
    ...     {"shift": Scenario([norm(0), norm(2)])}, {"LDA": LinearDiscriminant()},
    ...     n_train=10, estimates=["true", "apparent"], random_state=0,
    ... )
    >>> result.errors.shape, bool(result.bias()["bias"][0] < 0)
    ((400, 7), True)
    """

    scenarios: tuple[Any, ...]
    n_train: tuple[int, ...]
    models: tuple[Any, ...]
    estimates: tuple[str, ...]
    random_state: int
    values: np.ndarray = field(repr=False)
    failures: dict[tuple[int, ...], str] = field(repr=False)

    @property
    def errors(self) -> pd.DataFrame:
        """A row for each replicate of each scenario, size, model and estimate.

        The last columns are ``replicate``, ``error`` and ``failure``, which is empty
        unless the model raised an exception.
        """
        failure = np.full(self.values.shape, "", dtype=object)
        for position, message in self.failures.items():
            failure[position] = message
        table = self._cells(replicate=tuple(range(self.values.shape[-1])))
        return table.assign(error=self.values.ravel(), failure=failure.ravel())

    def summary(self) -> pd.DataFrame:
        """Average over replicates.

        Returns
        -------
        DataFrame
            Columns ``scenario``, ``n_train``, ``model``, ``estimate``, the mean
            ``error`` and its ``standard_error``; then ``n_replicates``, the number
            averaged, and ``n_failed``, the further ones in which the model failed.
        """
        errors = _by_cell(self.values)
        return self._cells().assign(
            error=errors.mean(),
            standard_error=errors.sem(),
            n_replicates=errors.count(),
            n_failed=len(errors) - errors.count(),
        )

    def bias(self) -> pd.DataFrame:
        """Judge each estimate against the true error of the same fitted rule.

        Returns
        -------
        DataFrame
            Columns ``scenario``, ``n_train``, ``model``, ``estimate``, ``bias`` (the
            mean of estimate minus true error), its ``standard_error``, and ``rmse``.
        """
        if "true" not in self.estimates or len(self.estimates) < 2:
            raise ValueError(
                'Bias needs the true error and an estimate. Put "true" and at least '
                'one more, such as "point632_plus", in `estimates`.'
            )
        truth = self.values[:, :, :, [self.estimates.index("true")]]
        misses = _by_cell(self.values - truth)
        table = self._cells().assign(
            bias=misses.mean(),
            standard_error=misses.sem(),
            rmse=(misses**2).mean() ** 0.5,
        )
        return table[table["estimate"] != "true"].reset_index(drop=True)

    def _cells(self, **further: tuple[Any, ...]) -> pd.DataFrame:
        axes = {
            "scenario": self.scenarios,
            "n_train": self.n_train,
            "model": self.models,
            "estimate": self.estimates,
            **further,
        }
        grids = np.indices([len(names) for names in axes.values()])
        return pd.DataFrame(
            {
                column: pd.Index(list(names), tupleize_cols=False).take(grid.ravel())
                for (column, names), grid in zip(axes.items(), grids, strict=True)
            }
        )


def _by_cell(values: np.ndarray) -> pd.DataFrame:
    """Return a column for each cell: pandas skips failures without complaint."""
    return pd.DataFrame(values.reshape(-1, values.shape[-1]).T)
