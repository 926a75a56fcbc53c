"""Which rows a fit learns from, and which it is scored on."""

from numpy.testing import assert_allclose
from support import estimates, linear_data

import regress_cli as regress


def test_refit_scores_on_the_split_and_saves_the_fit_to_all_rows():
    frame = linear_data()
    result = regress.fit(frame, "y", refit=True)
    assert_allclose(estimates(result), estimates(regress.fit(frame, "y", test_size=0)))
    assert result.metrics.equals(regress.fit(frame, "y").metrics)
    assert list(regress.evaluate(result, frame).metrics.index) == ["train", "baseline"]


def test_test_data_is_scored_and_never_learned_from():
    train, test = linear_data(gaps=0.2, labels=3), linear_data(30, seed=1, gaps=0.2, labels=5)
    result = regress.fit(train, "y", test_data=test[test.columns[::-1]].rename(columns=str.upper))
    alone = regress.fit(train, "y", test_size=0)
    assert_allclose(estimates(result), estimates(alone))
    errors = regress.predict(alone, test).prediction - test.y
    assert_allclose(result.metrics.mae["test"], errors.abs().mean())


def test_gaps_in_the_test_data_alone_are_filled_and_scored():
    result = regress.fit(linear_data(), "y", test_data=linear_data(30, seed=1, gaps=0.2))
    assert result.metrics.rows["test"] == 30
    assert_allclose(estimates(result), estimates(regress.fit(linear_data(), "y", test_size=0)))
