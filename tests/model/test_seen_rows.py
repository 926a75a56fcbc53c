"""No gate passes on rows that a model trained on, however they come back."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import codes, finding, linear_data

import regress_cli as regress
from regress_cli.spec import limits

FRAME, NEW = (linear_data(200, 8, seed, labels=3, gaps=0.02) for seed in (0, 1))


def rows(result):
    return result.metrics.rows.drop("baseline").to_dict()


@pytest.mark.parametrize("seed", range(10))
def test_training_rows_are_known_in_any_order_subset_and_precision(seed):
    model = regress.fit(FRAME, "y", test_size=0, missing="mean")
    old, new = FRAME.sample(seed * 10 + 1, random_state=seed), NEW[: seed * 3]
    mixed = pd.concat([old, new]).sample(frac=1, axis=1, random_state=seed).sort_values("y")
    mixed.to_csv("f.csv", index=False, float_format="%.15g")
    expected = {"train": len(old), "data": len(new)} if seed else {"train": len(old)}
    assert (
        rows(regress.evaluate(model, "f.csv")) == rows(regress.diagnose(model, "f.csv")) == expected
    )
    with pytest.raises(regress.UsageError, match="no held-out score"):
        regress.evaluate(model, old, require="rmse<100")


@pytest.mark.parametrize("column", ["x7", "g", "y"])
def test_a_row_that_differs_in_any_column_is_new(column):
    model = regress.fit(FRAME, "y", test_size=0, missing="mean")
    changed = FRAME.assign(**{column: FRAME[column] + ("x" if column == "g" else 1e-4)})
    assert rows(regress.evaluate(model, changed[::-1])) == {"data": 200}


def test_influence_is_not_claimed_for_some_of_the_training_rows():
    model = regress.fit(FRAME, "y", test_size=0)
    assert regress.diagnose(model, FRAME[:100]).influence.empty
    shuffled, whole = (regress.diagnose(model, each).influence for each in (FRAME[::-1], FRAME))
    assert_allclose(shuffled.cooks_distance, whole.cooks_distance)


@pytest.mark.parametrize("size", [100, 3000, 100_000])
def test_coarse_rows_that_repeat_by_chance_are_new(size):
    def coarse(seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            random.integers(0, round(size**0.3) + 1, (size, 2)), columns=["a", "b"]
        )
        return frame.assign(y=random.poisson(1 + frame.a))

    for seed in range(1 + 1000 // size):
        model = regress.fit(coarse(2 * seed), "y")
        assert "duplicate_rows" not in codes(model)
        assert rows(regress.evaluate(model, coarse(2 * seed + 1))) == {"data": size}


def test_a_model_with_a_sample_of_hashes_refuses_to_judge_old_rows(monkeypatch):
    monkeypatch.setattr(limits, "ROWS_REMEMBERED", 1000)
    old, new = (linear_data(10_000, seed=seed) for seed in (0, 1))
    model = regress.fit(old, "y", test_size=0)
    regress.evaluate(model, pd.concat([new, old[:100]]), require="r2>0")
    assert (
        0.17
        < regress.evaluate(model, pd.concat([new[:4000], old[:1000]])).to_dict()["seen_share"]
        < 0.23
    )
    with pytest.raises(regress.UsageError, match="trained the model"):
        regress.evaluate(model, pd.concat([new[:4000], old[:1000]]), require="r2>0")


def noise(size, seed=0):
    values = np.random.default_rng(seed).normal(size=(size, 41))
    return pd.DataFrame(values).add_prefix("x").rename(columns={"x40": "y"})


@pytest.mark.parametrize("command", [regress.fit, regress.tune])
def test_test_rows_that_copy_no_training_row_are_scored_apart(command):
    frame = pd.concat([noise(100), noise(100)[:70], noise(100)[:70]], ignore_index=True)
    result = command(frame, "y", model="ols")
    test = frame.loc[np.random.RandomState(42).permutation(240)[:48]]
    unseen = test[~test.y.isin(frame.y.drop(test.index))]
    errors = regress.predict(result, unseen).prediction - unseen.y
    assert_allclose(
        result.metrics.loc["test_unseen", ["rows", "mae"]], [len(unseen), errors.abs().mean()]
    )
    assert finding(result, "duplicate_rows").severity == "warning"
    limit = result.metrics.rmse["test"] + 1e-9
    with pytest.raises(regress.GateError, match=r"test_unseen\.rmse"):
        command(frame, "y", model="ols", require=f"rmse<{limit}")
    with pytest.raises(regress.GateError, match=r"test_unseen\.rmse"):
        regress.evaluate(result, frame, require=f"test.rmse<{limit}")


def test_copies_pass_no_gate_through_folds_or_test_data():
    frame = noise(60)
    with pytest.raises(regress.UsageError, match="every cv row is a copy"):
        regress.fit(pd.concat([frame] * 3), "y", test_size=0, require="cv.r2>0")
    with pytest.raises(regress.UsageError, match="every test row is a copy"):
        regress.fit(frame, "y", test_data=frame[-2:], require="rmse<9")
    coarse = frame[["x0", "y"]].round()
    with pytest.raises(regress.UsageError, match="every test row is a copy"):
        regress.fit(coarse, "y", test_data=coarse[::-1], require="rmse<9")


def coarse(rows, seed):
    random = np.random.default_rng(seed)
    shops = [f"s{n}" for n in random.integers(0, 40, rows)]
    return pd.DataFrame({"shop": shops, "x": random.integers(0, 3, rows)}).assign(
        y=random.integers(0, 30, rows)
    )


@pytest.mark.parametrize("seed", range(10))
def test_copies_in_coarse_data_are_told_from_chance(seed):
    frame, other = coarse(500, seed), coarse(200, seed + 50)
    assert "duplicate_rows" not in codes(regress.fit(frame, "y", test_data=other))
    assert "duplicate_rows" in codes(regress.fit(frame, "y", test_data=frame[-100:]), "warning")
    for times in (2, 3):
        assert "duplicate_rows" in codes(regress.fit(pd.concat([frame] * times), "y"), "warning")


def test_a_model_of_coarse_data_says_that_it_cannot_know_its_rows():
    frame = coarse(500, 0)
    result = regress.evaluate(regress.fit(frame, "y"), frame[-100:])
    assert "cannot tell if it trained on these rows" in str(result)
