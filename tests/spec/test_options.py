"""Options that make no sense together."""

import numpy as np
import pytest
from support import linear_data

import regress_cli as regress
from regress_cli.spec.parsing import parse_spec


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


def test_an_option_is_given_even_at_its_default():
    frame = linear_data(400)
    model = regress.fit(frame, "y", confidence=0.5)
    coverages = [
        regress.evaluate(model, frame, confidence=each).metrics.coverage["test"]
        for each in (None, 0.95)
    ]
    assert coverages[0] < 0.65 < 0.85 < coverages[1]
    with pytest.raises(regress.UsageError, match="--seed shapes a new fit"):
        regress.evaluate(model, frame, seed=42)


def test_python_values_parse_as_their_text_does():
    typed = {
        "target": "y",
        "model": "Ridge, lasso",
        "alphas": "1:100:3",
        "degree": "2,1",
        "memory": "2KiB",
    }
    values = typed | {
        "model": ["ridge", "lasso"],
        "alphas": np.array([100, 1, 10]),
        "degree": (2, 1),
        "memory": 2048,
    }
    spec = parse_spec("tune", typed)
    assert spec == parse_spec("tune", values)
    assert (spec.search.alphas, spec.scale.memory) == ((1, 10, 100), 2048)
    assert [(each.model, each.degree) for each in spec.estimators[:2]] == [
        ("ridge", 1),
        ("lasso", 1),
    ]
