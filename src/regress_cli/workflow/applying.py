"""Saved models and rules on a file: which rows each can predict, and which it has seen before."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from regress_cli.checks.duplicates import Repeats, finding_repeats
from regress_cli.checks.registry import examine
from regress_cli.checks.subjects import HeldOut, Naive, NewRows, Scores, Screened, Verdict
from regress_cli.design.batch import Response
from regress_cli.design.factors import Labels
from regress_cli.design.number_columns import check_numbers
from regress_cli.design.screening import screening
from regress_cli.design.singletons import pruned
from regress_cli.errors import TooLittleData, UsageError
from regress_cli.estimators.scoring import scoring_baseline, scoring_sets
from regress_cli.estimators.tally import Tally
from regress_cli.expressions.tree import Column, Timeline, readings_in
from regress_cli.linalg import Mask
from regress_cli.model.predictor import Baseline, Predictor
from regress_cli.model.provenance import fingerprinting
from regress_cli.model.schema import Model
from regress_cli.model.seen_rows import Recognised
from regress_cli.record import Record
from regress_cli.report.data_info import data_info
from regress_cli.results.findings import Draft, Finding
from regress_cli.results.records import DataInfo, Forecast, Report
from regress_cli.spec.spec import Spec
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import by_name, copies, joined, scan, together
from regress_cli.table.split import Role, Rows, Split, Splitter
from regress_cli.table.table import Table
from regress_cli.wording import listing
from regress_cli.workflow.forecasts import Forecasts, forecasting, gathering_past, steps_ahead
from regress_cli.workflow.keys import coding
from regress_cli.workflow.unseen_scores import scoring_unseen

# What `assess` hands to the checks.
SUBJECTS = (Screened, HeldOut, NewRows, Repeats, Scores, Naive)


class Yardstick(Record, frozen=True):
    """What the deviance and the pinball loss mean."""

    family: str = "gaussian"
    quantile: float | None = None


class Assessed(Record, frozen=True):
    tallies: dict[str, Tally]
    verdict: Verdict
    forecast: Forecast | None = None
    notes: tuple[str, ...] = ()
    groups: tuple[Report, ...] | None = None


class Applied(Record, frozen=True):
    name: str
    # With the columns that it derives.
    table: Table
    predictor: Predictor
    split: Split
    # What screening found.
    noticed: tuple[Finding, ...]
    # None for a rule, which trained on nothing.
    model: Model | None = None
    repeats: Repeats | None = None
    notes: tuple[str, ...] = ()
    recognised: Recognised = Recognised(np.empty(0, bool))

    @property
    def weights(self) -> str | None:
        return self.predictor.response.weights

    @property
    def sources(self) -> list[str]:
        return list(self.predictor.design.sources)

    @property
    def seen_share(self) -> float:
        return self.recognised.unknown_share

    @property
    def knows_rows_by_value(self) -> bool:
        return bool(self.recognised.seen.any())

    @property
    def data(self) -> DataInfo:
        response, by_value = self.predictor.response, self.knows_rows_by_value
        return applied_data(self.table, self.sources, response, self.split, by_value)

    @property
    def unseen(self) -> Mask:
        """The held-out rows that it can fairly be judged by."""
        repeats, rows = self.repeats, self.split.held_out
        return (repeats.unseen(rows) if repeats and repeats.flatter_scores else rows).mask

    @property
    def yardstick(self) -> Yardstick:
        own = self.predictor
        return Yardstick(own.scored_as or own.response.scored_as, own.quantile)

    def judged_by(self, yardstick: Yardstick) -> "Applied":
        predictor = self.predictor.replace(scored_as=yardstick.family, quantile=yardstick.quantile)
        return self.replace(predictor=predictor)

    def on(self, split: Split) -> "Applied":
        """With the rows that it is to be compared on."""
        return self.replace(split=split)

    def unweighted(self) -> "Applied":
        """Its intervals were for rows of known weight, so they go too."""
        response = self.predictor.response.replace(weights=None)
        model = self.model and self.model.replace(response=response, intervals=None)
        return self.replace(predictor=self.predictor.replace(response=response), model=model)

    def assess(self, season: int | None) -> Assessed:
        table, model, split, tallies = self.table, self.model, self.split, self._score()
        numbers = self.predictor.design.number_sources(self.predictor.response)
        if not model:
            noticed = [f.replace(tips=()) if isinstance(f, Draft) else f for f in self.noticed]
            return Assessed(tallies, examine(table, Screened(table, numbers, noticed=noticed)))
        forecasts = self._forecasts(model, season)
        verdict = examine(
            table,
            Screened(table, numbers, noticed=self.noticed),
            HeldOut(model.design, split),
            NewRows(self.name, model, split, self.recognised),
            self.repeats,
            Scores(model, tallies, table.places),
            forecasts.subject(table, model),
        )
        notes = (*steps_ahead(model), *forecasts.notes)
        return Assessed(tallies | forecasts.tallies, verdict, forecasts.record, notes)

    def _forecasts(self, model: Model, season: int | None) -> Forecasts:
        table, origin = self.table, model.provenance
        if season and not origin.time:
            raise UsageError("--season is for a model that was fitted with --time.")
        if not origin.time:
            return Forecasts()
        columns = [origin.time, *(each.name for each in origin.series)]
        if absent := [name for name in columns if name not in table.profiles]:
            return Forecasts(None, (f"Without {listing(absent)} there is no naive forecast.",))
        timeline = Timeline(Column(origin.time, origin.keys[origin.time]), origin.series)
        past = table.reduce("Ordering", gathering_past(timeline, model.response.target))
        judged = [(self.predictor, own) for name, own in self.split.sets.items() if name != "train"]
        return table.reduce("Scoring", forecasting(past, judged[-1:], season or origin.season))

    def _score(self) -> dict[str, Tally]:
        """A rule's baseline is the mean of these very rows."""
        table, predictor, split, model = self.table, self.predictor, self.split, self.model
        if not split.sets:
            raise TooLittleData(f"{table.source.name} has no row with a target and all the inputs.")
        intervals, level = (model.intervals, model.confidence) if model else (None, 0.0)
        sets = scoring_sets(predictor, split, intervals, level)
        if model:
            constant = model.baseline
        else:
            finding = scoring_baseline(predictor, split, Baseline(0.0))
            constant = Baseline(table.reduce("Finding the mean", finding).mean)
        tallies, baseline = table.reduce(
            "Scoring", together(sets, scoring_baseline(predictor, split, constant))
        )
        if self.repeats and self.repeats.flatter_scores:
            tallies |= table.reduce("Scoring", scoring_unseen(predictor, split, (), self.repeats))
        return tallies | {"baseline": baseline}


def confidence_of(spec: Spec, model: Model) -> float:
    return spec.covariance.confidence if "confidence" in spec.given else model.confidence


def apply_model(table: Table, name: str, model: Model, confidence: float) -> Applied:
    """The table has the model's derived columns."""
    weights, model = model.response.weights, model.replace(confidence=confidence)
    applied = Applied(name, table, model.predictor, Split(np.empty(0)), (), model)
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
        raise TooLittleData(f"{name} can score no row of {table.source.name}: {usable.losses}")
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
    repeating = finding_repeats(model.design, response, split, table.places, bool(origin.group))
    repeats = table.reduce("Finding copies", repeating)
    return applied.replace(split=split, noticed=usable.findings, repeats=repeats)


def _mark_known_rows(split: Split, table: Table, model: Model, usable: Mask) -> None:
    """If the table starts with a training file, repeat that file's split."""
    origin, roles, factors = model.provenance, split.roles, model.design.absorbed
    unmerged = [each.column for each in factors if each.is_exact]
    absorbed = table.reduce("Reading keys", coding(table, (f.column for f in factors), unmerged))
    for seen in (each for each in origin.fingerprints if each.rows <= table.rows):
        is_early = np.arange(table.rows) < seen.rows
        kept = pruned(usable & is_early, absorbed.values())[0]
        fingerprint = fingerprinting(
            origin.fingerprinted, Rows.where(is_early), kept, seen.test_share
        )
        if table.reduce("Fingerprinting", fingerprint) == seen:
            train, test = splitter_of(table, model).hold_out(kept[: seen.rows], seen.test_share)
            roles[: seen.rows], roles[train], roles[test] = Role.DROPPED, Role.TRAIN, Role.TEST
            if absorbed:  # a training row that was dropped took a label with it
                finding = scan(None, partial(_has_unseen, model.design.absorbed))
                has_unseen = joined(table.reduce("Recognising rows", finding))[0]
                roles[has_unseen & (roles == Role.TRAIN)] = Role.DROPPED


def _has_unseen(factors: list[Labels], chunk: Chunk) -> list[list[Mask]]:
    """Or one whose counts were all 0."""
    shares = (np.append(labels.blend, 0)[labels.codes(chunk)] for labels in factors)
    return copies(np.any([own == 0 for own in shares], axis=0))


def splitter_of(table: Table, model: Model) -> Splitter:
    """As the model was split, so far as the table has the columns."""
    origin = model.provenance
    named = {"group": origin.group, "time": origin.time}
    keys = {
        role: table.keys(name) for role, name in named.items() if name and name in table.profiles
    }
    return Splitter.of(origin.seed, table.reduce("Reading keys", by_name(keys)))


def applied_data(
    table: Table, features: Iterable[str], response: Response, split: Split, by_values: bool
) -> DataInfo:
    """`by_values` says whether some training rows were known by their hashes."""
    targets = readings_in(response.expression) if response.expression else [response.target]
    roles = dict.fromkeys(features, "feature") | dict.fromkeys(targets, "target")
    roles = dict.fromkeys(filter(None, [response.exposure]), "exposure") | roles
    roles = {table.source.names.get(name) or name: role for name, role in roles.items()}
    return data_info(table, roles, split, "known by their values" if by_values else None)
