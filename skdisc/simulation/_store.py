"""Finished replicates on disk.

Format 1 is a folder ``simulate-1`` of JSON Lines files that are only ever appended to.
Each scenario and size has a file, with lines of the form
``{"series": digest, "replicates": [...], "errors": [...]}``; a series is one estimate
of one model. A line that a kill has cut short is not JSON, and is skipped.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from pickle import PicklingError
from typing import Any

import numpy as np
from joblib import Memory

from ._fingerprint import fingerprint
from ._replicates import BOOTSTRAP, Cell

_FORMAT = 1


def check_memory(memory: Any) -> Path | None:
    """Return the folder that ``memory`` stands for, made if need be, or None."""
    location = memory.location if isinstance(memory, Memory) else memory
    if location is None:
        return None
    if not isinstance(location, str | os.PathLike):
        raise TypeError(
            f"`memory` must be None, a folder or a joblib.Memory; got {memory!r}."
        )
    folder = Path(location).expanduser().absolute() / f"simulate-{_FORMAT}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def kept_seed(folder: Path, fresh: int) -> int:
    """Return the seed of the first unseeded run that used this folder."""
    file = folder / "seed.jsonl"
    if not any(_read(file)):
        _append(file, [{"seed": fresh}])
    return int(next(_read(file))["seed"])


class Store:
    """The saved errors of one run's cells."""

    def __init__(self, folder: Path, cells: list[Cell]) -> None:
        self.folder, self.cells = folder, cells
        self.keys = self._keys()

    def load(self, values: np.ndarray) -> None:
        """Fill ``values`` with whatever has been saved."""
        for position, (file, series) in self.keys.items():
            for record in _read(file):
                for place in series.get(record["series"], ()):
                    replicates = np.array(record["replicates"])
                    wanted = replicates < values.shape[-1]
                    errors = np.array(record["errors"])[wanted]
                    values[position][place][replicates[wanted]] = errors

    def save(
        self, position: tuple[int, int], replicates: np.ndarray, errors: np.ndarray
    ) -> None:
        """Add errors of shape (models, estimates, replicates), other than NaN."""
        file, series = self.keys[position]
        records = [
            {
                "series": digest,
                "replicates": replicates[known].tolist(),
                "errors": errors[place][known].tolist(),
            }
            for digest, (place, *_) in series.items()
            if (known := ~np.isnan(errors[place])).any()
        ]
        _append(file, records)

    def follow(self, values: np.ndarray) -> None:
        """Save again whatever the run itself has given a new digest.

        A model that counts its calls, or fills a table on first use, is still the same
        model afterwards.
        """
        before, self.keys = self.keys, self._keys()
        for position, keys in self.keys.items():
            if keys != before[position]:
                self.save(position, np.arange(values.shape[-1]), values[position])

    def _keys(self) -> dict[tuple[int, int], tuple[Path, dict[str, list[Any]]]]:
        """Return each cell's file, and the places of each series in the cell."""
        digests: dict[int, str] = {}

        def digest(thing: Any) -> str:
            if id(thing) not in digests:
                digests[id(thing)] = _checked_fingerprint(thing)
            return digests[id(thing)]

        keys = {}
        for cell in self.cells:
            sizes = {"true": cell.n_test, **dict.fromkeys(BOOTSTRAP, cell.n_bootstrap)}
            series: dict[str, list[Any]] = {}
            for m, model in enumerate(cell.models):
                for e, estimate in enumerate(cell.estimates):
                    name = f"{digest(model.template)}/{estimate}/{sizes.get(estimate)}"
                    series.setdefault(name, []).append((m, e))
            file = f"{digest(cell.scenario)}-{cell.seed:x}.jsonl"
            keys[cell.position] = self.folder / file, series
        return keys


def _checked_fingerprint(thing: Any) -> str:
    try:
        return fingerprint(thing)[:32]
    except (TypeError, PicklingError, RecursionError) as error:
        raise TypeError(
            f"`memory` could not tell when {thing!r} changes, as it uses an object "
            f"whose state cannot be read ({error}). Run it without `memory`."
        ) from error


def _read(file: Path) -> Iterator[dict[str, Any]]:
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with suppress(ValueError):
            if isinstance(record := json.loads(line), dict):
                yield record


def _append(file: Path, records: list[dict[str, Any]]) -> None:
    # A newline first, in case the last writer was cut short; and one write, so that
    # the lines of two runs do not mingle.
    with file.open("ab", buffering=0) as stream:
        stream.write("".join(f"\n{json.dumps(each)}" for each in records).encode())
