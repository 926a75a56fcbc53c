"""Other models to suggest, and whether each would help, by cross-validating OLS both ways."""

from functools import cached_property
from shlex import quote

from regress_cli.checks.residuals import RowFits
from regress_cli.design.batch import Response
from regress_cli.design.building import coded
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Labels, Number
from regress_cli.design.terms import Product
from regress_cli.errors import DataError, Tip
from regress_cli.estimators.fitting import fit_estimator
from regress_cli.estimators.folds import learn_columns, summarise_folds
from regress_cli.estimators.task import Task
from regress_cli.linalg.families import LINKS
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import METRICS
from regress_cli.table.split import Split, Splitter

_FOLDS = 5
# Of rows x columns squared: a trial should take seconds.
_MOST_WORK = 2e10
# A smaller gain is as likely to be the luck of the folds.
_LEAST_GAIN = 0.05
_TERMS_SPELLED = 5


class Remedies(Record, frozen=True):
    """Each is tried when first asked for, and is no tip unless it helps."""

    fits: RowFits
    splitter: Splitter

    @cached_property
    def log_target(self) -> list[Tip]:
        response, profiles = self.fits.model.response, self.fits.table.profiles
        if response.is_transformed or profiles[response.target].evidence.extent.low <= 0:
            return []
        after = self._rmse(self._design, 1, response.replace(transform="log"))
        return self._if_it_helps("--log-target", {"log_target": True}, after)

    @cached_property
    def higher_degree(self) -> list[Tip]:
        design, model = self._design, self.fits.model
        degree = model.estimator.degree + 1
        effects = (Product((each,)) for each in design.variables)
        plain = design.replace(terms=coded(effects, design.intercept))
        if (degree == 2 and plain != design) or degree > limits.DEGREE:  # a formula has no degree
            return []
        after = self._rmse(plain, degree, model.response)
        return self._if_it_helps(f"--degree {degree}", {"degree": degree}, after)

    def _if_it_helps(self, text: str, options: dict[str, object], after: float | None) -> list[Tip]:
        gain = 1 - after / self._as_it_is if after and self._as_it_is else 0.0
        tip = Tip(f"{text} lowers the cross-validated RMSE by {gain:.0%}.", options)
        return [tip] if gain >= _LEAST_GAIN else []

    @cached_property
    def _as_it_is(self) -> float | None:
        return self._rmse(self._design, 1, self.fits.model.response)

    @cached_property
    def _design(self) -> Design:
        """Without references, which these rows may lack."""
        design = self.fits.model.design.unlearned()
        return design.with_factors(
            lambda f: f.replace(reference=None) if isinstance(f, Labels) else f
        )

    @cached_property
    def _split(self) -> Split:
        rows = self.fits.rows.mask
        return self.splitter.assign(len(rows), *self.splitter.hold_out(rows, 0), _FOLDS)

    def _rmse(self, design: Design, degree: int, response: Response) -> float | None:
        table, missing = self.fits.table, self.fits.model.provenance.missing
        ols = Estimator(degree=degree)
        try:
            gappy = frozenset(design.input_named)
            study = learn_columns(Task(table, self._split, design, response, missing, gappy))
            rows, learned = self.fits.rows.count, study.design_for(ols)
            if rows < 2 * learned.width + 4 or rows * learned.width**2 > _MOST_WORK:
                return None
            tally = fit_estimator(
                summarise_folds(study, learned), ols, cross_validate=True
            ).cross_validated
        except DataError:  # too few rows or too many terms: no remedy, then
            return None
        return tally.score(METRICS["rmse"]) if tally else None


def in_formula(design: Design, factor: Factor) -> str:
    name = _backticked(factor.column)
    if isinstance(factor, Number):
        name = f"{factor.function}({name})" if factor.function else name
        return name if factor.power == 1 else f"poly({name}, {factor.power})"
    is_text = design.input_named[factor.column].reading.kind == "text"
    return name if is_text else f"{factor.part or 'C'}({name})"


def formula_with(model: Model, extra: str) -> Tip:
    """A --formula for this model and one more term."""
    design, response = model.design, model.response
    terms = [":".join(in_formula(design, each) for each in e.factors) for e in design.effects]
    plain = set(map(_backticked, design.input_named))
    all_plain = {in_formula(design, each) for each in design.variables} == plain
    if len(terms) > _TERMS_SPELLED and model.provenance.uses_all_features and all_plain:
        terms = [".", *(term for term in terms if term not in plain)]
    left = LINKS[response.transform].label.format(_backticked(response.target))
    right = " + ".join([*terms, extra]) + ("" if design.intercept else " - 1")
    formula = f"{left} ~ {right}"
    return Tip(f"Try --formula {quote(formula)}.", {"formula": formula}, ("features", "degree"))


def _backticked(name: str) -> str:
    return name if name.replace(".", "_").isidentifier() else f"`{name}`"
