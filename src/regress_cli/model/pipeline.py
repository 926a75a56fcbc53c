"""The scikit-learn Pipeline that a candidate stands for: features, scaler, regressor."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from regress_cli.design.blueprint import Blueprint
from regress_cli.linalg.lasso_path import TOLERANCE
from regress_cli.model.estimators import Features, LogTarget, Unpenalised
from regress_cli.model.saved import Model
from regress_cli.spec.kinds import Estimator, Settings

MOST_SWEEPS = 100_000


def build_pipeline(
    design: Blueprint, candidate: Estimator, settings: Settings, missing: str, na: tuple[str, ...]
) -> Pipeline:
    steps: list[tuple[str, Any]] = [
        ("features", Features(design, missing, candidate.kind.penalised, na))
    ]
    if settings.scale:
        steps.append(("scaler", StandardScaler(with_mean=settings.intercept)))
    regressor = _regressor(candidate, settings)
    if settings.log_target:
        regressor = LogTarget(regressor, smear=candidate.kind.predicts_mean)
    return Pipeline([*steps, ("regressor", regressor)])


def _regressor(candidate: Estimator, settings: Settings) -> Any:
    if not candidate.kind.penalised:
        return Unpenalised(candidate.model, settings.quantile, settings.intercept)
    shared = {"alpha": candidate.alpha, "fit_intercept": settings.intercept}
    if candidate.model == "ridge":
        return Ridge(**shared)
    shared |= {"tol": TOLERANCE, "max_iter": MOST_SWEEPS}
    if candidate.model == "lasso":
        return Lasso(**shared)
    return ElasticNet(l1_ratio=candidate.lasso_share, **shared)


def fitted_pipeline(model: Model) -> Pipeline:
    """As if the Pipeline had been fitted on the training rows."""
    predictor, origin = model.predictor, model.provenance
    blueprint, solution = predictor.blueprint, predictor.solution
    pipeline = build_pipeline(
        blueprint.unlearned(), model.candidate, model.settings, origin.missing, origin.na
    )
    pipeline["features"].blueprint_ = blueprint
    terms = blueprint.terms_for(model.candidate.kind.penalised)
    figures = np.array([solution.centre, model.scales, solution.slopes])[:, terms]
    centre, scales, slopes = figures if len(terms) else np.array([[0.0], [1.0], [0.0]])
    intercept = solution.intercept
    if scaler := pipeline.named_steps.get("scaler"):
        scaler.mean_, scaler.scale_, scaler.var_ = centre, scales, scales**2
        scaler.n_features_in_, scaler.n_samples_seen_ = len(slopes), model.report.data.train_rows
        intercept = solution.level
    regressor = pipeline["regressor"]
    if predictor.log_target:
        regressor.regressor_, regressor.smearing_ = clone(regressor.regressor), predictor.smearing
        regressor = regressor.regressor_
    regressor.coef_, regressor.intercept_ = slopes * scales, intercept
    regressor.n_features_in_ = len(slopes)
    return pipeline
