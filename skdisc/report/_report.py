"""The result of an analysis, and its three ways to be read."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from . import _figures
from ._checks import assumptions_section
from ._document import Block, Heading, Paragraph, as_fragment, as_page, as_text
from ._findings import Findings
from ._sections import canonical_section, data_section, priors_section
from ._verdict import comparison_section, confusion_section, summary

_TITLE = "Discriminant analysis"
# Each section, and the figures that follow it.
_SECTIONS = [
    ("Data", data_section, []),
    ("Classes and priors", priors_section, ["densities", "scatter_matrix"]),
    ("Assumptions", assumptions_section, ["quantiles"]),
    ("Rules compared", comparison_section, []),
    ("Canonical axes", canonical_section, ["canonical"]),
    ("Cross-validated classification", confusion_section, ["regions"]),
]


class Report:
    """What `analyze` found. Print it, display it in a notebook, or `save` it.

    Attributes
    ----------
    model : classifier
        The recommended rule, fitted to all usable rows of the columns `features`.
    recommended : str
        Its name in `comparison`.
    features : list
        The columns used: names, or positions for an array.
    priors : Series
        The prior of each class.
    comparison : DataFrame
        A row for each rule, simplest first, of errors or expected costs: apparent,
        point632_plus with its 95% interval low to high, left_out (the leave-one-out
        bootstrap), its excess over the best rule's, the 95% margin of that excess, and
        clearly_worse.
    n_resamples : int
        The bootstrap resamples that the rules shared.
    confusion : DataFrame
        Cross-validated counts for the recommended rule: true classes by predicted.
    assumptions : AssumptionsResult
        The tables of `skdisc.stats.check_assumptions`.
    canonical : CanonicalResult or None
        The tables of `skdisc.stats.canonical_analysis`; None with too few rows.
    dropped_rows : Series
        Why each row was set aside, by the index of X.
    dropped_columns : dict
        Why each column was left out, by name.

    Examples
    --------
    >>> from skdisc.datasets import load_insects
    >>> from skdisc.report import analyze
    >>> X, y = load_insects(return_X_y=True, as_frame=True)
    >>> X["collector"] = "unknown"
    >>> report = analyze(X, y, random_state=0, n_resamples=10, progress=False)
    >>> report.dropped_columns
    {'collector': "holds text, such as 'unknown'"}
    """

    def __init__(self, findings: Findings) -> None:
        data, canonical = findings.data, findings.canonical
        self.model = findings.model
        self.recommended = findings.comparison.chosen
        self.features = data.X.columns.tolist()
        self.priors = pd.Series(data.class_priors, data.classes, name="prior")
        self.comparison = findings.comparison.table
        self.n_resamples = findings.comparison.n_resamples
        self.confusion = findings.confusion
        self.assumptions = findings.assumptions
        self.canonical = None if isinstance(canonical, str) else canonical
        self.dropped_rows = data.dropped_rows
        self.dropped_columns = data.dropped_columns
        # Worded now, so that the report stands whatever is later done to its model.
        self._summary = list(summary(findings))
        self._sections = [list(section(findings)) for _, section, _ in _SECTIONS]
        self._data = data
        self._pictures: dict[str, Any] | None = None

    def figures(self) -> dict[str, Any]:
        """Draw the report's figures afresh, to edit or to save in another format.

        Returns
        -------
        dict of matplotlib Figure
            "densities", "scatter_matrix", "quantiles", "canonical" and "regions", less
            any that the data do not allow. pyplot knows nothing of them.
        """
        return _figures.figures(self._data, self.recommended)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the report, with its figures, as one self-contained HTML file.

        Parameters
        ----------
        path : str or path
            The file to write, ending in ".html" or ".htm". It is replaced if it exists.

        Returns
        -------
        pathlib.Path
            The file written.
        """
        file = Path(path).expanduser()
        if file.suffix.lower() not in (".html", ".htm"):
            raise ValueError(
                f"The report is saved as HTML, so `path` must end in .html; got "
                f"{file.name!r}. For PDF, print the page; for text, use str(report)."
            )
        page = as_page(self._repr_html_(), _TITLE)
        file.write_bytes(page.encode("utf-8", errors="replace"))
        return file

    def _blocks(self, pictures: dict[str, Any]) -> Iterator[Block]:
        yield Heading(_TITLE, 1)
        yield from self._summary
        for i, (title, _, shown) in enumerate(_SECTIONS):
            yield Heading(f"{i + 1}. {title}")
            yield from self._sections[i]
            yield from (pictures[name] for name in shown if name in pictures)

    def __repr__(self) -> str:
        return as_text(self._blocks({}))

    def _repr_html_(self) -> str:
        if not find_spec("matplotlib"):
            advice = Paragraph("Install matplotlib to have figures here.", "note")
            return as_fragment([*self._blocks({}), advice])
        if self._pictures is None:
            self._pictures = _figures.pictures(self._data, self.recommended)
        return as_fragment(self._blocks(self._pictures))
