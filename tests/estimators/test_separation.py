"""Fits whose best coefficients are infinite, against fits to the rows that are not to blame."""

import numpy as np
import pandas as pd
import pytest
from agreement import assert_all_agree
from numpy.testing import assert_allclose
from support import codes, drawn_target, finding

import regress_cli as regress


def drawn(name, rows=600):
    random = np.random.default_rng(4)
    frame = pd.DataFrame({"x": random.normal(size=rows), "z": random.normal(size=rows)})
    frame["g"] = random.choice(list("abcd"), rows, p=[0.4, 0.2, 0.2, 0.2])
    return frame.assign(y=drawn_target(name, 0.5 * frame.x.to_numpy(), random))


@pytest.mark.parametrize(("name", "outcome"), [("poisson", 0), ("binomial", 0), ("binomial", 1)])
@pytest.mark.parametrize("label", ["a", "c"])
def test_a_separated_label_leaves_the_rest_as_if_its_rows_were_not_there(name, outcome, label):
    frame = drawn(name)
    frame.loc[frame.g == label, "y"] = outcome
    ours, rest = (
        regress.fit(each, "y", family=name, test_size=0)
        for each in (frame, frame[frame.g != label])
    )
    rows = (frame.g == label).sum()
    message = f"y is {outcome} in every training row of g[{label}] ({rows} rows)."
    assert finding(ours, "separation").message == message
    assert_allclose(*(r.coefficients[["estimate", "std_error"]][1:3] for r in (ours, rest)), 1e-5)
    assert ours.inference.f is None
    assert not ours.to_dict().get("reading")
    new = pd.DataFrame({"x": [0.0, 1.0], "z": 0.0, "g": "unseen"})
    predicted = assert_all_agree(ours, new, has_intervals=name == "poisson")
    assert_allclose(predicted.prediction, regress.predict(rest, new).prediction, 1e-5)
    assert name == "binomial" or predicted.prediction_high.max() < 10
    assert "heteroscedasticity" not in codes(regress.diagnose(ours, frame))


def test_a_pair_of_labels_is_named_and_left_out_of_the_average():
    frame = drawn("poisson").assign(h=lambda f: np.where(f.z > 0, "up", "down"))
    frame.loc[(frame.g == "b") & (frame.h == "up"), "y"] = 0
    result = regress.fit(frame, formula="y ~ g * h", family="poisson", test_size=0)
    assert "row of g[b]:h[up] (" in finding(result, "separation").message
    new = pd.DataFrame({"g": ["unseen", "b", "unseen"], "h": ["up", "unseen", "unseen"]})
    assert regress.predict(result, new).prediction.between(0.5, 2).all()


def test_a_number_that_separates_alone_is_named_alone():
    frame = drawn("binomial", 150).assign(y=lambda f: 1 * (f.z > 0.3))
    result = regress.fit(frame, "y", family="binomial", test_size=0)
    assert finding(result, "separation").columns == ("z",)
    together = frame.assign(y=1 * (frame.z + frame.x > 0))
    result = regress.fit(together, "y", family="binomial", test_size=0, drop="g")
    assert set(finding(result, "separation").columns) == {"x", "z"}


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_a_weak_penalty_does_not_drag_down_an_unseen_label(model):
    frame = drawn("poisson")
    frame.loc[frame.g == "a", "y"] = 0
    new = pd.DataFrame({"x": [0.0], "z": 0.0, "g": "unseen"})
    ours = regress.fit(frame, "y", family="poisson", model=model, alpha=1e-5, test_size=0)
    rest = regress.fit(frame[frame.g != "a"], "y", family="poisson", test_size=0)
    assert_allclose(*(regress.predict(r, new).prediction for r in (ours, rest)), 1e-3)
