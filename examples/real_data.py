"""
Comparing rules on real data
============================

The linear, quadratic and kernel rules, beside two of scikit-learn's classifiers, on the
data sets that ship with skdisc. Every model is an ordinary pipeline, scored by
``cross_val_score``: once by the .632+ bootstrap and once by ten-fold cross-validation.
"""

import warnings

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdisc import (
    KernelDensityClassifier,
    LinearDiscriminant,
    QuadraticDiscriminant,
    SkdiscWarning,
)
from skdisc.datasets import (
    load_banknotes,
    load_flea_beetles,
    load_insects,
    load_salmon,
    load_turtles,
)
from skdisc.feature_selection import StepwiseSelector
from skdisc.model_selection import bootstrap_error, point632

# A resample of ten insects can hold too few distinct rows for a class covariance. The
# rules then borrow from the pooled one, and would say so.
warnings.filterwarnings("ignore", ".*From a refit", SkdiscWarning)

datasets = {
    "banknotes": load_banknotes(return_X_y=True, as_frame=True),
    "flea beetles": load_flea_beetles(return_X_y=True, as_frame=True),
    "insects": load_insects(return_X_y=True, as_frame=True),
    "salmon": load_salmon(return_X_y=True, as_frame=True),
    "turtles": load_turtles(return_X_y=True, as_frame=True),
}
# skdisc's rules are free of units, so only scikit-learn's need a scaler.
models = {
    "linear": make_pipeline(LinearDiscriminant()),
    "stepwise linear": make_pipeline(StepwiseSelector(), LinearDiscriminant()),
    "quadratic": make_pipeline(QuadraticDiscriminant()),
    "kernel": make_pipeline(KernelDensityClassifier("normal_reference", shape="full")),
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    "5 neighbours": make_pipeline(StandardScaler(), KNeighborsClassifier()),
}

# %%
# One seed gives every model the same resamples, and the same folds.
schemes = {
    ".632+ bootstrap": point632(100, random_state=0),
    "ten-fold cross-validation": {
        "cv": StratifiedKFold(10, shuffle=True, random_state=0)
    },
}
for title, scheme in schemes.items():
    errors = {
        name: {
            rule: 1 - cross_val_score(model, X, y, **scheme).mean()
            for rule, model in models.items()
        }
        for name, (X, y) in datasets.items()
    }
    print(f"Error (%), {title}\n{(100 * pd.DataFrame(errors)).round(1)}\n")

# %%
# With samples this small, most of those differences lie well within the uncertainty.
print("Linear rule: .632+ error and 95% interval")
for name, (X, y) in datasets.items():
    result = bootstrap_error(models["linear"], X, y, cv=100, random_state=0)
    low, high = result.interval()
    print(f"{name:<13}{result.point632_plus:6.1%}  ({low:.1%} to {high:.1%})")
