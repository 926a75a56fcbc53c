"""Sandwich standard errors, against R."""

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
