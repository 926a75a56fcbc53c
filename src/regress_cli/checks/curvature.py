"""Ramsey's RESET, and which feature bends."""

from collections.abc import Iterator
from itertools import chain, product

from regress_cli.checks.auxiliary import FIT_CUBED, FIT_SQUARED, Auxiliary, Residuals
from regress_cli.checks.remedies import Remedies
from regress_cli.checks.subjects import Verdict, matters
from regress_cli.design.building import coded
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Number
from regress_cli.design.splines import Piece
from regress_cli.design.terms import Product
from regress_cli.errors import Tip
from regress_cli.linalg import finite, ratio
from regress_cli.linalg.inference import f_p_value
from regress_cli.results.findings import Draft
from regress_cli.results.records import Statistic
from regress_cli.spec import limits

# Of the residual variance.
_LEAST_GAIN = 0.05
# A GAM is tried if so many squares and products would each remove this much.
_SEVERAL, _NOTABLE_GAIN = 2, 0.01
_PIECES = (2, 4, 8)


def check(case: Residuals) -> Verdict:
    aux, model = case.auxiliary, case.fits.model
    gain, f, p_value = _test(aux, [FIT_SQUARED, FIT_CUBED])
    tests = [_test(aux, [index]) for index in range(len(aux.quadratics))]
    best = max(range(len(tests)), key=lambda index: tests[index][0], default=None)
    own_gain, _, own_p = (0.0, None, None) if best is None else tests[best]
    bent = matters(None if own_p is None else own_p * len(tests), own_gain, _LEAST_GAIN)
    curved = bent or matters(p_value, gain, _LEAST_GAIN)
    gain = max(gain, own_gain * bent)
    verdict = "curved" if curved else "straight" if p_value is not None else "cannot tell"
    row = Statistic("reset", f, p_value, gain, f"{gain:.0%} of the error", verdict)
    if not curved:
        return Verdict(statistics=(row,))
    message = f"A curve would remove {gain:.0%} of the remaining squared error."
    columns: tuple[str, ...] = ()
    designs: list[Design] = []
    if best is not None and bent:
        left, right = (each.variable for each in aux.quadratics[best])
        columns = tuple(dict.fromkeys([left.column, right.column]))
        if len(columns) == 1 and isinstance(left, Number):
            cause, designs = f"{columns[0]} bends: its square", _curves(model.design, left)
        else:
            cause = f"The effect of {columns[-1]} depends on {columns[0]}: their product"
            designs = [_crossed(model.design, left, right)]
        message = f"{cause} would remove {own_gain:.0%} of the remaining squared error."
    missed = sum(matters(p and p * len(tests), own, _NOTABLE_GAIN) for own, _, p in tests)
    tips = _tips(case.remedies, designs, is_one_feature=own_gain * bent >= 0.6 * gain)
    tips = chain(tips, case.remedies.gam()) if missed >= _SEVERAL else tips
    return Verdict((Draft("nonlinearity", "warning", message, "", columns, tips=tips),), (row,))


def _tips(remedies: Remedies, designs: list[Design], is_one_feature: bool) -> Iterator[Tip]:
    yield from remedies.best_of(designs)
    if not is_one_feature:
        yield from remedies.higher_degree
    yield from remedies.log_target()


def _curves(design: Design, number: Number) -> list[Design]:
    """With other shapes in place of its own terms: its log, the next power, and broken lines."""
    source, line = design.input_named[number.column], Number(number.column, number.function)
    alone = (effect for effect in design.effects if len(effect.numbers) == len(effect.factors) == 1)
    own = [effect for effect in alone if effect.numbers[0].whole_name == number.whole_name]
    shapes: list[list[Number]] = []
    if not number.piece:
        degree = max(effect.numbers[0].power for effect in own) + 1
        if degree == 2 and not number.function and source.low > 0 and source.reading.kind != "date":
            shapes.append([Number(source.name, "log")])
        if degree <= limits.DEGREE:
            shapes.append([line.replace(power=power) for power in range(1, degree + 1)])
    least = number.piece.count if number.piece else 1
    for pieces in (count for count in _PIECES if count > least):
        shapes.append([line.replace(piece=Piece(index, pieces)) for index in range(pieces)])
    effects = list(design.effects)
    at, others = effects.index(own[0]), [each for each in effects if each not in own]
    return [
        _of(design, [*others[:at], *(Product((each,)) for each in shape), *others[at:]])
        for shape in shapes
    ]


def _crossed(design: Design, *variables: Factor) -> Design:
    """A spline is crossed whole."""
    sides = (
        [each for each in design.variables if _whole(each) == _whole(variable)]
        for variable in variables
    )
    return _of(design, [*design.effects, *map(Product, product(*sides))])


def _whole(variable: Factor) -> object:
    return variable.whole_name if isinstance(variable, Number) and variable.piece else variable


def _of(design: Design, effects: list[Product]) -> Design:
    return design.replace(terms=coded(dict.fromkeys(effects), design.intercept))


def _test(aux: Auxiliary, columns: list[int]) -> tuple[float, float | None, float | None]:
    gain, rank = aux.gain(columns)
    if not rank or aux.df <= rank:
        return 0.0, None, None
    f = ratio(gain * (aux.df - rank), (1 - gain) * rank)
    return gain, finite(f), f_p_value(f, rank, aux.df - rank)
