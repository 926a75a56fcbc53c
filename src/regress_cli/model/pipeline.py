"""The scikit-learn Pipeline that an estimator stands for: features, scaler, regressor."""

from collections.abc import Mapping
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.design.factors import Input
from regress_cli.model.additive import Additive, scale_of
from regress_cli.model.estimators import (
    ByGroup,
    Features,
    Generalised,
    LogTarget,
    PartScaler,
    Unpenalised,
    WithLags,
)
from regress_cli.model.many_labels import ManyLabels
from regress_cli.model.penalised import penalised_regressor
from regress_cli.model.schema import Grouped, Model
from regress_cli.read.profile import Reading
from regress_cli.spec.kinds import Estimator


def build_pipeline(
    estimator: Estimator,
    design: Design,
    response: Response,
    missing: str,
    na: tuple[str, ...],
    exposure: Mapping[str, Reading],
) -> Pipeline:
    kind, passed = estimator.kind, Design(tuple(starmap(Input, exposure.items())))
    if kind.learns_terms:
        return _additive(estimator, design, response, missing, na, passed)
    steps: list[tuple[str, Any]] = [
        ("features", Features(design, missing, kind.penalised, na, passed))
    ]
    if estimator.scaled:
        unscaled = _coded_width(design) + len(exposure)
        scaler = partial(PartScaler, unscaled) if unscaled else StandardScaler
        steps.append(("scaler", scaler(with_mean=design.intercept)))
    regressor: Any = Unpenalised(estimator.model, estimator.quantile)
    penalty = estimator.model, estimator.alpha, estimator.l1_ratio
    settings = (response.family, *penalty, True, bool(exposure), response.outcomes)
    if design.sparse:
        terms = tuple((len(term.labels), bool(term.numbers)) for term in design.sparse)
        regressor = ManyLabels(*settings, terms, estimator.scaled, bool(design.absorbed))
    elif not response.is_gaussian:
        regressor = Generalised(*settings)
    elif kind.penalised:
        regressor = penalised_regressor(estimator)
    regressor.set_params(fit_intercept=design.intercept)
    if response.is_transformed:
        regressor = LogTarget(regressor, smear=kind.predicts_mean)
    if design.lags:
        regressor = WithLags(regressor)
    steps.append(("regressor", regressor))
    with config_context(enable_metadata_routing=True):  # for a user who has that on
        for _, step in steps[1:]:
            step.set_fit_request(sample_weight=True)
        regressor.set_score_request(sample_weight=True)
    return Pipeline(steps)


def _additive(
    estimator: Estimator,
    design: Design,
    response: Response,
    missing: str,
    na: tuple[str, ...],
    exposure: Design,
) -> Pipeline:
    chooses = response.is_chosen or (estimator.chooses_scale and not response.is_transformed)
    lags = tuple(each.name for each in design.inputs if each.is_lagged)
    settings = None if chooses else scale_of(response), estimator.pairs, estimator.keeps_terms, lags
    regressor = Additive(design, missing, na, *settings, response.outcomes, exposure)
    with config_context(enable_metadata_routing=True):
        regressor.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
    return Pipeline([("regressor", regressor)])


def _coded_width(design: Design) -> int:
    return sum(len(term.coded_names) for term in design.sparse)


def fitted_pipeline(model: Model | Grouped) -> Pipeline:
    """As if the Pipeline had been fitted on the training rows."""
    if isinstance(model, Model):
        return _fitted(model)
    pairs = zip(model.grouping.labels, model.members, strict=True)
    fitted = {labels: _fitted(member) for labels, member in pairs if member}
    lagged = Design(tuple(each.unlearned() for each in model.design.inputs if each.is_lagged))
    step = ByGroup(model.grouping.design, fitted, lagged, model.models[0].provenance.na)
    step.pipelines_ = fitted
    return Pipeline([("groups", step)])


def _fitted(model: Model) -> Pipeline:
    design, origin = model.design, model.provenance
    pipeline = build_pipeline(
        model.estimator,
        model.given or design.unlearned(),
        model.response,
        origin.missing,
        origin.na,
        model.exposure,
    )
    if model.estimator.kind.learns_terms:
        keys = {"group": origin.group, "time": origin.time}
        designs = {role: Design((Input(n, origin.keys[n]),)) for role, n in keys.items() if n}
        pipeline[-1].set_params(**designs).adopt(model.predictor)
        return pipeline
    features = pipeline["features"]
    names = sorted(
        design.sources | model.exposure,
        key={n: i for i, n in enumerate(origin.columns)}.__getitem__,
    )
    features.design_, features.n_features_in_ = design, len(names)
    features.feature_names_in_ = np.array(names, object)
    is_penalised, sparse = model.estimator.kind.penalised, slice(design.dense_width, None)
    columns = np.arange(design.dense_width) if is_penalised else design.dense_contrasts
    scales = np.where(model.estimator.scaled & (model.sds > 0), model.sds, 1.0)
    figures = np.array([model.centre, scales, model.slopes])[:, columns]
    has_columns = len(columns) or design.sparse
    centre, scales, slopes = figures if has_columns else np.array([[0.0], [1.0], [0.0]])
    intercept = model.predictor.solution.intercept
    passed = np.ones(_coded_width(design) + len(model.exposure))
    width = len(slopes) + len(passed)
    if scaler := pipeline.named_steps.get("scaler"):
        scaler.mean_, scaler.scale_ = np.append(centre, 0 * passed), np.append(scales, passed)
        scaler.var_ = scaler.scale_**2
        scaler.n_features_in_, scaler.n_samples_seen_ = width, origin.train_rows
        intercept = model.level - model.centre[sparse] @ model.slopes[sparse]
    regressor = pipeline["regressor"]
    if isinstance(regressor, WithLags):
        regressor.regressor_ = clone(regressor.regressor)
        regressor.n_features_in_, regressor = width, regressor.regressor_
    if isinstance(regressor, LogTarget):
        regressor.regressor_, regressor.smearing_ = clone(regressor.regressor), model.smearing
        regressor.n_features_in_, regressor = width, regressor.regressor_
    regressor.coef_ = np.append(slopes * scales, model.slopes[sparse])
    regressor.intercept_, regressor.n_features_in_ = intercept, width
    if design.sparse:
        regressor.tables_ = [term.table(model.slopes[design.spans[term]]) for term in design.sparse]
    return pipeline
