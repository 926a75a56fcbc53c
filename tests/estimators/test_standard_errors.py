"""Sandwich standard errors, against R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from r_reference import R, fit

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
