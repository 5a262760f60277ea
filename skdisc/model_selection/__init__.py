"""Bootstrap and leave-one-out estimates of error, for any scikit-learn classifier."""

from ._bootstrap import BootstrapErrorResult, bootstrap_error
from ._leave_one_out import LeaveOneOutResult, leave_one_out_error
from ._losses import Interval
from ._scoring import point632
from ._splitters import Bootstrap, GroupBootstrap, StratifiedBootstrap

__all__ = [
    "Bootstrap",
    "BootstrapErrorResult",
    "GroupBootstrap",
    "Interval",
    "LeaveOneOutResult",
    "StratifiedBootstrap",
    "bootstrap_error",
    "leave_one_out_error",
    "point632",
]
