"""The two engines against each other."""

import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection as selection
from support import ALPHAS, linear_data

import regress_cli as regress


def constant_in_a_fold(seed):
    frame = linear_data(60, seed=seed).assign(rare=1000.1)
    frame.loc[
        selection.train_test_split(frame, random_state=42, test_size=0.2)[0].index[3], "rare"
    ] += 1
    return frame


SHAPES = {
    "tall": lambda seed: linear_data(300, 6, seed),
    "wide": lambda seed: linear_data(30, 45, seed),
    "collinear": lambda seed: linear_data(80, 4, seed).assign(z=lambda f: f.x0 + f.x1),
    "categorical": lambda seed: linear_data(70, 3, seed, labels=9),
    "gappy": lambda seed: linear_data(80, 4, seed, labels=2, gaps=0.2),
    "constant": constant_in_a_fold,
}


def assert_engines_agree(frame, **options):
    options = {"alphas": ALPHAS[1:], "l1_ratio": 0.5, "jobs": 1} | options
    quick, slow = (regress.tune(frame, "y", search=each, **options) for each in ("auto", "grid"))
    assert [each.to_dict()["search"]["engine"] for each in (quick, slow)] == ["shortcut", "grid"]
    scores = ["score", "score_sd", "train_score", "r2", "train_r2"]
    assert_allclose(quick.candidates[scores], slow.candidates[scores], rtol=1e-5, atol=1e-6)
    assert quick.model == slow.model


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_the_engines_agree_on_every_shape(shape, seed):
    assert_engines_agree(SHAPES[shape](seed))


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "mae"},
        {"log_target": True},
        {"weights": "w"},
        {"weights": "w", "log_target": True, "metric": "mae"},
        {"missing": "median"},
        {"no_intercept": True},
        {"no_scale": True},
        {"degree": [1, 2]},
        {"group": "who"},
        {"time": "who"},
        {"formula": "y ~ x0 * g + x1"},
        {"cv": "loo", "model": "ols,ridge", "l1_ratio": None},
    ],
    ids=str,
)
def test_the_engines_agree_under_every_option(options):
    frame = linear_data(40 if "cv" in options else 90, 3, labels=3, gaps=0.1)
    frame = frame.assign(w=1 + frame.index % 4, who=frame.index % 17)
    assert_engines_agree(frame, **options)


def test_the_engines_agree_when_a_fold_has_no_terms():
    frame = linear_data(60).assign(g=["a"] * 20 + ["a", "b"] * 20, t=range(60))
    assert_engines_agree(frame, features="g", time="t")
