"""Tables as people keep them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skdisc.report._preparation import prepare
from tests.helpers import two


@pytest.fixture
def table():
    X, y = two(0)
    frame = pd.DataFrame(X, index=np.arange(60) + 100, columns=["a", "b", "c"])
    return frame.assign(kind=np.array(["lo", "hi"])[y])


def test_unusable_columns_are_named_and_cost_no_rows(table):
    table["place"] = pd.Categorical(["north", None] * 30)
    table["typed"] = ["1.5"] * 59 + ["n/a"]
    table["day"] = pd.date_range("2020-01-01", periods=60)
    table["blank"] = np.nan
    table["patchy"] = [1.0, 2.0, None, None, None] * 12
    table["only hi"] = table["a"].where(table["kind"] == "hi")
    table["id"] = np.arange(1, 61)
    table["digits"] = table["a"].map(repr)
    table["flag"] = table["b"] > 1
    data = prepare(table, table["kind"], None, None)
    assert data.dropped_columns == {
        "kind": "is the label",
        "place": "holds text, such as 'north'",
        "typed": "holds text, such as 'n/a'",
        "day": "holds dates or durations",
        "blank": "has no values",
        "patchy": "is missing in 36 rows, and too few rows are complete",
        "only hi": "has no values for class 'lo'",
        "id": "only numbers the rows",
    }
    assert list(data.X) == ["a", "b", "c", "digits", "flag"]
    assert data.dropped_rows.empty
    np.testing.assert_allclose(data.X["digits"], table["a"])


def test_rows_are_set_aside_by_index_and_the_input_is_untouched(table):
    table["a"] = table["a"].astype("Float64")
    table.loc[103, "a"], table.loc[140, "b"], table.loc[141, "kind"] = (
        pd.NA,
        np.inf,
        None,
    )
    before = table.copy()
    data = prepare(table, "kind", None, None)
    assert data.dropped_rows.to_dict() == {
        103: "no finite value for 'a'",
        140: "no finite value for 'b'",
        141: "no label",
    }
    kept = table.drop(index=[103, 140, 141])
    np.testing.assert_array_equal(data.X, kept[["a", "b", "c"]].to_numpy(float))
    np.testing.assert_array_equal(data.y, kept["kind"])
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    "hold",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        np.ma.masked_invalid,
        lambda X: X.astype(object),
        lambda X: pl.DataFrame(X).fill_nan(None),
        lambda X: pd.DataFrame(X, index=[7] * 60, columns=["a", 1, (2, 3)]),
    ],
)
@pytest.mark.parametrize("label", [list, pd.Categorical, pl.Series, pd.DataFrame])
def test_containers_do_not_matter(hold, label):
    X, y = two(0)
    X[5, 1] = np.nan
    labels = [None, *np.array(["u", "v"])[y[1:]].tolist()]
    data = prepare(hold(X), label(labels), None, None)
    np.testing.assert_array_equal(data.X, np.delete(X, [0, 5], axis=0))
    np.testing.assert_array_equal(data.codes, np.delete(y, [0, 5]))
    assert data.classes.tolist() == ["u", "v"]


def test_priors_and_costs_stay_with_their_classes_when_one_is_lost(table):
    table.loc[100, ["kind", "a"]] = "just one", np.nan
    data = prepare(table, "kind", [0.2, 0.2, 0.6], np.arange(9).reshape(3, 3))
    assert data.lost_classes == ["just one"]
    assert data.priors == pytest.approx({"hi": 0.25, "lo": 0.75})
    assert data.costs.to_numpy().tolist() == [[0, 2], [6, 8]]


def test_priors_and_costs_that_leave_nothing_to_decide_are_refused(table):
    with pytest.raises(ValueError, match="positive for at least two classes"):
        prepare(table, "kind", [1, 0], None)
    with pytest.raises(ValueError, match="`costs` is all zero"):
        prepare(table, "kind", None, np.zeros((2, 2)))


def test_a_draw_spares_small_classes_and_keeps_the_priors():
    X, y = two(0, 5000)
    y[:10] = 2
    part = prepare(X, y, None, None).draw(500, np.random.default_rng(0))
    assert part.sizes.tolist() == [250, 250, 10]
    np.testing.assert_allclose(part.class_priors, [0.499, 0.5, 0.001])
    np.testing.assert_array_equal(part.y, y[part.X.index])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: (t, "species"), "no such column"),
        (lambda t: (t, None), "one label for each row"),
        (lambda t: (t, t["kind"][:5]), "60 rows, but y has 5"),
        (lambda t: (t, t.index), "two classes of at least two rows"),
        (lambda t: (t[:0], "kind"), "two classes of at least two rows"),
        (lambda t: (t, "a"), "continuous"),
        (lambda t: (t[["kind"]].assign(c="x"), "kind"), "no numeric.*'c' holds text"),
        (lambda t: (t[["a", "a", "kind"]], "kind"), "repeats the name of column 'a'"),
    ],
)
def test_refusals_name_the_cause(table, change, message):
    with pytest.raises(ValueError, match=message):
        prepare(*change(table), None, None)


def test_row_numbers_are_left_out_when_shuffled_or_thinned():
    X, y = two(0)
    frame = pd.DataFrame(X).assign(id=range(1, 61), label=y).sample(55, random_state=0)
    assert list(prepare(frame, "label", None, None).dropped_columns) == ["id"]


def test_the_label_column_is_known_in_any_container():
    X, y = two(0)
    frame = pd.DataFrame({"a": X[:, 0], "label": y})
    polar = pl.DataFrame(frame.to_dict("list"))
    for table, labels in (frame, frame[["label"]]), (polar, polar["label"]):
        assert list(prepare(table, labels, None, None).X) == ["a"]


def test_columns_named_by_numbers_keep_their_names():
    X, y = two(0)
    frame = pd.DataFrame(np.c_[X, y], columns=[400.5, 401.0, 402.0, 0])
    assert list(prepare(frame, 0, None, None).X) == [400.5, 401.0, 402.0]


@pytest.mark.parametrize(
    "numbers",
    [
        np.arange(1001, 1061),
        np.r_[1:60, np.nan],
        np.r_[1001:1031, 2001:2031],
        np.delete(np.arange(500, 580), np.s_[::4]),
    ],
)
def test_row_numbers_are_known_from_any_start(table, numbers):
    data = prepare(table.assign(id=numbers), "kind", None, None)
    assert data.dropped_columns == {"id": "only numbers the rows"}


def test_distinct_whole_measurements_are_kept(table):
    grams = np.random.default_rng(0).permutation(200)[:60]
    assert not prepare(table.assign(grams=grams), "kind", None, None).dropped_columns


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_blank_label_is_no_class(table, dtype):
    table.loc[[100, 101, 159], "kind"] = ["", " ", ""]
    data = prepare(table.astype({"kind": dtype}), "kind", None, None)
    assert data.classes.tolist() == ["hi", "lo"]
    assert data.dropped_rows.to_dict() == dict.fromkeys([100, 101, 159], "no label")


def test_an_index_in_another_order_is_noticed(table):
    labels = table.pop("kind")
    assert prepare(table[::-1], labels, None, None).reordered
    assert not prepare(table[::-1], labels[::-1], None, None).reordered
    assert not prepare(table, labels.reset_index(drop=True), None, None).reordered
    levels = pd.MultiIndex.from_product([range(30), ["a", "b"]])
    assert not prepare(table, labels.set_axis(levels), None, None).reordered
