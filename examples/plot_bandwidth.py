"""
Choosing a kernel's bandwidth
=============================

Too narrow a kernel memorises the sample, and too wide a one blurs the classes. On a
population whose Bayes rule is known, this shows both, searches for the width with the
.632+ bootstrap, and sets the default, ``"auto"``, beside them.
"""

# %%
# Each class is a mixture of two normals.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import GridSearchCV

from skdisc import KernelDensityClassifier
from skdisc.datasets import load_estevez_study
from skdisc.model_selection import point632
from skdisc.plot import DecisionRegionDisplay

scenario = load_estevez_study().scenarios["E2-3"]
X, y = scenario.sample(150, random_state=0)
new_rows = scenario.sample(10_000, random_state=1)


def kernel(factor: float) -> KernelDensityClassifier:
    return KernelDensityClassifier("normal_reference", bandwidth_factor=factor)


# %%
# What the width does
# -------------------
auto = KernelDensityClassifier().fit(X, y)
rules = {
    "Too narrow": kernel(0.25).fit(X, y),
    "Too wide": kernel(4).fit(X, y),
    "The default": auto,
}
figure, axes = plt.subplots(1, 3, figsize=(11, 3.8), layout="constrained")
for ax, (name, rule) in zip(axes, rules.items(), strict=True):
    DecisionRegionDisplay.from_estimator(
        rule,
        X,
        y,
        reference=scenario.oracle(),
        mark_errors=False,
        ax=ax,
        legend=ax is axes[-1],
    )
    ax.set_title(f"{name}: {1 - rule.score(*new_rows):.1%} error")

# %%
# Searching for it
# ----------------
# The apparent error always prefers the narrowest kernel. The .632+ estimate follows the
# true error, which only a simulation can show.
factors = 2.0 ** np.arange(-2.5, 2.6, 0.5)
search = GridSearchCV(
    kernel(1), {"bandwidth_factor": factors}, **point632(random_state=0)
)
search.fit(X, y)
fitted = [kernel(factor).fit(X, y) for factor in factors]

figure, ax = plt.subplots(layout="constrained")
ax.plot(factors, [1 - rule.score(*new_rows) for rule in fitted], "o-", label="true")
ax.plot(factors, 1 - search.cv_results_["mean_test_score"], "s-", label=".632+")
ax.plot(factors, [1 - rule.score(X, y) for rule in fitted], "^-", label="apparent")
ax.axhline(1 - auto.score(*new_rows), color="grey", label='true, of "auto"')
ax.axhline(scenario.bayes_error(), color="black", linestyle="--", label="Bayes")
ax.set(xscale="log", xlabel="bandwidth_factor", ylabel="error")
ax.set_xticks(factors[1::2], map("{:g}".format, factors[1::2]))
ax.minorticks_off()
ax.legend()

print(f"Searched factor: {search.best_params_['bandwidth_factor']:.2f}")
print(f"Its true error: {1 - search.score(*new_rows):.1%}")
print(auto.rules_.round(2).to_string())
plt.show()
