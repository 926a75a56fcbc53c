"""Whether a decoded model's parts fit together. Types are checked as it is decoded."""

import re

from regress_cli.design.blueprint import Blueprint
from regress_cli.model.saved import Model
from regress_cli.results.findings import TITLES
from regress_cli.spec import limits
from regress_cli.spec.kinds import KINDS


def inconsistency(model: Model) -> str | None:
    predictor, blueprint, report = model.predictor, model.predictor.blueprint, model.report
    if model.candidate.model not in KINDS or not report.model or report.model.kind not in KINDS:
        return "it is of an unknown kind"
    if not _terms_are_sound(blueprint):
        return "its terms do not match its columns"
    if {len(predictor.centre), len(predictor.slopes), len(model.scales)} != {blueprint.size}:
        return "its coefficients do not match its terms"
    if min(model.scales, default=1) <= 0 or predictor.smearing <= 0 or not 0 < model.confidence < 1:
        return "a scale is out of range"
    if (analytic := model.analytic) and not (
        [len(row) for row in analytic.root] == list(range(len(analytic.terms) + 1, 0, -1))
        and all(0 <= term < blueprint.size for term in analytic.terms)
        and min(analytic.df, analytic.df_of_mean) > 0
    ):
        return "its covariance does not match its terms"
    if model.conformal and not 0 < len(model.conformal.errors) <= model.conformal.rows:
        return "its table of errors is empty"
    if model.response.weights == "" or model.response.log != predictor.log_target:
        return "its target is not valid"
    origin = model.provenance
    known = {model.response.target, *blueprint.input_named, *origin.keys}
    if not (
        known >= {*origin.hashed, *filter(None, [origin.group, origin.time])}
        and all(each.rows > 0 and 0 <= each.test_share < 1 for each in origin.fingerprints)
        and all(re.fullmatch("[0-9a-f]{16}", each) for each in origin.landmarks)
        and 0 <= origin.seed < 2**32
        and origin.decimal in (".", ",")
        and origin.missing in ("drop", "mean", "median")
    ):
        return "its record of the training file is not valid"
    trials = (
        (report.search.best, *report.search.leaders, *report.search.candidates)
        if report.search
        else ()
    )
    if any(t.model not in KINDS for t in trials) or any(
        f.code not in TITLES for f in report.findings
    ):
        return "its report is not valid"
    return None


def _terms_are_sound(blueprint: Blueprint) -> bool:
    for source in blueprint.inputs:
        if source.reading.kind not in ("number", "text", "date"):
            return False
    for variable in blueprint.variables:
        source_or_none = blueprint.input_named.get(variable.column)
        if source_or_none is None or len(variable.levels) != len(variable.counts):
            return False
        if variable.is_labels and min(variable.counts, default=0) <= 0:
            return False
    if any(None in (each.low, each.high, each.mean) for each in blueprint.numeric_inputs):
        return False
    factors = [factor for effect in blueprint.effects for factor in effect]
    return (
        all(blueprint.effects)
        and all(0 <= i < len(blueprint.variables) and 0 < k <= limits.DEGREE**2 for i, k in factors)
        and blueprint.size <= limits.TERMS
    )
