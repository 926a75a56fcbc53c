"""Terms: looking labels up against the matrix, and penalty factors against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, Ridge
from support import linear_data

import regress_cli as regress
from regress_cli.design.design import Design
from regress_cli.design.factors import Input, Labels, Number
from regress_cli.design.terms import Numbers, Product
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.methods import exact_method, fit_path
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.summary import summarise
from regress_cli.model.frames import chunk_of
from regress_cli.read.profile import Reading
from regress_cli.spec.kinds import Estimator

FRAME = linear_data(200, labels=4).assign(h=lambda f: f.index % 3, k=lambda f: 2.0 + f.index)
FORMULA = "y ~ x0 + x1 + g * C(h) * x2 + x3 + poly(log(k), 2):g"


def design_of(**options):
    return regress.fit(FRAME, model="ridge", alpha=1, **options).pipeline["features"].design_


def test_neighbouring_plain_numbers_are_one_term():
    terms = design_of(target="y").terms
    assert [getattr(term, "columns", None) for term in terms] == [
        ("x0", "x1", "x2", "x3"),
        None,
        ("h", "k"),
    ]


@pytest.mark.parametrize("fits", [(), (3,)], ids=["one fit", "several"])
def test_looking_labels_up_equals_multiplying_by_the_matrix(fits):
    design, random = design_of(formula=FORMULA), np.random.default_rng(0)
    rows = FRAME.assign(g=FRAME.g.where(FRAME.index % 7 > 0, "new"), h=FRAME.index % 4)
    values = design.values(chunk_of(rows, design, ()))
    centre, slopes = random.normal(size=design.width), random.normal(size=(design.width, *fits))
    level = random.normal(size=fits)
    expected = level + (design.matrix(values) - centre) @ slopes
    assert_allclose(design.rule(Solution(centre, level, slopes))(values), expected, 1e-9, 1e-9)


@pytest.mark.parametrize("options", [{}, {"model": "ridge", "alpha": 1}])
def test_predicting_and_scoring_build_no_indicators(options, monkeypatch):
    model = regress.fit(FRAME, formula=FORMULA, **options)
    monkeypatch.delattr(Labels, "indicators")
    rows = regress.predict(model, FRAME, interval=0.9, explain=True)
    assert rows.prediction_low.notna().all()
    assert_allclose(regress.evaluate(model, FRAME).metrics.mae["test"], model.metrics.mae["test"])


class Waves(Product, frozen=True):
    width = 2
    names = ("sin", "cos")

    def fill(self, values, out):
        out[:] = np.sin(values.of(self.factors[0])), np.cos(values.of(self.factors[0]))


def test_a_new_kind_of_term_is_one_class():
    inputs = tuple(Input(name, Reading("number")) for name in ("x0", "x1"))
    design = Design(inputs, (Waves((Number("x0"),)), Numbers(("x1",)))).unlearned()
    values = design.values(chunk_of(FRAME, design, ()))
    linear = design.rule(Solution(np.zeros(3), 1.0, np.array([2.0, 3.0, 4.0])))(values)
    assert design.names == ["sin", "cos", "x1"]
    assert_allclose(linear, 1 + 2 * np.sin(FRAME.x0) + 3 * np.cos(FRAME.x0) + 4 * FRAME.x1)


@pytest.mark.parametrize(("model", "truth"), [("ridge", Ridge), ("lasso", Lasso)])
def test_a_penalty_factor_is_a_change_of_scale(model, truth):
    x, y = FRAME[["x0", "x1", "x2"]].to_numpy(), FRAME.y.to_numpy()
    design = Design(terms=(Numbers(("x0",), penalty=0.25), Numbers(("x1", "x2"), penalty=3.0)))
    fold, estimator = Fold(None, design, summarise(np.c_[x, y]), None), Estimator(model, 0.1)
    (solutions,) = fit_path(exact_method(estimator), None, [fold], [estimator])
    divisors = x.std(axis=0) * [0.25, 3, 3]
    expected = truth(0.1, tol=1e-12).fit(x / divisors, y).coef_ / divisors
    assert_allclose(solutions[None].slopes, expected, 1e-7)
