"""The measures of error. The search, the gates and the reports all read this table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    """The mean loss to some power or, if `explained`, the share of the null's that it lacks."""

    title: str
    # Its key among a tally's sums.
    loss: str
    power: float = 1.0
    explained: bool = False
    # Whether --metric takes it.
    searchable: bool = True

    @property
    def is_gain(self) -> bool:
        """Whether more of it is better."""
        return self.explained or self.loss == "auc"

    def cost(self, score: float) -> float:
        """Of which less is better, and 0 is perfect."""
        return 1 - score if self.is_gain else score


METRICS = {
    "mae": Metric("MAE", "absolute"),
    "mse": Metric("MSE", "squared", searchable=False),
    "rmse": Metric("RMSE", "squared", power=0.5),
    "r2": Metric("R²", "squared", explained=True, searchable=False),
    "deviance": Metric("Deviance", "deviance"),
    "d2": Metric("D²", "deviance", explained=True),
    "auc": Metric("AUC", "auc"),
    "pinball": Metric("Pinball", "pinball"),
}
# What a report gives for a set of rows, and so what a gate can test.
MEASURES = ("rows", *METRICS, "coverage")
SETS = ("train", "test", "test_unseen", "cv", "cv_unseen", "data", "baseline", "naive", "linear")


def in_words(name: str) -> str:
    """For the middle of a sentence."""
    title = METRICS[name].title
    return {"Deviance": "deviance", "Pinball": "pinball loss"}.get(title, title)
