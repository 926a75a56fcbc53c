"""A DataFrame as the chunk that a Design reads."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from regress_cli.design.design import Design
from regress_cli.design.factors import Labels
from regress_cli.design.number_columns import lost_digits
from regress_cli.errors import DataError
from regress_cli.expressions.evaluation import with_derived
from regress_cli.expressions.labels import comparisons
from regress_cli.expressions.lags import lagging
from regress_cli.expressions.tree import written
from regress_cli.linalg import Floats
from regress_cli.read.arrow import strings
from regress_cli.read.columnar import open_frame, with_index
from regress_cli.read.deciding import decide
from regress_cli.read.evidence import Extent
from regress_cli.read.expected import like_options
from regress_cli.read.missing import blank_out, gaps_in
from regress_cli.read.names import Names
from regress_cli.read.part import Fetch
from regress_cli.read.profile import Reading, TypeHints
from regress_cli.read.units import PERCENT
from regress_cli.spec.options import FileSpec
from regress_cli.table.chunk import BLANK, Chunk, RawVocabulary, Text
from regress_cli.table.conversion import Plan, type_cells
from regress_cli.table.scan import InMemory
from regress_cli.wording import quoted

# Labels that pandas.read_csv turns into NaN.
_LOST_LABELS = (BLANK, "NA", "None", "N/A", "n/a", "NULL", "null", "NaN", "nan")


def chunk_of(frame: Any, design: Design, na: tuple[str, ...]) -> Chunk:
    """With its derived columns. Lags come from the frame's other rows, unless it has them."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError("This model takes a DataFrame, since it finds its columns by name.")
    chunk = _read(with_lost_labels(with_index(frame), design), design.sources, na)
    names = list(map(written, design.lags))
    if not all(name in frame for name in names):
        lagged = lagging(InMemory(chunk), design.lags, "row {}".format).columns
    else:
        lagged = {name: frame[name].to_numpy(float) for name in names}
    chunk = with_derived(chunk.with_numbers(lagged), design.derived)
    for name in design.derived:
        if np.isinf(chunk.numbers(name)).any():
            raise DataError(f"{name} has no value in row {np.isinf(chunk.numbers(name)).argmax()}.")
    return chunk


def _read(frame: pd.DataFrame, readings: Mapping[str, Reading], na: tuple[str, ...]) -> Chunk:
    position = {str(name): index for index, name in enumerate(frame.columns)}
    found = Names(position, "The DataFrame").required(readings, "which the model needs")
    columns: dict[str, Floats | Text] = {}
    for name, reading in readings.items():
        series, own = frame.iloc[:, position[found[name]]], gaps_in(name, na)
        is_plain = series.dtype.kind in "iub" and reading.kind == "number"
        if reading.kind == "text":
            if series.dtype.kind == "f" and Extent(series.min(), series.max()).has_lost_digits:
                raise DataError(lost_digits(name))
            columns[name] = _labels(series, own)
        elif is_plain or (series.dtype == np.float64 and reading.unit != PERCENT):
            columns[name] = blank_out(own, series.to_numpy(float, copy=True, na_value=np.nan))
        else:
            columns |= _spelled(series, name, reading, na)
    return Chunk.of(np.arange(1, len(frame) + 1), columns)


def with_lost_labels(frame: pd.DataFrame, design: Design) -> pd.DataFrame:
    """NaN in a text column becomes the label that the model knows and read_csv would have lost."""
    names = Names(map(str, frame.columns), "")
    for variable in [*design.labels, *_quoted_labels(design)]:
        name = names.get(variable.column)
        if name in frame and frame[name].dtype.kind == "b":
            spelled = {label.lower(): label for label in variable.levels}
            if spelled.keys() & {"true", "false"}:
                frame = frame.copy(deep=False)
                frame[name] = [spelled.get(str(each).lower(), each) for each in frame[name]]
        lost, *also = [label for label in _LOST_LABELS if label in variable.levels] or [BLANK]
        if (
            name not in frame
            or (lost == BLANK and not also)
            or not frame[name].isna().to_numpy().any()
        ):
            continue
        if also:
            message = f"NaN in {name} is taken for {lost}, but may have been {also[0]}."
            warnings.warn(f"{message} Read the file with keep_default_na=False.", stacklevel=2)
        if lost != BLANK:
            frame = frame.copy(deep=False)
            frame[name] = frame[name].astype(object).fillna(lost)
    return frame


def _quoted_labels(design: Design) -> Iterator[Labels]:
    for tree in design.derived.values():
        for column, literals in comparisons(tree):
            yield Labels(column.name, levels=tuple(each.text for each in literals))


def _labels(series: "pd.Series[Any]", na: tuple[str, ...]) -> Text:
    codes, distinct = pd.factorize(series)
    labels = [BLANK if str(label) in na else str(label) for label in distinct]
    return Text(np.where(codes < 0, len(labels), codes), RawVocabulary(strings([*labels, BLANK])))


def _spelled(
    series: "pd.Series[Any]", name: str, reading: Reading, na: tuple[str, ...]
) -> dict[str, Floats]:
    """Numbers or dates read as they would be from a file, with the clock if they have offsets."""
    options = like_options({name: reading}, FileSpec(na=na))
    cells = open_frame(series.reset_index(drop=True).to_frame(name)).sample(max(1, len(series)))
    _, evidence = type_cells(cells, Plan(Fetch((name,)), {}, options), 0)
    if not evidence:
        return {name: np.empty(0)}
    if reading.kind == "date":  # their order may differ from training's
        reading = decide(evidence, ",", options, TypeHints(known={name: reading}))[name]
    plan = Plan(Fetch((name,)), {name: reading}, options, used=frozenset([name]))
    chunk = type_cells(cells, plan, 0)[0]
    column = chunk.numbers(name)
    if np.isinf(column).any():
        cell = series.iloc[int(np.argmax(np.isinf(column)))]
        raise DataError(
            f"Column {quoted(name)}: {quoted(str(cell))} is not a {reading.kind}"
            + (f" in {reading.unit}." if reading.unit else ".")
        )
    return {each: chunk.numbers(each) for each in chunk.positions}
