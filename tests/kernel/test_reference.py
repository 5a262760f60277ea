"""Kernel densities and bandwidths against R's sm and ks, and statsmodels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigvalsh
from scipy.stats import multivariate_normal

from skdisc import KernelDensityClassifier
from tests.helpers import DATASETS, load, queries, reference, two

pytestmark = pytest.mark.filterwarnings("ignore:Ties in class")

# Here ks collapses onto a line or plane through a few rows, though not below the
# rounding error. Its criterion is lower than ours, and we do not search for such
# minima.
FLATTENED = ("salmon/alaskan/2d", "chaetocnema/heikertingeri/3d")


def cases(topic, ending, output):
    found = reference(topic)
    chosen = [
        i for i in found if i.endswith(ending) and found[i]["outputs"].get(output)
    ]
    assert chosen
    return pytest.mark.parametrize("case", [found[i] for i in chosen], ids=chosen)


def fit_case(case, bandwidth, **settings):
    """Return the model, the class's position and rows, and the query points."""
    X, y = load(case["dataset"])
    columns, label = case["inputs"]["columns"], case["inputs"]["class"]
    model = KernelDensityClassifier(bandwidth, **settings).fit(X[:, columns], y)
    k = list(model.classes_).index(label)
    return model, k, X[y == label][:, columns], queries(case["dataset"])[:, columns]


def assert_densities(model, points, expected, k=slice(None)):
    actual = (model.predict_joint_log_proba(points) - np.log(model.priors_))[:, k]
    usable = np.array(expected) > 1e-300
    assert_allclose(
        actual[usable], np.log(np.array(expected)[usable]), rtol=0, atol=1e-9
    )


def pair_densities(X, H):
    gaps = X[:, None] - X[None]
    return (
        multivariate_normal(cov=H).pdf(gaps.reshape(-1, X.shape[1])).reshape(len(X), -1)
    )


def left_out(X, H):
    pairs = pair_densities(X, H)
    np.fill_diagonal(pairs, 0)
    return pairs.sum(axis=1) / (len(X) - 1)


def least_squares(X, H):
    return pair_densities(X, 2 * H).mean() - 2 * left_out(X, H).mean()


def collapsed(case, H):
    """Whether a kernel is narrower, in some direction, than the rounding error."""
    X = load(case["dataset"])[0][:, case["inputs"]["columns"]]
    steps = np.array([np.diff(np.unique(column)).min() for column in X.T])
    return np.linalg.eigvalsh(H / np.outer(steps, steps))[0] < 1 / 12


@cases("kde_r", "/sm", "density")
def test_normal_reference_equals_sm(case):
    model, k, _, points = fit_case(case, "normal_reference")
    assert_allclose(
        np.sqrt(model.bandwidths_[k].diagonal()), case["outputs"]["h"], rtol=1e-12
    )
    assert_densities(model, points, case["outputs"]["density"], k)


@pytest.mark.parametrize("name", DATASETS)
@pytest.mark.parametrize("explicit", [False, True])
def test_full_bandwidth_equals_ks(name, explicit):
    case = reference("kde_r")[f"{name}/kde_full_H"]
    (X, y), columns, H = load(name), case["inputs"]["columns"], case["inputs"]["H"]
    bandwidth = (
        dict(zip(np.unique(y), H, strict=True)) if explicit else "normal_reference"
    )
    model = KernelDensityClassifier(bandwidth, shape="full").fit(X[:, columns], y)
    assert_allclose(model.bandwidths_, H, rtol=1e-10)
    assert_densities(model, queries(name)[:, columns], case["outputs"]["density"])
    for prior in "default", "alt_prior":
        kda = reference("kde_r")[f"{name}/kda/{prior}"]
        model.set_params(priors=kda["inputs"]["prior"]).fit(X[:, columns], y)
        assert_allclose(
            model.predict_proba(queries(name)[:, columns]),
            kda["outputs"]["posterior"],
            atol=1e-9,
        )


@cases("kde_statsmodels", "/normal_reference", "density")
def test_densities_equal_statsmodels(case):
    model, k, _, points = fit_case(case, case["outputs"]["bw"])
    assert_densities(model, points, case["outputs"]["density"], k)


@cases("kde_statsmodels", "/cv_ml", "bw")
def test_likelihood_cv_is_as_good_as_statsmodels(case):
    model, k, X, _ = fit_case(case, "likelihood_cv")
    theirs, ours = np.diag(case["outputs"]["bw"]) ** 2, model.bandwidths_[k]
    assert not collapsed(case, ours * 1.0001)
    if not collapsed(case, theirs):
        assert (
            np.log(left_out(X, ours)).sum() >= np.log(left_out(X, theirs)).sum() - 1e-5
        )


def assert_as_good(case, theirs, shape):
    model, k, X, _ = fit_case(case, "least_squares_cv", shape=shape)
    assert not collapsed(case, model.bandwidths_[k] * 1.0001)
    if not collapsed(case, theirs):
        assert least_squares(X, model.bandwidths_[k]) <= least_squares(X, theirs) * (
            1 - 1e-6
        )


@cases("kde_statsmodels", "/cv_ls", "bw")
def test_least_squares_cv_is_as_good_as_statsmodels(case):
    assert_as_good(case, np.diag(case["outputs"]["bw"]) ** 2, "diagonal")


@cases("kde_r", "/ks_bandwidths", "Hlscv")
@pytest.mark.parametrize(
    ("shape", "key"), [("full", "Hlscv"), ("diagonal", "Hlscv_diag")]
)
def test_least_squares_cv_is_as_good_as_ks(case, shape, key):
    H = np.array(case["outputs"][key]["H"])
    if shape == "full" and case["id"].startswith(FLATTENED):
        X = fit_case(case, 1.0)[2]
        widths = np.sqrt(eigvalsh(H, np.cov(X.T)))
        assert widths[-1] > 15 * widths[0]
    else:
        assert_as_good(case, H, shape)


@cases("dpik", "/dpik", "h")
def test_plug_in_equals_kernsmooth_for_one_feature(case):
    model, k, _, _ = fit_case(case, "plug_in")
    assert_allclose(model.bandwidths_[k, 0, 0] ** 0.5, case["outputs"]["h"], rtol=1e-4)


@cases("kde_r", "/2d/ks_bandwidths", "Hpi")
def test_plug_in_is_near_ks_for_two_features(case):
    # The pilots differ: ours is for the Laplacian, ks's for all derivatives together.
    model, k, _, _ = fit_case(case, "plug_in", shape="full")
    ratios = np.sqrt(model.bandwidths_[k].diagonal() / np.diag(case["outputs"]["Hpi"]))
    assert_allclose(ratios, 1, atol=0.15)


@pytest.mark.parametrize("shape", ["diagonal", "full"])
@pytest.mark.parametrize("p", [2, 3])
def test_plug_in_approaches_the_known_optimum_for_normal_data(p, shape):
    X, y = two(0, n=1000, p=p)
    chosen, best = (
        KernelDensityClassifier(name, shape=shape)
        .fit(X, y)
        .bandwidths_.diagonal(0, 1, 2)
        for name in ("plug_in", "normal_reference")
    )
    assert_allclose(np.sqrt(chosen / best), 1, atol=0.1)
