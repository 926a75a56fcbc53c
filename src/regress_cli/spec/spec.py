"""A command's options, parsed once into one frozen value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from regress_cli.spec import options as groups
from regress_cli.spec.kinds import KINDS, Estimator
from regress_cli.spec.usage import COMMANDS, Usage


@dataclass(frozen=True)
class Spec:
    command: str
    # The options that the user set, even if to their defaults.
    given: frozenset[str] = field(default=frozenset(), compare=False)
    # Their values before they were parsed.
    typed: Mapping[str, Any] = field(default_factory=dict, compare=False)
    columns: groups.ColumnSpec = field(default_factory=groups.ColumnSpec)
    rows: groups.RowSpec = field(default_factory=groups.RowSpec)
    model: groups.ModelSpec = field(default_factory=groups.ModelSpec)
    solver: groups.SolverSpec = field(default_factory=groups.SolverSpec)
    covariance: groups.CovarianceSpec = field(default_factory=groups.CovarianceSpec)
    split: groups.SplitSpec = field(default_factory=groups.SplitSpec)
    search: groups.SearchSpec = field(default_factory=groups.SearchSpec)
    rules: groups.RuleSpec = field(default_factory=groups.RuleSpec)
    diagnosis: groups.DiagnosisSpec = field(default_factory=groups.DiagnosisSpec)
    prediction: groups.PredictionSpec = field(default_factory=groups.PredictionSpec)
    export: groups.ExportSpec = field(default_factory=groups.ExportSpec)
    output: groups.OutputSpec = field(default_factory=groups.OutputSpec)
    gates: groups.GateSpec = field(default_factory=groups.GateSpec)
    file: groups.FileSpec = field(default_factory=groups.FileSpec)
    scale: groups.ScaleSpec = field(default_factory=groups.ScaleSpec)

    @property
    def usage(self) -> Usage:
        return COMMANDS[self.command]

    @cached_property
    def estimators(self) -> list[Estimator]:
        """Every combination of degree, model and l1 ratio. An alpha may be left to the search."""
        model = self.model
        listed = [
            Estimator(
                name,
                model.alpha if KINDS[name].has_alpha else None,
                ratio,
                degree,
                model.quantile,
                not model.no_scale,
                model.family,
            )
            for degree in sorted(self.columns.degree)
            for name in model.model
            for ratio in (model.l1_ratio if KINDS[name].mixes_penalties else [None])
        ]
        gam = Estimator(
            "gam",
            scaled=False,
            family=model.family,
            pairs=model.pairs,
            keeps_terms=self.columns.formula is not None,
            chooses_scale="family" not in self.given,
        )
        return list(dict.fromkeys(gam if each.kind.learns_terms else each for each in listed))

    @property
    def learns_terms(self) -> bool:
        """Whether all its models do."""
        return all(each.kind.learns_terms for each in self.estimators)

    @property
    def metric(self) -> str:
        own = {estimator.metric for estimator in self.estimators}
        return self.search.metric or (own.pop() if len(own) == 1 else "rmse")

    @property
    def quantile(self) -> float | None:
        """If any of its models is of one."""
        return self.model.quantile if "quantile" in self.model.model else None

    @property
    def has_penalty(self) -> bool:
        """In any of its models."""
        return any(each.kind.penalised for each in self.estimators)

    @property
    def searches(self) -> bool:
        first = self.estimators[0]
        return self.usage.compares or (first.kind.has_alpha and first.alpha is None)

    @property
    def asks_for_inference(self) -> bool:
        return not self.given.isdisjoint(["se", "cluster", "hac"]) or bool(self.columns.absorbed)

    @property
    def refits(self) -> bool:
        """Coefficients that are to be read should come from every row."""
        chose_rows = not self.given.isdisjoint(["test_size", "test_data"])
        implied = self.command == "fit" and self.asks_for_inference and not chose_rows
        return self.split.refit or implied

    @property
    def droppable_share(self) -> float:
        """Of the rows, before --missing auto fills gaps. Filling costs a fit its tests."""
        if self.learns_terms:  # a gap gets an effect of its own
            return 0.0
        only_predicts = self.usage.compares or self.estimators[0].kind.penalised
        return 0.05 if only_predicts else 0.5

    @property
    def cross_validates(self) -> bool:
        """Whether the report has a cross-validated score."""
        gated = any(gate.set in ("cv", "cv_unseen") for gate in self.gates.require)
        return self.searches or self.usage.cross_validates or "cv" in self.given or gated


GROUPS: dict[str, Any] = {group.name: group.type for group in fields(Spec)[3:]}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Option:
    name: str
    group: str
    about: groups.About

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    @property
    def heading(self) -> str:
        return GROUPS[self.group].__doc__


OPTIONS = [
    Option(each.name, group, each.metadata["about"])
    for group, declared in GROUPS.items()
    for each in fields(declared)
]


def options_of(command: str) -> list[Option]:
    usage = COMMANDS[command]
    return [
        option
        for option in OPTIONS
        if (option.group in usage.takes or option.name in usage.takes)
        and option.name not in usage.omits
    ]
