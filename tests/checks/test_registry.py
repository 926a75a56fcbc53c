"""A report says which checks ran, and the gates go by that."""

import pytest
from support import codes, finding, linear_data

import regress_cli as regress
from regress_cli.checks.registry import TITLES

FRAME = linear_data(labels=3)
RUNS = {
    "fit": lambda model, **gate: regress.fit(FRAME, "y", **gate),
    "fit on all rows": lambda model, **gate: regress.fit(FRAME, "y", test_size=0, **gate),
    "tune": lambda model, **gate: regress.tune(FRAME, "y", model="ridge", alphas=[1, 9], **gate),
    "evaluate": lambda model, **gate: regress.evaluate(model, FRAME, **gate),
    "new rows": lambda model, **gate: regress.evaluate(
        model, linear_data(labels=3, seed=1), **gate
    ),
    "a rule": lambda model, **gate: regress.evaluate(FRAME, target="y", equation="20", **gate),
    "diagnose": lambda model, **gate: regress.diagnose(FRAME, target="y", **gate),
    "diagnose ridge": lambda model, **gate: regress.diagnose(model, FRAME, **gate),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_gate_is_judged_if_its_check_ran_and_refused_if_not(name):
    model, run = regress.fit(FRAME, "y", model="ridge", alpha=1), RUNS[name]
    result = run(model)
    checked = set(result.to_dict()["checked"])
    assert codes(result) - {"influential_rows"} <= checked < set(TITLES)
    run(model, fail_on=checked - codes(result))
    for code in set(TITLES) - checked:
        with pytest.raises(regress.UsageError, match=f"does not check {code}"):
            run(model, fail_on=code)


@pytest.mark.parametrize(
    ("code", "needs"),
    [
        ("overfitting", "test rows or --cv"),
        ("unseen_level", "test rows"),
        ("alpha_at_edge", "a search"),
    ],
)
def test_a_gate_with_nothing_to_judge_says_what_it_needs(code, needs):
    with pytest.raises(regress.UsageError, match=needs):
        regress.fit(FRAME, "y", test_size=0, fail_on=code)


def test_every_check_is_run_by_some_command():
    model = regress.fit(FRAME, "y")
    results = [
        *(run(model) for run in RUNS.values()),
        regress.fit(FRAME, "y", time="x0", family="gamma"),
    ]
    assert {code for result in results for code in result.to_dict()["checked"]} == set(TITLES)


@pytest.mark.parametrize("order", [1, -1])
def test_each_of_several_models_is_checked_and_named(order):
    regress.fit(FRAME, "y", out="good.joblib")
    regress.fit(FRAME, "y", model="lasso", alpha=100, out="flat.joblib")
    result = regress.evaluate(*["good.joblib", "flat.joblib"][::order], FRAME)
    assert finding(result, "no_better_than_baseline").message.startswith("flat.joblib: RMSE is")
