"""Each feature's own effect, and the strongest as one plain sentence."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Number
from regress_cli.estimators.coefficients import crossed_variables
from regress_cli.linalg.families import FAMILIES
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.results.records import Coefficient
from regress_cli.wording import brief, quoted

_CAVEAT = "That is an association, not proof of a cause."
# A ratio nearer to 1 than this is told for a larger step.
_LEAST_RATIO = 0.01


class OwnEffect(Record, frozen=True):
    variable: Factor
    # One for a number. For labels one each, and None for the reference.
    terms: list[Coefficient | None]
    at_means: bool


def own_effects(
    model: Model, coefficients: Sequence[Coefficient], at_means: Sequence[Coefficient] | None
) -> list[OwnEffect]:
    """A coefficient beside its own powers or products is an effect at zero, which misleads.

    Such a feature is given by its effect at the means, or not at all.
    """
    if model.estimator.kind.learns_terms:
        return []
    design, crossed, centred = model.design, crossed_variables(model.design), iter(at_means or ())
    columns = design.fitted_columns(model.estimator.kind.penalised).tolist()
    plain = dict(zip(columns, coefficients[len(coefficients) - len(columns) :], strict=False))
    terms = {
        variable: list(map(plain.get, range(span.start, min(span.stop, design.reported_width))))
        for variable, span in design.main_effects.items()
    }
    for variable in (each for each in crossed if each not in design.absorbed):  # as computed
        reference = None if isinstance(variable, Number) else variable.reference_level
        levels = range(len(variable.names))
        terms[variable] = [None if level == reference else next(centred, None) for level in levels]
    forms = Counter(variable.column for variable in design.variables)
    return [
        OwnEffect(variable, terms[variable], variable in crossed)
        for variable in design.variables
        if any(terms[variable]) and forms[variable.column] == 1
    ]


def plain_sentence(design: Design, effects: Sequence[OwnEffect], response: Response) -> str | None:
    least = 0.0 if response.is_gaussian else _LEAST_RATIO
    sentences = [(*_strongest(effect, design, least), effect.at_means) for effect in effects]
    strength, cause, change, at_means = max(sentences, default=(0.0, "", 0.0, False))
    if not strength:
        return None
    size = (
        f"{brief(100 * abs(math.expm1(min(change, 500))), 3)}%"
        if response.is_transformed or not response.is_gaussian
        else brief(abs(change), 3)
    )
    opening = "With the other columns held fixed" if len(design.inputs) > 1 else "In these rows"
    if at_means:
        opening += " and at average values"
    direction = "higher" if change > 0 else "lower"
    return f"{opening}, {cause} goes with {_outcome(response)} being {size} {direction}. {_CAVEAT}"


def _outcome(response: Response) -> str:
    if response.exposure:
        return f"{response.target} for each unit of {response.exposure}"
    if not FAMILIES[response.family].is_binary:
        return response.target
    return f"the odds of {response.name}" + (f" {quoted(response.event)}" if response.event else "")


def _strongest(effect: OwnEffect, design: Design, least: float) -> tuple[float, str, float]:
    """Its size per standard deviation, a change in words, and what goes with that change."""
    variable = effect.variable
    estimates = np.array([(term and term.estimate) or 0.0 for term in effect.terms])
    if isinstance(variable, Number):
        cause, step = _step(variable, design, least / (abs(estimates[0]) or 1))
        return abs(sum(t.standardized or 0 for t in effect.terms if t)), cause, estimates[0] * step
    # Against the commonest label, since the reference may be one odd row.
    shares, usual = variable.shares, int(variable.shares.argmax())
    gaps = estimates - estimates[usual]
    sizes = abs(gaps) * np.sqrt(shares * (1 - shares))
    own = int(sizes.argmax())
    cause = f'{variable.name} "{variable.levels[own]}" in place of "{variable.levels[usual]}"'
    return float(sizes[own]), cause, float(gaps[own])


def _step(variable: Number, design: Design, least: float) -> tuple[str, float]:
    """A change that the data could show, of `least` if it can: in words and in the term's units."""
    source = design.input_named[variable.column]
    if variable.function == "log":
        return f"10% more {variable.column}", math.log(1.1)
    if source.reading.kind == "date":
        return f"each later day of {variable.name}", 1.0
    width = source.high - source.low
    step = 10.0 ** math.floor(math.log10(width / 2)) if 0 < width < 1 else 1.0
    while step < least and 20 * step <= width:
        step *= 10
    return f"a rise of {brief(step)} in {variable.name}", step
