"""Sending work to joblib's workers under the caller's scikit-learn configuration."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from sklearn import config_context, get_config


def in_workers(
    function: Callable[..., Any],
    arguments: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
    *,
    ordered: bool = True,
    batch_size: int | str = "auto",
) -> Iterator[Any]:
    """Yield the result for each tuple of arguments, on any backend.

    scikit-learn's own `delayed` rewrites the warning filters, which threads then lose.
    """
    config = get_config()
    tasks = (delayed(_call)(config, function, each) for each in arguments)
    kind = "generator" if ordered else "generator_unordered"
    try:
        streaming = Parallel(n_jobs, batch_size=batch_size, return_as=kind)
    except ValueError:  # some backends, such as "multiprocessing", return only lists
        with Parallel(n_jobs, batch_size=batch_size) as parallel:
            while some := list(islice(tasks, 4 * effective_n_jobs(n_jobs))):
                yield from parallel(some)
    else:
        yield from streaming(tasks)


def _call(
    config: dict[str, Any], function: Callable[..., Any], arguments: tuple[Any, ...]
) -> Any:
    with config_context(**config):
        return function(*arguments)
