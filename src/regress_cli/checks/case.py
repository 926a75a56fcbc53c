"""What the residual checks share: each row's fit, from one pass."""

from dataclasses import dataclass
from functools import cached_property, partial
from shlex import quote

import numpy as np

from regress_cli.checks.trials import Trials
from regress_cli.errors import DataError
from regress_cli.estimators.covariance import Whitener
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.model.saved import Model
from regress_cli.results.findings import Finding
from regress_cli.results.records import Check
from regress_cli.table.chunk import Chunk
from regress_cli.table.table import Table

# A test must be this sure before the size of its effect is even considered.
SIGNIFICANT = 0.01
_TERMS_SPELLED = 5


@dataclass(frozen=True)
class RowFits:
    """On the fitted scale, in file order. Residuals are at unit weight."""

    places: Ints
    actual: Floats
    fitted: Floats
    residuals: Floats
    # For the rows that trained an OLS fit only.
    leverage: Floats | None

    @cached_property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.residuals**2)))

    @property
    def is_exact(self) -> bool:
        """Then the residuals are rounding, and say nothing."""
        return bool(
            np.ptp(self.residuals) <= 1e-11 * np.ptp(self.actual) + 1e-15 * abs(self.actual).max()
        )


def has_residual(table: Table, model: Model, rows: Mask) -> Mask:
    """A new row can be scored against a target of zero, but has no residual on a log scale."""
    target = model.response.target
    if not model.response.log or table.profiles[target].evidence.extent.low > 0:
        return rows
    if not (rows := rows & (table.keys(target) > 0)).any():
        raise DataError(f"The model is of log({target}), and no {target} here is above 0.")
    return rows


def fit_rows(table: Table, model: Model, rows: Mask, whiten: Whitener | None = None) -> RowFits:
    look = partial(_fit_rows, model, whiten)
    places, actual, fitted, residuals, leverage = table.collect("Finding residuals", look, rows)
    return RowFits(places, actual, fitted, residuals, leverage if whiten else None)


def _fit_rows(model: Model, whiten: Whitener | None, chunk: Chunk, rows: Mask) -> list[np.ndarray]:
    chunk, response = chunk.take(rows), model.response
    actual, fitted = response.as_fitted(chunk), model.predictor.linear(chunk)
    leverage = np.empty(len(chunk) if whiten else 0)
    for batch in model.predictor.blueprint.batches(len(leverage)):
        leverage[batch] = whiten.leverage(chunk.take(batch))[0] if whiten else 0
    residuals = (actual - fitted) * np.sqrt(response.weights_or_ones(chunk))
    return [chunk.places, actual, fitted, residuals, leverage]


@dataclass(frozen=True)
class Case:
    table: Table
    model: Model
    rows: Mask
    fits: RowFits
    # The rows in time order if there is one, else in file order.
    order: Ints
    trials: Trials

    @property
    def se(self) -> str | None:
        """The kind of standard errors, if the model is OLS."""
        inference = self.model.report.inference
        return inference.se if inference and self.model.candidate.model == "ols" else None

    def log_advice(self) -> str:
        gain = self.trials.log_gain
        return f" --log-target lowers the cross-validated RMSE by {gain:.0%}." if gain else ""

    @property
    def formula_names(self) -> list[str]:
        """Each variable as a formula would name it."""
        blueprint = self.model.predictor.blueprint
        names = []
        for variable in blueprint.variables:
            is_text = blueprint.input_named[variable.column].reading.kind == "text"
            call = {"none": "", "labels": "" if is_text else "C"}.get(
                variable.transform, variable.transform
            )
            name = _backticked(variable.column)
            names.append(f"{call}({name})" if call else name)
        return names

    @property
    def _uses_the_defaults(self) -> bool:
        """Whether a formula's dot stands for just the model's features."""
        report, blueprint = self.model.report, self.model.predictor.blueprint
        aside = {c for f in report.findings if f.code == "column_set_aside" for c in f.columns}
        unused = {column.name for column in report.data.columns if column.role == "unused"}
        return unused <= aside and set(self.formula_names) == set(
            map(_backticked, blueprint.input_named)
        )

    def formula_with(self, extra: str) -> str:
        """A --formula for this model and one more term."""
        blueprint, response = self.model.predictor.blueprint, self.model.response
        names = self.formula_names
        terms = [
            ":".join(
                names[i] if power == 1 else f"poly({names[i]}, {power})" for i, power in effect
            )
            for effect in blueprint.effects
        ]
        left = (
            f"log({_backticked(response.target)})" if response.log else _backticked(response.target)
        )
        if len(terms) > _TERMS_SPELLED and self._uses_the_defaults:
            terms = [
                ".",
                *(term for term in terms if term not in map(_backticked, blueprint.input_named)),
            ]
        right = " + ".join([*terms, extra])
        return "--formula " + quote(f"{left} ~ {right}" + ("" if blueprint.intercept else " - 1"))


@dataclass(frozen=True)
class Verdict:
    checks: tuple[Check, ...] = ()
    finding: Finding | None = None


def _backticked(name: str) -> str:
    return name if name.replace(".", "_").isidentifier() else f"`{name}`"


def matters(p_value: float | None, effect: float, least: float) -> bool:
    return p_value is not None and p_value < SIGNIFICANT and effect >= least
