"""A GAM's terms as people read them: each feature's size, and its shape in a few words."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Labels, Number
from regress_cli.design.levels import UNSEEN
from regress_cli.design.rule import Rule
from regress_cli.design.smooth import Gap, Smooth
from regress_cli.design.terms import Product
from regress_cli.linalg import Floats
from regress_cli.linalg.families import LINKS
from regress_cli.model.predictor import Predictor
from regress_cli.results.records import Coefficient, Shape
from regress_cli.table.scan import copies, joined
from regress_cli.table.split import Rows
from regress_cli.table.table import Table
from regress_cli.wording import brief, day, quoted

_ROWS, _POINTS, _LABELS = 5000, 60, 12
# Of a curve's whole height: a smaller turn is no turn, and a smaller gap from a line is none.
_TURN, _STRAIGHT = 0.2, 0.04
# A factor, or the two or more of an interaction, by name.
_Key = tuple[str, ...]


def readable(rows: Sequence[Coefficient], design: Design) -> tuple[Coefficient, ...]:
    """Without those of curves and pairs, and then without the intercept too."""
    shown = np.repeat(
        [_is_plain(each) for each in design.effects], [e.width for e in design.effects]
    )
    return tuple(row for row, own in zip(rows, [shown.all(), *shown], strict=True) if own)


def shapes_of(table: Table, predictor: Predictor, rows: Rows) -> tuple[Shape, ...]:
    """The largest first, and the pairs after the features."""
    design, by_key = predictor.design, defaultdict[_Key, list[Product]](list)
    for effect in design.effects:
        by_key[_key(design, effect)].append(effect)
    for key in (each for each in list(by_key) if len(each) > 1):
        by_key.update({(name,): by_key[name,] for name in key})
    factors = {_name(f): f for f in sorted(design.variables, key=lambda f: isinstance(f, Number))}
    rules = {e: Rule.of({e: span}, predictor.solution) for e, span in design.effects.items()}

    def per_batch(batch: Batch) -> list[list[Floats]]:
        parts = _parts(design, by_key, rules, batch)
        return copies(np.array([*parts, *(_column(f, batch) for f in factors.values())]).T)

    shapes = []
    if by_key:
        sampling = design.scan(predictor.response, rows.sample(_ROWS), per_batch)
        found = joined(table.reduce("Finding shapes", sampling))[0].T
        columns = dict(zip(factors, found[len(by_key) :], strict=True))
        for (key, terms), effects in zip(by_key.items(), found, strict=False):
            shape = Shape(":".join(key), "pair", float(effects.std()), "")
            if not terms and shape.size <= 1e-9 * found[: len(by_key)].std(axis=1).max():
                shape = Shape(shape.name, "line", 0.0, "only in a pair")
            elif len(key) == 1:
                own = factors[key[0]], columns[key[0]], effects - effects.mean()
                shape = _described(shape, predictor, terms, *own)
            shapes.append(shape)
    in_use = {each.column for each in design.variables}
    shapes += [Shape(name, "dropped", 0.0, "") for name in design.input_named if name not in in_use]
    return tuple(sorted(shapes, key=lambda each: (each.kind == "pair", -each.size)))


def strongest(shapes: Sequence[Shape]) -> str | None:
    if not (first := shapes[0]).size or not first.words:
        return None
    return (
        f"The feature that moves the prediction most is {first.name} ({first.words}). "
        "That is an association, not proof of a cause."
    )


def _is_plain(effect: Product) -> bool:
    return effect.is_line if isinstance(effect, Smooth) else True


def _name(factor: Factor) -> str:
    return factor.name if isinstance(factor, Labels) else factor.column


def _key(design: Design, effect: Product) -> _Key:
    """In the columns' order."""
    order = list(design.input_named)
    return tuple(
        dict.fromkeys(map(_name, sorted(effect.factors, key=lambda f: order.index(f.column))))
    )


def _column(factor: Factor, batch: Batch) -> Floats:
    if isinstance(factor, Labels):
        return batch.codes[factor]
    values = batch.of(factor) if not factor.function and not factor.piece else batch.x[0] * np.nan
    return np.where(batch.were_gaps(factor), np.nan, values)


def _parts(
    design: Design, by_key: dict[_Key, list[Product]], rules: dict[Product, Rule], batch: Batch
) -> list[Floats]:
    """What a pair adds at the average of one feature goes to the other."""
    parts = {key: np.zeros(len(batch)) for key in by_key}
    for key, terms in by_key.items():
        for term in terms:
            parts[key] += rules[term](batch)
            # A learned pair's functions of numbers are centred already.
            uncentred = term.labels if isinstance(term, Smooth) else term.factors
            for factor in uncentred if len(key) == len(term.factors) == 2 else ():
                shared = rules[term](_at_average(design, batch, factor))
                parts[key] -= shared
                parts[next(name for name in key if name != _name(factor)),] += shared
    return list(parts.values())


def _at_average(design: Design, batch: Batch, factor: Factor) -> Batch:
    if isinstance(factor, Labels):
        return batch.replace(codes={**batch.codes, factor: np.full(len(batch), UNSEEN)})
    x = batch.x.copy()
    x[batch.positions[factor]] = design.values_at_means().of(factor)
    return batch.replace(x=x)


def _described(
    shape: Shape, predictor: Predictor, terms: list[Product], factor: Factor, x: Floats, y: Floats
) -> Shape:
    design, is_known = predictor.design, ~np.isnan(x)
    change = partial(_change, predictor.link is not LINKS["identity"])
    gap = (
        f"; a gap, {change(y[~is_known].mean() - y[is_known].mean())}"
        if any(isinstance(t, Gap) for t in terms) and is_known.any() and not is_known.all()
        else ""
    )
    values, firsts, sizes = np.unique(x[is_known], return_index=True, return_counts=True)
    effects = y[is_known][firsts]
    if len(values) < 2:
        return shape.replace(kind="curve", words="as the formula has it" if not gap else gap[2:])
    if isinstance(factor, Labels) or any(term.labels for term in terms) or set(values) == {0, 1}:
        names = [
            factor.levels[int(v)] if isinstance(factor, Labels) else brief(v, 15).replace(",", "")
            for v in values
        ]
        return _of_labels(shape, names, effects, sizes, change)
    is_dated = design.input_named[factor.column].reading.kind == "date"
    shares = np.linspace(0.005, 0.995, _POINTS) * sizes.sum()
    points = np.unique(np.searchsorted(np.cumsum(sizes), shares))
    points = points if len(points) > 1 else np.array([0, len(values) - 1])
    values, effects = values[points], effects[points]
    shape = shape.replace(
        values=tuple(values.tolist()), effects=tuple(effects.tolist()), is_dated=is_dated
    )
    if (height := np.ptp(effects)) <= 1e-9 * shape.size:
        return shape.replace(kind="line", words=f"level{gap}")
    slope, start = np.polyfit(values - values[0], effects, 1)
    if (bend := abs(effects - start - slope * (values - values[0])).max()) <= _STRAIGHT * height:
        kind, words = ("line", "a line") if bend <= 1e-6 * height else ("curve", "nearly a line")
        step, each = _step(np.ptp(values), is_dated)
        return shape.replace(kind=kind, words=f"{words}, {change(slope * step)} {each}{gap}")
    spelled: Callable[[float], str] = day if is_dated else partial(_place, np.ptp(values))
    return shape.replace(kind="curve", words=_curve(values, effects, spelled) + gap)


def _step(width: float, is_dated: bool) -> tuple[float, str]:
    """A round one that suits a range of this width, and the same in words."""
    if is_dated:
        return (365.0, "a year") if width > 300 else (1.0, "a day")
    step = 1.0 if 1 <= width < 200 else 10.0 ** math.floor(math.log10(width / 2))
    return step, f"for each {brief(step)}"


def _of_labels(
    shape: Shape, names: list[str], effects: Floats, sizes: Floats, change: Callable[[float], str]
) -> Shape:
    """By the labels that are not rare, if two are not."""
    common = np.flatnonzero(sizes >= min(5, np.sort(sizes)[-2]))
    order = common[np.argsort(-effects[common], kind="stable")]
    shown = order if len(order) <= _LABELS else np.r_[order[: _LABELS // 2], order[-_LABELS // 2 :]]
    high, low = (quoted(names[at]) for at in (order[0], order[-1]))
    gap = change(effects[order[0]] - effects[order[-1]])
    words = f"{high} is {gap} on {low}" if len(names) == 2 else f"from {low} up to {high}, {gap}"
    labels = tuple(names[at] for at in shown)
    return shape.replace(
        kind="labels", words=words, labels=labels, effects=tuple(effects[shown].tolist())
    )


def _curve(x: Floats, y: Floats, spelled: Callable[[float], str]) -> str:
    height, top, bottom = np.ptp(y), spelled(x[y.argmax()]), spelled(x[y.argmin()])

    def only_rises(heights: Floats) -> bool:
        return bool((np.maximum.accumulate(heights) - heights).max() <= _TURN * height)

    for sign, verb in ((1, "rises"), (-1, "falls")):
        if only_rises(sign * y):
            risen = np.maximum.accumulate(sign * y) - (sign * y).min()
            start, end = np.searchsorted(risen, [0.1 * height, 0.9 * height])
            return f"{verb}, mostly between {spelled(x[max(start - 1, 0)])} and {spelled(x[end])}"
    for sign, words in ((1, f"rises to a peak at {top}"), (-1, f"falls to a low at {bottom}")):
        turn = int((sign * y).argmax())
        if only_rises(sign * y[: turn + 1]) and only_rises(-sign * y[turn:]):
            return words
    return f"up and down: highest at {top}, lowest at {bottom}"


def _place(width: float, value: float) -> str:
    """With enough digits for a range of that width. A year has no thousands mark."""
    text = brief(value, 3 + max(0, math.floor(math.log10(abs(value) / width or 1))))
    return text.replace(",", "") if abs(value) < 10_000 else text


def _change(is_ratio: bool, amount: float) -> str:
    size = (
        f"{brief(abs(100 * math.expm1(min(amount, 500))), 3)}%"
        if is_ratio
        else brief(abs(amount), 3)
    )
    return ("+" if amount >= 0 else "-") + size
