"""Sending the missing replicates to workers, in batches of a steady duration."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from ..model_selection._workers import in_workers
from ._replicates import Batch, Cell, run_batch

# Long enough to hide the cost of sending a batch, and short enough to lose to a kill.
_SECONDS = 0.25


def run_missing(
    cells: list[Cell], values: np.ndarray, n_jobs: int | None, saving: bool
) -> Generator[Batch, None, None]:
    """Yield, as they finish, batches that cover every NaN in ``values``."""
    pace: dict[tuple[int, int], float] = {}
    n_workers = effective_n_jobs(n_jobs)
    # When saving, an interruption should lose only a small part of the work done.
    growth = 0.25 if saving else 16

    def tasks() -> Iterator[Any]:
        for cell in cells:
            known = values[cell.position]
            pending = np.flatnonzero(np.isnan(known).any(axis=(0, 1)))
            sent = 0
            while sent < len(pending):
                # One replicate at a time until the first has been timed; then growth
                # is limited, in case that one was quick by chance.
                affordable = _SECONDS / pace.get(cell.position, _SECONDS)
                size = max(
                    1, int(min(affordable, growth * sent, len(pending) / n_workers))
                )
                replicates = pending[sent : sent + size]
                sent += size
                yield cell, replicates, known[:, :, replicates]

    for batch in in_workers(run_batch, tasks(), n_jobs, ordered=False, batch_size=1):
        pace[batch.position] = max(batch.seconds / len(batch.replicates), 1e-6)
        yield batch
