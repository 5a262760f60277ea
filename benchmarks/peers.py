"""Other packages, dressed as classifiers where they are not."""

from typing import Any, Self

import numpy as np
from scipy.stats import gaussian_kde
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


class ScipyKernel(ClassifierMixin, BaseEstimator):
    """Bayes' rule on scipy's gaussian_kde, the fastest exact kernel density."""

    def fit(self, X: Any, y: Any) -> Self:
        X, (self.classes_, codes) = np.asarray(X), np.unique(y, return_inverse=True)
        self.densities_ = [
            gaussian_kde(X[codes == k].T, "silverman")
            for k in range(len(self.classes_))
        ]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        joint = np.array([each.n * each(np.asarray(X).T) for each in self.densities_])
        return (joint / joint.sum(axis=0)).T

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def tuned_svc(n_features: int) -> Any:
    """Return an RBF support vector machine, searched over 12 points in 5 folds."""
    grid = {"C": [0.1, 1, 10, 100], "gamma": np.array([0.1, 1, 10]) / n_features}
    return make_pipeline(StandardScaler(), GridSearchCV(SVC(), grid, cv=5))
