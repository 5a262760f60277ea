"""Behaviour that shows only from outside the process: signals, limits and workers."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import skdisc

PACKAGE = Path(skdisc.__file__).parent
PRELUDE = """
import sys
import numpy as np
from skdisc import *
rng = np.random.default_rng(0)
X, y = rng.normal(size=(60, 2)), np.arange(60) % 2
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits or fork")


def start(code, folder=PACKAGE.parent, **environment):
    return subprocess.Popen(
        [sys.executable, "-u", "-c", PRELUDE + code],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def output(process):
    with process:
        try:
            return process.communicate(timeout=120)[0]
        finally:
            process.kill()


def test_slow_libraries_load_only_on_use():
    code = """
import skdisc.datasets, skdisc.plot, skdisc.report, skdisc.simulation, skdisc.stats
LinearDiscriminant().fit(X, y).predict(X)
print({"numba", "matplotlib", "statsmodels", "dask"} & set(sys.modules))
"""
    assert output(start(code)) == "set()\n"


@posix
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_kernel_sum_that_would_take_an_hour(n_jobs):
    code = f"""
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
X, y = rng.normal(size=(3_000_000, 2)), np.arange(3_000_000) % 2
model = KernelDensityClassifier(0.5, n_jobs={n_jobs}).fit(X, y)
model.predict(X[:1])
threading.Timer(0.5, print, ["started"]).start()
model.predict(X)
"""
    process = start(code)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in output(process)


@posix
def test_an_install_with_no_writable_cache_works(tmp_path):
    shutil.copytree(
        PACKAGE, tmp_path / "skdisc", ignore=shutil.ignore_patterns("__pycache__")
    )
    (
        tmp_path / "skdisc/_compute/__pycache__"
    ).touch()  # a file, so not even root can write
    nowhere = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], "/dev/null/none"
    )
    code = """
print(KernelDensityClassifier(0.001).fit(X, y).score(X, y))
from skdisc._compute.kernel_sums import sums_of_few_features
print(sums_of_few_features.stats.cache_path)
"""
    assert output(start(code, tmp_path, **nowhere)).split() == ["1.0", "None"]


@posix
def test_every_kind_of_worker_gives_the_serial_result():
    code = """
from joblib import parallel_config
from sklearn.model_selection import cross_val_predict
models = KernelDensityClassifier(n_jobs=2), FuzzyCMeansClassifier(random_state=0)
def run(n_jobs):
    options = {"cv": 2, "method": "predict_proba", "n_jobs": n_jobs}
    return [cross_val_predict(model, X, y, **options) for model in models]
serial = run(1)
for backend in "threading", "multiprocessing", "loky":
    with parallel_config(backend):
        print(np.array_equal(run(2), serial))
"""
    assert output(start(code, PYTHONWARNINGS="ignore")).split() == ["True"] * 3


@pytest.mark.skipif(
    sys.platform != "linux", reason="needs a limit on the address space"
)
def test_work_too_large_for_a_memory_cap_is_refused_with_the_reason():
    code = """
import psutil, resource
from skdisc.model_selection import bootstrap_error
FuzzyCMeans().fit(X)
wide = KernelDensityClassifier(1.0).fit(rng.normal(size=(60, 20_000)), y)
cap = psutil.Process().memory_info().vms + 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
tall, classes = rng.normal(size=(20_000, 300)), np.arange(20_000) % 1000
for work in [
    lambda: wide.bandwidths_,
    lambda: QuadraticDiscriminant().fit(tall, classes),
    lambda: FuzzyCMeans(10_000).fit(tall[:, :2]),
    lambda: bootstrap_error(LinearDiscriminant(), X, y, cv=10**8),
]:
    try:
        work()
    except MemoryError as error:
        print(error)
"""
    assert output(start(code)).count("GB of memory, which is more than") == 4
