"""The kinds of model, and an Estimator: one kind with all its settings."""

from dataclasses import dataclass, replace
from functools import cache

from regress_cli.wording import brief


@dataclass(frozen=True)
class Kind:
    title: str
    # Its key in estimators/methods.py.
    method: str
    # What it minimises: squared, huber, pinball or deviance.
    loss: str = "squared"
    # The lasso share of the penalty: None without a penalty, and elastic net's default.
    l1_ratio: float | None = None
    # Whether alpha is set against the sum of the squared errors, and not against half their mean.
    alpha_of_sum: bool = False
    # A mean needs correcting when it comes back from a log scale. A quantile does not.
    predicts_mean: bool = True
    needs_rows_in_memory: bool = False
    # Its standard errors in a report, if --se does not name them.
    errors: str = ""
    # Whether it finds its own terms, and a penalty for each.
    learns_terms: bool = False

    @property
    def has_alpha(self) -> bool:
        return self.penalised and not self.learns_terms

    @property
    def penalised(self) -> bool:
        return self.l1_ratio is not None

    @property
    def mixes_penalties(self) -> bool:
        return self.l1_ratio not in (None, 0, 1)

    @property
    def is_ols(self) -> bool:
        return self.squared_error and not self.penalised

    @property
    def is_classical(self) -> bool:
        """OLS or a family without a penalty, which have sandwiches and leverages."""
        return self.loss in ("squared", "deviance") and not self.penalised

    @property
    def takes_sparse_terms(self) -> bool:
        return self.loss in ("squared", "deviance")

    @property
    def squared_error(self) -> bool:
        return self.loss == "squared"


# In order of simplicity, which settles ties.
KINDS = {
    "ols": Kind("OLS", "least squares"),
    "ridge": Kind("ridge", "penalised", l1_ratio=0.0, alpha_of_sum=True),
    "lasso": Kind("lasso", "penalised", l1_ratio=1.0),
    "elasticnet": Kind("elastic net", "penalised", l1_ratio=0.5),
    "huber": Kind("Huber", "reweighting", loss="huber", errors="Huber's"),
    "quantile": Kind(
        "quantile",
        "quantile",
        loss="pinball",
        predicts_mean=False,
        needs_rows_in_memory=True,
        errors="Powell's sandwich",
    ),
    "gam": Kind("GAM", "penalised", l1_ratio=0.0, alpha_of_sum=True, learns_terms=True),
}


# What a model of each family is called. Their numerics are in linalg/families.py.
FAMILY_TITLES = {"gaussian": "", "poisson": "Poisson", "gamma": "gamma", "binomial": "logistic"}


@cache
def _kind(model: str, family: str) -> Kind:
    kind, title = KINDS[model], FAMILY_TITLES[family]
    if not title:
        return kind
    if kind.learns_terms:  # it makes a family's problem into a weighted ridge
        return replace(kind, title=f"{title} {kind.title}", loss="deviance")
    if kind.penalised:
        return replace(
            kind, title=f"{title} {kind.title}", method="penalised family", loss="deviance"
        )
    return replace(kind, title=title, method="family", loss="deviance")


@dataclass(frozen=True)
class Estimator:
    model: str = "ols"
    alpha: float | None = None
    l1_ratio: float | None = None
    degree: int = 1
    quantile: float = 0.5
    # Whether the columns are scaled before they are penalised.
    scaled: bool = True
    family: str = "gaussian"
    # These are for a GAM: the most pairs, whether a formula's terms must stay, and whether it
    # chooses its own scale, and so its family.
    pairs: int | None = None
    keeps_terms: bool = False
    chooses_scale: bool = False

    @property
    def kind(self) -> Kind:
        return _kind(self.model, "gaussian" if self.chooses_scale else self.family)

    @property
    def metric(self) -> str:
        """The one that it minimises."""
        return {"deviance": "deviance", "pinball": "pinball"}.get(self.kind.loss, "rmse")

    @property
    def lasso_share(self) -> float:
        return (self.kind.l1_ratio or 0.0) if self.l1_ratio is None else self.l1_ratio

    def penalties(self, weight: float) -> tuple[float, float]:
        """(l1, l2) in  deviance / (2 * weight) + l1 * |b|_1 + l2 / 2 * |b|^2."""
        alpha = 1.0 if self.kind.learns_terms else self.alpha or 0.0
        alpha /= weight if self.kind.alpha_of_sum else 1
        return alpha * self.lasso_share, alpha * (1 - self.lasso_share)

    def at(self, alpha: float | None) -> "Estimator":
        return replace(self, alpha=alpha)

    @property
    def path(self) -> "Estimator":
        """What the estimators along one path of alphas have in common."""
        return self.at(None)

    @property
    def title(self) -> str:
        settings = []
        if self.alpha is not None:
            settings.append(f"alpha {brief(self.alpha)}")
        if self.l1_ratio is not None:
            settings.append(f"l1 ratio {brief(self.l1_ratio)}")
        if self.degree > 1:
            settings.append(f"degree {self.degree}")
        return f"{self.kind.title} ({', '.join(settings)})" if settings else self.kind.title
