"""A GAM's features and pairs, as a table and as plots."""

import math
from collections.abc import Iterator, Sequence

from regress_cli.report.elements import SEE_ALL, Block, Grid, Heading, Paragraph, rest_of
from regress_cli.results.charts import Chart, Series
from regress_cli.results.records import ModelInfo, Report, Shape
from regress_cli.wording import brief, count, listing

_PLOTTED, _FOR_A_GROUP = 8, 3
_SCALES = {
    "identity": "the plain scale, where effects add",
    "log": "the log scale, where effects multiply",
    "poisson": "the Poisson family, where effects multiply",
}


def blocks(report: Report, most: int) -> Iterator[Block]:
    if report.shapes is None or not (model := report.model):
        return
    yield Heading(f"What matters, from {count(model.rows, 'row')}")
    if features := [each for each in report.shapes if each.kind not in ("pair", "dropped")]:
        rows = [[each.name, _size(each, model), each.words] for each in features[:most]]
        yield Grid(["Feature", "Size", "Shape"], rows, (0, 2))
        yield from rest_of(len(features), len(rows), "largest", SEE_ALL)
    if pairs := [each for each in report.shapes if each.kind == "pair"]:
        rows = [[each.name, _size(each, model)] for each in pairs[: most // 2]]
        yield Grid(["Pair that interacts", "Size"], rows)
        yield from rest_of(len(pairs), len(rows), "largest", SEE_ALL)
    if dropped := [each.name for each in report.shapes if each.kind == "dropped"]:
        yield Paragraph(f"Dropped, for adding nothing: {listing(dropped, most)}.")
    what = f"the odds of {model.outcome}" if model.link == "logit" else model.target
    sentences = [f"Size is how far a term typically moves {what}: its standard deviation."]
    if model.chose_scale:
        scale = _SCALES["poisson" if model.family == "poisson" else model.link]
        sentences.append(f"The model chose {scale}, by its errors on rows left out.")
    yield Paragraph(" ".join([*sentences, "A GAM has no p-values."]), "quiet")
    if report.reading:
        yield Paragraph(report.reading)


def by_group(groups: Sequence[Report], most: int) -> Iterator[Block]:
    rows = [
        [group.name or "", each.name, _size(each, group.model), each.words or "a pair"]
        for group in groups
        for each in sorted(group.shapes or (), key=lambda each: -each.size)[:_FOR_A_GROUP]
        if group.model and each.size
    ]
    yield Heading("What matters most in each group")
    yield Grid(["Group", "Feature", "Size", "Shape"], rows[:most], (0, 1, 3))
    yield from rest_of(len(rows), most, "first", "")
    yield Paragraph("`regress show` and --json have each group's own table.", "quiet")


def is_linear(report: Report) -> bool:
    """Whether its coefficients tell all."""
    return all(each.kind in ("line", "labels", "dropped") for each in report.shapes or ())


def charts(report: Report) -> list[Chart]:
    model, shapes = report.model, [each for each in report.shapes or () if each.effects]
    return [_chart(n, each, model) for n, each in enumerate(shapes[:_PLOTTED], 1)] if model else []


def _size(shape: Shape, model: ModelInfo) -> str:
    if model.link == "identity":
        return brief(shape.size, 3)
    ratio = math.exp(min(shape.size, 500))
    return f"{brief(100 * (ratio - 1), 2)}%" if ratio < 2 else f"{brief(ratio, 2)} times"


def _chart(number: int, shape: Shape, model: ModelInfo) -> Chart:
    effects, axis = list(shape.effects), f"change in {model.target}"
    if model.link != "identity":
        effects = [100 * math.expm1(min(each, 500)) for each in effects]
        axis = f"change in {'the odds' if model.link == 'logit' else model.target}, %"
    caption = (
        f"{shape.words[0].upper()}{shape.words[1:]}. The other features are at their averages."
    )
    chart = Chart(f"shape-{number}", f"The effect of {shape.name}", caption)
    if shape.labels:
        heights = list(map(float, reversed(range(len(effects)))))
        series = (
            Series("guide", [0, 0], [-0.5, len(effects) - 0.5]),
            Series("marks", effects, heights),
        )
        return chart.replace(x_label=axis, series=series, row_names=shape.labels[::-1])
    values = [1970 + each / 365.2425 if shape.is_dated else each for each in shape.values]
    return chart.replace(
        x_label=shape.name, y_label=axis, series=(Series("line", values, effects),)
    )
