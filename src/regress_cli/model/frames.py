"""A DataFrame as the chunk that a Design reads."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from regress_cli.design.design import Design
from regress_cli.design.factors import Input
from regress_cli.errors import DataError
from regress_cli.linalg import Floats
from regress_cli.read.arrow import strings
from regress_cli.read.columnar import open_frame
from regress_cli.read.names import Names
from regress_cli.read.part import Fetch
from regress_cli.read.profile import TypeHints, decide
from regress_cli.spec.options import FileSpec
from regress_cli.table.chunk import BLANK, Chunk, RawVocabulary, Text
from regress_cli.table.conversion import Plan, blank_out, missing_codes, type_cells
from regress_cli.wording import quoted

# Labels that pandas.read_csv turns into NaN.
_LOST_LABELS = (BLANK, "NA", "None", "N/A", "n/a", "NULL", "null", "NaN", "nan")


def chunk_of(frame: Any, design: Design, na: tuple[str, ...]) -> Chunk:
    if not isinstance(frame, pd.DataFrame):
        raise DataError("This model takes a DataFrame, since it finds its columns by name.")
    frame = with_lost_labels(frame, design)
    position = {str(name): index for index, name in enumerate(frame.columns)}
    found = Names(position, "The DataFrame").required(design.input_named, "which the model needs")
    columns: dict[str, Floats | Text] = {}
    for source in design.inputs:
        series = frame.iloc[:, position[found[source.name]]]
        if source.reading.kind == "text":
            columns[source.name] = _labels(series, na)
        elif series.dtype.kind == "f" or (
            series.dtype.kind in "iub" and source.reading.kind == "number"
        ):
            columns[source.name] = blank_out(
                missing_codes(na), series.to_numpy(float, copy=True, na_value=np.nan)
            )
        else:
            columns[source.name] = _spelled(series, source, na)
    return Chunk.of(np.arange(1, len(frame) + 1), columns)


def with_lost_labels(frame: pd.DataFrame, design: Design) -> pd.DataFrame:
    """NaN in a text column becomes the label that the model knows and read_csv would have lost."""
    names = Names(map(str, frame.columns), "")
    for variable in design.labels:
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


def _labels(series: "pd.Series[Any]", na: tuple[str, ...]) -> Text:
    codes, distinct = pd.factorize(series)
    labels = [BLANK if str(label) in na else str(label) for label in distinct]
    return Text(np.where(codes < 0, len(labels), codes), RawVocabulary(strings([*labels, BLANK])))


def _spelled(series: "pd.Series[Any]", source: Input, na: tuple[str, ...]) -> Floats:
    """Numbers or dates that pandas left as text, read as they would be from a file."""
    name, options = source.name, FileSpec(na=na)
    cells = open_frame(series.to_frame(name)).sample(max(1, len(series)))
    _, evidence = type_cells(cells, Plan(Fetch((name,)), {}, options), 0)
    if not evidence:
        return np.empty(0)
    reading = source.reading
    if reading.kind == "date":  # their order may differ from training's
        reading = decide(evidence, ",", options, TypeHints(known={name: reading}))[name]
    plan = Plan(Fetch((name,)), {name: reading}, options, used=frozenset([name]))
    column = type_cells(cells, plan, 0)[0].numbers(name)
    if np.isinf(column).any():
        cell = series.iloc[int(np.argmax(np.isinf(column)))]
        raise DataError(
            f"Column {quoted(name)}: {quoted(str(cell))} is not a {source.reading.kind}."
        )
    return column
