import importlib
import os
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skdisc import SkdiscWarning
from skdisc.simulation import Scenario
from tests.simulation.cases import Threshold, run, scenarios


@pytest.fixture
def counted(tmp_path):
    """Run with memory, check against a run without, and return the number of fits."""
    log = tmp_path / "log"

    def call(model=None, populations=None, **settings):
        model = model or Threshold()
        expected = run({"m": model.set_params(log=None)}, populations, **settings)
        log.write_text("")
        models = {"m": model.set_params(log=log)}
        result = run(models, populations, memory=tmp_path, **settings)
        assert_array_equal(result.values, expected.values)
        return len(log.read_text())

    return call


def test_only_what_is_missing_is_computed(counted):
    assert counted() == 12
    np.random.random()  # noqa: NPY002  (SciPy's distributions hold this generator)
    assert counted() == 0
    assert counted(n_replicates=10) == 8
    assert counted(n_replicates=3) == 0
    assert counted(n_train=[5, 10]) == 12


def test_changed_settings_are_computed_anew(counted, monkeypatch):
    counted()
    assert counted(Threshold(cut=0.5)) == 12
    assert counted(populations=scenarios(shift=3)) == 6
    assert counted(n_test=201) == 12
    assert counted(random_state=1) == 12
    assert counted(estimates="point632", n_bootstrap=2) == 36
    assert counted(estimates="point632", n_bootstrap=3) == 48
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert counted() == 12


def test_scipys_parameters_and_the_priors_are_seen(counted):
    def population(scale=1, priors="equal"):
        return {"s": Scenario([stats.norm(0, scale), stats.gamma(2)], priors)}

    assert counted(populations=population()) == 6
    np.random.random()  # noqa: NPY002
    assert counted(populations=population()) == 0
    assert counted(populations=population(scale=2)) == 6
    assert counted(populations=population(priors=[0.3, 0.7])) == 6


SOURCE = """
from functools import cache, partial
import numpy as np
import pandas as pd
from tests.simulation.cases import Threshold

LIMIT, SLOPE = 0.1, 1.02

def named_in_text(X):
    return pd.DataFrame({"x": X[:, 0]}).eval("x * @SLOPE").to_numpy()[:, None]

def scaled(x, factor=1.0, power=1):
    return (x * factor) ** power

@cache
def offset():
    return 0.2

def adder(amount):
    return lambda x: x + amount

add, twice = adder(0.3), partial(scaled, power=1.0)

class Parent(Threshold):
    slope = 1.01

    @property
    def extra(self):
        return 0.4

class Rule(Parent):
    def predict(self, X):
        from edited_helper import VALUE
        X = named_in_text(X)
        shift = LIMIT + offset() + self.extra + VALUE
        return super().predict(add(twice(np.abs(X))) * self.slope - shift - 0.5)
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 0.1,", "= 0.9,"),
        ("1.02", "2.02"),
        ("factor=1.0", "factor=2.0"),
        ("return 0.2", "return 0.9"),
        ("adder(0.3)", "adder(0.9)"),
        ("power=1.0", "power=2.0"),
        ("slope = 1.01", "slope = 2.01"),
        ("return 0.4", "return 0.9"),
        ("- 0.5", "+ 0.5"),
        ("np.abs", "np.square"),
        ("VALUE = 0", "VALUE = 1"),
    ],
)
def test_edited_source_is_computed_anew(old, new, counted, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def rule(edit):
        for name, text in [("edited_helper", "VALUE = 0"), ("edited", SOURCE)]:
            (tmp_path / f"{name}.py").write_text(edit(text))
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module("edited").Rule()

    assert counted(rule(lambda text: text)) == 12
    assert counted(rule(lambda text: f"# A comment\n{text}")) == 0
    assert counted(rule(lambda text: text.replace(old, new))) == 12


def test_lambdas_are_told_apart(tmp_path):
    for function in (lambda X: X + 1, lambda X: X - 1):
        models = {"m": make_pipeline(FunctionTransformer(function), Threshold())}
        assert_array_equal(run(models, memory=tmp_path).values, run(models).values)


def test_a_model_may_count_its_calls_and_failures_are_tried_again(tmp_path):
    calls = []

    class Flaky(Threshold):
        def fit(self, X, y):
            calls.append(len(X))
            if len(calls) == 3:
                raise MemoryError
            return super().fit(X, y)

    with pytest.warns(SkdiscWarning, match="failed in 1 of 12"):
        run({"m": Flaky()}, memory=joblib.Memory(tmp_path))
    result = run({"m": Flaky()}, memory=joblib.Memory(tmp_path))
    assert len(calls) == 13
    assert_array_equal(result.values, run({"m": Threshold()}).values)


def test_an_unseeded_run_keeps_its_seed_in_the_folder(tmp_path):
    first, again, other = (run(random_state=None, memory=tmp_path / f) for f in "aab")
    assert_array_equal(first.values, again.values)
    assert not np.array_equal(first.values, other.values)


def test_a_write_that_was_cut_short_loses_only_itself(counted, tmp_path):
    counted()
    for file in tmp_path.glob("simulate-1/*"):
        file.write_bytes(file.read_bytes()[:-4])
    assert 0 < counted() < 12
    assert counted() == 0


def test_an_object_that_cannot_be_read_is_refused(tmp_path):
    cuts = (cut for cut in [1])
    model = make_pipeline(FunctionTransformer(lambda X: X + next(cuts)), Threshold())
    with pytest.raises(TypeError, match="without `memory`"):
        run({"m": model}, memory=tmp_path)


def test_an_interrupted_run_keeps_its_work(tmp_path):
    log = tmp_path / "log"

    class Interrupted(Threshold):
        def predict(self, X):
            if len(log.read_text()) == 9:
                raise KeyboardInterrupt
            return super().predict(X)

    with pytest.raises(KeyboardInterrupt):
        run({"m": Interrupted(log=log)}, memory=tmp_path)
    result = run({"m": Interrupted(log=log)}, memory=tmp_path)
    assert len(log.read_text()) == 12 + 1
    assert_array_equal(result.values, run({"m": Threshold()}).values)


SCRIPT = """
import os, signal, sys
import numpy as np
from tests.simulation.cases import Threshold, run

class Mortal(Threshold):
    def fit(self, X, y):
        super().fit(X, y)
        if os.path.getsize(self.log) == 60:
            os.kill(os.getpid(), signal.SIGTERM)
        return self

result = run({"m": Mortal(log="log")}, n_replicates=40, memory="saved")
np.save("values", result.values)
"""


def test_a_killed_run_resumes_to_the_table_of_an_unbroken_one(tmp_path):
    def launch():
        root = str(Path(__file__).parents[2])
        environment = os.environ | {"PYTHONPATH": root}
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.run(command, cwd=tmp_path, env=environment).returncode

    assert launch() != 0
    assert (tmp_path / "log").stat().st_size == 60
    assert launch() == 0
    assert (tmp_path / "log").stat().st_size <= 80 + 5
    unbroken = run({"m": Threshold()}, n_replicates=40)
    assert_array_equal(np.load(tmp_path / "values.npy"), unbroken.values)
