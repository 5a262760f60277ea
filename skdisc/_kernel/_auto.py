"""The default bandwidth: try many rules by leave-one-out, and average the plausible."""

from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._compute import Distinct, Frame, evenly, leave_out_plan, merge_copies
from .._covariance import separation_remark
from .._validation import Sample, listing, require_memory, warn
from ._average import Average, Member, calibrate, choose_few, plausibility
from ._candidates import Candidate, View
from ._densities import Kernels
from ._relevance import feature_weights
from ._warp import NO_WARP, Warp, choose_warp

# The choice is made on at most this many rows, of which at most so many are scored.
_ROWS, _SCORED_ROWS = 6000, 2000
# The weights of the relevance kernel are fitted to the very loss that scores it. This
# is the handicap for each, in units of log likelihood.
_OPTIMISM = 2.5
# Every other covariance comes at eight widths, and would outvote the corrected one.
_HEAD_START = np.log(8)


class Choice(NamedTuple):
    """What "auto" found."""

    average: Average
    density: Kernels  # the best single rule on the features as given
    table: list[dict[str, Any]]
    relevance: np.ndarray
    warp: Warp


def automatic_kernels(sample: Sample, factor: float) -> Choice:
    """Return the average of rules, with its kernels widened by ``factor``."""
    X, K = sample.X, len(sample.classes)
    everything, mass = leave_out_plan(
        X, merge_copies(X, sample.members, sample.weights)
    )
    some, positions = _subset(everything, _ROWS, X)
    mass = (mass / everything.weights)[positions] * some.weights
    views = [View(X, some, NO_WARP)]
    _remark(sample, views[0])
    few, _ = _subset(some, int(np.clip(4e5 / X.shape[1], 100, 1000)), X)
    warp = choose_warp(X[few.rows], few.codes, few.weights, views[0].plain.columns)
    if len(warp.columns):
        views.append(View(X, some, warp))
    relevance, relevant = _relevance(views[-1], some)

    most = min(_SCORED_ROWS / (1 + views[0].Z.shape[1] / 200), 1e5 / K)
    most = max(most, 300)
    scored, weights = some.scorable(int(most), mass, views[0].moments.sizes)
    fewer = evenly(len(scored), int(2 * most))  # if classes are many
    scored, weights = scored[fewer], weights[fewer]
    require_memory(
        350 * K * len(scored),
        f'Choosing the "auto" bandwidth for {K:,} classes',
        'Use "normal_reference".',
    )
    log_shares = np.log(sample.sizes / sample.sizes.sum())
    if len(scored) and views[0].Z.size:
        rules = [view.family(scored, mass) for view in views]
        if relevance.any():
            rules.append(views[-1].weighted(scored, mass, relevant))
        n_relevant = int((relevance > 0.1 * relevance.max()).sum())
        candidates, temperatures, votes, best = _compare(
            chain(*rules),
            log_shares,
            some.codes[scored],
            weights / weights.mean(),
            n_relevant,
        )
    else:  # nothing can be left out: take the nearest mean
        candidates, temperatures, votes, best = (
            [Candidate("variance_preserving", False, 1.0, 1.0, 1.0)],
            [1.0],
            np.ones(1),
            0,
        )

    thinned = len(some.rows) / len(everything.rows)

    @cache
    def full_view(transformed: bool) -> View:
        view = views[transformed]
        return view if thinned == 1 else View(X, everything, view.warp)

    def width(candidate: Candidate) -> float:
        """Narrow a kernel chosen on a subset, at the rate of the best bandwidth."""
        if candidate.is_normal:
            return 1.0
        p = len((relevant if candidate.by_relevance else views[0].frame).columns)
        return candidate.width * thinned ** (1 / (p + 4))

    @cache
    def kernels(i: int) -> Kernels:
        view = full_view(candidates[i].transformed)
        return view.kernels(candidates[i], width(candidates[i]), factor, relevant)

    members, table = [], []
    for i in np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)].tolist():
        rule, share = (
            candidates[i],
            {"weight": float(votes[i]), "temperature": float(temperatures[i])},
        )
        members.append(
            Member(kernels(i), warp if rule.transformed else NO_WARP, **share)
        )
        table.append(rule._replace(width=width(rule))._asdict() | share)
    average = Average(members, log_shares, np.log(everything.weights.sum()))
    return Choice(
        average, kernels(best), table, relevance / (relevance.sum() or 1), warp
    )


def _subset(
    distinct: Distinct, most: int, X: np.ndarray | None = None
) -> tuple[Distinct, np.ndarray]:
    """Return about ``most`` rows that stand for all, and their positions.

    Given the table X, gross outliers are kept, as the final fit will have to bear them.
    """
    positions, factors = distinct.thin(most)
    if X is not None and len(positions) < len(distinct.rows):
        seen, X = X[distinct.rows[positions]], X[distinct.rows]
        distances = np.abs(X - seen[0])
        far = distances.argmax(axis=0)[distances.max(axis=0) > 5 * np.ptp(seen, axis=0)]
        far = np.unique(far)[:most]
        order = np.r_[positions, far].argsort()
        positions, factors = (
            np.r_[positions, far][order],
            np.r_[factors, np.ones(len(far))][order],
        )
    weights = (
        distinct.weights[positions] * factors * len(positions) / len(distinct.rows)
    )
    return Distinct(
        distinct.rows[positions], distinct.codes[positions], weights
    ), positions


def _relevance(view: View, distinct: Distinct) -> tuple[np.ndarray, Frame]:
    """Return each column's weight, and the frame in which its kernel is spherical."""
    frame = view.total_frame()
    relevance = np.zeros(len(frame.scale))
    if p := len(frame.columns):
        few, positions = _subset(distinct, int(np.clip((1e8 / p) ** 0.5, 100, 1000)))
        Z = np.ascontiguousarray(frame.project(view.X[positions]))
        relevance[frame.columns] = feature_weights(Z, few.codes, few.weights)
    with np.errstate(divide="ignore"):
        return relevance, Frame(frame.center, frame.scale / relevance)


def _compare(
    rules: Iterable[tuple[Candidate, np.ndarray]],
    log_shares: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    n_relevant: int,
) -> tuple[list[Candidate], list[float], np.ndarray, int]:
    """Return the rules, their temperatures and weights, and the best plain density."""
    found = [
        (rule, *calibrate(densities + log_shares[:, None], codes, weights))
        for rule, densities in rules
    ]
    candidates, temperatures, posteriors, losses = map(list, zip(*found, strict=True))
    del found
    fitted = np.array([rule.by_relevance for rule in candidates])
    costly = np.array([not rule.is_normal for rule in candidates])
    corrected = np.array([rule.kernel == "corrected" for rule in candidates])
    # A kernel pays for its width as for any parameter; that favours the normal rules.
    penalties = _OPTIMISM * n_relevant * fitted + costly - _HEAD_START * corrected
    shares = plausibility(np.array(losses), weights, penalties)
    plain = ~fitted & [not rule.transformed for rule in candidates]
    totals = np.array(losses) @ weights + 1e-4 * np.arange(len(plain))
    best = int(np.where(plain, totals, np.inf).argmin())
    return (
        candidates,
        temperatures,
        choose_few(np.array(posteriors), shares, costly),
        best,
    )


def _remark(sample: Sample, view: View) -> None:
    message = separation_remark(sample, view.separating.nonzero()[0])
    lonely = [
        len(sample.members[k]) == 1 and size <= 1 for k, size in enumerate(sample.sizes)
    ]
    if any(lonely):
        message += (
            f"There is only one row of {listing(sample.classes[lonely], 'class')}, so "
            "its kernel is borrowed from the other classes."
        )
    if message:
        warn(message.strip())
