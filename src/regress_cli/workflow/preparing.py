"""From a spec and its data to the columns and rows that a fit will use."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.building import Factor, design
from regress_cli.design.default_features import default_features
from regress_cli.design.formula import Formula, parse_formula
from regress_cli.design.response import Response
from regress_cli.design.usable import Usable, find_usable
from regress_cli.errors import DataError, UsageError
from regress_cli.read.names import Names
from regress_cli.read.profile import Reading, TypeHints
from regress_cli.read.source import open_source
from regress_cli.results.findings import Finding
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.table import Table
from regress_cli.table.totals import refuse_total_row
from regress_cli.wording import listing, quoted
from regress_cli.workflow.columns import check_numbers, read_like, skipped_lines


@dataclass(frozen=True)
class Named:
    """The spec's columns, as the file spells them."""

    target: str
    formula: Formula | None
    features: list[str]
    dropped: list[str]
    labelled: frozenset[str]
    references: dict[str, str]
    # By option: weights, group, time and cluster.
    special: dict[str, str]

    @property
    def in_use(self) -> frozenset[str]:
        factors = self.formula.factors if self.formula else []
        return frozenset([*self.features, *self.special.values(), *(f.column for f in factors)])

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(name for role, name in self.special.items() if role != "weights"))


@dataclass(frozen=True)
class Prepared:
    # The data, followed by any --test-data. `files` has the two apart.
    table: Table
    files: tuple[tuple[Table, Usable], ...]
    named: Named
    design: Blueprint
    response: Response
    usable: Usable
    findings: tuple[Finding, ...]


def prepare(spec: Spec, data: Any, executor: Executor) -> Prepared:
    options = spec.columns
    formula = None if options.formula is None else parse_formula(options.formula)
    wanted = [formula.target if formula else options.target or "", *options.features]
    source = open_source(data, spec.file, wanted)
    named = _name_columns(spec, formula, source.names)
    grouping = {name for role, name in named.special.items() if role in ("group", "cluster")}
    table = read_table(source, TypeHints(named.labelled | grouping, used=named.in_use), executor)
    named = replace(named, labelled=named.labelled | source.first.labelled)
    log = spec.model.log_target or bool(formula and formula.log_target)
    response = Response(named.target, log, named.special.get("weights"))
    blueprint, set_aside = _choose_terms(table, named, not spec.model.no_intercept)
    used = [named.target, *blueprint.input_named, *named.special.values()]
    table = table.using(used)
    check_numbers(table, response, blueprint, named.special.get("time"))
    if spec.file.skip_footer is None:
        refuse_total_row(table, named.target)
    usable = find_usable(table, blueprint, response, named.keys, options.missing)
    files = [(table, usable)]
    if spec.split.test_data is not None:
        readings = {name: table.profiles[name].reading for name in used}
        test = read_like(spec.split.test_data, readings, spec.file, executor, table.places)
        check_numbers(test, response, blueprint, None)
        policy = "error" if options.missing == "error" else usable.policy
        if options.missing == "auto" and not usable.gappy:  # filling cannot change the fit
            policy = (
                "mean"
                if any(test.profiles[i.name].gaps for i in blueprint.numeric_inputs)
                else policy
            )
        tested = find_usable(test, blueprint, response, named.keys, policy)
        files.append((test, tested))
        table, usable = table.followed_by(test), _joined(usable, tested)
    for each, rows in files:
        if not rows.rows.any():
            why = " ".join(finding.message for finding in rows.findings)
            raise DataError(f"{each.source.name} has no usable rows: {why}")
    findings = (*skipped_lines(table), *set_aside, *usable.findings)
    return Prepared(table, tuple(files), named, blueprint, response, usable, findings)


def _joined(train: Usable, test: Usable) -> Usable:
    theirs = (replace(each, message=f"Test data: {each.message}") for each in test.findings)
    rows = np.concatenate([train.rows, test.rows])
    return Usable(rows, test.policy, train.gappy | test.gappy, (*train.findings, *theirs))


def _name_columns(spec: Spec, formula: Formula | None, names: Names) -> Named:
    options = spec.columns
    formula = formula and formula.resolved(names)
    target = names.one(options.target, "--target") if options.target else None
    if formula and target not in (None, formula.target):
        raise UsageError(f"--target is {target}, but --formula predicts {formula.target}.")
    target = formula.target if formula else target or ""
    given = {
        "weights": options.weights,
        "group": spec.split.group,
        "time": spec.split.time,
        "cluster": spec.covariance.cluster,
    }
    named = Named(
        target=target,
        formula=formula,
        features=names.several(options.features, "--features"),
        dropped=names.several(options.drop, "--drop"),
        labelled=frozenset(names.several(options.categorical, "--categorical")),
        references=dict(names.assignment(each, "--reference") for each in options.reference),
        special={role: names.one(name, f"--{role}") for role, name in given.items() if name},
    )
    factors = formula.factors if formula else []
    others = [*named.features, *named.dropped, *named.labelled, *named.special.values()]
    if target in (*others, *(factor.column for factor in factors)):
        raise UsageError(f"{quoted(target)} is the target, so it cannot have another role as well.")
    in_c = {factor.column for factor in factors if factor.transform == "labels"}
    also_numbers = {factor.column for factor in factors if factor.transform != "labels"}
    return replace(named, labelled=named.labelled | (in_c - also_numbers))


def _choose_terms(table: Table, named: Named, intercept: bool) -> tuple[Blueprint, list[Finding]]:
    formula, features = named.formula, named.features
    set_aside: list[Finding] = []
    if not features and (formula is None or formula.has_dot):
        taken = {named.target, *named.dropped, *named.special.values()}
        candidates = [name for name in table.profiles if name not in taken]
        features, set_aside = default_features(table, candidates, named.labelled)
    products = [[Factor(name)] for name in features if name not in named.dropped]
    if formula:
        products, has_intercept = formula.expand(features)
        intercept = intercept and has_intercept
    used = {factor.column for product in products for factor in product}
    if not products and not (formula and intercept):
        why = " ".join(finding.message for finding in set_aside)
        raise DataError(
            f"{table.source.name} has no feature beside {quoted(named.target)}. {why}".strip(),
            "Name the features with --features."
            if why
            else "If it should have more columns, check --sep.",
        )
    if empty := sorted(name for name in used if table.profiles[name].kind == "empty"):
        raise DataError(f"{table.source.name}: {listing(map(quoted, empty))} has no values.")
    readings: dict[str, Reading] = {name: table.profiles[name].reading for name in used}
    blueprint = design(products, readings, named.labelled, named.references, intercept)
    remaining = (
        replace(f, columns=tuple(c for c in f.columns if c not in used)) for f in set_aside
    )
    return blueprint, [finding for finding in remaining if finding.columns]
