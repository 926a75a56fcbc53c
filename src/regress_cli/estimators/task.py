"""What is to be fitted, on which rows."""

from collections.abc import Mapping

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.linalg import Floats
from regress_cli.record import Record
from regress_cli.spec.options import CovarianceSpec, SolverSpec
from regress_cli.table.split import Split
from regress_cli.table.table import Table


class Task(Record, frozen=True):
    table: Table
    split: Split
    # Before it has learned anything, and before any --degree.
    design: Design
    response: Response
    # What to do with gaps in the features, and which features have any.
    missing: str
    gappy: frozenset[str]
    # The share of the rows that the split was asked to hold out.
    test_share: float = 0.0
    threads: int = 1
    seed: int = 0
    solver: SolverSpec = SolverSpec()
    covariance: CovarianceSpec = CovarianceSpec()
    # A key for each row, by option: group, time and cluster.
    keys: Mapping[str, Floats] = {}
    # Leave-one-out by the leverage formula, in place of the split's folds.
    by_leverage: bool = False
    # Whether gaps were filled without being asked for. No standard error may rest on those.
    untested: bool = False
    # If any of the estimators aims at one.
    quantile: float | None = None

    @property
    def fills(self) -> bool:
        return self.missing != "drop" and bool(self.gappy)
