"""Saved models on a file: which rows they can predict, and which they have seen before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regress_cli.design.equation import parse_equation
from regress_cli.design.usable import find_usable
from regress_cli.errors import DataError, UsageError
from regress_cli.estimators.sets import NEW, TEST, TRAIN, UNUSED
from regress_cli.linalg import Ints, Mask
from regress_cli.model.saved import Model
from regress_cli.read.names import Names, loose
from regress_cli.read.profile import Reading
from regress_cli.results.findings import Finding
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.table import Table
from regress_cli.wording import listing, quoted
from regress_cli.workflow.columns import check_numbers, open_like
from regress_cli.workflow.provenance import fingerprint, training_rows_among
from regress_cli.workflow.splitting import splitter_for


@dataclass(frozen=True)
class Applied:
    # Without its weights, if the file has none.
    model: Model
    sets: Ints
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def read_for(spec: Spec, models: Sequence[Model], data: Any, executor: Executor) -> Table:
    targets = {loose(model.response.target): model.response.target for model in models}
    if spec.columns.target:
        targets.setdefault(loose(spec.columns.target), spec.columns.target)
    if len(targets) > 1:
        raise UsageError(f"There can be one target, not {listing(map(quoted, targets.values()))}.")
    needed: dict[str, Reading] = {}
    optional: dict[str, Reading] = {}
    for model in models:
        needed[model.response.target] = Reading("number")
        for each in model.predictor.blueprint.inputs:  # text can still be read as numbers
            if each.name not in needed or each.reading.kind == "text":
                needed[each.name] = each.reading
        optional |= model.provenance.keys | dict.fromkeys(
            filter(None, [model.response.weights]), Reading("number")
        )
    na = (*spec.file.na, *(text for model in models for text in model.provenance.na))
    options = replace(spec.file, na=tuple(dict.fromkeys(na)))
    source, spelled, hints = open_like(
        data, optional | needed, options, optional.keys() - needed.keys()
    )
    hints = replace(hints, used=columns_named(spec, source.names))
    return read_table(source, hints, executor).using(spelled, spelled)


def columns_named(spec: Spec, names: Names) -> frozenset[str]:
    """Those of --equation and --time, beside a saved model's own."""
    products = [each for text in spec.rules.equation for each in parse_equation(text, names)]
    time = [names.one(spec.split.time, "--time")] if spec.split.time else []
    return frozenset([*time, *(column for each in products for column, _, _ in each.factors)])


def apply_model(table: Table, model: Model, name: str) -> Applied:
    response = model.response
    origin = model.provenance
    blueprint = model.predictor.blueprint
    notes = []
    if response.weights and response.weights not in table.profiles:
        notes.append(f"There is no {response.weights} column, so the scores are unweighted.")
        model = replace(
            model, response=replace(response, weights=None), analytic=None, conformal=None
        )
    scored = replace(model.response, log=False)
    check_numbers(table, scored, blueprint, None)
    usable = find_usable(table, blueprint, scored, (), origin.missing)
    if not usable.rows.any():
        why = " ".join(finding.message for finding in usable.findings)
        raise DataError(f"{name} can score no row of {table.source.name}: {why}")
    sets = np.where(usable.rows, np.int8(NEW), np.int8(UNUSED))
    _mark_known_rows(sets, table, model, usable.rows)
    overlap = training_rows_among(table, origin, sets == NEW, name)
    return Applied(model, sets, (*usable.findings, *filter(None, [overlap])), tuple(notes))


def _mark_known_rows(sets: Ints, table: Table, model: Model, usable: Mask) -> None:
    """If the table starts with a training file, repeat that file's split."""
    origin = model.provenance
    columns = [*origin.hashed, *filter(None, [origin.group, origin.time])]
    if not set(columns) <= set(table.profiles):
        return
    if keys := [name for name in origin.keys if name in table.profiles]:
        response = replace(model.response, log=False)
        usable = find_usable(table, model.predictor.blueprint, response, keys, origin.missing).rows
    for seen in origin.fingerprints:
        if seen.rows <= table.rows and seen == fingerprint(
            table, columns, usable[: seen.rows], seen.test_share
        ):
            splitter = splitter_for(table, origin.seed, origin.group, origin.time)
            train, test = splitter.hold_out(usable[: seen.rows], seen.test_share)
            sets[: seen.rows], sets[train], sets[test] = UNUSED, TRAIN, TEST


def roles_of(table: Table, models: Sequence[Model]) -> Mapping[str, str]:
    roles = {name: "feature" for model in models for name in model.predictor.blueprint.input_named}
    roles[models[0].response.target] = "target"
    return {table.source.names.get(name) or name: role for name, role in roles.items()}
