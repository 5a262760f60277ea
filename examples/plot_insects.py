"""
Two species of insect
=====================

Linear discriminant analysis step by step, on three measurements of 20 insects: look at
the data, check the assumptions, fit, classify a new specimen and estimate the error.
This is the first example of J. Amat Rodrigo's 2016 tutorial on LDA and QDA in R, and
it gives the same numbers.
"""

# %%
# Look at the data
# ----------------
# No single measurement parts the species, but ``leg`` with either of the others
# nearly does.
import matplotlib.pyplot as plt
import pandas as pd

from skdisc import LinearDiscriminant
from skdisc.datasets import load_insects
from skdisc.model_selection import bootstrap_error, leave_one_out_error
from skdisc.plot import (
    CanonicalDisplay,
    ClassDensityDisplay,
    NormalQQDisplay,
    ScatterMatrixDisplay,
)
from skdisc.stats import check_assumptions

X, y = load_insects(return_X_y=True, as_frame=True)
ClassDensityDisplay.from_data(X, y, curve="normal")
plt.show()

# %%
ScatterMatrixDisplay.from_data(X, y)
plt.show()

# %%
# Check the assumptions
# ---------------------
# The linear rule is the best one for normal classes with a common covariance. Box's M
# is 9.831 (p = 0.13), which gives no reason to doubt the second condition, though with
# ten insects a class these tests have little power.
checks = check_assumptions(X, y)
print(checks.shapiro["pvalue"].unstack("class"), end="\n\n")
print(checks.box_m.drop(columns="note"))
NormalQQDisplay.from_data(X, y)
plt.show()

# %%
# Fit, and classify a new insect
# ------------------------------
# Nothing is known of how common each species is, so the priors are the sample's shares.
model = LinearDiscriminant().fit(X, y)
specimen = pd.DataFrame({"leg": [194], "abdomen": [124], "sex_organ": [49]})
print(f"species    {model.predict(specimen)[0]}")
print(f"posterior  {model.predict_proba(specimen).max():.7f}")
print(f"score      {model.transform(specimen)[0, 0]:.7f}")
CanonicalDisplay.from_estimator(model, X, y)
plt.show()

# %%
# Estimate the error
# ------------------
# The rule gets its own 20 rows right, which flatters it. The interval shows how little
# so small a sample can promise.
print(leave_one_out_error(model, X, y).confusion)
error = bootstrap_error(model, X, y, random_state=0)
low, high = error.interval()
print(f"apparent error  {error.apparent:.1%}")
print(
    f".632+ error     {error.point632_plus:.1%} (95% interval {low:.1%} to {high:.1%})"
)
