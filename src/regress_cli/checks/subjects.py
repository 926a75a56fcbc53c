"""What a command can hand to the checks. Each check applies to one of these kinds."""

from collections.abc import Mapping, Sequence

from regress_cli.design.design import Design
from regress_cli.design.factors import Labels
from regress_cli.estimators.fitting import Fitted
from regress_cli.estimators.tally import Tally
from regress_cli.expressions.tree import Timeline
from regress_cli.model.predictor import Predictor
from regress_cli.model.schema import Model
from regress_cli.model.seen_rows import Recognised
from regress_cli.read.profile import Profile
from regress_cli.record import Record
from regress_cli.results.findings import Finding
from regress_cli.results.records import Statistic
from regress_cli.search.searching import Searched
from regress_cli.table.places import Places
from regress_cli.table.split import Rows, Split
from regress_cli.table.table import Table

# A test must be this sure before the size of its effect is even considered.
SIGNIFICANT = 0.01


class Screened(Record, frozen=True):
    """A table as it was read."""

    table: Table
    # The columns that are used as numbers, and the rows that their profiles describe.
    numbers: Sequence[str]
    rows: Rows | None = None
    # What screening found.
    noticed: Sequence[Finding] = ()


class ChosenColumns(Record, frozen=True):
    """The columns that were chosen from a file."""

    labels: Sequence[Labels]
    # Those that are features, or were set aside, but for any that are labels by request.
    candidates: Sequence[Profile]
    # Those that were set aside.
    noticed: Sequence[Finding]


class Fit(Record, frozen=True):
    """A model that has just been fitted, and any search that chose it."""

    fitted: Fitted
    searched: Searched | None


class FittedRows(Record, frozen=True):
    """A fit, and rows on which its errors are to be studied."""

    table: Table
    predictor: Predictor
    rows: Rows
    # Whether its coefficients have standard errors.
    has_tests: bool


class HeldOut(Record, frozen=True):
    """Rows that a design did not learn from."""

    design: Design
    split: Split


class NewRows(Record, frozen=True):
    """A saved model on a table, where some rows may be new to it."""

    name: str
    model: Model
    split: Split
    recognised: Recognised


class Scores(Record, frozen=True):
    model: Model
    # By set of rows.
    tallies: Mapping[str, Tally]
    places: Places
    # Whether the rows that stand for unseen ones were left out one at a time, and not held out.
    one_at_a_time: bool = False


class Naive(Record, frozen=True):
    """A model beside "the same as `season` steps earlier", on the held-out rows that have both."""

    table: Table
    model: Model
    timeline: Timeline
    season: int
    ours: Tally
    theirs: Tally


class Verdict(Record, frozen=True):
    findings: tuple[Finding, ...] = ()
    statistics: tuple[Statistic, ...] = ()
    # The codes of the checks that ran.
    checked: frozenset[str] = frozenset()

    def __add__(self, other: "Verdict") -> "Verdict":
        return Verdict(
            self.findings + other.findings,
            self.statistics + other.statistics,
            self.checked | other.checked,
        )


def matters(p_value: float | None, effect: float, least: float) -> bool:
    return p_value is not None and p_value < SIGNIFICANT and effect >= least
