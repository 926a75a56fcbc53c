"""The lasso path against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso
from sklearn.preprocessing import StandardScaler
from support import TIGHT, linear_data

from regress_cli.linalg import lasso_path


@pytest.mark.parametrize("few_terms", [0, 1200], ids=["sweeps", "newton"])
@pytest.mark.parametrize("shape", [(900, 400), (60, 400), (50, 8)])
def test_every_route_along_the_lasso_path_equals_scikit_learn(shape, few_terms, monkeypatch):
    monkeypatch.setattr(lasso_path, "_FEW_TERMS", few_terms)
    frame = linear_data(*shape)
    x, y = StandardScaler().fit_transform(frame.drop(columns="y")), frame.y - frame.y.mean()
    alphas, root = np.array([0.1, 0.02, 0.002]), np.sqrt(len(y))
    path, converged = lasso_path.descend_path(x / root, y.to_numpy() / root, alphas, 0 * alphas)
    truth = [Lasso(alpha, **TIGHT).fit(x, y).coef_ for alpha in alphas]
    assert converged.all()
    assert_allclose(path.T, truth, atol=1e-6)
