"""Known populations, one for each class."""

from typing import Any

import numpy as np

from .._oracle import OracleClassifier
from .._validation import (
    as_generator,
    check_integer,
    check_number,
    check_priors,
    encode_labels,
    listing,
    require_memory,
)
from ..distributions._protocol import check_populations, draw, shared_dimension


class Scenario:
    """A classification problem whose populations are known.

    Parameters
    ----------
    distributions : mapping or list
        For each class label, an object with ``logpdf`` and ``rvs``: a frozen SciPy
        distribution, or one from `skdisc.distributions`. A list gets the labels
        0, 1, 2 and so on.
    priors : "equal", mapping or array-like, default="equal"
        Class probabilities: the weight of each class in every true error. A
        sequence is in the order of the sorted labels.

    Attributes
    ----------
    distributions : dict
        The distributions, by sorted label.
    classes : ndarray of shape (n_classes,)
        The labels, sorted.
    priors : ndarray of shape (n_classes,)
        The probability of each.
    n_features : int
        Number of features.

    Examples
    --------
    >>> from scipy.stats import multivariate_normal
    >>> from skdisc.simulation import Scenario
    >>> scenario = Scenario([multivariate_normal([0, 0]), multivariate_normal([1, 1])])
    >>> X, y = scenario.sample(20, random_state=0)
    >>> X.shape, round(scenario.bayes_error(), 2)
    ((40, 2), 0.24)
    """

    def __init__(self, distributions: Any, priors: Any = "equal") -> None:
        given = check_populations(distributions, "logpdf", "rvs")
        if len(given) < 2:
            raise ValueError(
                f"`distributions` must describe at least two classes; got {len(given)}."
            )
        self.classes, _ = encode_labels(list(given))
        self.distributions = {label: given[label] for label in self.classes.tolist()}
        self.priors = check_priors(priors, self.classes, np.ones(len(given)))
        self.n_features = shared_dimension(self.distributions, "class")

    def __repr__(self) -> str:
        return (
            f"<Scenario: {listing(self.classes, 'class')}, {self.n_features} features>"
        )

    def sample(
        self, n_per_class: Any, random_state: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw labelled rows, class after class.

        Parameters
        ----------
        n_per_class : int, mapping or sequence
            Rows of every class, or of each. The priors play no part.
        random_state : int, Generator or RandomState, default=None
            Seed.

        Returns
        -------
        X : ndarray of shape (n_samples, n_features)
            Features.
        y : ndarray of shape (n_samples,)
            Labels.
        """
        sizes = self._sizes(n_per_class)
        n, rng = sum(sizes), as_generator(random_state)
        require_memory(
            2 * n * (self.n_features + 1), f"A sample of {n:,} rows", "Draw fewer."
        )
        X, start = np.empty((n, self.n_features), order="F"), 0
        for distribution, size in zip(self.distributions.values(), sizes, strict=True):
            X[start : start + size] = draw(distribution, size, rng)
            start += size
        # Before NumPy 2.2.3, `repeat` overwrites the shape of its input while it works,
        # and other threads may be reading `classes`.
        return X, self.classes.copy().repeat(sizes)

    def _sizes(self, n_per_class: Any) -> list[int]:
        if not hasattr(n_per_class, "__iter__") or getattr(n_per_class, "ndim", 1) == 0:
            return [check_integer(n_per_class, "n_per_class")] * len(self.classes)
        if hasattr(n_per_class, "keys"):
            sizes = [n_per_class.get(label) for label in self.distributions]
        else:
            sizes = list(n_per_class)
        if len(sizes) != len(self.classes) or None in sizes:
            raise ValueError(
                "`n_per_class` must be one number, or one for each of "
                f"{listing(self.classes)}; got {n_per_class!r}."
            )
        return [check_integer(size, "n_per_class") for size in sizes]

    def oracle(self) -> OracleClassifier:
        """Return the Bayes rule of this scenario.

        Returns
        -------
        OracleClassifier
            Already fitted.
        """
        rule = OracleClassifier(dict(self.distributions), priors=self.priors.copy())
        return rule.fit(*self.sample(5, random_state=0))

    def bayes_error(self, *, tol: float = 0.001, random_state: Any = 0) -> float:
        """Return the least error that any classifier can have.

        It is the mean of one minus the largest posterior, over random points. They
        are drawn until the standard error is a fifth of ``tol``.

        Parameters
        ----------
        tol : float, default=0.001
            Accuracy, at least 1e-5. A tenth of the tolerance takes a hundred times
            as long.
        random_state : int, Generator or RandomState, default=0
            Seed.

        Returns
        -------
        float
            The Bayes error.
        """
        tol = check_number(tol, "tol", 1e-5)
        oracle, rng = self.oracle(), as_generator(random_state)
        k = len(self.classes)
        size = max(2, min(2**14, 2**21 // (k * max(k, self.n_features))))
        n, sums, squares = 0, np.zeros(k), np.zeros(k)
        while True:
            X, _ = self.sample(size, rng)
            risks = 1 - oracle.predict_proba(X).max(axis=1).reshape(k, size)
            n += size
            sums += risks.sum(axis=1)
            squares += (risks**2).sum(axis=1)
            variance = self.priors**2 @ (squares / n - (sums / n) ** 2) / n
            # The minimum guards against a rare overlap that has not been met yet.
            if n * k * tol >= 100 and variance <= (tol / 5) ** 2:
                return float(self.priors @ sums / n)
