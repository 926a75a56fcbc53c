"""Sandwich standard errors, against R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from r_reference import R, fit
from support import finding, linear_data

import regress_cli as regress


@pytest.mark.parametrize(
    "options", [*({"se": f"hc{k}"} for k in range(4)), {"cluster": "region"}, {"hac": 4}]
)
def test_sandwich_errors(options, tiny_blocks):
    result = fit(**options)
    assert_allclose(result.coefficients.std_error, R[result.inference.se])


def test_hac_follows_time_order(sales):
    shuffled = sales.assign(day=range(len(sales))).sample(frac=1, random_state=0)
    result = regress.fit(shuffled, "sales", test_size=0, hac=4, time="day")
    assert_allclose(result.coefficients.std_error, R["hac"])


@pytest.mark.parametrize("seed", range(20))
def test_the_labels_of_the_clusters_have_no_joint_test(seed):
    """Their scores are zero in every cluster, which leaves a covariance of rank 1 for 2 terms."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.normal(5, 1, 240), "g": random.choice(list("pqr"), 240)})
    frame["x"] -= 0.999 * (frame.groupby("g").x.transform("mean") - 5)
    frame["y"] = 8 + 2 * frame.x + (frame.g == "q") + random.normal(size=240)
    result = regress.fit(frame, "y", features=["x", "g"], cluster="g", test_size=0)
    assert [test.f is None for test in result.inference.terms] == [False, True]


def test_hac_over_repeated_times_is_driscoll_and_kraays(sales):
    panel = sales.assign(week=sales.index // 7).sample(frac=1, random_state=0)
    result = regress.fit(panel, "sales", hac=3, time="week")
    assert_allclose(result.coefficients.std_error, R["driscoll_kraay"])
    assert "Driscoll-Kraay, over 28 periods" in " ".join(repr(result).split())


@pytest.mark.parametrize("options", [{"se": "classical"}, {"se": "hc3"}, {"hac": 4}])
def test_asking_for_errors_uses_every_row_unless_a_split_is_asked_for(sales, options):
    result = regress.fit(sales, "sales", **options)
    assert_allclose(
        result.coefficients.astype(float), fit(**options).coefficients.astype(float), 1e-7
    )
    assert (result.model.rows, result.metrics.rows["test"]) == (196, 40)
    assert "Coefficients, from 156 rows" in repr(
        regress.fit(sales, "sales", test_size=0.2, **options)
    )


def test_na_among_text_cluster_ids_is_a_gap(sales):
    ids = pd.Series([f"c{row % 12}" for row in sales.index]).mask(sales.index % 10 == 0, "NA")
    sales.assign(shop=ids).to_csv("f.csv", index=False)
    result, truth = (
        regress.fit(each, "sales", cluster="shop") for each in ("f.csv", pd.read_csv("f.csv"))
    )
    assert result.data.rows_used == 176
    assert_allclose(result.coefficients.std_error, truth.coefficients.std_error)


def with_gaps(seed, share):
    """b has no effect, but stands in for a wherever that is missing."""
    random = np.random.default_rng(seed)
    a = random.normal(size=400)
    frame = pd.DataFrame({"a": a, "b": a + 0.5 * random.normal(size=400)})
    frame["y"] = 2 * a + random.normal(size=400)
    return frame.assign(a=frame.a.mask(random.random(400) < share))


def panel(seed):
    random = np.random.default_rng(seed)
    unit, time = np.divmod(np.arange(2400), 60)
    a, error = (random.normal(size=60)[time] + random.normal(size=2400) for _ in range(2))
    return pd.DataFrame(
        {"a": a, "b": random.normal(size=2400), "y": 2 * a + error, "t": time, "u": unit}
    )


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda seed: with_gaps(seed, 0.06), {}),
        (lambda seed: with_gaps(seed, 0.4), {"model": "huber"}),
        (panel, {"features": "a,b", "time": "t", "hac": 1}),
        (panel, {"features": "a,b", "cluster": "t"}),
    ],
    ids=["few gaps", "many gaps", "hac", "cluster"],
)
def test_confidence_intervals_cover(make, options):
    tables = [regress.fit(make(seed), "y", **options).coefficients for seed in range(400)]
    for term, truth in (("a", 2), ("b", 0)):
        assert np.mean([each.ci_low[term] < truth < each.ci_high[term] for each in tables]) > 0.9


@pytest.mark.parametrize(
    ("command", "options", "share"),
    [
        (regress.fit, {}, 0.6),
        (regress.fit, {"model": "quantile"}, 0.6),
        (regress.tune, {"model": "ols"}, 0.1),
    ],
)
def test_no_test_rests_on_gaps_that_were_filled_by_default(command, options, share):
    frame = with_gaps(0, share)
    result = command(frame, "y", features="a,b", **options)
    assert result.data.rows_used == 400
    assert result.coefficients[["std_error", "p_value", "ci_low"]].isna().all(axis=None)
    assert (result.inference.f, result.inference.terms) == (None, ())
    assert "no standard errors" in finding(result, "gaps_filled").advice
    assert regress.predict(result, frame, interval=0.9).prediction_low.notna().all()
    asked = command(frame, "y", features="a,b", missing="mean", **options)
    assert asked.coefficients.std_error.notna().all()
    assert finding(asked, "gaps_filled").severity == "warning"


def test_a_heavy_loss_names_as_few_columns_as_would_end_it():
    frame = linear_data(200, 6)
    frame.loc[:59, "x4"], frame.loc[60:89, ["x0", "x1", "x2"]] = np.nan, np.nan
    found = finding(regress.fit(frame, "y"), "rows_dropped")
    assert found.severity == "warning"
    assert found.advice.startswith("With --drop x4, 170 of the 200 rows are complete.")
