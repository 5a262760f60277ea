"""Checks of data and parameters, with errors in the caller's own names."""

from ._decisions import check_costs, check_priors
from ._features import check_features, check_table, column_names
from ._parameters import (
    as_generator,
    check_choice,
    check_integer,
    check_number,
    require_memory,
)
from ._sample import (
    Sample,
    check_sample,
    check_weights,
    encode_labels,
    require_same_type,
)
from ._wording import SkdiscWarning, listing, warn

__all__ = [
    "Sample",
    "SkdiscWarning",
    "as_generator",
    "check_choice",
    "check_costs",
    "check_features",
    "check_integer",
    "check_number",
    "check_priors",
    "check_sample",
    "check_table",
    "check_weights",
    "column_names",
    "encode_labels",
    "listing",
    "require_memory",
    "require_same_type",
    "warn",
]
