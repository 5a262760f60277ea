"""Arrays in, arrays out.

The names here need only NumPy. The compiled modules beside them import numba, which
is slow to load, so callers import those inside the function that needs them.
"""

from ._arrays import blocks, distinct_rows, in_threads, log_softmax, log_sum, softmax

__all__ = [
    "blocks",
    "distinct_rows",
    "in_threads",
    "log_softmax",
    "log_sum",
    "softmax",
]
