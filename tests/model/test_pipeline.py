"""The scikit-learn Pipeline."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import linear_data

import regress_cli as regress
from regress_cli.model.estimators import LogTarget, Unpenalised


def test_the_pipeline_takes_what_read_csv_gives():
    frame = linear_data().assign(
        g=["NA", "EU", "007"] * 40,
        flag=["TRUE", "FALSE"] * 60,
        price=lambda f: [f"${i},000" for i in f.index + 1],
    )
    frame.to_csv("f.csv", index=False)
    result = regress.fit("f.csv", "y")
    assert_allclose(
        result.pipeline.predict(pd.read_csv("f.csv")), regress.predict(result, "f.csv").prediction
    )
    with pytest.raises(ValueError, match="x1"):
        result.pipeline.predict(frame.drop(columns="x1"))


def test_a_pickled_pipeline_names_only_its_steps():
    frame = linear_data(labels=3)
    pipeline = regress.fit(frame, "y", log_target=True).pipeline
    pickled = pickle.dumps(pipeline)
    assert set(re.findall(rb"regress_cli[a-z_.]*", pickled)) == {b"regress_cli.model.estimators"}
    assert_allclose(pickle.loads(pickled).predict(frame), pipeline.predict(frame))


# Features takes named columns, and these checks pass it bare arrays; it is tested by hand below.
@parametrize_with_checks(
    [Unpenalised(), Unpenalised("huber"), Unpenalised("quantile"), LogTarget(Unpenalised())],
)
def test_the_steps_pass_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_first_step_keeps_a_transformers_contract():
    frame = linear_data(labels=3, gaps=0.1)
    x, before = frame.drop(columns="y"), frame.copy()
    loaded = regress.fit(frame, "y", missing="mean", test_size=0).pipeline
    step = clone(loaded["features"])
    with pytest.raises(NotFittedError):
        step.transform(x)
    assert_allclose(step.fit_transform(x), loaded["features"].transform(x[x.columns[::-1]]))
    assert_allclose(step.transform(x[5:9]), step.transform(x)[5:9])
    assert list(loaded.feature_names_in_) == list(step.feature_names_in_) == list(x)
    assert loaded.n_features_in_ == 5 and frame.equals(before)
    assert step.set_output(transform="pandas").transform(x).index.equals(x.index)


def test_a_shifted_power_is_named_as_it_is_computed():
    frame = linear_data(features=1).assign(x0=lambda f: 2000.0 + f.index % 33)
    step = regress.fit(frame, "y", degree=2, test_size=0).pipeline["features"]
    assert list(step.get_feature_names_out()) == ["(x0 - 2016)", "(x0 - 2016)^2"]
    assert_allclose(step.transform(frame)[:, 1], (frame.x0 - 2016) ** 2)


@pytest.mark.parametrize("labels", [["true", "false", "unsure"], ["TRUE", "FALSE", "n", "m"]])
def test_labels_that_pandas_reads_as_booleans_are_known(labels):
    frame = linear_data().assign(g=labels * (120 // len(labels)))
    frame["y"] += 5 * (frame.g == labels[0])
    result = regress.fit(frame.assign(g=frame.g.mask(frame.index % 2 == 0, labels[2])), "y")
    frame[frame.g.isin(labels[:2])].to_csv("f.csv", index=False)
    expected, booleans = regress.predict(result, "f.csv").prediction, pd.read_csv("f.csv")
    assert_allclose(result.pipeline.predict(booleans), expected)
    assert_allclose(regress.predict(result, booleans).prediction, expected)


@pytest.mark.parametrize("log_target", [False, True])
def test_weights_reach_every_step_with_metadata_routing_on(log_target):
    frame = linear_data().assign(w=lambda f: 1 + f.index % 3)
    options = {
        "model": "ridge",
        "alphas": [1, 9],
        "weights": "w",
        "test_size": 0,
        "log_target": log_target,
    }
    plain = regress.tune(frame, "y", **options)
    with config_context(enable_metadata_routing=True):
        routed = regress.tune(frame, "y", search="grid", **options)
        search = GridSearchCV(plain.pipeline, {}).fit(frame, frame.y, sample_weight=frame.w)
    assert_allclose(routed.candidates.score, plain.candidates.score)
    assert_allclose(search.predict(frame), plain.pipeline.predict(frame))


def test_a_yes_or_no_pipeline_reads_other_spellings_and_refuses_a_third_label():
    x = np.linspace(-2, 2, 80)
    frame = pd.DataFrame({"x": x, "y": np.where(x + np.sin(40 * x) > 0, "Yes", "No")})
    pipeline = regress.fit(frame, target="y", family="binomial", test_size=0).pipeline
    score, chances = pipeline.score(frame, frame.y == "Yes"), pipeline.predict(frame)
    for spelled in (frame.y, frame.y.str[0], " " + frame.y.str.upper()):
        assert pipeline.score(frame, spelled) == score
        assert_allclose(clone(pipeline).fit(frame, spelled).predict(frame), chances, 1e-6)
    with pytest.raises(ValueError, match='must be "No" or "Yes", but has "Maybe"'):
        pipeline.fit(frame, frame.y.mask(frame.index == 3, "Maybe"))
