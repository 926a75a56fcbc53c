"""Saved models and rules on a file: which rows each can predict, and which it has seen before."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from regress_cli.checks.duplicates import Repeats, finding_repeats
from regress_cli.checks.registry import examine
from regress_cli.checks.subjects import HeldOut, NewRows, Scores, Screened, Verdict
from regress_cli.design.equation import parse_equation
from regress_cli.design.number_columns import check_numbers
from regress_cli.design.screening import screening
from regress_cli.errors import DataError, UsageError
from regress_cli.estimators.scoring import scoring_mean, scoring_sets
from regress_cli.estimators.tally import Tally
from regress_cli.linalg import Mask
from regress_cli.model.intervals import Intervals
from regress_cli.model.predictor import Predictor
from regress_cli.model.provenance import fingerprinting
from regress_cli.model.schema import Model
from regress_cli.model.seen_rows import Recognised
from regress_cli.read.expected import open_like
from regress_cli.read.names import Names, loose
from regress_cli.read.profile import Reading
from regress_cli.read.source import refuse_ignored
from regress_cli.record import Record
from regress_cli.report.data_info import data_info
from regress_cli.results.findings import Finding
from regress_cli.results.records import DataInfo
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.scan import by_name, together
from regress_cli.table.split import Role, Rows, Split, Splitter
from regress_cli.table.table import Table
from regress_cli.wording import listing, quoted
from regress_cli.workflow.unseen_scores import scoring_unseen

# What `examine_applied` hands to the checks.
SUBJECTS = (Screened, HeldOut, NewRows, Repeats, Scores)


class Applied(Record, frozen=True):
    name: str
    predictor: Predictor
    split: Split
    # What screening found.
    noticed: tuple[Finding, ...]
    intervals: Intervals | None = None
    confidence: float = 0.95
    notes: tuple[str, ...] = ()
    recognised: Recognised = Recognised(np.empty(0, bool))
    # None for a rule, which trained on nothing.
    repeats: Repeats | None = None

    def unweighted(self) -> "Applied":
        """Its intervals were for rows of known weight, so they go too."""
        response = self.predictor.response.replace(weights=None)
        return self.replace(predictor=self.predictor.replace(response=response), intervals=None)


def read_for(spec: Spec, models: Sequence[Model], data: Any, executor: Executor) -> Table:
    targets = {loose(model.response.target): model.response.target for model in models}
    if spec.columns.target:
        targets.setdefault(loose(spec.columns.target), spec.columns.target)
    if len(targets) > 1:
        raise UsageError(f"There can be one target, not {listing(map(quoted, targets.values()))}.")
    needed: dict[str, Reading] = {}
    optional: dict[str, Reading] = {}
    for model in models:
        needed[model.response.target] = model.provenance.target
        for each in model.design.inputs:  # text can still be read as numbers
            if each.name not in needed or each.reading.kind == "text":
                needed[each.name] = each.reading
        optional |= model.provenance.keys
        optional |= dict.fromkeys(filter(None, [model.response.weights]), model.provenance.weights)
    na = (*spec.file.na, *(text for model in models for text in model.provenance.na))
    options = spec.file.replace(na=tuple(dict.fromkeys(na)))
    source, spelled, hints = open_like(data, optional | needed, options, optional.keys() - needed)
    refuse_ignored(source)
    hints = hints.replace(used=columns_named(spec, source.names))
    table = read_table(source, hints, executor).aliased(spelled)
    table.check_cells([*spelled, *hints.used])
    return table


def columns_named(spec: Spec, names: Names) -> frozenset[str]:
    """Those of --equation, --weights and --time, beside a saved model's own."""
    equations = (parse_equation(text, names) for text in spec.rules.equation)
    summands = [each for equation in equations for each in equation.summands]
    options = {"--weights": spec.columns.weights, "--time": spec.split.time}
    named = (names.one(name, option) for option, name in options.items() if name)
    return frozenset([*named, *(factor.column for each in summands for factor in each.factors)])


def confidence_of(spec: Spec, model: Model) -> float:
    return spec.covariance.confidence if "confidence" in spec.given else model.confidence


def apply_model(table: Table, name: str, model: Model, confidence: float) -> Applied:
    weights = model.response.weights
    applied = Applied(name, model.predictor, Split(np.empty(0)), (), model.intervals, confidence)
    if weights and weights not in table.profiles:
        note = f"There is no {weights} column, so the scores are unweighted."
        applied = applied.unweighted().replace(notes=(note,))
    origin, response = model.provenance, applied.predictor.response.in_own_units
    check_numbers(table, response, model.design, None)
    # A row without its group or time can be scored, but was no part of training's split.
    keys = [name for name in origin.keys if name in table.profiles]
    screenings = (screening(table, model.design, response, k, origin.missing) for k in ([], keys))
    usable, as_in_training = table.reduce("Screening", together(*screenings))
    if not usable.rows.any():
        raise DataError(f"{name} can score no row of {table.source.name}: {usable.losses}")
    split = Split.of_new(usable.rows)
    if set(origin.fingerprinted) <= set(table.profiles):
        _mark_known_rows(split, table, model, as_in_training.rows)
    if origin.seen and (new := split.having(Role.NEW)).count:
        recognised = table.reduce("Recognising rows", origin.seen.recognising(new))
        split.roles[np.flatnonzero(new.mask)[recognised.seen]] = Role.TRAIN
        applied = applied.replace(recognised=recognised)
    elif split.having(Role.NEW).count:
        note = f"{name} cannot tell if it trained on these rows, since many are equal by chance."
        applied = applied.replace(notes=(*applied.notes, note))
    repeating = finding_repeats(
        model.design, response.target, split, table.places, bool(origin.group)
    )
    repeats = table.reduce("Finding copies", repeating)
    return applied.replace(split=split, noticed=usable.findings, repeats=repeats)


def as_applied(model: Model, applied: Applied) -> Model:
    """Without its weights, if they were not used."""
    return model.replace(response=applied.predictor.response, intervals=applied.intervals)


def _mark_known_rows(split: Split, table: Table, model: Model, usable: Mask) -> None:
    """If the table starts with a training file, repeat that file's split."""
    origin, roles = model.provenance, split.roles
    for seen in (each for each in origin.fingerprints if each.rows <= table.rows):
        start = Rows.where(np.arange(table.rows) < seen.rows)
        fingerprint = fingerprinting(origin.fingerprinted, start, usable, seen.test_share)
        if table.reduce("Fingerprinting", fingerprint) == seen:
            train, test = splitter_of(table, model).hold_out(usable[: seen.rows], seen.test_share)
            roles[: seen.rows], roles[train], roles[test] = Role.DROPPED, Role.TRAIN, Role.TEST


def splitter_of(table: Table, model: Model) -> Splitter:
    """As the model was split, so far as the table has the columns."""
    origin = model.provenance
    named = {"group": origin.group, "time": origin.time}
    keys = {
        role: table.keys(name) for role, name in named.items() if name and name in table.profiles
    }
    return Splitter.of(origin.seed, table.reduce("Reading keys", by_name(keys)))


def score(table: Table, applied: Applied, mean: float | None) -> dict[str, Tally]:
    """Without a training `mean`, the baseline is the mean of these very rows."""
    predictor, split = applied.predictor, applied.split
    if not split.sets:
        raise DataError(f"{table.source.name} has no row with a target and all the inputs.")
    sets = scoring_sets(predictor, split, applied.intervals, applied.confidence)
    if mean is None:
        mean = table.reduce("Finding the mean", scoring_mean(predictor, split, 0.0)).mean
    tallies, baseline = table.reduce(
        "Scoring", together(sets, scoring_mean(predictor, split, mean))
    )
    if applied.repeats and applied.repeats.flatter_scores:
        tallies |= table.reduce("Scoring", scoring_unseen(predictor, split, (), applied.repeats))
    return tallies | {"baseline": baseline}


def examine_applied(
    table: Table, applied: Applied, model: Model, tallies: Mapping[str, Tally]
) -> Verdict:
    numbers = [model.response.target, *(each.name for each in model.design.numeric_inputs)]
    return examine(
        table,
        Screened(table, numbers, noticed=applied.noticed),
        HeldOut(model.design, applied.split),
        NewRows(applied.name, model, applied.split, applied.recognised),
        applied.repeats,
        Scores(model, tallies, table.places),
    )


def applied_data(table: Table, applied: Sequence[Applied]) -> DataInfo:
    """Split as it is for the first of them."""
    roles = {name: "feature" for each in applied for name in each.predictor.design.input_named}
    roles[applied[0].predictor.response.target] = "target"
    roles = {table.source.names.get(name) or name: role for name, role in roles.items()}
    how = "known by their values" if applied[0].recognised.seen.any() else None
    return data_info(table, roles, applied[0].split, how)
