"""Every option, declared once: its default, help and parser. A group's docstring is its heading."""

from dataclasses import dataclass, field, replace
from typing import Any

from regress_cli.spec import limits, parsers
from regress_cli.spec.bar import split_at_bar
from regress_cli.spec.kinds import FAMILY_TITLES, KINDS
from regress_cli.spec.metrics import METRICS
from regress_cli.spec.parsers import LEVEL, TEXT, Gate, Parser, one_of, several, whole
from regress_cli.wording import listing


@dataclass(frozen=True)
class About:
    help: str
    # Empty for a switch.
    metavar: str
    # None for what is not text: a switch, or a DataFrame.
    parser: Parser | None
    short: str | None = None
    repeats: bool = False


def option(
    default: Any, text: str, metavar: str, parser: Parser | None = TEXT, short: str | None = None
) -> Any:
    if isinstance(default, str):
        text += f" Default {default}."
    return field(default=default, metadata={"about": About(text, metavar, parser, short)})


def switch(text: str, short: str | None = None) -> Any:
    return option(False, text, "", None, short)


def repeated(text: str, metavar: str, parser: Parser = TEXT, short: str | None = None) -> Any:
    return field(default=(), metadata={"about": About(text, metavar, parser, short, repeats=True)})


def choice(text: str, metavar: str, *choices: str) -> Any:
    """The first is the default. They are listed where the text has {}."""
    parser = one_of(*choices)
    return option(choices[0], text.format(parser.takes), metavar, parser)


@dataclass(frozen=True)
class ColumnSpec:
    """Columns"""

    target: str | None = option(None, "The column to predict.", "COL", short="-t")
    features: tuple[str, ...] = repeated("Use only these columns.", "COLS", short="-f")
    drop: tuple[str, ...] = repeated("Leave these columns out.", "COLS")
    categorical: tuple[str, ...] = repeated("Treat these columns as labels.", "COLS")
    exact_labels: tuple[str, ...] = repeated(
        "Keep apart labels that differ only in case, spacing or a final dot.", "COLS"
    )
    reference: tuple[str, ...] = repeated("The label that others are compared with.", "COL=LABEL")
    formula: str | None = option(
        None, "Such as 'log(y) ~ a * b + spline(x, 4) + I(c/d) + lag(y, 1)'.", "TEXT"
    )
    absorb: tuple[str, ...] = repeated(
        "Fit an effect for every label of these columns, without printing them.", "COLS"
    )
    degree: tuple[int, ...] = option(
        (1,),
        "Powers and products of the numbers. tune takes a list. Default 1.",
        "N",
        several(whole(1, limits.DEGREE)),
    )
    missing: str = choice(
        "Gaps in numbers: {}. auto drops up to half of the rows (5% with a penalty, and in tune), "
        "else fills with the mean.",
        "HOW",
        *("auto", "drop", "mean", "median", "error"),
    )
    weights: str | None = option(None, "Precision weights, as in R's lm.", "COL")
    exposure: str | None = option(None, "For poisson or gamma: it multiplies the mean.", "COL")

    @property
    def absorbed(self) -> list[str]:
        """By --absorb, and after a formula's bar."""
        return [*self.absorb, *split_at_bar(self.formula or "")[1]]


@dataclass(frozen=True)
class RowSpec:
    """Rows"""

    where: str | None = option(
        None, """Use only rows such as 'year >= 1984 and state != "ak"'.""", "EXPR"
    )
    by: tuple[str, ...] = repeated("Fit one model for each value of these columns.", "COLS")


@dataclass(frozen=True)
class ModelSpec:
    """Model"""

    model: tuple[str, ...] = option(
        ("ols",),
        f"{listing(KINDS, len(KINDS), 'or')}. Default ols; tune takes a list, by default the "
        "first four.",
        "KIND",
        several(one_of(*KINDS, convert=str.lower)),
        short="-m",
    )
    family: str = choice("{}: for counts, costs, or yes and no.", "NAME", *FAMILY_TITLES)
    alpha: float | None = option(
        None, "Penalty strength. Default: by cross-validation.", "A", parsers.ALPHA
    )
    l1_ratio: tuple[float, ...] = option(
        (0.5,),
        "Elastic net's lasso share. Default 0.5; for tune 0.1,0.5,0.9.",
        "R",
        several(Parser("a number from 0 to 1", float, lambda ratio: 0 <= ratio <= 1)),
    )
    quantile: float = option(0.5, "For --model quantile. Default 0.5.", "Q", LEVEL)
    pairs: int | None = option(
        None, "For --model gam: the most pairs that interact. 0 is additive.", "N", whole(0)
    )
    log_target: bool = switch("Fit on log(y); predict and score in y's own units.")
    no_intercept: bool = switch("Fit through the origin.")
    no_scale: bool = switch("Leave the scaler out.")


@dataclass(frozen=True)
class SolverSpec:
    """Solver"""

    solver: str = choice("{}. gd is full batch, and sgd streamed.", "NAME", "exact", "gd", "sgd")
    learning_rate: float | None = option(
        None, "Descent step. Default: from the data.", "RATE", parsers.POSITIVE
    )
    epochs: int | None = option(None, "Most passes of descent.", "N", whole(1))
    batch_size: int | None = option(
        None, "Rows per step of sgd. Default 256, or one for each label if more.", "N", whole(1)
    )

    @property
    def descends(self) -> bool:
        return self.solver != "exact"


@dataclass(frozen=True)
class CovarianceSpec:
    """Inference"""

    se: str = choice("Standard errors: {}.", "KIND", "classical", "hc0", "hc1", "hc2", "hc3")
    cluster: tuple[str, ...] = repeated("Standard errors clustered by one column or two.", "COLS")
    hac: int | None = option(
        None,
        "Newey-West standard errors with this many lags; Driscoll-Kraay if --time repeats.",
        "LAGS",
        whole(0),
    )
    confidence: float = option(0.95, "Level of the intervals. Default 0.95.", "P", LEVEL)

    @property
    def name(self) -> str:
        if self.cluster:
            return "cluster"
        return self.se if self.hac is None else "hac"


@dataclass(frozen=True)
class SplitSpec:
    """Split"""

    test_size: float | None = option(
        None,
        "Share of rows held out; 0 uses every row. Default 0.2; for diagnose 0.",
        "F",
        Parser("a share from 0 up to 1, such as 0.2", float, lambda share: 0 <= share < 1),
    )
    seed: int = option(42, "Seed of the split and the folds. Default 42.", "N", whole(0, 2**32 - 1))
    test_data: Any = option(None, "Score on this file instead of holding rows out.", "FILE", None)
    group: str | None = option(None, "Keep rows with the same value together.", "COL")
    time: str | None = option(None, "Hold out the latest rows; folds look forward only.", "COL")
    series: tuple[str, ...] = repeated("With --time: the columns that tell series apart.", "COLS")
    season: int | None = option(
        None,
        "With --time: compare with the value N steps earlier. Default: a week or a year.",
        "N",
        whole(1, 10**9),
    )
    refit: bool = switch(
        "After scoring, fit again on all rows. In fit, --se, --cluster, --hac and --absorb imply "
        "it, unless --test-size or --test-data is given."
    )


@dataclass(frozen=True)
class SearchSpec:
    """Search"""

    alphas: tuple[float, ...] = option(
        (),
        "LO:HI:N (log-spaced) or A,B,C. Default: from the training rows.",
        "GRID",
        parsers.ALPHAS,
    )
    cv: int | str = option(
        5,
        "Number of folds, or loo. Default 5, if there are rows or groups for so many.",
        "K",
        parsers.FOLDS,
    )
    metric: str | None = option(
        None,
        "What the search goes by: rmse, mae, deviance, d2, auc or pinball. Default: the one that "
        "the models minimise, or else rmse.",
        "NAME",
        one_of(*(name for name, metric in METRICS.items() if metric.searchable)),
    )
    rule: str = choice("{}: the simplest within one standard error.", "NAME", "min", "1se")
    search: str = choice("{}: always run GridSearchCV itself.", "ENGINE", "auto", "grid")

    @property
    def leaves_one_out(self) -> bool:
        return self.cv == parsers.LEAVE_ONE_OUT


@dataclass(frozen=True)
class RuleSpec:
    """Rules"""

    equation: tuple[str, ...] = repeated("Score a rule such as '20 + 6.2*hours'.", "TEXT")


@dataclass(frozen=True)
class DiagnosisSpec:
    """Diagnosis"""

    row_stats: str | None = option(None, "Write every row's statistics to a CSV.", "FILE")
    vif_threshold: float = option(
        5.0,
        "Report a VIF above this. Default 5.",
        "X",
        Parser("a number of 1 or more", float, lambda vif: vif >= 1),
    )
    uncentered_vif: bool = switch("VIF from regressions without a constant, on uncentred features.")


@dataclass(frozen=True)
class PredictionSpec:
    """Prediction"""

    set: tuple[str, ...] = repeated("Predict one row, with no file.", "COL=VALUE")
    keep: tuple[str, ...] = repeated("Input columns to pass through. Default: all.", "COLS")
    interval: float | None = option(None, "Add an interval at this level, such as 0.9.", "P", LEVEL)
    interval_kind: str = choice(
        "{}. The last two are R's predict.lm, for OLS.", "KIND", "prediction", "mean", "classical"
    )
    explain: bool = switch("Add each feature's contribution.")
    strict: bool = switch("Exit 4 if any input is invalid, missing or unseen.")


@dataclass(frozen=True)
class ExportSpec:
    """Export"""

    to: str | None = option(
        None, "sql or json. Default: from --out's extension.", "FORMAT", one_of("sql", "json")
    )
    table: str = option("data", "The table that the SQL reads.", "NAME")


@dataclass(frozen=True)
class OutputSpec:
    """Output"""

    out: str | None = option(
        None,
        "Where to write. Default: model.joblib for a model, else stdout.",
        "FILE",
        parsers.FILE_NAME,
        short="-o",
    )
    no_save: bool = switch("Do not save the model.")
    json: bool = switch("Print JSON and nothing else.")
    quiet: bool = switch("No report, notes or progress.", short="-q")
    report: str | None = option(None, "Write one self-contained HTML page.", "FILE")
    plots: str | None = option(None, "Write the plots as PNG files.", "DIR")

    @property
    def file(self) -> str | None:
        """None for standard output."""
        return None if self.out == "-" else self.out

    @property
    def draws_images(self) -> bool:
        return bool(self.report or self.plots)


@dataclass(frozen=True)
class GateSpec:
    """Gates"""

    require: tuple[Gate, ...] = repeated(
        "Exit 4 and save nothing unless, say, 'r2>=0.8' or 'cv.rmse<2'.", "TEST", parsers.GATE
    )
    fail_on: tuple[tuple[str, ...], ...] = repeated(
        "Exit 4 on any 'warning', or on this finding.", "CODE", several(TEXT)
    )

    @property
    def codes(self) -> frozenset[str]:
        return frozenset(code for codes in self.fail_on for code in codes)


@dataclass(frozen=True)
class FileSpec:
    """File"""

    sep: str | None = option(
        None, "The separator: a character, tab or space.", "CHAR", parsers.SEPARATOR
    )
    decimal: str | None = option(None, "The decimal mark: . or ,", "MARK", one_of(".", ","))
    encoding: str | None = option(
        None, "Such as utf-8, cp1252 or shift_jis.", "NAME", parsers.ENCODING
    )
    skip_rows: int | None = option(None, "Lines to skip above the header.", "N", whole(0))
    skip_footer: int | None = option(None, "Lines to skip at the end.", "N", whole(0))
    no_header: bool = switch("The first row is data; columns are c1, c2, ...")
    sheet: str | None = option(None, "A workbook's sheet, by name or number.", "NAME")
    date_format: str | None = option(None, "Such as %d/%m/%Y.", "FORMAT", parsers.DATE_FORMAT)
    na: tuple[str, ...] = repeated(
        "Another spelling of missing, such as -200; or COL=TEXT, for one column.", "TEXT"
    )
    numeric: tuple[str, ...] = repeated(
        "Read these columns as numbers in their commonest unit, and other cells as gaps.", "COLS"
    )
    quote: str | None = option(None, "none reads quotes as text.", "none", one_of("none"))

    def replace(self, **changes: Any) -> "FileSpec":
        return replace(self, **changes)


@dataclass(frozen=True)
class ScaleSpec:
    """Scale"""

    jobs: int | None = option(None, "Cores to use. Default: all.", "N", whole(1))
    memory: float = option(
        1e9, "Budget for rows kept between passes. Default 1GB.", "SIZE", parsers.SIZE
    )
    scheduler: str | None = option(None, "Run on this Dask cluster.", "ADDRESS")
