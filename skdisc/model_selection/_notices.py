"""What many refits tell the user: each warning once, failures, and progress."""

import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .._validation import warn

Notice = tuple[type[Warning], str]

FROM_A_REFIT = "From a refit, not the whole sample"
_PATIENCE = 3.0  # seconds of work before a progress bar appears


@contextmanager
def collecting() -> Iterator[list[Notice]]:
    """Hold warnings back, in a list that is filled on leaving."""
    notices: list[Notice] = []
    # Filters belong to the process: two threads that swap them can lose them for good.
    if threading.current_thread() is not threading.main_thread():
        yield notices
        return
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield notices
    notices.extend(dict.fromkeys((w.category, str(w.message)) for w in caught))


def announce(whole: list[Notice], refits: list[Notice], failures: list[str]) -> None:
    """Warn of what the whole sample's fit said, and once for each kind in refits."""
    whole = list(dict.fromkeys(whole))
    for category, message in whole:
        warn(message, category)
    kinds: dict[type[Warning], list[str]] = {}
    for category, message in refits:
        if (category, message) not in whole:
            kinds.setdefault(category, []).append(message)
    for category, messages in kinds.items():
        count = f"({FROM_A_REFIT}: the first of {len(messages)}.)"
        warn(f"{messages[0]} {count}", category)
    if failures:
        warn(
            f"{len(failures)} of the refits failed, and the estimate leaves them out. "
            f"The first said: {failures[0]}"
        )


def with_progress(results: Iterable[Any], total: int) -> Iterator[Any]:
    """Pass results on, under a progress bar once the work has proved long."""
    remaining, start = iter(results), time.monotonic()
    for done, result in enumerate(remaining, 1):
        yield result
        if done < total and time.monotonic() - start > _PATIENCE:
            from tqdm import tqdm

            yield from tqdm(
                remaining, "Refitting", total, leave=False, initial=done, unit="fit"
            )
            return
