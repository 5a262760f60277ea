"""Class covariances that exist for any data: what every family is built on."""

from ._coordinates import Coordinates, choose_coordinates
from ._normals import Normals, blend, fit_normals, log_density, shrink
from ._remarks import borrowing_remark, describe, separation_remark
from ._summary import Summary, combine, relabel, require_matrices, summarize

__all__ = [
    "Coordinates",
    "Normals",
    "Summary",
    "blend",
    "borrowing_remark",
    "choose_coordinates",
    "combine",
    "describe",
    "fit_normals",
    "log_density",
    "relabel",
    "require_matrices",
    "separation_remark",
    "shrink",
    "summarize",
]
