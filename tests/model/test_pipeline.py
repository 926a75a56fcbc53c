"""The scikit-learn Pipeline."""

import pickle
import re

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import linear_data

import regress_cli as regress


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
