"""Each feature's own effect, and the strongest as one plain sentence."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.design.variables import Variable
from regress_cli.results.records import Coefficient
from regress_cli.wording import brief

_CAVEAT = "That is an association, not proof of a cause."


@dataclass(frozen=True)
class OwnEffect:
    variable: Variable
    # One for a number. For labels one each, and None for the reference.
    terms: list[Coefficient | None]
    at_means: bool


def own_effects(
    blueprint: Blueprint,
    coefficients: Sequence[Coefficient],
    at_means: Sequence[Coefficient] | None,
) -> list[OwnEffect]:
    """A coefficient beside its own powers or products is an effect at zero, which misleads.

    Such a feature is given by its effect at the means, or not at all.
    """
    plain, centred = ({each.term: each for each in rows or ()} for rows in (coefficients, at_means))
    effects = Counter(index for effect in blueprint.effects for index, _ in effect)
    forms = Counter(variable.column for variable in blueprint.variables)
    found = []
    for index, variable in enumerate(blueprint.variables):
        names = [f"{variable.name}[{label}]" for label in variable.levels] or [variable.name]
        is_plain = effects[index] == 1 and not centred.keys() & names
        terms = [(plain if is_plain else centred).get(name) for name in names]
        if any(terms) and forms[variable.column] == 1:
            found.append(OwnEffect(variable, terms, not is_plain))
    return found


def plain_reading(
    blueprint: Blueprint, effects: Sequence[OwnEffect], response: Response
) -> str | None:
    readings = [(*_strongest(effect, blueprint), effect.at_means) for effect in effects]
    strength, cause, change, at_means = max(readings, default=(0.0, "", 0.0, False))
    if not strength:
        return None
    size = (
        f"{brief(100 * abs(math.expm1(min(change, 500))), 3)}%"
        if response.log
        else brief(abs(change), 3)
    )
    opening = "With the other columns held fixed" if blueprint.inputs[1:] else "In these rows"
    opening += " and at average values" * at_means
    direction = "higher" if change > 0 else "lower"
    return f"{opening}, {cause} goes with {response.target} being {size} {direction}. {_CAVEAT}"


def _strongest(effect: OwnEffect, blueprint: Blueprint) -> tuple[float, str, float]:
    """Its size per standard deviation, a change in words, and what goes with that change."""
    variable = effect.variable
    estimates = np.array([(term and term.estimate) or 0.0 for term in effect.terms])
    if not variable.is_labels:
        cause, step = _step(variable, blueprint)
        return abs(sum(t.standardized or 0 for t in effect.terms if t)), cause, estimates[0] * step
    # Against the commonest label, since the reference may be one odd row.
    shares, usual = variable.shares, int(variable.shares.argmax())
    gaps = estimates - estimates[usual]
    sizes = abs(gaps) * np.sqrt(shares * (1 - shares))
    own = int(sizes.argmax())
    cause = f'{variable.name} "{variable.levels[own]}" in place of "{variable.levels[usual]}"'
    return float(sizes[own]), cause, float(gaps[own])


def _step(variable: Variable, blueprint: Blueprint) -> tuple[str, float]:
    """A change that the data could show, in words and in the term's units."""
    source = blueprint.input_named[variable.column]
    if variable.transform == "log":
        return f"10% more {variable.column}", math.log(1.1)
    if source.reading.kind == "date":
        return f"each later day of {variable.name}", 1.0
    width = (source.high or 0) - (source.low or 0)
    step = 10.0 ** math.floor(math.log10(width / 2)) if 0 < width < 1 else 1.0
    return f"a rise of {brief(step)} in {variable.name}", step
