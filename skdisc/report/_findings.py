"""Everything that an analysis found, before it is put into words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..stats import AssumptionsResult, CanonicalResult
from ._comparison import Comparison
from ._preparation import Prepared


@dataclass(frozen=True, eq=False)
class Findings:
    """The results of the six steps."""

    data: Prepared
    assumptions: AssumptionsResult
    comparison: Comparison
    model: Any
    canonical: CanonicalResult | str  # or why there are no axes
    confusion: pd.DataFrame
    validation: str  # how the confusion matrix was obtained
    cautions: list[str]
