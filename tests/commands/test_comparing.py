"""Models of different families and quantiles, side by side in `evaluate`."""

import numpy as np
from family_data import drawn
from numpy.testing import assert_allclose
from sklearn import metrics

import regress_cli as regress


def test_models_of_several_kinds_are_compared_by_one_loss():
    frame = drawn("poisson", 800)[["x1", "e", "y"]]
    old, new = frame[:400], frame[400:]
    fits = {
        "ols": {"features": "e"},
        "rate": {"family": "poisson", "exposure": "e"},
        "median": {"model": "quantile"},
        "high": {"model": "quantile", "quantile": 0.9},
    }
    predicted = {}
    for name, options in fits.items():
        regress.fit(old, "y", **options).save(f"{name}.joblib")
        predicted[name] = regress.predict(f"{name}.joblib", new).prediction

    def scores(measure, *names, **options):
        report = regress.evaluate(*(f"{name}.joblib" for name in names), new, **options).to_dict()
        return [each["metrics"]["data"][measure] for each in report["models"]]

    deviances = [metrics.mean_poisson_deviance(new.y, predicted[n]) for n in ("ols", "rate")]
    assert_allclose(scores("deviance", "ols", "rate"), deviances)
    assert_allclose(*(1 - np.array(scores("d2", "ols", "rate"))) / deviances)
    losses = [metrics.mean_pinball_loss(new.y, predicted[n], alpha=0.9) for n in ("high", "median")]
    assert_allclose(scores("pinball", "high", "median"), losses)
    assert_allclose(scores("deviance", "high", "rate")[1], deviances[1])
    assert_allclose(scores("pinball", "rate", "high")[1], losses[0])
    assert scores("deviance", "rate", equation="x1")[1] in (None, np.inf)
    rule = metrics.mean_poisson_deviance(new.y, 2 * new.e)
    assert_allclose(scores("deviance", "rate", equation="2*e")[1], rule)
    assert_allclose(scores("deviance", equation="2*e", target="y", family="poisson"), [rule])
