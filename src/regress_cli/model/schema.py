"""Everything that a model file holds. No training row is among it."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.design.factors import PARTS, TRANSFORMS
from regress_cli.expressions.binding import is_sound
from regress_cli.expressions.tree import Node, readings_in
from regress_cli.linalg import Floats
from regress_cli.linalg.solution import Solution
from regress_cli.model.intervals import Intervals
from regress_cli.model.predictor import Predictor
from regress_cli.model.provenance import Provenance
from regress_cli.read.profile import Reading
from regress_cli.record import Record, Stored
from regress_cli.results.findings import Finding
from regress_cli.results.records import Report
from regress_cli.spec import limits
from regress_cli.spec.advice import Adviser
from regress_cli.spec.kinds import KINDS, Estimator
from regress_cli.spec.metrics import METRICS


class Model(Stored, frozen=True):
    estimator: Estimator
    design: Design
    response: Response
    # The linear predictor is level + (columns - centre) @ slopes.
    centre: Floats
    level: float
    slopes: Floats
    smearing: Annotated[float, Meta(gt=0)]
    # Each column's standard deviation in training.
    sds: Floats
    intervals: Intervals | None
    confidence: Annotated[float, Meta(gt=0, lt=1)]
    # For exact OLS, the kind of standard errors.
    se: str | None
    provenance: Provenance
    # What was found as it was fitted, and is as true of it on any data.
    findings: tuple[Finding, ...]

    @cached_property
    def predictor(self) -> Predictor:
        solution = Solution(self.centre, self.level, self.slopes)
        family = self.estimator.family
        return Predictor(self.design, self.response, solution, family, self.smearing)

    @property
    def derived(self) -> dict[str, Node]:
        """Every column that is worked out, the target included."""
        target, tree = self.response.target, self.response.expression
        return self.design.derived | ({target: tree} if tree else {})

    @property
    def target_sources(self) -> dict[str, Reading]:
        target, tree = self.response.target, self.response.expression
        return readings_in(tree) if tree else {target: self.provenance.target}

    @property
    def adviser(self) -> Adviser:
        """For a fit like this one."""
        estimator, origin = self.estimator, self.provenance
        errors: dict[str, Any] = {"cluster": {"cluster": "its"}, "hac": {"hac": 1}, "classical": {}}
        options = {
            "target": self.response.target,
            "model": estimator.model,
            "degree": estimator.degree if estimator.degree > 1 else None,
            "log_target": self.response.is_transformed,
            "group": origin.group,
            "time": origin.time,
        }
        return Adviser("fit", options | errors.get(self.se or "classical", {"se": self.se}))

    @property
    def strengths(self) -> Floats:
        """The size of each column's effect, per standard deviation."""
        return abs(self.slopes * self.sds)


class Saved(Record, frozen=True):
    model: Model
    # As it was printed when the model was fitted. It is only ever shown again.
    report: Report


def inconsistency(saved: Saved) -> str | None:
    """Whether the parts fit together. Types and ranges are checked as they are decoded."""
    model, design, origin = saved.model, saved.model.design, saved.model.provenance
    if model.estimator.model not in KINDS:
        return "it is of an unknown kind"
    trees = [*model.derived.values(), *filter(None, [origin.where])]
    if not all(map(is_sound, trees)):
        return "an expression in it is not valid"
    if not _design_is_sound(design):
        return "its terms do not match its columns"
    if {len(model.centre), len(model.slopes), len(model.sds)} != {design.width}:
        return "its coefficients do not match its terms"
    if model.intervals and not model.intervals.fit(design):
        return "its intervals do not match its terms"
    hashed = [*origin.seen.key.exact, *origin.seen.key.rounded] if origin.seen else []
    if {*origin.fingerprinted, *hashed} - {
        model.response.target,
        *design.input_named,
        *origin.keys,
    }:
        return "its record of the training file is not valid"
    if not design.sources.keys() <= set(origin.columns):
        return "its features are not among its columns"
    return None if _report_is_sound(saved.report) else "its report is not valid"


def _design_is_sound(design: Design) -> bool:
    return (
        all(term.factors for term in design.terms)
        and all(each.column in design.input_named for each in design.variables)
        and all(each.function in (None, *TRANSFORMS) for each in design.numbers)
        and all(each.piece.is_sound for each in design.numbers if each.piece)
        and all(each.part in (None, *PARTS) for each in design.labels)
        and all(len(each.levels) == len(each.counts) for each in design.labels)
        and all(min(each.counts, default=0) > 0 for each in design.labels)
        and all(np.isfinite(each.high - each.low) for each in design.numeric_inputs)
        and design.width <= limits.TERMS
        and sum(effect.width for effect in design.effects) == design.width  # none is repeated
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
