"""Classic data sets, and the populations and tables of two simulation studies."""

from ._classic import (
    load_banknotes,
    load_flea_beetles,
    load_insects,
    load_salmon,
    load_turtles,
)
from ._studies import load_cortes_study, load_estevez_study

__all__ = [
    "load_banknotes",
    "load_cortes_study",
    "load_estevez_study",
    "load_flea_beetles",
    "load_insects",
    "load_salmon",
    "load_turtles",
]
