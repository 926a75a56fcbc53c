"""A penalised model's coefficients of very many labels, which its file need not hold twice."""

import numpy as np

from regress_cli.design.design import Design
from regress_cli.linalg import Floats, finite_items
from regress_cli.results.records import Coefficient, Report


def without_label_rows(report: Report, design: Design) -> Report:
    """Such a row has nothing that the model has not, but for how many folds kept it."""
    rows = report.coefficients or ()
    dense = len(rows) - (design.width - design.dense_width)
    is_penalised = report.model and report.model.estimator.kind.penalised
    if not design.sparse or not is_penalised:
        return report
    kept = tuple(-1 if each.folds_kept is None else each.folds_kept for each in rows[dense:])
    return report.replace(coefficients=rows[:dense], labels_kept=kept if max(kept) >= 0 else ())


def with_label_rows(report: Report, design: Design, slopes: Floats, sds: Floats) -> Report:
    if report.labels_kept is None:
        return report
    sparse, blank = slice(design.dense_width, None), [None] * (design.width - design.dense_width)
    estimates, sizes = slopes[sparse].tolist(), (slopes * sds)[sparse].tolist()
    kept = [None if folds < 0 else folds for folds in report.labels_kept] or blank
    ratios = blank
    if report.model and report.model.family != "gaussian":
        with np.errstate(over="ignore"):
            ratios = finite_items(np.exp(slopes[sparse]))
    rows = map(Coefficient, design.names[sparse], estimates, sizes, *[blank] * 5, kept, ratios)
    return report.replace(coefficients=(*(report.coefficients or ()), *rows), labels_kept=None)
