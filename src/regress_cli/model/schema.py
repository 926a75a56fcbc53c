"""Everything that a model file holds. No training row is among it."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.design.grouping import Grouping
from regress_cli.expressions.tree import Node, readings_in
from regress_cli.linalg import Floats
from regress_cli.linalg.solution import Solution
from regress_cli.model.intervals import Intervals
from regress_cli.model.label_rows import with_label_rows
from regress_cli.model.predictor import Baseline, Predictor
from regress_cli.model.provenance import Provenance
from regress_cli.read.profile import Reading
from regress_cli.record import Record, Stored
from regress_cli.results.findings import Finding
from regress_cli.results.records import Report
from regress_cli.spec.advice import Adviser
from regress_cli.spec.kinds import Estimator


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
    # For a GAM: the design from which it learned its own, so that it can be fitted again.
    given: Design | None = None

    @cached_property
    def predictor(self) -> Predictor:
        solution = Solution(self.centre, self.level, self.slopes)
        quantile = None if self.estimator.kind.predicts_mean else self.estimator.quantile
        return Predictor(self.design, self.response, solution, self.smearing, quantile=quantile)

    @property
    def baseline(self) -> Baseline:
        return Baseline(self.provenance.target_mean, self.provenance.target_quantile)

    @property
    def exposure(self) -> dict[str, Reading]:
        name = self.response.exposure
        return {name: self.provenance.exposure} if name else {}

    @property
    def models(self) -> list["Model"]:
        """As for a Grouped."""
        return [self]

    @property
    def by(self) -> dict[str, Reading]:
        return {}

    @property
    def derived(self) -> dict[str, Node]:
        """Every column that is worked out, the target included."""
        return self.design.derived | self.response.derived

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
            "target": self.response.name,
            "family": None if estimator.chooses_scale else estimator.family,
            "exposure": self.response.exposure,
            "model": estimator.model,
            "degree": estimator.degree if estimator.degree > 1 else None,
            "log_target": self.response.is_transformed and not estimator.chooses_scale,
            "absorb": [labels.column for labels in self.design.absorbed],
            "group": origin.group,
            "time": origin.time,
        }
        return Adviser("fit", options | errors.get(self.se or "classical", {"se": self.se}))

    @property
    def strengths(self) -> Floats:
        """The size of each column's effect, per standard deviation."""
        return abs(self.slopes * self.sds)


class Grouped(Stored, frozen=True):
    """--by: a model for each group."""

    grouping: Grouping
    # None for a group that had too little data.
    members: tuple[Model | None, ...]

    @cached_property
    def models(self) -> list[Model]:
        """They share their response, their options, and how their columns are read."""
        return [model for model in self.members if model]

    @property
    def by(self) -> dict[str, Reading]:
        return self.grouping.design.sources

    @cached_property
    def design(self) -> Design:
        """It has every input of any of them, and no terms."""
        inputs = {each.name: each for model in self.models for each in model.design.inputs}
        return Design(tuple(inputs.values()))

    @property
    def derived(self) -> dict[str, Node]:
        return self.models[0].derived | self.design.derived


class Saved(Record, frozen=True):
    model: Model | Grouped
    # As it was printed when the model was fitted. It is only ever shown again.
    snapshot: Report

    @cached_property
    def report(self) -> Report:
        return self.each_report(self.snapshot, _restored)

    def each_report(self, report: Report, change: Callable[[Report, Model], Report]) -> Report:
        """With a change to that of each of its models."""
        if isinstance(self.model, Model):
            return change(report, self.model)
        pairs = zip(report.groups or (), self.model.members, strict=True)
        return report.replace(groups=tuple(change(r, m) if m else r for r, m in pairs))


def _restored(report: Report, model: Model) -> Report:
    return with_label_rows(report, model.design, model.slopes, model.sds)
