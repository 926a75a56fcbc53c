"""What is to be fitted, on which rows."""

from collections.abc import Mapping

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.design.singletons import Pruned
from regress_cli.linalg import Floats, Ints
from regress_cli.record import Record
from regress_cli.spec.options import CovarianceSpec, SolverSpec
from regress_cli.table.split import Split
from regress_cli.table.table import Table


class Keys(Record, frozen=True):
    """Each array has an item for every row of the table."""

    # By option: group and time.
    of_split: Mapping[str, Floats] = {}
    # Codes, by column.
    clusters: Mapping[str, Ints] = {}
    absorbed: Mapping[str, Ints] = {}

    @property
    def times(self) -> Floats | None:
        return self.of_split.get("time")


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
    keys: Keys = Keys()
    # The rows that absorbed effects have no use for, which the split has dropped.
    pruned: Pruned = Pruned()
    # Whether any of the estimators has a penalty, and so can take more labels.
    penalised: bool = False
    # Leave-one-out by the leverage formula, in place of the split's folds.
    by_leverage: bool = False
    # Whether gaps were filled without being asked for. No standard error may rest on those.
    untested: bool = False
    # If any of the estimators aims at one.
    quantile: float | None = None

    @property
    def fills(self) -> bool:
        return self.missing != "drop" and bool(self.gappy)
