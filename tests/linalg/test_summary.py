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
