"""Options that make no sense together."""

import pytest

import regress_cli as regress


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 1},
        {"model": "lasso", "alpha": 0},
        {"model": "lasso", "se": "hc3"},
        {"model": "ridge", "l1_ratio": 0.5},
        {"model": "ridge", "reference": "g=a"},
        {"model": "huber", "solver": "gd"},
        {"model": "ols,ridge"},
        {"model": "lasso", "alphas": "1:10:999999"},
        {"se": "hc1", "cluster": "g"},
        {"quantile": 0.9},
        {"epochs": 5},
        {"solver": "gd", "no_scale": True},
        {"group": "g", "time": "t"},
        {"formula": "y ~ a", "degree": 2},
        {"test_size": 1},
        {"test_size": float("nan")},
        {"memory": "lots"},
        {"require": "r2"},
        {"fail_on": "typo"},
        {"encoding": "rot13"},
        {"scheduler": "tcp://127.0.0.1:1", "missing": "median"},
        {"targte": "y"},
    ],
    ids=str,
)
def test_nonsense_is_refused_before_the_data_is_read(options):
    with pytest.raises(regress.UsageError) as refusal:
        regress.fit("absent.csv", "y", **options)
    assert "absent.csv" not in str(refusal.value)
