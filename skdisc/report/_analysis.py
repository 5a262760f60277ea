"""The steps of an analysis, in order."""

from typing import Any

from .._validation import as_generator, check_integer
from ..stats import CanonicalResult, canonical_analysis, check_assumptions
from ._comparison import (
    RULES,
    compare,
    cross_validate,
    make_rule,
    remarking,
    resample_budget,
    row_budget,
)
from ._findings import Findings
from ._preparation import prepare
from ._report import Report


def analyze(
    X: Any,
    y: Any,
    *,
    priors: Any = None,
    costs: Any = None,
    random_state: Any = None,
    n_resamples: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Report:
    """Go from a labelled table to a fitted classifier and the case for it.

    Checks the assumptions, compares linear, quadratic and kernel rules on the same
    bootstrap resamples, and recommends the simplest that is not clearly worse than the
    best. Columns that cannot be used and rows with missing values are set aside, and
    the report names them.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_samples, n_features)
        The table. It may hold text, dates and missing values.
    y : array-like of shape (n_samples,), or str
        Class labels in the order of the rows, or the name of their column in X.
    priors : "equal", mapping, Series or sequence, default=None
        How common each class is in the population; by default, as in the sample. The
        rules use them, and errors are weighted by them.
    costs : array-like or DataFrame of shape (n_classes, n_classes), default=None
        ``costs[true, predicted]``. The rules minimise, and are compared by, expected
        cost.
    random_state : int, RandomState or Generator, default=None
        Seeds the resamples and folds. Give one for a report that can be repeated.
    n_resamples : int, default=None
        Bootstrap resamples; by default from 100 down to 10, by the size of the data.
    n_jobs : int, default=None
        Workers for refitting. The result does not depend on it.
    progress : bool, default=True
        Show a progress bar once the work has taken a second.

    Returns
    -------
    Report
        Prints as text, displays in a notebook, and has ``save(path)`` and ``model``.

    Examples
    --------
    >>> from skdisc.datasets import load_salmon
    >>> from skdisc.report import analyze
    >>> X, y = load_salmon(return_X_y=True, as_frame=True)
    >>> report = analyze(X, y, random_state=0, n_resamples=10, progress=False)
    >>> report.recommended
    'linear'
    >>> report.model.score(X, y)
    0.93
    """
    from tqdm import tqdm

    rng = as_generator(random_state)
    data = prepare(X, y, priors, costs)
    shape = data.X.shape[1], len(data.classes)
    part = data.draw(row_budget(*shape), rng)
    if n_resamples is None:
        n_resamples = resample_budget(len(part.codes), *shape)
    check_integer(n_resamples, "n_resamples", 10, otherwise="None")

    with tqdm(
        total=len(RULES) + 4,
        disable=not progress,
        leave=False,
        delay=1,
        mininterval=0,
        miniters=0,
        bar_format="Step {n} of {total}: {desc} |{bar:20}| {elapsed}",
    ) as bar:

        def announce(step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update()

        announce("assumptions")
        # What these steps have to say is in their tables, or said again by the model.
        with remarking():
            assumptions = check_assumptions(part.X, part.y)
            announce("canonical axes")
            canonical: CanonicalResult | str
            try:
                canonical = canonical_analysis(data.X, data.y)
            except ValueError as reason:
                canonical = str(reason)
        comparison = compare(part, n_resamples, rng, n_jobs, progress, announce)
        announce("final fit")
        with remarking() as cautions:
            model = make_rule(comparison.chosen, data).fit(data.X, data.y)
        announce("cross-validation")
        with remarking():
            confusion, validation = cross_validate(
                comparison.chosen, part, not cautions, rng, n_jobs
            )
    return Report(
        Findings(
            data,
            assumptions,
            comparison,
            model,
            canonical,
            confusion,
            validation,
            cautions,
        )
    )
