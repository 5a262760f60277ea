"""The sections that describe the data: what was used, the classes, and their axes."""

from collections.abc import Iterator

import numpy as np

from .._validation import listing
from ._document import Block, Bullets, Paragraph, Table
from ._findings import Findings
from ._formats import (
    aligned,
    at_most,
    class_by_class,
    class_names,
    counted,
    decimals_for,
    features_to_list,
    fixed,
    percent,
    pvalue,
    side_by_side,
)


def data_section(findings: Findings) -> Iterator[Block]:
    """Say which rows and columns were used, and why others were not."""
    data = findings.data
    n, rows = len(data.X), data.dropped_rows
    p, n_columns = data.X.shape[1], data.X.shape[1] + len(data.dropped_columns)
    yield Paragraph(
        f"Used: {n:,} of {n + len(rows):,} rows, and {p:,} of "
        f"{counted(n_columns, 'column')}."
    )
    items = at_most(
        (
            f"Column {name!r} is left out: it {why}."
            for name, why in data.dropped_columns.items()
        ),
        30,
    )
    constant = data.X.columns[(data.X.min() == data.X.max()).to_numpy()]
    if len(constant):
        items.append(f"Constant, and so of no use: {listing(constant, 'column', 30)}.")
    groups = rows.groupby(rows.to_numpy(), sort=False)
    items += at_most(
        (
            f"{counted(len(group), 'row')} set aside, with {reason}: index "
            f"{listing(group.index, limit=20)}."
            for reason, group in groups
        ),
        12,
    )
    if items:
        yield Bullets(items)
    if findings.comparison.n_rows < n:
        yield Paragraph(
            f"The model and the canonical axes use all {n:,} rows. Assumptions, errors "
            f"and the confusion matrix use {findings.comparison.n_rows:,}, drawn at "
            "random within classes."
        )


def priors_section(findings: Findings) -> Iterator[Block]:
    """Give each class's size, prior, costs and means."""
    data = findings.data
    names, headings = class_names(data)
    given, priors = data.priors is not None, data.class_priors
    decimals = max(1, decimals_for(100 * priors[priors > 0].min(), 2))
    yield Table(
        "Priors, as given" if given else "Priors, taken from the sample",
        ["Class", "Rows", "Share", "Prior"],
        side_by_side(
            names,
            [f"{size:,}" for size in data.sizes],
            [percent(share) for share in data.sizes / len(data.codes)],
            [percent(prior, decimals) for prior in priors],
        ),
        "" if given else "If the population's shares differ, give them as priors.",
    )
    if data.costs is not None:
        costs = data.costs.to_numpy()
        caption = "Costs: true class by row, predicted class by column"
        yield class_by_class(data, caption, lambda i, j: f"{costs[i, j]:,g}")
    if len(names) <= 7:
        columns, features, note = features_to_list(data)
        X = data.X.iloc[:, columns]
        means = X.groupby(data.codes).mean().to_numpy()
        squares = np.square(X.to_numpy() - means[data.codes]).sum(axis=0)
        spreads = np.sqrt(squares / (len(X) - len(names)))
        rows = [
            [name, *_to_spread([*mean, spread], spread)]
            for name, mean, spread in zip(features, means.T, spreads, strict=True)
        ]
        yield Table("Class means", ["Feature", *headings, "Pooled SD"], rows, note)


def _to_spread(values: list[float], spread: float) -> list[str]:
    """Write a feature's means as finely as its spread warrants."""
    size = max(map(abs, values))
    decimals = decimals_for(spread if spread > 1e-13 * size else size, 3)
    digits = max(decimals - decimals_for(size, 1), 2)
    return [fixed(v, decimals) if decimals < 8 else f"{v:.{digits}e}" for v in values]


def canonical_section(findings: Findings) -> Iterator[Block]:
    """Give the axes that separate the classes, and what they are made of."""
    data, result = findings.data, findings.canonical
    if isinstance(result, str):
        yield Paragraph(f"{result} The figure shows the axes of a shrunken covariance.")
        return
    axes = result.axes
    yield Paragraph(
        "Fisher's axes describe how the class means differ, whichever rule classifies. "
        f"Classes count by their rows here, whatever the priors. {result.note}".strip()
    )
    yield Table(
        "Axes",
        [
            "Axis",
            "Eigenvalue",
            "Share",
            "Correlation",
            "Wilks' lambda",
            "Chi-square",
            "df",
            "p",
        ],
        side_by_side(
            list(axes.index),
            [fixed(value, 3) for value in axes["eigenvalue"]],
            [f"{value:.1%}" for value in axes["proportion"]],
            [fixed(value, 3) for value in axes["correlation"]],
            ["<0.0001" if v < 1e-4 else fixed(v, 4) for v in axes["wilks_lambda"]],
            [fixed(value, 1) for value in axes["chi2"]],
            [fixed(value, 0) for value in axes["df"]],
            [pvalue(value) for value in axes["pvalue"]],
        ),
        "Each test asks whether that axis and the later ones separate anything.",
    )
    shown = list(axes.index if len(axes) <= 3 else axes.index[:2])
    which = f" on the first {len(shown)} axes" if len(axes) > len(shown) else ""
    positions, features, note = features_to_list(data)
    header, columns = ["Feature"], [features]
    for axis in shown:
        raw, standardized, structure = (
            table[axis].iloc[positions]
            for table in (
                result.raw_coefficients,
                result.standardized_coefficients,
                result.structure_coefficients,
            )
        )
        header += [f"{axis} raw", f"{axis} std.", f"{axis} loading"]
        columns += [
            aligned(raw),
            [fixed(value, 2) for value in standardized],
            [fixed(value, 2) for value in structure],
        ]
    yield Table(
        f"Coefficients{which}",
        header,
        side_by_side(*columns),
        "Standardised (std.) coefficients are per within-class SD. Loadings are "
        f"correlations with the axis, within classes. {note}".strip(),
    )
    centroids = (
        [fixed(value, 2) for value in result.centroids[axis]] for axis in shown
    )
    yield Table(
        f"Class centroids{which}",
        ["Class", *shown],
        side_by_side(class_names(data)[0], *centroids),
    )
    distances = result.distances.to_numpy()
    if len(distances) == 2:
        apart = fixed(distances[0, 1], 2)
        yield Paragraph(f"The Mahalanobis distance between the class means is {apart}.")
    else:
        decimals = min(2, decimals_for(distances.max(), 3))
        yield class_by_class(
            data,
            "Mahalanobis distances between class means",
            lambda i, j: fixed(distances[i, j], decimals) if j <= i else "",
        )
