"""
A curved boundary
=================

One class lies along an arch and the other sits under it, so no straight line parts
them. The population is the simulated one of J. Amat Rodrigo's 2016 tutorial on LDA and
QDA in R. NumPy's random numbers are not R's, so the sample differs from the tutorial's,
on which the quadratic rule had an apparent error of 5%.
"""

# %%
# Simulate the classes
# --------------------
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skdisc import KernelDensityClassifier, LinearDiscriminant, QuadraticDiscriminant
from skdisc.model_selection import bootstrap_error
from skdisc.plot import DecisionRegionDisplay, NormalQQDisplay
from skdisc.stats import box_m

rng = np.random.default_rng(0)


def simulate_classes(n: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Return n rows of the arch, A, and n of the cloud under it, B."""
    z = np.linspace(-3, 4, n)
    arch = np.column_stack([z, rng.normal(6 + 0.15 * z - 0.3 * z**2)])
    cloud = rng.normal([0.5, 2], 0.8, size=(n, 2))
    rows = pd.DataFrame(np.vstack([arch, cloud]), columns=["z", "w"])
    return rows, np.repeat(["A", "B"], n)


X, y = simulate_classes(100)

# %%
# Check the assumptions
# ---------------------
# In class A, ``z`` is uniform, and its quantiles bend away from the line. The lines'
# slopes differ because the classes' spreads do.
test = box_m(X, y)
print(f"Box's M: chi-square {test.statistic:.1f}, p = {test.pvalue:.1g}")
NormalQQDisplay.from_data(X, y)
plt.show()

# %%
# Three rules
# -----------
# The quadratic rule bends although the arch is not normal, and the kernel rule assumes
# no shape at all. As the population is known, a large new sample checks the estimates.
rules = {
    "linear": LinearDiscriminant(),
    "quadratic": QuadraticDiscriminant(),
    "kernel": KernelDensityClassifier(),
}
X_new, y_new = simulate_classes(10_000)
errors = {}
figure, axes = plt.subplots(1, 3, figsize=(11, 3.8), layout="constrained")
for ax, (name, rule) in zip(axes, rules.items(), strict=True):
    estimate = bootstrap_error(rule, X, y, cv=50, random_state=0)
    rule.fit(X, y)
    errors[name] = {
        "apparent": estimate.apparent,
        ".632+": estimate.point632_plus,
        "new rows": 1 - rule.score(X_new, y_new),
    }
    DecisionRegionDisplay.from_estimator(rule, X, y, ax=ax, legend=name == "linear")
    ax.set_title(name)
print(pd.DataFrame(errors).T.to_string(float_format="{:.1%}".format))
plt.show()
