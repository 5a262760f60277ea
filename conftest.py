"""Settings for the tests and for the examples in docstrings."""

import os

os.environ.setdefault("MPLBACKEND", "agg")
# The tests run in several processes, and small arrays gain nothing from BLAS threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
