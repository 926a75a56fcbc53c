"""The kinds of model, and one setting of a kind."""

from dataclasses import dataclass

from regress_cli.wording import brief


@dataclass(frozen=True)
class Kind:
    title: str
    # The lasso share of the penalty: None without a penalty, and elastic net's default.
    l1_ratio: float | None = None
    # Squared error is fitted from summaries. Any other loss needs the rows in memory.
    squared_error: bool = True
    # A mean needs correcting when it comes back from a log scale. A quantile does not.
    predicts_mean: bool = True

    @property
    def penalised(self) -> bool:
        return self.l1_ratio is not None

    @property
    def mixes_penalties(self) -> bool:
        return self.l1_ratio not in (None, 0, 1)


# In order of simplicity, which settles ties.
KINDS = {
    "ols": Kind("OLS"),
    "ridge": Kind("ridge", l1_ratio=0.0),
    "lasso": Kind("lasso", l1_ratio=1.0),
    "elasticnet": Kind("elastic net", l1_ratio=0.5),
    "huber": Kind("Huber", squared_error=False),
    "quantile": Kind("quantile", squared_error=False, predicts_mean=False),
}


@dataclass(frozen=True)
class Estimator:
    model: str = "ols"
    alpha: float | None = None
    l1_ratio: float | None = None
    degree: int = 1

    @property
    def kind(self) -> Kind:
        return KINDS[self.model]

    @property
    def lasso_share(self) -> float:
        return (self.kind.l1_ratio or 0.0) if self.l1_ratio is None else self.l1_ratio

    @property
    def path(self) -> "Estimator":
        """What the candidates along one alpha path have in common."""
        return Estimator(self.model, None, self.l1_ratio, self.degree)

    @property
    def title(self) -> str:
        settings = [
            f"alpha {brief(self.alpha)}" if self.alpha is not None else "",
            f"l1 ratio {brief(self.l1_ratio)}" if self.l1_ratio is not None else "",
            f"degree {self.degree}" if self.degree > 1 else "",
        ]
        return self.kind.title + (
            f" ({', '.join(filter(None, settings))})" if any(settings) else ""
        )


@dataclass(frozen=True)
class Settings:
    """What every candidate of one run shares."""

    intercept: bool = True
    scale: bool = True
    log_target: bool = False
    quantile: float = 0.5
