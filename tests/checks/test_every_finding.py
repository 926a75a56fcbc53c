"""Every finding against every command: no gate passes on it, and all its advice runs."""

import json
import re
import shlex

import pytest
from faults import FAULTS, OTHERS, plant
from support import clean, invoke

from regress_cli.checks.registry import TITLES

NEW_FIT = ("f.csv", "-t", "y")
# What is true of one fit to one file, and not of other rows, other models or a search's winner.
OF_ONE_FIT = {"overfitting", "too_few_rows", "influential_rows"}


def test_every_code_is_planted():
    assert {*FAULTS, *OTHERS} == set(TITLES)


@pytest.mark.parametrize("code", TITLES)
def test_no_gate_passes_on_its_own_fault(code):
    options = plant(code)
    assert invoke("fit", *NEW_FIT, *options, "-o", "m.joblib").exit_code == 0
    runs = [(command, *NEW_FIT, *options) for command in ("fit", "evaluate", "diagnose")]
    runs += [("tune", *NEW_FIT, "--model", "ols", "--missing", "drop", *options)]
    runs += [(command, "m.joblib", "f.csv") for command in ("evaluate", "diagnose")]
    if code not in OF_ONE_FIT:
        runs += [(command, "m.joblib", "new.csv") for command in ("evaluate", "diagnose")]
    exits = {run: invoke(*run, "--fail-on", code).exit_code for run in runs}
    assert 4 in exits.values()
    assert not {run: code for run, code in exits.items() if code not in (2, 4)}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("code", ["no_better_than_baseline", "extrapolation", "unseen_level"])
def test_a_gate_holds_for_whichever_model_has_the_fault(code, order):
    frame = clean(400, 0)
    frame.to_csv("good.csv", index=False)
    changes = {
        "no_better_than_baseline": frame.assign(y=frame.y.to_numpy()[::-1]),
        "extrapolation": frame.assign(a=frame.a / 3),
    }
    changes.get(code, frame.assign(g=frame.g + "x")).to_csv("bad.csv", index=False)
    clean(400, 1).to_csv("new.csv", index=False)
    for name in ("good", "bad"):
        invoke("fit", f"{name}.csv", "-t", "y", "-o", f"{name}.joblib")
    assert invoke("evaluate", "good.joblib", "good.csv", "--fail-on", "warning").exit_code == 0
    models = ["good.joblib", "bad.joblib"][::order]
    assert invoke("evaluate", *models, "new.csv", "--fail-on", code).exit_code == 4


SETTINGS = ["", "--cluster k", "--se hc1", "--model huber", "--group k", "--formula y~."]
# Those that come with a value to paste, but for --features, which is to be added to.
_FLAGS = "drop|categorical|reference|formula|degree|missing|model|se|hac|cluster|time|rule|na"
ADVISED = re.compile(rf"--(?:{_FLAGS}) (?!or |out)(?:'[^']*'|[^\s,]+(?:,\S+)?)|--log-target")


@pytest.mark.parametrize("command", ["fit", "tune", "diagnose"])
@pytest.mark.parametrize("code", TITLES)
def test_advice_runs_on_the_command_that_drew_it(code, command):
    options = plant(code)
    for setting in SETTINGS:
        typed = [command, *NEW_FIT, *options, *setting.split(), "--json"]
        done = invoke(*typed)
        findings = json.loads(done.stdout)["findings"] if not done.exit_code else []
        for advice in (each["advice"] for each in findings if each["code"] == code):
            assert f"regress {command}" not in advice
            kept = list(typed)
            for flag in re.findall(r"Leave (--\S+) out", advice):
                del kept[kept.index(flag) : kept.index(flag) + 2]
            for text in ADVISED.findall(advice):
                followed = invoke(*kept, *shlex.split(text.rstrip(".")))
                assert followed.exit_code == 0, (typed, text, followed.output)
                assert followed.stdout != done.stdout, (typed, text)


def test_advice_about_a_saved_model_is_for_a_new_fit():
    plant("heteroscedasticity")
    invoke("fit", *NEW_FIT)
    text = " ".join(invoke("diagnose", "model.joblib", "f.csv").stdout.split())
    assert "In a new fit: Use --se hc3" in text


def test_collinearity_advises_no_drop_or_ridge_to_one_who_came_for_coefficients():
    plant("collinearity")
    text = invoke("fit", *NEW_FIT, "--cluster", "k").stdout
    assert ("Collinearity" in text, "--drop" in text, "--model" in text) == (True, False, False)


def test_huber_is_advised_only_for_symmetric_errors_and_says_what_it_fits():
    plant("non_normal_residuals")
    assert "huber" not in invoke("diagnose", *NEW_FIT).stdout
    frame = clean(400, 0)
    frame.assign(
        y=(frame.y - frame.y.min()) * frame.b.sample(frac=1, random_state=0).to_numpy() ** 4
    ).to_csv("f.csv", index=False)
    assert "less than the targets do" in " ".join(
        invoke("fit", *NEW_FIT, "-m", "huber").stdout.split()
    )


def test_a_bad_cell_in_the_target_draws_no_advice_for_features():
    frame = clean(40, 0).astype(object)
    for column, is_feature in (("a", True), ("y", False)):
        frame.assign(**{column: frame[column].where(frame.index != 5, "call us")}).to_csv(
            "f.csv", index=False
        )
        text = invoke("fit", *NEW_FIT).output
        assert ("--na" in text, "--categorical" in text, "--drop" in text) == (
            True,
            is_feature,
            is_feature,
        )
