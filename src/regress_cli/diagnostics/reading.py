"""The strongest coefficient, as one plain sentence."""

import math
from collections import Counter
from collections.abc import Sequence

from regress_cli.features.blueprint import Blueprint
from regress_cli.features.response import Response
from regress_cli.features.variables import Variable
from regress_cli.records.results import Coefficient
from regress_cli.wording import brief

_CAVEAT = "That is an association, not proof of a cause."


def plain_reading(
    blueprint: Blueprint, coefficients: Sequence[Coefficient], response: Response
) -> str | None:
    by_name = {each.term: each for each in coefficients}
    sizes = [abs(by_name[n].standardized or 0) if n in by_name else 0 for n in blueprint.term_names]
    if not any(sizes):
        return None
    term = sizes.index(max(sizes))
    effect, span = next(
        (e, span)
        for e, span in zip(blueprint.effects, blueprint.spans, strict=True)
        if term < span.stop
    )
    variable = blueprint.variables[effect[0][0]]
    appearances = Counter(name for each in blueprint.effects for name in blueprint.columns_in(each))
    if len(effect) > 1 or effect[0][1] > 1 or appearances[variable.column] > 1:
        return (
            f"The strongest term is {blueprint.term_names[term]}. {variable.column} is in several "
            "terms that move together, so no one coefficient gives its effect."
        )
    estimates = [
        (by_name[n].estimate or 0) if n in by_name else 0 for n in blueprint.term_names[span]
    ]
    if variable.is_labels:
        own = term - span.start
        every_label = all(name in by_name for name in blueprint.term_names[span])
        farthest = max(
            range(len(estimates)), key=lambda level: abs(estimates[level] - estimates[own])
        )
        other = farthest if every_label else variable.reference_level
        cause = f"{variable.name} {variable.levels[own]}, compared with {variable.levels[other]},"
        change = estimates[own] - estimates[other]
    else:
        cause, step = _step(variable, blueprint)
        change = estimates[0] * step
    size = (
        f"{brief(100 * abs(math.expm1(min(change, 500))), 3)}%"
        if response.log
        else brief(abs(change), 3)
    )
    fixed = "With the other columns held fixed, " if blueprint.inputs[1:] else "In these rows, "
    direction = "higher" if change > 0 else "lower"
    return f"{fixed}{cause} goes with {response.target} being {size} {direction}. {_CAVEAT}"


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
