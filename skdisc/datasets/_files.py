"""The files that ship with the package."""

from importlib.resources import files
from io import StringIO

import pandas as pd


def read_text(name: str) -> str:
    """Return the contents of one shipped file."""
    return (files(__package__) / "data" / name).read_text("utf-8")


def read_table(name: str) -> pd.DataFrame:
    """Return one shipped CSV file."""
    return pd.read_csv(StringIO(read_text(name)))
