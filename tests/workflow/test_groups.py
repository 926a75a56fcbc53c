"""--by: each group's model is the one that --where would fit."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from agreement import assert_all_agree
from numpy.testing import assert_allclose
from sklearn.base import clone
from support import codes, finding, invoke, linear_data

import regress_cli as regress
from regress_cli.table import partition


def shops(rows=600, count=3, seed=0, **options):
    frame = linear_data(rows, 2, seed, labels=3, **options)
    number = np.random.default_rng(seed).integers(count, size=rows)
    return frame.assign(shop=[f"shop {n}" for n in number], y=frame.y + number * (9 + frame.x0))


def sections(document):
    return {name: document[name] for name in ("model", "coefficients", "metrics")}


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (regress.fit, {"target": "y"}),
        (regress.fit, {"formula": "log(y) ~ spline(x0, 3) + I(x1 > 0)", "se": "hc3"}),
        (regress.tune, {"target": "y", "model": "ols,lasso"}),
        (regress.evaluate, {"target": "y", "test_data": shops(90, seed=1)}),
        (regress.diagnose, {"target": "y", "time": "x1"}),
    ],
)
def test_each_group_is_as_where_would_fit_it(command, options):
    frame = shops(gaps=0.02)
    frame["flag"] = (frame.index % 2) * (frame.shop == "shop 1")
    options = options | ({"test_data": frame[::7]} if "test_data" in options else {})
    groups = command(frame, by="shop", **options).to_dict()["groups"]
    assert [each["name"] for each in groups] == ["shop 0", "shop 1", "shop 2"]
    for group in groups:
        alone = command(frame, where=f"shop == '{group['name']}'", **options).to_dict()
        ours, theirs = (pd.json_normalize(sections(each)) for each in (group, alone))
        pd.testing.assert_frame_equal(
            ours.drop(columns="coefficients"), theirs.drop(columns="coefficients")
        )
        pd.testing.assert_frame_equal(*(pd.DataFrame(x["coefficients"]) for x in (group, alone)))


def test_pooled_scores_are_against_each_groups_own_mean():
    frame = shops()
    result = regress.fit(frame, formula="y ~ x0", by="shop", test_size=0)
    apart, means = (smf.ols(each, frame).fit() for each in ("y ~ x0 * shop", "y ~ shop"))
    assert_allclose(result.metrics.r2["train"], 1 - apart.ssr / means.ssr)
    assert_allclose(result.metrics.mse[["train", "baseline"]] * 600, [apart.ssr, means.ssr])
    assert_allclose(result.coefficients.estimate["shop 0", "x0"], apart.params["x0"])


@pytest.mark.parametrize("command", [regress.fit, regress.diagnose])
def test_neither_processes_nor_memory_change_the_result(command, monkeypatch):
    frame = shops(3000, 30)
    frame["y"] += (frame.shop > "shop 5") * (frame.x0 - 3) ** 2
    options = {"target": "y", "by": "shop"}
    plain = command(frame, jobs=1, **options)
    assert command(frame, jobs=3, **options).to_dict() == plain.to_dict()
    monkeypatch.setattr(partition, "_LEAST_BYTES", 1)
    for memory in ("20KB", "100KB"):  # most groups are left in place; a few are gathered at a time
        small = command(frame, memory=memory, **options)
        assert_allclose(small.groups, plain.groups)
        assert_allclose(small.row_stats.get("residual", []), plain.row_stats.get("residual", []))


def test_models_from_other_processes_are_saved_whole():
    frame = shops(3000, 30)
    result = regress.fit(frame, formula="y ~ spline(x0, 2) + g + I(x1 > 0)", by="shop", jobs=3)
    assert_all_agree(result, frame)


def test_an_error_in_another_process_names_its_group_and_row():
    frame = shops(3000, 30)
    frame.loc[frame.index[frame.shop == "shop 9"][0], "y"] = -1
    with pytest.raises(regress.DataError, match=r"In group .shop 9.: .* row \d+.* above 0"):
        regress.fit(frame, "y", by="shop", log_target=True, jobs=2)


@pytest.mark.parametrize("by", ["shop", "shop,k"])
def test_predict_sends_each_row_to_its_group(by):
    frame = shops().assign(k=lambda f: f.index % 2, t=lambda f: f.index // 2 + f.index // 90)
    frame.loc[::50, "shop"] = frame.shop[::50].str.upper()
    frame = frame.assign(
        shop=frame.shop.str.replace(r" (\d)", lambda m: "abc"[int(m[1])], regex=True)
    )
    result = regress.fit(frame, formula="y ~ x0 + g", by=by, test_size=0)
    truth = smf.ols(f"y ~ (x0 + g) * shop.str.lower(){' * k' * ('k' in by)}", frame).fit()
    assert_allclose(assert_all_agree(result, frame).prediction, truth.fittedvalues)
    again = pickle.loads(pickle.dumps(clone(result.pipeline))).fit(frame, frame.y)
    assert_allclose(again.predict(frame), truth.fittedvalues)
    lagged = regress.fit(
        frame, formula="y ~ lag(y, 1)", by=by, time="t", series="k" * (by == "shop") or None
    )
    assert_all_agree(lagged, frame)


def test_a_group_that_is_too_small_is_reported_and_not_predicted():
    frame = shops()
    frame.loc[:1, "shop"] = "kiosk"
    result = regress.fit(frame, "y", features="x0,x1", by="shop")
    assert '"kiosk" (2 rows)' in finding(result, "too_few_rows").message
    assert "too little data" in repr(result)
    new = frame[:4].assign(shop=["kiosk", "new", "shop 0", "shop 1"])
    statuses = assert_all_agree(result, new).set_index("shop").prediction_status
    assert list(statuses[:2]) == ["unseen_level"] * 2
    assert "2 rows with a shop that has no model" in repr(regress.evaluate(result, frame))
    with pytest.raises(ValueError, match="no model"):
        result.pipeline.predict(new)
    with pytest.raises(regress.DataError, match="No group"):
        regress.fit(frame, "y", by="x0")


def test_the_report_has_the_worst_group_first_and_each_finding_once():
    frame = shops(count=4)
    frame.loc[frame.shop == "shop 2", "y"] = np.random.default_rng(1).normal(size=600)[
        frame.shop == "shop 2"
    ]
    result = regress.fit(frame.assign(same=frame.x0), "y", by="shop")
    lines = [line[:6] for line in repr(result).splitlines() if line.startswith("shop ")]
    assert lines[1] == "shop 2"
    assert "1 of 4 groups did no better" in repr(result)
    assert result.findings.code.is_unique
    assert finding(result, "no_better_than_baseline").message.startswith('In group "shop 2"')
    assert "aliased_term" in codes(result)


def test_a_saved_model_works_with_every_command():
    frame = shops()
    frame.to_csv("f.csv", index=False)
    fitted = regress.fit(frame, "y", by="shop", where="x0 > 1", out="m.joblib")
    assert regress.load("m.joblib").to_dict() == fitted.to_dict()
    for command in (regress.evaluate, regress.diagnose):
        assert_allclose(command("m.joblib", "f.csv").groups, fitted.groups)
        assert set(command("m.joblib", shops(seed=2)).metrics.index) == {"data", "baseline"}
    rows = regress.diagnose("m.joblib", "f.csv").row_stats
    assert list(rows.group) == list(frame.shop[rows.line - 2])
    assert invoke("show", "m.joblib").output.count("Coefficients, from") == 3
    assert invoke("export", "m.joblib", "-o", "m.json").exit_code == 0
    assert regress.predict("m.json", frame).equals(regress.predict(fitted, frame))
    assert invoke("evaluate", "m.joblib", "f.csv", "--report", "page.html").exit_code == 0
    for gate, code in (("--require=r2>0.5", 0), ("--require=r2>0.999", 4)):
        assert invoke("evaluate", "m.joblib", "f.csv", gate).exit_code == code


def test_groups_are_compared_with_one_model_on_the_same_rows():
    frame, new = shops(), shops(seed=3)
    apart = regress.fit(frame, formula="y ~ x0", by="shop", test_size=0)
    crossed = regress.fit(frame, formula="y ~ x0 * shop", test_size=0)
    for pair in ((apart, crossed), (crossed, apart)):
        scores = regress.evaluate(*pair, new).models.xs("data", level="set")
        assert_allclose(scores.r2, scores.r2.iloc[0])


@pytest.mark.parametrize("options", [{"features": "shop,x0"}, {"cluster": "shop"}, {"by": "y"}])
def test_its_columns_have_no_other_role(options):
    with pytest.raises(regress.UsageError, match="role"):
        regress.fit(shops(), "y", **{"by": "shop", **options})
