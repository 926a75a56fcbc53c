"""What the search compared, and what it chose."""

from collections.abc import Iterator

from regress_cli.report.elements import Block, Grid, Heading, Paragraph, fixed
from regress_cli.results.records import Report, Trial
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import METRICS
from regress_cli.wording import count, number

_ENGINES = {
    "grid": "scikit-learn's GridSearchCV",
    "shortcut": "the shortcut, which reproduces GridSearchCV",
}


def blocks(report: Report) -> Iterator[Block]:
    if not report.search:
        return
    search, metric = report.search, METRICS[report.search.metric].title
    yield Heading("Search")
    rule = " The choice is the simplest within one standard error of the best."
    yield Paragraph(
        f"{count(len(search.candidates), 'candidate')} on {search.folds:,} folds of the training "
        f"rows, scored by {_ENGINES.get(search.engine)}.{rule if search.rule == '1se' else ''}"
    )
    family = report.model.family if report.model and not report.model.chose_scale else "gaussian"
    rows = [
        _row(each, family, each == search.best, bool(search.degrees)) for each in search.leaders
    ]
    rows.append(["Mean baseline", "", "", "", number(search.baseline_score), "", "0", ""])
    headers = ["Best of each", "Alpha", "L1 ratio", "Degree", f"CV {metric}", "SD", "Terms", ""]
    yield Grid(headers, rows, (0, 7)).without_empty_columns()
    if search.no_better_than_ols:
        plain = "OLS" if family == "gaussian" else "no penalty"
        yield Paragraph(f"The winner is no better than {plain} within the noise between folds.")
    yield from (chart for chart in report.charts if chart.name == "cv-curve")
    if search.degrees:
        rows = [
            [str(d.degree), fixed(d.train_r2, 4), fixed(d.r2, 4), d.verdict] for d in search.degrees
        ]
        yield Grid(["Degree", "Training R²", "Validation R²", ""], rows, (0, 3))


def _row(trial: Trial, family: str, chosen: bool, with_degree: bool) -> list[str]:
    return [
        Estimator(trial.model, family=family).title,
        number(trial.alpha),
        fixed(trial.l1_ratio, 2),
        str(trial.degree) if with_degree else "",
        number(trial.score),
        number(trial.score_sd, 3),
        f"{trial.nonzero:,}",
        "chosen" if chosen else "",
    ]
