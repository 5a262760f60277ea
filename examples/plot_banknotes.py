"""
Counterfeit banknotes
=====================

Half of these 200 Swiss notes are forged, but suppose that only 1% of the notes in
circulation are. Priors put that knowledge into the rule. This follows the last example
of J. Amat Rodrigo's 2016 tutorial on LDA and QDA in R, and ends with the whole analysis
in one call.
"""

# %%
# Look at the data
# ----------------
# Box's M is 121.9 on 21 degrees of freedom: forged notes vary in their own way, which
# points to the quadratic rule.
import matplotlib.pyplot as plt
import pandas as pd

from skdisc import QuadraticDiscriminant
from skdisc.datasets import load_banknotes
from skdisc.plot import ClassDensityDisplay, DecisionRegionDisplay
from skdisc.report import analyze
from skdisc.stats import box_m

X, y = load_banknotes(return_X_y=True, as_frame=True)
test = box_m(X, y)
print(f"Box's M: chi-square {test.statistic:.1f}, p = {test.pvalue:.4g}")
ClassDensityDisplay.from_data(X, y)
plt.show()

# %%
# Fit with priors
# ---------------
# Priors are matched by label. One forged note passes, and no genuine one is refused.
priors = {"counterfeit": 0.01, "genuine": 0.99}
model = QuadraticDiscriminant(priors=priors).fit(X, y)
predicted = model.predict(X)
print(pd.crosstab(y, predicted, rownames=["true"], colnames=["predicted"]))

# %%
# What the priors do
# ------------------
# On two features, the boundary moves from where equal priors put it (dashed) towards
# the forgeries: it now takes more evidence to call a note forged.
pair = X[["bottom", "diagonal"]]
DecisionRegionDisplay.from_estimator(
    QuadraticDiscriminant(priors=priors).fit(pair, y),
    pair,
    y,
    reference=QuadraticDiscriminant(priors="equal").fit(pair, y),
    reference_name="equal priors",
)
plt.show()

# %%
# The whole analysis in one call
# ------------------------------
# Unequal covariances notwithstanding, the linear rule classifies these notes as well as
# any. ``report.save("banknotes.html")`` writes the same, with figures, as one file.
report = analyze(X, y, priors=priors, random_state=0, progress=False)
print(report)
