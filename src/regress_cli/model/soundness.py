"""Whether a decoded model's parts fit together. Types and ranges are checked as it is decoded."""

import numpy as np

from regress_cli.design.design import Design
from regress_cli.design.factors import PARTS, TRANSFORMS
from regress_cli.design.smooth import Gap, Smooth
from regress_cli.expressions.binding import is_sound
from regress_cli.model.schema import Model, Saved
from regress_cli.results.records import Report
from regress_cli.spec import limits
from regress_cli.spec.kinds import FAMILY_TITLES, KINDS
from regress_cli.spec.metrics import METRICS


def inconsistency(saved: Saved) -> str | None:
    model, report = saved.model, saved.snapshot
    trees = {
        tree for each in model.models for tree in (*each.derived.values(), each.provenance.where)
    }
    if not all(map(is_sound, filter(None, trees))):
        return "an expression in it is not valid"
    if isinstance(model, Model):
        return _of_one(model, report)
    grouping, reports = model.grouping, report.groups or ()
    has_all = len(grouping.keys) == len(model.members) == len(reports) and model.models
    if not (has_all and _design_is_sound(grouping.design) and grouping.is_sound and report.metrics):
        return "its groups do not match its models"
    faults = (_of_one(*pair) for pair in zip(model.members, reports, strict=True) if pair[0])  # type: ignore[arg-type]
    return next(filter(None, faults), None)


def _of_one(model: Model, report: Report) -> str | None:
    design, origin = model.design, model.provenance
    families = {model.estimator.family, model.response.family, report.model and report.model.family}
    if model.estimator.model not in KINDS or len(families) > 1 or families - FAMILY_TITLES.keys():
        return "it is of an unknown kind"
    is_given_sound = not model.given or model.given.unlearned().inputs == design.unlearned().inputs
    if not _design_is_sound(design) or not is_given_sound:
        return "its terms do not match its columns"
    if {len(model.centre), len(model.slopes), len(model.sds)} != {design.width}:
        return "its coefficients do not match its terms"
    if model.intervals and not model.intervals.fit(design):
        return "its intervals do not match its terms"
    hashed = [*origin.seen.key.exact, *origin.seen.key.rounded] if origin.seen else []
    if {*origin.fingerprinted, *hashed} - {
        *model.response.columns,
        *design.input_named,
        *origin.keys,
    }:
        return "its record of the training file is not valid"
    if not design.sources.keys() <= set(origin.columns):
        return "its features are not among its columns"
    return None if _report_is_sound(report) else "its report is not valid"


def _design_is_sound(design: Design) -> bool:
    return (
        all(term.factors for term in design.terms)
        and all(each.column in design.input_named for each in design.variables)
        and all(each.function in (None, *TRANSFORMS) for each in design.numbers)
        and all(each.piece.is_sound for each in design.numbers if each.piece)
        and all(each.part in (None, *PARTS) for each in design.labels)
        and all(len(each.levels) == len(each.counts) for each in design.labels)
        and all(min(each.counts, default=0) > 0 for each in design.labels)
        and all(0 <= at < len(each.levels) for each in design.labels for at in each.separated)
        and all(np.isfinite(each.high - each.low) for each in design.numeric_inputs)
        and design.dense_width <= limits.TERMS
        and design.width - design.dense_width <= limits.SPARSE_TERMS
        and _sparse_terms_are_sound(design)
        and all(term.is_sound for term in design.terms if isinstance(term, Smooth))
        and all(len(t.numbers) == len(t.factors) == 1 for t in design.terms if isinstance(t, Gap))
        and sum(effect.width for effect in design.effects) == design.width  # none is repeated
    )


def _sparse_terms_are_sound(design: Design) -> bool:
    sets = {(each.column, other) for each in design.labels for other, _ in each.sets}
    return (
        design.terms == (*design.dense, *design.sparse)
        and all(term.labels and (term.is_main or term.is_wide) for term in design.sparse)
        and len(design.absorbed) in (0, len(design.sparse))
        and sets == {(b, a) for a, b in sets}
        and all(len(own) == len(each.levels) for each in design.labels for _, own in each.sets)
    )


def _report_is_sound(report: Report) -> bool:
    search, metrics = report.search, report.metrics or {}
    trials = (search.best, *search.leaders, *search.candidates) if search else ()
    return (
        report.model is not None
        and {report.model.kind, *(trial.model for trial in trials)} <= KINDS.keys()
        and (search is None or search.metric in METRICS)
        and "baseline" in metrics
        and all(each.get("rows") is not None for each in metrics.values())
    )
