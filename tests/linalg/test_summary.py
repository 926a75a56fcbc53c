"""Summaries of rows, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from regress_cli.linalg.summary import compress, merge, summarise


@pytest.mark.parametrize("seed", range(12))
def test_merged_summaries_hold_the_weighted_cross_product(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.choice([5, 60, 6000]), random.choice([3, 40])
    data = random.normal(size=(rows, columns)) * 10.0 ** random.integers(-5, 5, columns)
    data[:, 1], data[:, 2] = 4.2, 3 * data[:, 0]
    weights = random.uniform(0.5, 2, rows)
    parts = zip(np.array_split(data, 3), np.array_split(weights, 3), strict=True)
    summary = merge(*(summarise(part.copy(), own) for part, own in parts))
    scale = np.where(summary.varies, summary.sd, 1)
    truth = np.cov((data / scale).T, aweights=weights, ddof=0)
    unit = summary.factor / scale
    assert_allclose(unit.T @ unit / weights.sum(), truth, atol=1e-12)
    assert not summary.factor[:, 1].any()


def test_the_quick_factorisation_keeps_what_cross_products_would_lose():
    random = np.random.default_rng(0)
    data = random.normal(size=(20_000, 12))
    data[:, 5] = data[:, 0] + 1e-9 * random.normal(size=len(data))
    quick, slow = (np.linalg.svd(each, compute_uv=False) for each in (compress(data), data))
    assert_allclose(quick, slow, 1e-5)


def rows_and_weights(rows=50, columns=4):
    random = np.random.default_rng(0)
    data = random.normal(size=(rows, columns)) * np.arange(1, columns + 1) + 7
    return data, random.uniform(0.5, 2, rows)


def assert_summarises(summary, data, weights):
    covariance = np.cov(data.T, aweights=weights, ddof=0)
    assert summary.rows == len(data)
    assert_allclose([summary.weight, summary.log_weight], [weights.sum(), np.log(weights).sum()])
    assert_allclose(summary.mean, np.average(data, axis=0, weights=weights))
    assert_allclose(summary.sd, np.sqrt(np.diag(covariance)))
    assert np.array_equal([summary.low, summary.high], [data.min(axis=0), data.max(axis=0)])


def assert_cross_product(root, data, weights):
    assert_allclose(root.T @ root, (data.T * weights) @ data, 1e-9, 1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", [(3, 6), (50, 4), (3000, 4)])
def test_a_summary_holds_the_moments_of_its_rows(shape, weighted):
    data, weights = rows_and_weights(*shape)
    summary = summarise(data.copy(), weights if weighted else None)
    weights = weights if weighted else np.ones(len(data))
    assert_summarises(summary, data, weights)
    assert_cross_product(summary.root(False), data, weights)
    assert_cross_product(summary.root(True), data - np.average(data, 0, weights), weights)


@pytest.mark.parametrize("columns", [4, 210], ids=["factored", "stacked"])
def test_merging_uneven_parts_in_any_order_gives_the_whole(columns):
    data, weights = rows_and_weights(50, columns)
    a, b, c = (
        summarise(data[rows].copy(), weights[rows]) for rows in np.split(np.arange(50), [1, 9])
    )
    for whole in (merge(a, b, c), merge(c, merge(b, a))):
        assert_summarises(whole, data, weights)
        assert_cross_product(whole.root(False), data, weights)


def test_spread_only_keeps_means_and_spreads_in_one_row():
    data, weights = rows_and_weights()
    halves = (slice(20), slice(20, None))
    parts = [summarise(data[rows].copy(), weights[rows], "spread") for rows in halves]
    whole = merge(*parts)
    assert_summarises(parts[0], data[:20], weights[:20])
    assert_summarises(whole, data, weights)
    assert parts[0].factor.shape == whole.factor.shape == (1, 4)


def test_selecting_columns_is_summarising_them():
    data, weights = rows_and_weights()
    selected = summarise(data.copy(), weights).select([3, 0])
    assert_summarises(selected, data[:, [3, 0]], weights)
    assert_cross_product(selected.root(False), data[:, [3, 0]], weights)


def test_a_large_offset_costs_no_digits_and_a_constant_does_not_vary():
    steps = np.arange(30.0) ** 2
    data = np.c_[2.0**50 + steps, np.full(30, 0.1)]
    summary = merge(summarise(data[:7].copy()), summarise(data[7:].copy()))
    assert_allclose(summary.sd, [steps.std(), 0], 1e-13)
    assert_allclose(summary.mean_from(np.array([2.0**50])), steps.mean(), 1e-13)
    assert list(summary.varies) == [True, False]


@pytest.mark.parametrize("shape", [(3, 6), (40, 6), (3000, 6), (1000, 60)])
@pytest.mark.parametrize("fault", ["none", "zero", "sum", "all zero"])
def test_compressing_keeps_the_cross_product(shape, fault):
    data = np.random.default_rng(0).normal(size=shape) * (fault != "all zero")
    data[:, 2] = {"zero": 0, "sum": data[:, 0] + data[:, 4]}.get(fault, data[:, 2])
    factor = compress(data)
    assert len(factor) <= min(shape)
    assert_cross_product(factor, data, 1)
