"""Other models to suggest, and whether each would help: both are cross-validated, unpenalised."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from shlex import quote

import numpy as np

from regress_cli.design.batch import Response
from regress_cli.design.building import coded
from regress_cli.design.design import Design
from regress_cli.design.factors import Labels
from regress_cli.design.terms import Product, terms_of
from regress_cli.design.writing import formula_of
from regress_cli.errors import DataError, Tip
from regress_cli.estimators.fitting import Fitted, fit_estimator
from regress_cli.estimators.folds import learn_columns, summarise_folds
from regress_cli.estimators.scoring import scoring
from regress_cli.estimators.tally import Tally, pooled
from regress_cli.estimators.task import Keys, Task
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import METRICS, in_words
from regress_cli.table.scan import each
from regress_cli.table.split import Rows, Split, Splitter
from regress_cli.table.table import Table

_FOLDS, _ROWS_FOR_GAM = 5, 4000
# Of rows x columns squared: a trial should take seconds.
_MOST_WORK = 2e10
# That a family takes, for one of OLS's.
_PASSES = 10
# Of a change to the whole model, and of one to a term.
_LEAST_GAIN, _LEAST_SHARED_GAIN = 0.05, 0.01
# Folds that are mostly better make up for one that is not, if the gain is this large.
_SURE_GAIN = 0.2
# A later, larger model must do this much better than an earlier one.
_MARGIN = 0.01


class Remedies(Record, frozen=True):
    """Each is tried when first asked for, and is no tip unless it helps."""

    table: Table
    model: Model
    rows: Rows
    splitter: Splitter
    # Those of the rows that were held out.
    test: Rows | None = None

    def log_target(self) -> Iterator[Tip]:
        yield from self._log_target

    @cached_property
    def _log_target(self) -> list[Tip]:
        response, profiles = self.model.response, self.table.profiles
        is_plain = response.is_gaussian and not response.is_transformed
        if not is_plain or profiles[response.target].evidence.extent.low <= 0:
            return []
        after = self._errors(self.model.design, 1, response.replace(transform="log"))
        return self._if_it_helps("--log-target", {"log_target": True}, after)

    @cached_property
    def higher_degree(self) -> list[Tip]:
        design, degree = _unlearned(self.model.design), self.model.estimator.degree + 1
        effects = (Product((f,), is_absorbed=f in design.absorbed) for f in design.variables)
        plain = design.replace(terms=coded(effects, design.intercept))
        is_formula = design.derived or any(each.function or each.piece for each in design.numbers)
        if is_formula or (degree == 2 and plain != design) or degree > limits.DEGREE:
            return []
        after = self._errors(plain, degree, self.model.response)
        return self._if_it_helps(f"--degree {degree}", {"degree": degree}, after)

    def gam(self) -> Iterator[Tip]:
        """Tried on a sample and, unless that is small, in one fold."""
        model, rows = self.model, self.rows.sample(_ROWS_FOR_GAM)
        some = self.replace(rows=rows, test=None)
        if model.design.absorbed or not model.design.intercept or not (before := some._as_it_is):
            return
        task = some._task(model.design, model.response)
        blocks = task.split.folds[-1:] if rows.count > _ROWS_FOR_GAM / 4 else task.split.folds
        family = model.response.family
        estimator = Estimator("gam", family=family, chooses_scale=model.response.is_gaussian)
        from regress_cli.estimators.gam import fit_fold

        scans = (scoring(fit_fold(task, estimator, b), task.split.having(b)) for b in blocks)
        after = pooled(self.table.reduce("Scoring", each(scans)))
        gain = 1 - self._score(after) / self._score(pooled(before[-len(blocks) :]))
        if gain >= _LEAST_GAIN:
            metric = in_words(self._metric)
            text = f"--model gam finds curves and pairs itself, and lowers the held-out {metric}"
            others = ("alpha", "alphas", "l1_ratio", "degree", "quantile", "se", "cluster", "hac")
            yield Tip(f"{text} by about {gain:.0%}.", {"model": "gam"}, others)

    def best_of(self, designs: Iterable[Design]) -> list[Tip]:
        """As a --formula. They come simplest first."""
        model, best, best_gain = self.model, None, 0.0
        for design in designs:
            gain = self._steady_gain(self._errors(design, 1, model.response))
            if gain and (not best or 1 - gain < (1 - _MARGIN) * (1 - best_gain)):
                best, best_gain = design, gain
        if not best:
            return []
        formula = formula_of(best, model.response, model.design, model.provenance.uses_all_features)
        text = self._claim(f"--formula {quote(formula)}", best_gain)
        return [Tip(text, {"formula": formula}, ("features", "degree"))]

    def _if_it_helps(self, text: str, options: dict[str, object], after: list[Tally]) -> list[Tip]:
        gain = self._steady_gain(after)
        return [Tip(self._claim(text, gain), options)] if gain >= _LEAST_GAIN else []

    def _claim(self, change: str, gain: float) -> str:
        return f"{change} lowers the cross-validated {in_words(self._metric)} by {gain:.0%}."

    @property
    def _metric(self) -> str:
        return Estimator(family=self.model.response.family).metric

    def _score(self, tally: Tally) -> float:
        return tally.score(METRICS[self._metric])

    def _gain(self, after: list[Tally]) -> float:
        before = self._score(pooled(self._as_it_is)) if after and self._as_it_is else 0.0
        return 1 - self._score(pooled(after)) / before if before else 0.0

    def _steady_gain(self, after: list[Tally]) -> float:
        """Zero if a fold gets worse: a curve may fit most rows better, and miss the far ones."""
        gain = self._gain(after)
        worse = sum(self._score(a) > self._score(b) for a, b in zip(after, self._as_it_is))  # noqa: B905
        helps = gain >= (_SURE_GAIN if worse else _LEAST_SHARED_GAIN) and worse <= 1
        return gain if helps else 0.0

    @cached_property
    def _as_it_is(self) -> list[Tally]:
        return self._errors(self.model.design, 1, self.model.response)

    @cached_property
    def _split(self) -> Split:
        """Any rows that the model was tested on are a fold, so that no advice does worse there."""
        rows, test = self.rows.mask, self.test.mask if self.test else np.zeros(0, bool)
        if not test.any() or self.splitter.times is not None:
            return self.splitter.assign(len(rows), *self.splitter.hold_out(rows, 0), _FOLDS)
        split = self.splitter.assign(
            len(rows), *self.splitter.hold_out(rows & ~test, 0), _FOLDS - 1
        )
        return Split(np.where(test, _FOLDS - 1, split.roles), _FOLDS)

    def _errors(self, design: Design, degree: int, response: Response) -> list[Tally]:
        """In each fold."""
        fitted = self.cross_validated(design, degree, response)
        return list(fitted.fold_errors) if fitted else []

    def cross_validated(self, design: Design, degree: int, response: Response) -> Fitted | None:
        """None with too few rows or too many terms, and for a GAM, whose terms are its own."""
        if self.model.estimator.kind.learns_terms:
            return None
        plain = Estimator(degree=degree, family=response.family)
        most = _MOST_WORK if response.is_gaussian else _MOST_WORK / _PASSES
        try:
            study = learn_columns(self._task(design, response))
            rows, learned = self.rows.count, study.design_for(plain)
            if rows < 2 * learned.width + 4 or rows * learned.dense_width**2 > most:
                return None
            return fit_estimator(summarise_folds(study, learned), plain, cross_validate=True)
        except DataError:
            return None

    def _task(self, design: Design, response: Response) -> Task:
        gappy = frozenset(name for name in design.input_named if self.table.profiles[name].gaps)
        named = {"group": self.splitter.groups, "time": self.splitter.times}
        keys = Keys({role: own for role, own in named.items() if own is not None})
        missing = self.model.provenance.missing
        return Task(
            self.table, self._split, _unlearned(design), response, missing, gappy, keys=keys
        )


def _unlearned(design: Design) -> Design:
    """And without references, which these rows may lack."""
    effects = (each.replace(is_wide=False) for each in design.unlearned().effects)
    return (
        design.unlearned()
        .replace(terms=terms_of(effects))
        .with_factors(
            lambda factor: factor.replace(reference=None) if isinstance(factor, Labels) else factor
        )
    )
