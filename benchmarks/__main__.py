"""Run the benchmarks on one thread, and print Markdown tables.

python -m benchmarks [targets] [sweep] [scale] [accuracy] [--only TEXT]
"""

import argparse
import importlib
import os
import warnings

SUITES = ("targets", "sweep", "scale", "accuracy")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", default=SUITES)
parser.add_argument("--only", default="", help="run the jobs whose name has this text")
arguments = parser.parse_args()

# Before NumPy loads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
for suite in arguments.suites:
    module = importlib.import_module(f"benchmarks.{suite}")
    warnings.simplefilter("ignore")
    print(f"\n## {suite}\n")
    module.main(arguments.only)
