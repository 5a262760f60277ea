"""The recommendation, and the sections on error that support it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._validation import listing
from ..model_selection._notices import FROM_A_REFIT
from ._checks import covariance_sentence, normality_sentence
from ._document import Block, Bullets, Paragraph, Table
from ._findings import Findings
from ._formats import (
    at_most,
    class_by_class,
    class_names,
    counted,
    decimals_for,
    fixed,
    percent,
    side_by_side,
)


def _measure(findings: Findings) -> tuple[str, Callable[[float], str]]:
    """Return the name of what the rules are compared by, and how to write it."""
    table = findings.comparison.table
    if findings.data.costs is None:
        decimals = 2 if 0 < table["left_out"].min() < 0.01 else 1
        return "error", partial(percent, decimals=decimals)
    size = table["left_out"].max() or table["high"].max()
    return "expected cost", partial(fixed, decimals=decimals_for(size, 3))


def summary(findings: Findings) -> Iterator[Block]:
    """Say which rule to use, how well it does, why, and what to beware of."""
    data, comparison = findings.data, findings.comparison
    name, write = _measure(findings)
    row = comparison.table.loc[comparison.chosen]
    size = (
        f"{counted(len(data.X), 'row')}, {counted(data.X.shape[1], 'feature')}, "
        f"{counted(len(data.classes), 'class')}."
    )
    lost = [(len(data.dropped_rows), "row"), (len(data.dropped_columns), "column")]
    if aside := [counted(n, noun) for n, noun in lost if n]:
        size += f" Set aside: {' and '.join(aside)} (see Data)."
    yield Paragraph(size)
    under = " under the given priors" * (data.priors is not None)
    yield Paragraph(
        f"Recommended: the {comparison.chosen} rule. Its {name}{under} is estimated at "
        f"{write(row['point632_plus'])} (95% interval {write(row['low'])} to "
        f"{write(row['high'])}), against {write(comparison.baseline)} for always "
        f"predicting {listing([comparison.guess], 'class')}.",
        "lead",
    )
    yield Bullets([*_reasons(findings), *_cautions(findings)])


def _reasons(findings: Findings) -> Iterator[str]:
    comparison, (name, write) = findings.comparison, _measure(findings)
    table, chosen, best = comparison.table, comparison.chosen, comparison.best
    simpler = table.iloc[: table.index.get_loc(chosen)]
    if chosen == best:
        also = " is the simplest rule, and" * simpler.empty
        yield f"It{also} has the lowest {name} on rows left out."
    else:
        excess, margin = table.loc[chosen, ["excess", "margin"]]
        yield (
            f"It is the simplest rule not clearly worse than the best, the {best} "
            f"rule: on rows left out its {name} is higher by {write(excess)}, within "
            f"the margin of {write(margin)}."
        )
    if len(simpler):
        losses = [f"{rule} {write(loss)}" for rule, loss in simpler["left_out"].items()]
        yield (
            f"Each simpler rule is clearly worse than the best on rows left out: "
            f"{', '.join(losses)}, against {write(table.loc[best, 'left_out'])}."
        )
    checks = findings.assumptions
    assumed = {
        "linear": "It assumes normal classes with equal covariances.",
        "quadratic": "It assumes normal classes.",
        "kernel": "It assumes no shape for the classes.",
    }[family := chosen.split()[-1]]
    verdicts = checks.multivariate_normality["verdict"].xs(
        "henze_zirkler", level="test"
    )
    doubted = family != "kernel" and (verdicts == "rejected").any()
    doubted |= family == "linear" and checks.box_m["verdict"].iloc[0] == "rejected"
    yield (
        f"{assumed} {normality_sentence(checks)} {covariance_sentence(checks)}"
        + f" The estimated {name} does not rest on these assumptions, but the "
        "posterior probabilities do." * bool(doubted)
    )


def _cautions(findings: Findings) -> Iterator[str]:
    data, comparison = findings.data, findings.comparison
    if data.reordered:
        yield (
            "X and y have the same index in different orders, and were paired by "
            "position. To pair them by index, pass y.loc[X.index]."
        )
    if comparison.table.loc[comparison.chosen, "high"] >= comparison.baseline:
        yield (
            f"The interval reaches the {_measure(findings)[0]} of always predicting "
            "one class, so these rows are not enough to show that the rule does better."
        )
    if data.lost_classes:
        lost = listing(data.lost_classes, "class")
        yield f"No complete row is left of {lost}, which the rule will never predict."
    if (lone := data.sizes == 1).any():
        yield (
            f"There is only one row of {listing(data.classes[lone], 'class')}. It "
            "cannot be tested, so it counts as misclassified in the left-out error."
        )
    yield from findings.cautions


def comparison_section(findings: Findings) -> Iterator[Block]:
    """Give every rule's errors, and say how they were obtained."""
    comparison, (name, write) = findings.comparison, _measure(findings)
    table = comparison.table
    rows = [
        [
            rule,
            *map(write, (row["apparent"], row["point632_plus"])),
            f"{write(row['low'])} to {write(row['high'])}",
            write(row["left_out"]),
            "best"
            if rule == comparison.best
            else f"{write(row['excess'])} ± {write(row['margin'])}"
            + "*" * row["clearly_worse"],
        ]
        for rule, row in table.iterrows()
    ]
    header = ["Rule", "Apparent", ".632+", "95% interval", "Left out", "Excess"]
    weighted = ", weighted by the priors" * (findings.data.priors is not None)
    chosen = table.index.get_loc(comparison.chosen)
    yield Table(
        f"{name.capitalize()}{weighted}; simplest rule first",
        header,
        rows,
        f"All rules share {comparison.n_resamples} stratified bootstrap resamples of "
        f"{comparison.n_rows:,} rows, and any tuning is repeated in each. Apparent is "
        "too low, left out a little too high, and .632+ is the one to quote. Excess is "
        "the paired difference from the best rule on rows left out, with its 95% margin"
        + "; * marks a rule that is clearly worse" * bool(table["clearly_worse"].any())
        + ".",
        frozenset((chosen, j) for j in range(len(header))),
    )
    remarks: dict[str, str] = {}
    for rule, found in comparison.remarks.items():
        for remark in found:
            if FROM_A_REFIT not in remark and remark not in findings.cautions:
                remarks.setdefault(remark, f"{rule.capitalize()} rule: {remark}")
    if remarks:
        yield Bullets(at_most(remarks.values(), 5))
    settings = findings.model.get_params()
    tuned = [
        f"{setting} {getattr(findings.model, f'{setting}_'):g}"
        for setting in ("pooling", "shrinkage")
        if settings.get(setting) == "auto"
    ]
    yield Paragraph(
        f"The model is {type(findings.model).__name__}"
        + f" with {' and '.join(tuned)}, chosen by leave-one-out" * bool(tuned)
        + f", fitted to {counted(len(findings.data.X), 'row')}."
    )


def confusion_section(findings: Findings) -> Iterator[Block]:
    """Show where the recommended rule goes wrong."""
    data, counts = findings.data, findings.confusion.to_numpy()
    names, _ = class_names(data)
    sizes, right = counts.sum(axis=1), counts.diagonal()
    wrong = sizes - right
    yield Paragraph(
        f"By {findings.validation} cross-validation, the {findings.comparison.chosen} "
        f"rule misclassifies {wrong.sum():,} of {sizes.sum():,} rows "
        f"({percent(wrong.sum() / sizes.sum())})."
        + " These are plain counts, not weighted by priors or costs."
        * (data.priors is not None or data.costs is not None)
    )
    yield class_by_class(
        data,
        "Confusion matrix: true class by row, predicted class by column",
        lambda i, j: f"{counts[i, j]:,}",
        strong=frozenset((k, k + 1) for k in range(len(names))),
    )
    header = ["Class", "Rows", "Wrong", "Error"]
    columns = [
        names,
        [f"{size:,}" for size in sizes],
        [f"{count:,}" for count in wrong],
        [percent(share) for share in wrong / sizes],
    ]
    if len(names) > 3:
        rivals = (counts - np.diag(right)).argmax(axis=1)
        header.insert(1, "Most often taken for")
        columns.insert(
            1, [names[j] * bool(n) for j, n in zip(rivals, wrong, strict=True)]
        )
    yield Table("Errors by class", header, side_by_side(*columns), stub=len(header) - 3)
