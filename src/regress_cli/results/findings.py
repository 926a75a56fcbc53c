"""Something that the analyst should know, and what to do about it."""

from collections.abc import Iterable, Iterator
from typing import Literal

from regress_cli.errors import Tip
from regress_cli.record import Record

Severity = Literal["note", "warning"]

MOST_LINES = 100


class Finding(Record, frozen=True):
    code: str
    severity: Severity
    message: str
    advice: str = ""
    columns: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()


class Draft(Finding, frozen=True):
    """A finding whose tips have yet to be tried against the command, and added to its advice."""

    # Those that cost fits to find come from a generator, and so only when they are read, once.
    tips: Iterable[Tip] = ()

    @property
    def is_lazy(self) -> bool:
        return isinstance(self.tips, Iterator)


def severity(matters: bool) -> Severity:
    return "warning" if matters else "note"
