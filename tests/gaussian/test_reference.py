"""The Gaussian rules against R's MASS and klaR."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import confusion_matrix

from skdisc import LinearDiscriminant, QuadraticDiscriminant
from skdisc.model_selection import leave_one_out_error
from tests.helpers import DATASETS, load, queries, reference

RULES = {"lda": LinearDiscriminant, "qda": QuadraticDiscriminant}
each_dataset = pytest.mark.parametrize("name", DATASETS)
each_rule = pytest.mark.parametrize("rule", RULES)
each_prior = pytest.mark.parametrize("prior", ["default", "alt_prior"])


def close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-10)


def fitted(rule, name, prior, /, **settings):
    priors = reference("datasets")[name].get(prior)
    return RULES[rule](priors=priors, **settings).fit(*load(name))


@each_dataset
@each_rule
@each_prior
def test_posteriors(name, rule, prior):
    expected = reference(rule)[f"{name}/{prior}/fit"]["outputs"]
    model, (X, y) = fitted(rule, name, prior), load(name)
    close(model.means_, expected["means"])
    close(model.predict_proba(queries(name)), expected["plug_in"]["posterior"])
    assert_array_equal(
        confusion_matrix(y, model.predict(X)), expected["plug_in"]["confusion"]
    )


@each_dataset
@each_rule
@each_prior
def test_predictive_posteriors(name, rule, prior):
    expected = reference(rule)[f"{name}/{prior}/predictive_exact"]["outputs"]
    model = fitted(rule, name, prior, rule="predictive")
    close(model.predict_proba(queries(name)), expected["posterior"])


@each_dataset
@each_prior
def test_axes_and_scores(name, prior):
    expected = reference("lda")[f"{name}/{prior}/fit"]["outputs"]
    model = fitted("lda", name, prior)
    signs = np.sign((model.scalings_ * expected["scaling"]).sum(axis=0))
    close(model.scalings_ * signs, expected["scaling"])
    close(model.transform(queries(name)) * signs, expected["scores"])
    close(model.explained_variance_ratio_, expected["proportion_of_trace"])


@pytest.mark.parametrize("name", ["iris", "chaetocnema"])
@each_prior
def test_prediction_from_one_axis(name, prior):
    expected = reference("lda")[f"{name}/{prior}/fit"]["outputs"]["dimen1"]
    model = fitted("lda", name, prior, n_components=1)
    close(model.predict_proba(queries(name)), expected["posterior"])
    assert model.transform(queries(name)).shape[1] == 1


@each_dataset
@each_rule
@pytest.mark.parametrize("case", ["default/loo_refit_prior", "alt_prior/loo"])
def test_leave_one_out(name, rule, case):
    expected, facts = (
        reference(rule)[f"{name}/{case}"]["outputs"],
        reference("datasets")[name],
    )
    model = RULES[rule](priors=facts.get(case.split("/")[0]))
    result = leave_one_out_error(model, *load(name))
    close(np.asarray(result.proba)[facts["rows"]], expected["posterior"])
    assert_array_equal(result.confusion, expected["confusion"])


@each_dataset
def test_pooling_equals_klar(name):
    case = reference("rda")[f"{name}/gamma=0,lambda=0.5"]
    model = QuadraticDiscriminant(pooling=0.5, priors=case["inputs"]["prior"])
    close(
        model.fit(*load(name)).predict_proba(queries(name)),
        case["outputs"]["posterior"],
    )


def test_the_tutorials_iris_coefficients():
    printed = [
        [0.8293776, 0.02410215],
        [1.5344731, 2.16452123],
        [-2.2012117, -0.93192121],
        [-2.8104603, 2.83918785],
    ]
    scalings = LinearDiscriminant().fit(*load("iris")).scalings_
    assert_allclose(scalings * [-1, 1], printed, atol=5e-8)
