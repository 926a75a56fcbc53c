"""The residual tests' statistics, against R."""

from numpy.testing import assert_allclose
from r_reference import R
from support import SALES

import regress_cli as regress


def test_residual_checks(tiny_blocks):
    statistics = regress.diagnose(SALES, target="sales").checks.statistic
    assert_allclose(
        statistics[["reset", "breusch_pagan", "durbin_watson", "breusch_godfrey"]], R["checks"]
    )
