"""
Three species of iris
=====================

With three classes there are two discriminant axes. The flowers fail the test of equal
covariances, yet the linear rule does as well as the quadratic one: a test says whether
an assumption holds, and only the error says whether that matters. This follows the
second example of J. Amat Rodrigo's 2016 tutorial on LDA and QDA in R.
"""

# %%
# Look at the data
# ----------------
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_iris

from skdisc import LinearDiscriminant, QuadraticDiscriminant
from skdisc.model_selection import bootstrap_error
from skdisc.plot import (
    CanonicalDisplay,
    ChiSquareQQDisplay,
    ClassDensityDisplay,
    PairwiseRegionDisplay,
)
from skdisc.stats import canonical_analysis, check_assumptions

iris = load_iris(as_frame=True)
X, y = iris.data, iris.target_names[iris.target]
ClassDensityDisplay.from_data(X, y)
plt.show()

# %%
# Check the assumptions
# ---------------------
# Petal width is far from normal in *setosa*, and Box's M is 140.94 on 20 degrees of
# freedom.
checks = check_assumptions(X, y)
print(checks.shapiro["pvalue"].unstack("class").round(5), end="\n\n")
print(checks.box_m.drop(columns="note"))
ChiSquareQQDisplay.from_data(X, y)
plt.show()

# %%
# The discriminant axes
# ---------------------
# The first axis carries 99.1% of the variance between species. The raw coefficients
# are those of R's ``MASS::lda``, up to the sign of each axis.
canonical = canonical_analysis(X, y)
print(canonical.raw_coefficients, end="\n\n")
print(canonical.axes[["proportion", "correlation", "pvalue"]])
model = LinearDiscriminant().fit(X, y)
CanonicalDisplay.from_estimator(model, X, y)
plt.show()

# %%
# How well it classifies
# ----------------------
# Three of the 150 flowers are misclassified. The same seed gives both rules the same
# resamples.
print(pd.crosstab(y, model.predict(X), rownames=["true"], colnames=["predicted"]))
for rule in (LinearDiscriminant(), QuadraticDiscriminant()):
    error = bootstrap_error(rule, X, y, random_state=0)
    print(f"{type(rule).__name__:22} .632+ error {error.point632_plus:.1%}")

# %%
# What each pair of measurements can do alone
# -------------------------------------------
PairwiseRegionDisplay.from_estimator(model, X, y)
plt.show()
