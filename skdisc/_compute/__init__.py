"""Arrays in, arrays out.

The names here need only NumPy and SciPy. The compiled modules beside them import numba,
which is slow to load, so callers import those inside the function that needs them.
"""

from ._arrays import (
    blocks,
    distinct_rows,
    first_true,
    in_threads,
    log_softmax,
    log_sum,
    middle,
    query_blocks,
    softmax,
)
from ._copies import (
    Distinct,
    evenly,
    leave_out_plan,
    merge_copies,
    rounding_steps,
    tie_probability,
)
from ._frames import FUZZ, Frame, squared_lengths, typical_deviations, within_frame
from ._left_out import LeftOut, downdates, left_out_distances
from ._moments import Moments, Spread, class_moments, merge_moments, resampled_moments
from ._rank import (
    CLEARLY_INDEPENDENT,
    NOISE,
    SWAMPED,
    Resolution,
    UndefinedError,
    independent_columns,
)
from ._whitening import (
    RANK_TOLERANCE,
    SAFE_TOLERANCE,
    squared_distances,
    unwhiten,
    whiten,
    whitened,
)

__all__ = [
    "CLEARLY_INDEPENDENT",
    "FUZZ",
    "NOISE",
    "RANK_TOLERANCE",
    "SAFE_TOLERANCE",
    "SWAMPED",
    "Distinct",
    "Frame",
    "LeftOut",
    "Moments",
    "Resolution",
    "Spread",
    "UndefinedError",
    "blocks",
    "class_moments",
    "distinct_rows",
    "downdates",
    "evenly",
    "first_true",
    "in_threads",
    "independent_columns",
    "leave_out_plan",
    "left_out_distances",
    "log_softmax",
    "log_sum",
    "merge_copies",
    "merge_moments",
    "middle",
    "query_blocks",
    "resampled_moments",
    "rounding_steps",
    "softmax",
    "squared_distances",
    "squared_lengths",
    "tie_probability",
    "typical_deviations",
    "unwhiten",
    "whiten",
    "whitened",
    "within_frame",
]
