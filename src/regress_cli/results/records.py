"""What a command found. Field names are the JSON's. A saved model keeps its fit's as a snapshot."""

from regress_cli.linalg.families import FAMILIES, LINKS
from regress_cli.record import Record
from regress_cli.results.charts import Chart
from regress_cli.results.findings import Finding
from regress_cli.spec.kinds import Estimator


class ColumnInfo(Record, frozen=True):
    name: str
    kind: str
    role: str
    missing: int
    # Filled by `describe` only. `distinct` is None for text with too many labels to count.
    low: float | None = None
    high: float | None = None
    distinct: int | None = None
    labels: tuple[str, ...] | None = None
    correlation: float | None = None
    decisions: tuple[str, ...] | None = None
    unit: str | None = None


class DataInfo(Record, frozen=True):
    source: str
    format: str
    rows_read: int
    rows_used: int | None
    rows_dropped: int | None
    train_rows: int | None
    test_rows: int | None
    split: str | None
    columns: tuple[ColumnInfo, ...]
    # The rows that were read and that fail `where`. They are not among those dropped.
    rows_excluded: int = 0
    # Of those, the rows for which a gap leaves it unknown.
    rows_unknown: int = 0
    where: str | None = None


class ModelInfo(Record, frozen=True):
    kind: str
    target: str
    alpha: float | None
    l1_ratio: float | None
    degree: int
    converged: bool
    intercept_at_means: float | None
    quantile: float | None = None
    log_target: bool = False
    weights: str | None = None
    # The label that each text feature's others are compared with, as a term.
    references: tuple[str, ...] = ()
    refit: bool = False
    confidence: float = 0.95
    solver: str = "exact"
    # Descent only: the RMS gap to the exact fit's predictions, in standard deviations of y.
    distance_from_exact: float | None = None
    # That its coefficients were fitted on.
    rows: int = 0
    # Duan's factor, for a log target.
    smearing: float | None = None
    # Of each spline.
    knots: dict[str, tuple[float, ...]] | None = None
    family: str = "gaussian"
    exposure: str | None = None
    # Of a target with two labels, the one whose chance is predicted.
    event: str | None = None
    # For a GAM: the pairs that interact, and whether `family` and `log_target` were its choice.
    pairs: tuple[str, ...] | None = None
    chose_scale: bool = False

    @property
    def estimator(self) -> Estimator:
        settings = self.kind, self.alpha, self.l1_ratio, self.degree
        return Estimator(*settings, family=self.family, chooses_scale=self.chose_scale)

    @property
    def outcome(self) -> str:
        return f"{self.target}[{self.event}]" if self.event else self.target

    @property
    def link(self) -> str:
        return "log" if self.log_target else FAMILIES[self.family].link

    @property
    def response(self) -> str:
        return LINKS[self.link].label.format(self.outcome)


class Coefficient(Record, frozen=True):
    term: str
    estimate: float | None
    standardized: float | None = None
    std_error: float | None = None
    statistic: float | None = None
    p_value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    folds_kept: int | None = None
    # For a family: exp(estimate).
    ratio: float | None = None


class Shape(Record, frozen=True):
    """What a feature, or a pair, adds to a GAM's fit, with the others at their averages."""

    name: str
    # line, curve, labels, pair or dropped.
    kind: str
    # Its standard deviation over the training rows, on the fitted scale.
    size: float
    words: str
    # What it adds at some values, or for some labels.
    values: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    effects: tuple[float, ...] = ()
    is_dated: bool = False


class TermTest(Record, frozen=True):
    term: str
    df: int
    f: float | None
    p_value: float | None


class LabelColumn(Record, frozen=True):
    name: str
    levels: int


class Inference(Record, frozen=True):
    # None where gaps were filled by default.
    se: str | None
    df_resid: int
    r2: float | None = None
    adj_r2: float | None = None
    sigma: float | None = None
    f: float | None = None
    f_p_value: float | None = None
    aic: float | None = None
    bic: float | None = None
    terms: tuple[TermTest, ...] = ()
    # For --hac, the number of distinct times, if they repeat.
    periods: int | None = None
    # For a family.
    deviance: float | None = None
    null_deviance: float | None = None
    dispersion: float | None = None
    # For --absorb. The singletons are the rows that were dropped for being alone in a label.
    absorbed: tuple[LabelColumn, ...] = ()
    singletons: int | None = None
    within_r2: float | None = None
    # For --cluster. With two columns, the fewer.
    clusters: int | None = None
    clustered_by: tuple[LabelColumn, ...] = ()


# A value for each of spec/metrics.py's MEASURES.
Metrics = dict[str, int | float | None]


class Forecast(Record, frozen=True):
    """What goes with `metrics.naive`."""

    season: int
    # The model's, on just the rows that have a naive forecast.
    rmse: float | None


class Tenth(Record, frozen=True):
    """Of the rows that a model is judged by, ranked by their predicted rate. These are means."""

    rows: int
    expected: float | None
    actual: float


class Vif(Record, frozen=True):
    term: str
    vif: float | None
    df: int


class Trial(Record, frozen=True):
    """One candidate's cross-validated scores."""

    model: str
    alpha: float | None
    l1_ratio: float | None
    degree: int
    score: float
    score_sd: float | None
    train_score: float
    r2: float | None
    train_r2: float | None
    nonzero: int

    @property
    def path(self) -> Estimator:
        """What it has in common with the trials that differ from it only in alpha."""
        return Estimator(self.model, None, self.l1_ratio, self.degree)


class DegreeFit(Record, frozen=True):
    degree: int
    train_r2: float | None
    r2: float | None
    verdict: str


class Search(Record, frozen=True):
    engine: str
    metric: str
    folds: int
    rule: str
    best: Trial
    baseline_score: float
    no_better_than_ols: bool
    leaders: tuple[Trial, ...]
    degrees: tuple[DegreeFit, ...]
    candidates: tuple[Trial, ...]

    def path_of(self, trial: Trial) -> list[Trial]:
        return [each for each in self.candidates if each.path == trial.path]


class Scored(Record, frozen=True):
    name: str
    metrics: dict[str, Metrics]
    # Whose deviance its scores are, and which quantile their pinball loss is for.
    family: str = "gaussian"
    quantile: float | None = None


class Statistic(Record, frozen=True):
    name: str
    statistic: float | None
    p_value: float | None
    effect_size: float | None
    effect: str
    verdict: str


class Moments(Record, frozen=True):
    mean: float
    sd: float | None
    skew: float | None
    kurtosis: float | None


class Influence(Record, frozen=True):
    line: int
    cooks_distance: float | None
    leverage: float
    studentized_residual: float | None
    file: str | None
    id: str | None
    moves_most: str | None


class Step(Record, frozen=True):
    step: int
    epoch: int
    loss: float


class Report(Record, frozen=True):
    """One command's result. A section that does not apply is None."""

    command: str
    data: DataInfo
    model: ModelInfo | None = None
    coefficients: tuple[Coefficient, ...] | None = None
    # Only in a model file, in place of some coefficients: see model/label_rows.py.
    labels_kept: tuple[int, ...] | None = None
    effects_at_means: tuple[Coefficient, ...] | None = None
    shapes: tuple[Shape, ...] | None = None
    inference: Inference | None = None
    metrics: dict[str, Metrics] | None = None
    forecast: Forecast | None = None
    tenths: tuple[Tenth, ...] | None = None
    # Of the rows scored as new, the share that are estimated to have trained a model.
    seen_share: float | None = None
    vif: tuple[Vif, ...] | None = None
    condition_number: float | None = None
    search: Search | None = None
    models: tuple[Scored, ...] | None = None
    checks: tuple[Statistic, ...] | None = None
    residuals: dict[str, Moments] | None = None
    influence: tuple[Influence, ...] | None = None
    correlations: dict[str, dict[str, float | None]] | None = None
    descent: tuple[Step, ...] | None = None
    reading: str | None = None
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    # The codes of the checks that ran.
    checked: tuple[str, ...] | None = None
    charts: tuple[Chart, ...] = ()
    # With --by: its columns, and a report for each group, which alone has a name.
    by: tuple[str, ...] | None = None
    groups: tuple["Report", ...] | None = None
    name: str | None = None

    @property
    def metric(self) -> str:
        """The one that its models are compared by, or that they all minimise, or else RMSE."""
        if self.models and self.compares:
            first = self.models[0]
            if first.family != "gaussian":
                return "deviance"
            return "pinball" if first.quantile else "rmse"
        models = (each.model for each in (self, *(self.groups or ())))
        own = {model.estimator.metric for model in models if model}
        return own.pop() if len(own) == 1 else "rmse"

    @property
    def compares(self) -> bool:
        """Whether it is about several models or rules, and not about one."""
        return bool(self.models and (len(self.models) > 1 or not (self.model or self.by)))
