"""Scores on the held-out rows that copy no training row, for data with many copies."""

from collections.abc import Sequence

from regress_cli.checks.duplicates import Repeats
from regress_cli.estimators.scoring import scoring
from regress_cli.estimators.tally import Tally, pooled
from regress_cli.model.predictor import Predictor
from regress_cli.table.scan import Scan, by_name, each
from regress_cli.table.split import Rows, Split


def scoring_unseen(
    predictor: Predictor, split: Split, folds: Sequence[tuple[Predictor, Rows]], repeats: Repeats
) -> Scan[dict[str, Tally]]:
    """`folds` are what predicts each fold's held-out rows, and those rows."""
    scans = {}
    if "test" in split.sets:
        scans["test_unseen"] = scoring(predictor, repeats.unseen(split.sets["test"]))
    if folds:
        single = repeats.unseen(split.training()).mask
        by_fold = (scoring(fit, Rows.where(rows.mask & single)) for fit, rows in folds)
        scans["cv_unseen"] = each(by_fold).then(pooled)
    return by_name(scans)
