"""The two study scripts, on a few of their cells."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from skdisc.simulation import simulate

ROOT = Path(__file__).parents[1]


def script(name):
    return SimpleNamespace(**runpy.run_path(str(ROOT / f"examples/{name}_study.py")))


@pytest.fixture(scope="module")
def estevez():
    return script("estevez")


@pytest.fixture(scope="module")
def cortes():
    return script("cortes")


def some(study, *names):
    return {name: study.STUDY.scenarios[name] for name in names}


def test_estevez_cells_match_the_published_ones(estevez):
    result = simulate(
        some(estevez, "E2-2", "M1-3"),
        estevez.RULES,
        n_train=[20, 200],
        n_replicates=40,
        random_state=0,
    )
    table = estevez.compare(result.summary())
    assert estevez.verdict(table, "errors").startswith("AGREES: 12 of 12")
    best = table.loc[
        table.query("n_train == 200").groupby("scenario")["error"].idxmin()
    ]
    assert best["model"].tolist() == ["QDA", "kernel"]

    swapped = result.summary().replace({"LDA": "QDA", "QDA": "LDA"})
    assert "Missed: E2-2 200 QDA" in estevez.verdict(estevez.compare(swapped), "errors")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_cortes_cells_match_the_published_ones(cortes):
    scenarios = some(cortes, "previous-p2-MSND-d2", "arbitrary-p2-MTD-d4")
    errors = cortes.published_protocol(scenarios, cortes.Replicates(130, 2, 2, 2, 2), 1)
    assert cortes.verdict(cortes.compare(errors)).startswith("AGREES: 16 of 16")

    # Sharing a fit must leave small test sets as noisy as they are.
    noise = errors.query("model == 'LR'").groupby("n_train")["standard_error"].mean()
    assert noise[20] > 1.3 * noise[50] > 1.3 * 1.15 * noise[100]
    worse = errors.assign(error=errors["error"] * 1.15)
    assert cortes.verdict(cortes.compare(worse)).startswith("DISAGREES")


def test_estevez_script_writes_its_files(estevez, tmp_path):
    report = estevez.run(
        some(estevez, "M1-3"), estevez.Replicates(3, 1, 2), tmp_path, 1
    )
    assert "| M1-3 | 500 |" in report
    assert len(pd.read_csv(tmp_path / "estimates.csv").dropna(subset="bias")) == 45
    assert {file.stem for file in tmp_path.glob("*.png")} == {"errors", "M1-3"}
    assert len(list(tmp_path.glob("*.md"))) == 4


def test_cortes_script_writes_its_files(cortes, tmp_path):
    scenarios = some(cortes, "previous-p2-MND-d2")
    report = cortes.run(scenarios, cortes.Replicates(3, 2, 2, 2, 3), tmp_path, 1)
    assert re.search(r"\| A-1 \| MND \| 2 \| .* \(13\.88\) \|", report)
    real = pd.read_csv(tmp_path / "real_data.csv").set_index(["data", "model"])
    assert real.loc[("salmon", "FC"), "apparent"] == pytest.approx(0.12)
    assert real.loc[("salmon", "LDA"), "apparent"] == pytest.approx(0.07)
    assert len(list(tmp_path.glob("*.png"))) == 2
    assert len(list(tmp_path.glob("*.md"))) == 4
