"""Fitting log(y), and predicting y."""

import numpy as np
import statsmodels.api as sm
from numpy.testing import assert_allclose
from support import linear_data

import regress_cli as regress


def test_a_log_target_predicts_duans_mean_and_scores_in_its_own_units():
    frame = linear_data().assign(y=lambda f: np.exp(f.y / 4))
    truth = sm.OLS(np.log(frame.y), sm.add_constant(frame.drop(columns="y"))).fit()
    expected = np.exp(truth.fittedvalues) * np.exp(truth.resid).mean()
    result = regress.fit(frame, "y", log_target=True, test_size=0)
    rows = regress.predict(result, frame, interval=0.9)
    assert_allclose(rows.prediction, expected)
    assert_allclose(
        rows[["prediction_low", "prediction_high"]],
        np.exp(truth.get_prediction().conf_int(True, 0.1)),
    )
    assert_allclose(result.metrics.mae["train"], abs(frame.y - expected).mean())
