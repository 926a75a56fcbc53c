"""Every error that a user is meant to meet. Anything else is a bug."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Tip(NamedTuple):
    """A sentence of advice that changes a fit. It is given only where its options would run."""

    text: str
    options: Mapping[str, object]
    # Options that it takes the place of, if they were given.
    replaces: tuple[str, ...] = ()


class RegressError(Exception):
    """A cause, and where there is one, the way out."""

    exit_code = 1

    def __init__(self, message: str, hint: str = "", tips: Sequence[Tip] = ()) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint
        self.tips = tips

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


class UsageError(RegressError):
    """An option that is wrong, or that names something the data does not have."""

    exit_code = 2


class DataError(RegressError):
    """Unusable data, model or file, or a fit that fails."""

    exit_code = 3


class TooLittleData(DataError):
    """Sound rows that are too few, or too alike, to fit. With --by, only their group is lost."""


class GateError(RegressError):
    """The work was done, and a condition that the user set does not hold."""

    exit_code = 4
