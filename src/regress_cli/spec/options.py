"""Every option, declared once. The command line, the Python API and the reference read this."""

from dataclasses import dataclass, field
from typing import Any


def option(default: Any, text: str, metavar: str | None = None, short: str | None = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar, "short": short})


@dataclass(frozen=True)
class ColumnOptions:
    """Columns"""

    target: str | None = option(None, "The column to predict.", "COL", "-t")
    features: tuple[str, ...] = option((), "Use only these columns.", "COLS", "-f")
    drop: tuple[str, ...] = option((), "Leave these columns out.", "COLS")
    categorical: tuple[str, ...] = option((), "Treat these columns as labels.", "COLS")
    reference: tuple[str, ...] = option((), "The label that others are compared with.", "COL=LABEL")
    formula: str | None = option(None, "Such as 'y ~ a * b + log(c) + poly(x, 2)'.", "TEXT")
    degree: str = option("1", "Powers and products of the numbers. tune takes a list.", "N")
    missing: str = option(
        "auto",
        "Gaps in numbers: auto, drop, mean, median or error. "
        "auto drops up to 5% of the rows, else fills with the mean.",
        "HOW",
    )
    weights: str | None = option(None, "Precision weights, as in R's lm.", "COL")


@dataclass(frozen=True)
class ModelOptions:
    """Model"""

    model: str | None = option(
        None,
        "ols (default), ridge, lasso, elasticnet, huber or quantile. "
        "tune takes a list, by default the first four.",
        "KIND",
        "-m",
    )
    alpha: float | None = option(None, "Penalty strength. Default: by cross-validation.", "A")
    l1_ratio: str | None = option(
        None, "Elastic net's lasso share. Default 0.5; for tune 0.1,0.5,0.9.", "R"
    )
    quantile: float | None = option(None, "For --model quantile. Default 0.5.", "Q")
    log_target: bool = option(False, "Fit on log(y); predict and score in y's own units.")
    no_intercept: bool = option(False, "Fit through the origin.")
    no_scale: bool = option(False, "Leave the scaler out.")
    solver: str = option("exact", "exact, gd (full batch) or sgd (streamed).", "NAME")
    learning_rate: float | None = option(None, "Descent step. Default: from the data.", "RATE")
    epochs: int | None = option(None, "Most passes of descent.", "N")
    batch_size: int | None = option(None, "Rows per step of sgd. Default 256.", "N")
    se: str = option("classical", "Standard errors: classical, hc0, hc1, hc2 or hc3.", "KIND")
    cluster: str | None = option(None, "Standard errors clustered by this column.", "COL")
    hac: int | None = option(None, "Newey-West standard errors with this many lags.", "LAGS")
    confidence: float = option(0.95, "Level of the intervals.", "P")


@dataclass(frozen=True)
class SplitOptions:
    """Split"""

    test_size: float | None = option(
        None, "Share of rows held out; 0 uses every row. Default 0.2; for diagnose 0.", "F"
    )
    seed: int = option(42, "Seed of the split and the folds.", "N")
    test_data: Any = option(None, "Score on this file instead of holding rows out.", "FILE")
    group: str | None = option(None, "Keep rows with the same value together.", "COL")
    time: str | None = option(None, "Hold out the latest rows; folds look forward only.", "COL")
    refit: bool = option(False, "After scoring, save a model fitted on all rows.")


@dataclass(frozen=True)
class SearchOptions:
    """Search"""

    alphas: str | None = option(
        None, "LO:HI:N (log-spaced) or A,B,C. Default: from the training rows.", "GRID"
    )
    cv: str | None = option(None, "Number of folds, or loo. Default 5.", "K")
    metric: str = option("rmse", "What the search minimises: rmse or mae.", "NAME")
    rule: str = option("min", "min, or 1se: the simplest within one standard error.", "NAME")
    search: str = option("auto", "auto, or grid: always run GridSearchCV itself.", "ENGINE")


@dataclass(frozen=True)
class EvaluateOptions:
    """Rules"""

    equation: tuple[str, ...] = option((), "Score a rule such as '20 + 6.2*hours'.", "TEXT")


@dataclass(frozen=True)
class DiagnoseOptions:
    """Diagnosis"""

    row_stats: str | None = option(None, "Write every row's statistics to a CSV.", "FILE")
    vif_threshold: float = option(5.0, "Report a VIF above this.", "X")
    uncentered_vif: bool = option(False, "Stata's uncentered VIF.")


@dataclass(frozen=True)
class PredictOptions:
    """Prediction"""

    set: tuple[str, ...] = option((), "Predict one row, with no file.", "COL=VALUE")
    keep: tuple[str, ...] = option((), "Input columns to pass through. Default: all.", "COLS")
    interval: float | None = option(None, "Add an interval at this level, such as 0.9.", "P")
    interval_kind: str = option("prediction", "prediction, or mean (OLS only).", "KIND")
    explain: bool = option(False, "Add each feature's contribution.")
    strict: bool = option(False, "Exit 4 if any input is invalid, missing or unseen.")


@dataclass(frozen=True)
class ExportOptions:
    """Export"""

    to: str | None = option(None, "sql or json. Default: from --out's extension.", "FORMAT")
    table: str = option("data", "The table that the SQL reads.", "NAME")


@dataclass(frozen=True)
class OutputOptions:
    """Output"""

    out: str | None = option(
        None, "Where to write. Default: model.joblib for a model, else stdout.", "FILE", "-o"
    )
    no_save: bool = option(False, "Do not save the model.")
    json: bool = option(False, "Print JSON and nothing else.")
    quiet: bool = option(False, "No report, notes or progress.", short="-q")
    report: str | None = option(None, "Write one self-contained HTML page.", "FILE")
    plots: str | None = option(None, "Write the plots as PNG files.", "DIR")


@dataclass(frozen=True)
class GateOptions:
    """Gates"""

    require: tuple[str, ...] = option(
        (), "Exit 4 and save nothing unless, say, 'r2>=0.8' or 'cv.rmse<2'.", "TEST"
    )
    fail_on: tuple[str, ...] = option((), "Exit 4 on any 'warning', or on this finding.", "CODE")


@dataclass(frozen=True)
class FileOptions:
    """File"""

    sep: str | None = option(None, "The separator: a character, tab or space.", "CHAR")
    decimal: str | None = option(None, "The decimal mark: . or ,", "MARK")
    encoding: str | None = option(None, "Such as utf-8, cp1252 or shift_jis.", "NAME")
    skip_rows: int | None = option(None, "Lines to skip above the header.", "N")
    skip_footer: int | None = option(None, "Lines to skip at the end.", "N")
    no_header: bool = option(False, "The first row is data; columns are c1, c2, ...")
    sheet: str | None = option(None, "A workbook's sheet, by name or number.", "NAME")
    date_format: str | None = option(None, "Such as %d/%m/%Y.", "FORMAT")
    na: tuple[str, ...] = option((), "Another spelling of missing, such as -200.", "TEXT")


@dataclass(frozen=True)
class ScaleOptions:
    """Scale"""

    jobs: int | None = option(None, "Cores to use. Default: all.", "N")
    memory: str = option("1GB", "Budget for rows kept between passes.", "SIZE")
    scheduler: str | None = option(None, "Run on this Dask cluster.", "ADDRESS")
