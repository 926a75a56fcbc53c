"""The scripts that a fluent user would write. Usage: peers.py NAME FILE. Each prints its answer.

Imports are inside the functions, so that each script pays only for its own.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ALPHAS = np.logspace(-3, 3, 49)


def read(path: str) -> pd.DataFrame:
    if path.endswith(".parquet"):
        return pd.read_parquet(path)
    if "commas" in path:
        return pd.read_csv(path, sep=";", decimal=",")
    return pd.read_csv(sys.stdin.buffer if path == "-" else path)


def held_out_rmse(path: str, *steps: Any, grid: dict[str, Any] | None = None) -> float:
    import joblib
    from sklearn.metrics import root_mean_squared_error
    from sklearn.model_selection import GridSearchCV, train_test_split
    from sklearn.pipeline import make_pipeline

    frame = read(path)
    y = frame.pop("y")
    x, x_test, y, y_test = train_test_split(frame, y, test_size=0.2, random_state=42)
    model = make_pipeline(*steps)
    if grid:
        model = GridSearchCV(model, grid, cv=5, scoring="neg_root_mean_squared_error", n_jobs=-1)
    joblib.dump(model.fit(x, y), "peer.joblib")
    return root_mean_squared_error(y_test, model.predict(x_test))


def scaled(path: str, name: str, *before: Any, grid: Any = None, **options: Any) -> float:
    from sklearn import linear_model
    from sklearn.preprocessing import StandardScaler

    regressor = getattr(linear_model, name)(**options)
    return held_out_rmse(path, *before, StandardScaler(), regressor, grid=grid)


def sklearn_ols(path: str) -> float:
    return scaled(path, "LinearRegression")


def grid_search(path: str) -> float:
    return scaled(path, "Lasso", grid={"lasso__alpha": ALPHAS})


def lasso_cv(path: str) -> float:
    return scaled(path, "LassoCV", alphas=ALPHAS, cv=5, n_jobs=-1)


def ridge_cv(path: str) -> float:
    return scaled(path, "RidgeCV", alphas=ALPHAS)


def sklearn_sgd(path: str) -> float:
    return scaled(path, "SGDRegressor", random_state=0)


def sklearn_filled(path: str) -> float:
    from sklearn.impute import SimpleImputer

    return scaled(path, "LassoCV", SimpleImputer(), alphas=ALPHAS, cv=5, n_jobs=-1)


def sklearn_degree(path: str) -> float:
    from sklearn.preprocessing import PolynomialFeatures

    return scaled(path, "LinearRegression", PolynomialFeatures(2, include_bias=False))


def sklearn_labels(path: str) -> float:
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LinearRegression
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    labels = (OneHotEncoder(handle_unknown="ignore"), ["shop", "town", "plan"])
    return held_out_rmse(
        path, make_column_transformer(labels, remainder=StandardScaler()), LinearRegression()
    )


def sklearn_ames(path: str) -> float:
    """OLS, ridge, lasso and elastic net on five folds; the best one's test RMSE."""
    from sklearn import linear_model as models
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.metrics import root_mean_squared_error
    from sklearn.model_selection import cross_val_score, train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    frame = pd.read_csv(path, sep="\t").drop(columns=["Order", "PID"])
    y = frame.pop("SalePrice")
    x, x_test, y, y_test = train_test_split(frame, y, test_size=0.2, random_state=42)
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (labels, make_column_selector(dtype_exclude="number")), remainder=SimpleImputer()
    )
    terms = make_pipeline(columns, StandardScaler())
    x, x_test = terms.fit_transform(x), terms.transform(x_test)
    ridge = models.RidgeCV(np.logspace(-1, 5, 49)).fit(x, y)
    net = models.ElasticNetCV(l1_ratio=[0.1, 0.5, 0.9, 1], alphas=49, cv=5, n_jobs=-1).fit(x, y)
    ols = models.LinearRegression().fit(x, y)
    errors = {
        ridge: -ridge.best_score_,
        net: net.mse_path_.mean(axis=-1).min(),
        ols: -cross_val_score(ols, x, y, scoring="neg_mean_squared_error").mean(),
    }
    return root_mean_squared_error(y_test, min(errors, key=errors.get).predict(x_test))


def joblib_predict(path: str) -> float:
    import joblib

    frame = read(path)
    frame["prediction"] = joblib.load("peer.joblib").predict(frame.drop(columns="y"))
    frame.to_csv("peer.csv", index=False)
    return frame.prediction.iloc[0]


def glum_poisson(path: str) -> float:
    from glum import GeneralizedLinearRegressor

    frame = pd.read_csv(path, engine="pyarrow")
    y = frame.pop("y")
    model = GeneralizedLinearRegressor(family="poisson", alpha=0).fit(frame, y)
    model.std_errors(frame, y)
    return model.coef_[0]


def api_fit(path: str) -> float:
    """Not a peer: our own Python API, given a DataFrame."""
    import regress_cli

    return regress_cli.fit(read(path), "y", out="model.joblib").metrics.rmse["test"]


def api_tune(path: str) -> float:
    import regress_cli

    result = regress_cli.tune(read(path), "y", model="lasso", alphas=ALPHAS, out="model.joblib")
    return result.metrics.rmse["test"]


def api_predict(path: str) -> float:
    import regress_cli

    frame = regress_cli.predict("model.joblib", read(path))
    frame.to_csv(Path("ours.csv"), index=False)
    return frame.prediction.iloc[0]


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2]))
