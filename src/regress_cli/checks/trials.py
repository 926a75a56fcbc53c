"""Whether a remedy would help, by cross-validating OLS with it and without."""

from dataclasses import dataclass, replace
from functools import cached_property

from regress_cli.design.blueprint import Blueprint
from regress_cli.errors import DataError
from regress_cli.estimators.fitted import cross_validate
from regress_cli.estimators.task import Task
from regress_cli.estimators.trainer import Trainer
from regress_cli.linalg import Mask
from regress_cli.model.saved import Model
from regress_cli.spec.kinds import Estimator
from regress_cli.table.split import Split, Splitter
from regress_cli.table.table import Table

_FOLDS = 5
# Of rows x terms squared: a trial should take seconds.
_MOST_WORK = 2e10
# A smaller gain is as likely to be the luck of the folds.
_LEAST_GAIN = 0.05


@dataclass(frozen=True)
class Trials:
    """Each is made when first asked for. A gain is the share of RMSE saved; 0 if too small."""

    table: Table
    model: Model
    rows: Mask

    @cached_property
    def log_gain(self) -> float:
        response = self.model.response
        possible = not response.log and self.table.profiles[response.target].evidence.extent.low > 0
        return self._gain(self._design, 1, log=True) if possible else 0.0

    @cached_property
    def degree_gain(self) -> float:
        """Of one degree more. A formula has no degree."""
        design, degree = self._design, self.model.candidate.degree
        plain = replace(
            design, effects=tuple(((index, 1),) for index in range(len(design.variables)))
        )
        is_formula = degree == 1 and plain != design
        return 0.0 if is_formula else self._gain(plain, degree + 1, self.model.response.log)

    def _gain(self, design: Blueprint, degree: int, log: bool) -> float:
        after = self._rmse(design, degree, log)
        gain = 1 - after / self._as_it_is if after and self._as_it_is else 0.0
        return gain if gain >= _LEAST_GAIN else 0.0

    @cached_property
    def _as_it_is(self) -> float | None:
        return self._rmse(self._design, 1, self.model.response.log)

    @cached_property
    def _design(self) -> Blueprint:
        design = self.model.predictor.blueprint.unlearned()
        return replace(
            design, variables=tuple(replace(v, reference=None) for v in design.variables)
        )

    @cached_property
    def _split(self) -> Split:
        origin, table = self.model.provenance, self.table
        keys = (
            table.keys(n) if n and n in table.profiles else None
            for n in (origin.group, origin.time)
        )
        splitter = Splitter(origin.seed, *keys)
        return splitter.assign(len(self.rows), *splitter.hold_out(self.rows, 0), _FOLDS)

    def _rmse(self, design: Blueprint, degree: int, log: bool) -> float | None:
        model, candidate = self.model, Estimator(degree=degree)
        response = replace(model.response, log=log)
        settings = replace(model.settings, log_target=log)
        missing, gappy = model.provenance.missing, frozenset(design.input_named)
        try:
            trainer = Trainer(
                Task(self.table, self._split, design, response, settings, missing, gappy, 1)
            )
            rows, terms = self._split.train_rows, trainer.blueprints.get(candidate).size
            if rows < 2 * terms + 4 or rows * terms**2 > _MOST_WORK:
                return None
            return cross_validate(trainer, candidate).tally.metrics().rmse
        except DataError:  # too few rows or too many terms: no remedy, then
            return None
