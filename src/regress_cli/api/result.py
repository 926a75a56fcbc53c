"""What the Python API returns."""

import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec.structs import fields

from regress_cli.errors import UsageError
from regress_cli.model.file import save_model
from regress_cli.model.schema import Saved
from regress_cli.outputs import check_outputs
from regress_cli.report.as_json import as_dict
from regress_cli.report.document import document, title
from regress_cli.results import records as results
from regress_cli.results.findings import Finding
from regress_cli.spec.metrics import MEASURES
from regress_cli.workflow.delivery import Outcome


class Result:
    """A report. Its tables have the JSON's column names, and are empty where they do not apply."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._report = outcome, outcome.report

    @property
    def data(self) -> results.DataInfo:
        return self._report.data

    @property
    def model(self) -> results.ModelInfo | None:
        return self._report.model

    @property
    def inference(self) -> results.Inference | None:
        return self._report.inference

    @property
    def metrics(self) -> pd.DataFrame:
        return _scores(self._report.metrics)

    @property
    def models(self) -> pd.DataFrame:
        """`evaluate`'s scores, by model and set."""
        tables = {each.name: _scores(each.metrics) for each in self._report.models or ()}
        return pd.concat(tables, names=["model"]) if tables else _scores(None)

    @property
    def groups(self) -> pd.DataFrame:
        """With `by`, each group's scores, by group and set."""
        tables = {each.name: _scores(each.metrics) for each in self._report.groups or ()}
        return pd.concat(tables, names=["group"]) if tables else _scores(None)

    @property
    def coefficients(self) -> pd.DataFrame:
        if groups := self._report.groups:
            rows = [(each.name or "", row) for each in groups for row in each.coefficients or ()]
            table = _table(results.Coefficient, (row for _, row in rows))
            return table.assign(group=[name for name, _ in rows]).set_index(["group", "term"])
        return _table(results.Coefficient, self._report.coefficients).set_index("term")

    @property
    def shapes(self) -> pd.DataFrame:
        return _table(results.Shape, self._report.shapes).set_index("name")

    @property
    def tenths(self) -> pd.DataFrame:
        return _table(results.Tenth, self._report.tenths)

    @property
    def vif(self) -> pd.DataFrame:
        return _table(results.Vif, self._report.vif).set_index("term")

    @property
    def candidates(self) -> pd.DataFrame:
        return _table(
            results.Trial, self._report.search.candidates if self._report.search else None
        )

    @property
    def checks(self) -> pd.DataFrame:
        return _table(results.Statistic, self._report.checks).set_index("name")

    @property
    def residuals(self) -> pd.DataFrame:
        sets = self._report.residuals or {}
        return _table(results.Moments, sets.values()).set_axis(pd.Index(list(sets), name="set"))

    @property
    def influence(self) -> pd.DataFrame:
        return _table(results.Influence, self._report.influence).set_index("line")

    @property
    def row_stats(self) -> pd.DataFrame:
        return pd.DataFrame(self._outcome.row_stats() if self._outcome.row_stats else {})

    @property
    def correlations(self) -> pd.DataFrame:
        return pd.DataFrame(self._report.correlations or {}, dtype=float)

    @property
    def findings(self) -> pd.DataFrame:
        return _table(Finding, self._report.findings)

    @property
    def pipeline(self) -> Any:
        """The fitted scikit-learn Pipeline, as joblib.load would give it."""
        from regress_cli.model.pipeline import fitted_pipeline

        return fitted_pipeline(self._saved().model)

    def save(self, path: str | os.PathLike[str]) -> None:
        check_outputs([Path(path)], [])
        save_model(self._saved(), Path(path))

    def to_dict(self) -> dict[str, Any]:
        """What --json prints."""
        return as_dict(self._report)

    def _saved(self) -> Saved:
        if self._outcome.model is None:
            raise UsageError(f"{self._report.command} gives no model; fit, tune and load do.")
        return Saved(self._outcome.model, self._report)

    def __repr__(self) -> str:
        from regress_cli.report.terminal import render

        return render(title(self._report), document(self._report), io.StringIO())

    def _repr_html_(self) -> str:
        from regress_cli.report.page import html

        return html(self._report, {}, whole_page=False)


def _table(kind: Any, rows: Iterable[Any] | None) -> pd.DataFrame:
    names = [field.name for field in fields(kind)]
    frame = pd.DataFrame(
        [[getattr(row, name) for name in names] for row in rows or ()], columns=names
    )
    return frame.astype({field.name: float for field in fields(kind) if field.type == float | None})


def _scores(sets: Mapping[str, results.Metrics] | None) -> pd.DataFrame:
    index = pd.Index(list(sets or {}), name="set")
    frame = pd.DataFrame(list((sets or {}).values()), index, list(MEASURES), float)
    return frame.astype({"rows": int})
