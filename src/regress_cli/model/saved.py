"""Everything that a model file holds. No training row is among it."""

from dataclasses import dataclass

from regress_cli.design.response import Response
from regress_cli.model.intervals import Analytic, Conformal
from regress_cli.model.predictor import Predictor
from regress_cli.read.profile import Reading
from regress_cli.results.records import Report
from regress_cli.spec.kinds import Estimator, Settings


@dataclass(frozen=True)
class Fingerprint:
    """Enough to know a training file again, and to repeat its split."""

    rows: int
    digest: str
    test_share: float


@dataclass(frozen=True)
class Provenance:
    fingerprints: tuple[Fingerprint, ...]
    # The columns that are hashed, and a few training rows' hashes, to notice them in other files.
    hashed: tuple[str, ...]
    landmarks: tuple[str, ...]
    seed: int
    group: str | None
    time: str | None
    # How the columns of --group, --time and --cluster were read.
    keys: dict[str, Reading]
    missing: str
    na: tuple[str, ...]
    decimal: str
    target_mean: float
    target_never_negative: bool


@dataclass(frozen=True)
class Model:
    candidate: Estimator
    settings: Settings
    response: Response
    predictor: Predictor
    # What the Pipeline's scaler divides each term by.
    scales: list[float]
    analytic: Analytic | None
    conformal: Conformal | None
    provenance: Provenance
    report: Report

    @property
    def intervals(self) -> Analytic | Conformal | None:
        return self.analytic or self.conformal

    @property
    def confidence(self) -> float:
        return self.report.model.confidence if self.report.model else 0.95
