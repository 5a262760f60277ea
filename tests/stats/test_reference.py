"""The statistics equal those of R, and of direct formulas where R's are not stored."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from skdisc import LinearDiscriminant
from skdisc.stats import (
    box_m,
    canonical_analysis,
    check_assumptions,
    henze_zirkler,
    mardia,
    multivariate_shapiro,
    robust_outliers,
    royston,
    wilks_lambda,
)
from tests.helpers import DATASETS, load, reference


def cases(topic, ending):
    found = [c for name, c in reference(topic).items() if name.endswith(f"/{ending}")]
    return pytest.mark.parametrize("case", found, ids=lambda case: case["id"])


def rows(case):
    X, y = load(case["dataset"])
    label = case["inputs"]["class"]
    return X if label == "all" else X[y == label]


def assert_equal(result, expected):
    assert result.statistic == pytest.approx(expected["statistic"], rel=1e-7)
    assert result.pvalue == pytest.approx(expected["p_value"], rel=1e-6, abs=1e-15)


@cases("tests_mvn", "box_m")
def test_box_m(case):
    result, expected = box_m(*load(case["dataset"])), case["outputs"]
    assert_equal(result, expected | {"statistic": expected["chi2"]})
    assert result.df == expected["df"]


@pytest.mark.parametrize(
    ("name", "printed"),
    [("insects", "9.831"), ("iris", "140.94"), ("banknote", "121.9")],
)
def test_box_m_of_the_tutorial(name, printed):
    assert f"{box_m(*load(name)).statistic:.5g}" == printed


@cases("tests_mvn", "mardia")
def test_mardia(case):
    result = mardia(rows(case))
    assert_equal(result.skewness, case["outputs"]["skewness"])
    assert_equal(result.kurtosis, case["outputs"]["kurtosis"])


@cases("tests_mvn", "henze_zirkler")
def test_henze_zirkler(case):
    assert_equal(henze_zirkler(rows(case)), case["outputs"])


@cases("tests_mvn", "royston")
def test_royston(case):
    assert_equal(royston(rows(case)), case["outputs"])


@cases("tests_r", "mshapiro")
def test_multivariate_shapiro(case):
    result = multivariate_shapiro(rows(case), n_simulations=9)
    assert result.statistic == pytest.approx(case["outputs"]["statistic"], rel=1e-8)


@cases("tests_r", "manova")
def test_manova(case):
    X, y = load(case["dataset"])
    result, expected = wilks_lambda(X, y), case["outputs"]
    assert_equal(result, expected["wilks"])
    for name, row in result.table.iterrows():
        assert row.tolist() == pytest.approx(list(expected[name].values()), 1e-8, 0)
    axes = canonical_analysis(X, y).axes
    assert axes["eigenvalue"].tolist() == pytest.approx(expected["eigenvalues"])
    assert list(axes["correlation"]) == pytest.approx(
        expected["canonical_correlations"]
    )
    first = axes[["chi2", "df", "pvalue"]].iloc[0].tolist()
    assert first == pytest.approx(
        list(expected["wilks_bartlett"].values()), 1e-8, 1e-15
    )


@pytest.mark.parametrize("name", DATASETS)
def test_tables_of_checks(name):
    X, y = load(name)
    checks, known = check_assumptions(X, y), reference("tests_r")
    tables = {f"{name}/{k}/shapiro": checks.shapiro.loc[k] for k in np.unique(y)}
    for key, table in (tables | {f"{name}/bartlett": checks.bartlett}).items():
        expected = known[key]["outputs"]
        assert list(table["statistic"]) == pytest.approx(expected["statistic"], 1e-8)
        assert list(table["pvalue"]) == pytest.approx(expected["p_value"], 1e-6, 0)
        assert list(table["verdict"] == "rejected") == [
            p < 0.05 for p in expected["p_value"]
        ]
    for (label, test), row in checks.multivariate_normality.iterrows():
        family, _, part = test.partition("_") if "mardia" in test else (test, "", "")
        expected = reference("tests_mvn")[f"{name}/{label}/{family}"]["outputs"]
        assert_equal(row, expected[part] if part else expected)


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 5000])
def test_shapiro_equals_scipy_at_the_joins_of_its_approximations(n):
    X = np.random.default_rng(n).standard_t(30, size=(2 * n, 1))
    row = check_assumptions(X, np.repeat([0, 1], n)).shapiro.iloc[0]
    expected = stats.shapiro(X[:n, 0])
    assert row["statistic"] == pytest.approx(expected.statistic, rel=1e-7)
    assert row["pvalue"] == pytest.approx(expected.pvalue, rel=1e-4)


@pytest.mark.filterwarnings("ignore:Mardia's kurtosis")
@pytest.mark.parametrize("p", [5, 30])
def test_both_routes_to_the_skewness_equal_the_double_sum(p):
    X = np.random.default_rng(0).exponential(size=(300, p))
    Z = X - X.mean(axis=0)
    products = Z @ np.linalg.solve(Z.T @ Z / 300, Z.T)
    assert mardia(X).skewness.statistic == pytest.approx((products**3).sum() / 1800)


@pytest.mark.parametrize("name", ["iris", "banknote", "chaetocnema"])
def test_canonical_tables_equal_their_definitions(name):
    X, y = load(name)
    result, model = canonical_analysis(X, y), LinearDiscriminant().fit(X, y)
    scores, p = model.transform(X), X.shape[1]
    both = pd.DataFrame(np.c_[X, scores])
    means, within = both.groupby(y).mean(), both - both.groupby(y).transform("mean")
    pooled = (within.T @ within).to_numpy() / (len(X) - len(means))
    spread = np.sqrt(pooled.diagonal()[:p, None])
    assert np.allclose(result.raw_coefficients, model.scalings_)
    assert np.allclose(result.standardized_coefficients, model.scalings_ * spread)
    assert np.allclose(result.structure_coefficients, within.corr().iloc[:p, p:])
    assert np.allclose(result.centroids, means.iloc[:, p:])
    assert list(result.centroids.index) == list(means.index)
    inverse, means = np.linalg.inv(pooled[:p, :p]), means.iloc[:, :p]
    assert np.allclose(result.distances, cdist(means, means, "mahalanobis", VI=inverse))


def test_the_second_axis_of_iris_has_its_textbook_test():
    second = canonical_analysis(*load("iris")).axes.loc["LD2"]
    assert second[["wilks_lambda", "chi2", "df", "proportion"]].tolist() == (
        pytest.approx([0.77797, 36.530, 3, 0.008787], rel=1e-4)
    )


@cases("outliers", "mcd_robustbase")
def test_outliers_are_nearly_those_of_robustbase(case):
    # Searches are random, and R's own packages disagree on rows near the cutoff.
    flagged = set(np.flatnonzero(robust_outliers(rows(case))["outlier"]))
    assert len(flagged ^ set(case["outputs"]["outliers"])) <= 2
