"""From a Spec and its data to the columns and rows that a fit will use."""

from typing import Any

import numpy as np

from regress_cli.checks.subjects import ChosenColumns, Screened
from regress_cli.design.batch import Response
from regress_cli.design.building import build_design
from regress_cli.design.default_features import default_features
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Labels, Number
from regress_cli.design.formula import Formula, parse_formula
from regress_cli.design.number_columns import check_numbers
from regress_cli.design.screening import Usable, screening
from regress_cli.errors import DataError, UsageError
from regress_cli.linalg import Floats
from regress_cli.read.expected import open_like
from regress_cli.read.missing import check_columns
from regress_cli.read.profile import TypeHints
from regress_cli.read.source import Source, open_source, refuse_ignored
from regress_cli.record import Record
from regress_cli.results.findings import Finding
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.scan import Scan, by_name, ready, together
from regress_cli.table.split import Rows
from regress_cli.table.table import Table
from regress_cli.table.totals import refusing_a_total
from regress_cli.wording import listing, quoted


class Named(Record, frozen=True):
    """The Spec's columns, as the file spells them."""

    target: str
    formula: Formula | None
    features: list[str]
    dropped: list[str]
    labelled: frozenset[str]
    references: dict[str, str]
    exact: list[str]
    # By option: weights, group, time and cluster.
    special: dict[str, str]

    @property
    def in_formula(self) -> frozenset[str]:
        return frozenset(factor.column for factor in (self.formula.factors if self.formula else []))

    @property
    def in_use(self) -> frozenset[str]:
        return self.in_formula.union(self.features, self.special.values())

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(name for role, name in self.special.items() if role != "weights"))


class Prepared(Record, frozen=True):
    # The data, followed by any test data.
    table: Table
    test_data: Table | None
    named: Named
    design: Design
    response: Response
    usable: Usable
    # A key for each row, by option: group, time and cluster.
    keys: dict[str, Floats]
    set_aside: list[Finding]
    # Whether rows that are fitted have gaps that --missing auto chose to fill.
    fills_by_default: bool

    @property
    def own_rows(self) -> int:
        return self.table.rows - (self.test_data.rows if self.test_data else 0)

    @property
    def files(self) -> list[Rows | None]:
        """Each file's rows. None is all of them."""
        if not self.test_data:
            return [None]
        is_own = np.arange(self.table.rows) < self.own_rows
        return [Rows.where(is_own), Rows.where(~is_own)]

    @property
    def roles(self) -> dict[str, str]:
        roles = {name: role for role, name in self.named.special.items()}
        return (
            roles
            | dict.fromkeys(self.design.input_named, "feature")
            | {self.named.target: "target"}
        )

    @property
    def screened(self) -> Screened:
        numbers = [self.named.target, *(each.name for each in self.design.numeric_inputs)]
        return Screened(self.table, numbers, self.files[0], self.usable.findings)

    def chosen_columns(self, learned: Design) -> ChosenColumns:
        names = [*learned.input_named, *(name for each in self.set_aside for name in each.columns)]
        asked = self.named.labelled.union(self.named.references, self.named.keys)
        candidates = [self.table.profiles[name] for name in names if name not in asked]
        return ChosenColumns(learned.labels, candidates, self.set_aside)


def prepare(spec: Spec, data: Any, executor: Executor) -> Prepared:
    options = spec.columns
    formula = None if options.formula is None else parse_formula(options.formula)
    wanted = [formula.target.column if formula else options.target or "", *options.features]
    source = open_source(data, spec.file, wanted)
    named = _name_columns(spec, formula, source)
    grouping = {name for role, name in named.special.items() if role in ("group", "cluster")}
    ids = frozenset(name for role, name in named.special.items() if role == "cluster")
    hints = TypeHints(
        named.labelled | grouping,
        used=named.in_use,
        ids=ids,
        referenced=frozenset(named.references),
    )
    check_columns(spec.file.na, source.names)
    if spec.split.test_data is None:
        refuse_ignored(source)
    table, asked = read_table(source, hints, executor), named

    numeric = source.names.several(spec.file.numeric, "--numeric")
    named = named.replace(labelled=named.labelled | source.first.header.labelled - {*numeric})
    is_log = spec.model.log_target or bool(formula and formula.target.function)
    response = Response(named.target, "log" if is_log else "identity", named.special.get("weights"))
    design, set_aside = _choose_terms(table, named, asked.labelled, not spec.model.no_intercept)
    _refuse_unused(spec, asked, design)
    table.check_cells([named.target, *named.special.values()], features=design.input_named)
    check_numbers(table, response, design, named.special.get("time"))

    totals = refusing_a_total(table, named.target) if spec.file.skip_footer is None else ready(None)
    screened = screening(table, design, response, named.keys, options.missing, spec.droppable_share)
    _, usable, keys = table.reduce("Screening", together(totals, screened, _keys(table, named)))
    _check_some_rows(table, usable)
    fills = options.missing == "auto" and usable.policy != "drop"
    prepared = Prepared(table, None, named, design, response, usable, keys, set_aside, fills)
    return prepared if spec.split.test_data is None else _with_test_data(spec, prepared, executor)


def _with_test_data(spec: Spec, prepared: Prepared, executor: Executor) -> Prepared:
    own, train, design, named = prepared.table, prepared.usable, prepared.design, prepared.named
    readings = {name: own.profiles[name].remembered for name in [named.target, *prepared.roles]}
    source, spelled, hints = open_like(spec.split.test_data, readings, spec.file)
    refuse_ignored(own.source, source)
    table = read_table(source, hints, executor, after=own.places).aliased(spelled)
    table.check_cells(spelled)
    check_numbers(table, prepared.response, design, None)
    policy = "error" if spec.columns.missing == "error" else train.policy
    has_gaps = any(table.profiles[each.name].gaps for each in design.numeric_inputs)
    if spec.columns.missing == "auto" and has_gaps and not train.gappy and not spec.refits:
        policy = "mean"  # filling cannot change the fit
    test = table.reduce(
        "Screening", screening(table, design, prepared.response, named.keys, policy)
    )
    _check_some_rows(table, test)
    theirs = (each.replace(message=f"Test data: {each.message}") for each in test.findings)
    rows, both = np.concatenate([train.rows, test.rows]), own.followed_by(table)
    usable = Usable(rows, test.policy, train.gappy | test.gappy, (*train.findings, *theirs))
    keys = both.reduce("Reading keys", _keys(both, named))
    return prepared.replace(table=both, test_data=table, usable=usable, keys=keys)


def _refuse_unused(spec: Spec, named: Named, design: Design) -> None:
    """Options about features that the model turns out not to have."""
    if unused := named.labelled - {*design.input_named, *named.dropped} - named.in_formula:
        raise UsageError(
            f"--categorical: {quoted(min(unused))} is not a feature of this model.",
            f"Name it in {'--formula' if named.formula else '--features'} too.",
        )
    if idle := set(named.exact) - {each.column for each in design.labels} - set(named.dropped):
        raise UsageError(f"--exact-labels: {quoted(min(idle))} is not a feature made of labels.")
    if max(spec.columns.degree) > 1 and not design.numbers:
        raise UsageError("--degree takes powers of numbers, and every feature here holds labels.")
    contrasted = (
        {f.column for e in design.effects for f in e.labels if f.name not in e.full}
        if named.references
        else set()
    )
    if idle := named.references.keys() - contrasted - set(named.dropped):
        raise UsageError(
            f"--reference: this model has a term for every label of {quoted(min(idle))}."
        )


def _keys(table: Table, named: Named) -> Scan[dict[str, Floats]]:
    special = named.special.items()
    return by_name({role: table.keys(name) for role, name in special if role != "weights"})


def _check_some_rows(table: Table, usable: Usable) -> None:
    if not usable.rows.any():
        raise DataError(f"{table.source.name} has no usable rows: {usable.losses}")


def _name_columns(spec: Spec, formula: Formula | None, source: Source) -> Named:
    options, names = spec.columns, source.names
    formula = formula and formula.resolved(names)
    target = names.one(options.target, "--target") if options.target else None
    if formula and target not in (None, formula.target.column):
        raise UsageError(f"--target is {target}, but --formula predicts {formula.target.column}.")
    target = formula.target.column if formula else target or ""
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
        dropped=source.with_copies(names.several(options.drop, "--drop")),
        labelled=frozenset(names.several(options.categorical, "--categorical")),
        references=dict(names.assignment(each, "--reference") for each in options.reference),
        exact=names.several(options.exact_labels, "--exact-labels"),
        special={role: names.one(name, f"--{role}") for role, name in given.items() if name},
    )
    if both := named.labelled.intersection(names.several(spec.file.numeric, "--numeric")):
        raise UsageError(f"Give --numeric or --categorical for {quoted(min(both))}, not both.")
    factors = formula.factors if formula else []
    others = [*named.features, *named.dropped, *named.labelled, *named.special.values()]
    if target in (*others, *(factor.column for factor in factors)):
        raise UsageError(f"{quoted(target)} is the target, so it cannot have another role as well.")
    in_c = {factor.column for factor in factors if factor == Labels(factor.column)}
    also_numbers = {factor.column for factor in factors if factor != Labels(factor.column)}
    return named.replace(labelled=named.labelled | (in_c - also_numbers))


def _choose_terms(
    table: Table, named: Named, asked_labels: frozenset[str], intercept: bool
) -> tuple[Design, list[Finding]]:
    formula, features = named.formula, named.features
    set_aside: list[Finding] = []
    if not features and (formula is None or formula.has_dot):
        taken = {named.target, *named.dropped, *(set(named.special.values()) - asked_labels)}
        candidates = [name for name in table.profiles if name not in taken]
        features, set_aside = default_features(table, candidates, named.labelled.union(named.exact))
    products: list[list[Factor]] = [[Number(name)] for name in features]
    if formula:
        products, has_intercept = formula.expand(features)
        intercept = intercept and has_intercept
    dropped = set(named.dropped)
    products = [each for each in products if dropped.isdisjoint(factor.column for factor in each)]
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
    readings = {name: table.profiles[name].remembered for name in used}
    references = {name: label for name, label in named.references.items() if name not in dropped}
    firsts = table.source.first.header.firsts
    exact = {*named.exact, *(name for role, name in named.special.items() if role != "weights")}
    settings = {
        name: Labels(
            name, reference=references.get(name), first=firsts.get(name), is_exact=name in exact
        )
        for name in (*references, *firsts, *exact)
    }
    design = build_design(products, readings, named.labelled, settings, intercept)
    remaining = (f.replace(columns=tuple(c for c in f.columns if c not in used)) for f in set_aside)
    return design, [finding for finding in remaining if finding.columns]
