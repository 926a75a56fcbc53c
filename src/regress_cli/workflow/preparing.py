"""From tables to the terms and rows that a fit will use."""

import numpy as np

from regress_cli.checks.subjects import ChosenColumns, Screened
from regress_cli.design.batch import Response
from regress_cli.design.building import build_design
from regress_cli.design.default_features import default_features
from regress_cli.design.design import Design
from regress_cli.design.factors import PARTS, Factor, Input, Labels, Number
from regress_cli.design.number_columns import check_ids, check_numbers
from regress_cli.design.screening import Usable, screening
from regress_cli.design.singletons import Pruned, pruned
from regress_cli.errors import TooLittleData, UsageError
from regress_cli.estimators.task import Keys
from regress_cli.expressions.tree import Call, Column, Node, readings_in, walk
from regress_cli.linalg import Mask
from regress_cli.read.profile import Profile
from regress_cli.record import Record
from regress_cli.results.findings import Finding
from regress_cli.spec.spec import Spec
from regress_cli.table.scan import Scan, ready, together
from regress_cli.table.split import Rows
from regress_cli.table.table import Table
from regress_cli.table.totals import refusing_a_total
from regress_cli.wording import listing, quoted
from regress_cli.workflow.forecasts import Past, gathering_past
from regress_cli.workflow.keys import reading_keys
from regress_cli.workflow.naming import Named
from regress_cli.workflow.reading import Tables


class Prepared(Record, frozen=True):
    # The data, followed by any test data.
    table: Table
    test_data: Table | None
    named: Named
    design: Design
    response: Response
    usable: Usable
    keys: Keys
    past: Past | None
    set_aside: list[Finding]
    # Whether rows that are fitted have gaps that --missing auto chose to fill.
    fills_by_default: bool
    # Of the data's rows, those that are not usable for being alone in an absorbed label.
    pruned: Pruned = Pruned()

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
        named = self.named
        features = (name for each in self.design.inputs for name in named.sources(each.name))
        others = {named.target, *named.absorbed}
        return named.roles | {name: "feature" for name in features if name not in others}

    @property
    def screened(self) -> Screened:
        numbers = self.design.number_sources(self.response)
        return Screened(self.table, numbers, self.files[0], self.usable.findings)

    def chosen_columns(self, learned: Design) -> ChosenColumns:
        own = (each.name for each in learned.inputs if not each.expression)
        names = [*own, *(name for each in self.set_aside for name in each.columns)]
        asked = self.named.labelled.union(
            self.table.source.first.header.labelled,
            *(self.named.references, self.named.unmerged, self.named.absorbed),
        )
        candidates = [self.table.profiles[name] for name in names if name not in asked]
        return ChosenColumns(learned.labels, candidates, [*self.set_aside, *_one_label(learned)])


def _one_label(learned: Design) -> list[Finding]:
    """Such a term has no coefficient, and would otherwise vanish from the report."""
    shown = (each for each in learned.labels if each not in learned.absorbed)
    alone = [each for each in shown if len(each.levels) == 1 and learned.intercept]
    named = listing(f"{each.name} is always {quoted(each.levels[0])}" for each in alone)
    columns = tuple(dict.fromkeys(each.column for each in alone))
    finding = Finding("column_set_aside", "note", f"In the training rows, {named}.", "", columns)
    return [finding] if alone else []


def prepare(spec: Spec, tables: Tables) -> Prepared:
    options, table, named, response = spec.columns, tables.table, tables.named, tables.response
    design, set_aside = _choose_terms(spec, tables)
    _refuse_unused(spec, named, design)
    others = [named.target, *named.special.values(), *named.keys]
    table.check_cells(others, features=design.input_named)
    check_numbers(table, response, design, named.special.get("time"))
    check_ids(table, [*(each.column for each in design.labels if not each.part), *named.clusters])
    totals = (
        refusing_a_total(table, response.target) if spec.file.skip_footer is None else ready(None)
    )
    screened = screening(table, design, response, named.keys, options.missing, spec.droppable_share)
    _, usable, keys = table.reduce("Screening", together(totals, screened, _keys(table, tables)))
    _check_some_rows(table, usable)
    fills = options.missing == "auto" and usable.policy != "drop"
    prepared = Prepared(table, None, named, design, response, usable, *keys, set_aside, fills)
    if named.absorbed:
        rows, gone = pruned(usable.rows, prepared.keys.absorbed.values())
        check_rows_left(rows, named)
        prepared = prepared.replace(usable=usable.replace(rows=rows), pruned=gone)
    return _with_test_data(spec, prepared, tables, tables.test) if tables.test else prepared


def check_rows_left(rows: Mask, named: Named) -> None:
    if not rows.any():
        raise TooLittleData(
            f"The effects of {listing(named.absorbed)} fit every training row exactly, so none is "
            "left to fit on.",
            "Absorb only columns whose labels repeat.",
        )


def _with_test_data(spec: Spec, prepared: Prepared, tables: Tables, table: Table) -> Prepared:
    own, train, design, named = prepared.table, prepared.usable, prepared.design, prepared.named
    table.check_cells(table.source.names.required(prepared.roles, "which the model needs"))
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
    keys, past = both.reduce("Reading keys", _keys(both, tables))
    return prepared.replace(table=both, test_data=table, usable=usable, keys=keys, past=past)


def _refuse_unused(spec: Spec, named: Named, design: Design) -> None:
    """Options about features that the model turns out not to have."""
    for option, names in (("--drop", named.dropped), ("--reference", named.references)):
        if both := set(names).intersection(named.absorbed):
            raise UsageError(f"{option}: {quoted(min(both))} is absorbed.")
    in_terms = {*design.input_named, *named.dropped, *named.in_formula}
    if unused := named.labelled - in_terms - set(named.formula.derived if named.formula else ()):
        raise UsageError(
            f"--categorical: {quoted(min(unused))} is not a feature of this model.",
            f"Name it in {'--formula' if named.formula else '--features'} too.",
        )
    compared = [
        *readings_in(*design.derived.values()),
        *(named.where.columns if named.where else ()),
    ]
    labels = {*(each.column for each in design.labels), *compared, *named.by, *named.dropped}
    if idle := set(named.exact) - labels:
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


def _keys(table: Table, tables: Tables) -> Scan[tuple[Keys, Past | None]]:
    past = gathering_past(tables.timeline(tables.named.series), tables.response.target)
    return together(reading_keys(table, tables.named), past)


def _check_some_rows(table: Table, usable: Usable) -> None:
    if not usable.rows.any():
        raise TooLittleData(f"{table.source.name} has no usable rows: {usable.losses}")


def _choose_terms(spec: Spec, tables: Tables) -> tuple[Design, list[Finding]]:
    table, named, header = tables.table, tables.named, tables.table.source.first.header
    formula, features, intercept = named.formula, named.features, not spec.model.no_intercept
    numeric = table.source.names.several(spec.file.numeric, "--numeric")
    labelled = named.labelled | (header.labelled - {*numeric})
    set_aside: list[Finding] = []
    if not named.lists_features:
        taken = {*named.dropped, *named.by, *(named.roles.keys() - named.labelled)}
        if spec.learns_terms:
            taken -= {named.special.get("time"), *named.series} - {*named.dropped, *named.by}
            labelled |= {*named.series} - taken
        candidates = [name for name in table.source.first.names if name not in taken]
        asked = labelled.union(named.exact)
        features, set_aside = default_features(
            table, candidates, asked, spec.has_penalty, spec.learns_terms
        )
    products: list[list[Factor]] = [[Number(name)] for name in features]
    if formula:
        products, has_intercept = formula.expand(features)
        intercept = intercept and has_intercept
    elif spec.learns_terms:
        products += [[part] for name in features for part in _calendar(table.profiles[name])]
    if not intercept and spec.learns_terms:
        raise UsageError("--model gam always has an intercept.")
    dropped = set(named.dropped)
    products = [
        each
        for each in products
        if all(dropped.isdisjoint([f.column, *named.sources(f.column)]) for f in each)
    ]
    used = {factor.column for product in products for factor in product}.union(named.absorbed)
    if named.absorbed and not intercept:
        raise UsageError("Absorbed effects hold the intercept, so it cannot be left out.")
    if not used and not (formula and intercept):
        why = " ".join(finding.message for finding in set_aside)
        raise TooLittleData(
            f"{table.source.name} has no feature beside {quoted(named.target)}. {why}".strip(),
            "Name the features with --features."
            if why
            else "If it should have more columns, check --sep.",
        )
    if empty := sorted(name for name in used if table.profiles[name].kind == "empty"):
        raise TooLittleData(f"{table.source.name}: {listing(map(quoted, empty))} has no values.")
    columns = {name: _input(tables, name) for name in used}
    references = {name: label for name, label in named.references.items() if name not in dropped}
    exact, firsts = named.unmerged, header.firsts
    settings = {
        name: Labels(
            name, reference=references.get(name), first=firsts.get(name), is_exact=name in exact
        )
        for name in (*references, *firsts, *exact)
    }
    design = build_design(products, columns, labelled, settings, intercept, named.absorbed)
    in_use = design.sources
    remaining = (
        f.replace(columns=tuple(c for c in f.columns if c not in in_use)) for f in set_aside
    )
    return design, [finding for finding in remaining if finding.columns]


def _calendar(profile: Profile) -> list[Labels]:
    """The parts of a date that come round more than once."""
    extent = profile.evidence.extent
    days = {"month": 400, "weekday": 14, "hour": np.inf if extent.whole else 2}
    parts = (part for part, least in days.items() if extent.high - extent.low >= least)
    return [Labels(profile.name, part) for part in parts] if profile.kind == "date" else []


def _input(tables: Tables, name: str) -> Input:
    tree = tables.derived.get(name)
    is_time = _goes_with_time(tree or Column(name), tables.named.special.get("time"))
    return Input(name, tables.table.profiles[name].remembered, expression=tree, is_time=is_time)


def _goes_with_time(tree: Node, time: str | None) -> bool:
    """Whether it is worked out from the time alone, and not from a part that comes round again."""
    columns = {each.name for each in walk(tree) if isinstance(each, Column)}
    functions = {each.function for each in walk(tree) if isinstance(each, Call)}
    return columns == {time} and functions.isdisjoint(PARTS)
