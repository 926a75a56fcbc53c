"""Every error that a user is meant to meet. Anything else is a bug."""


class RegressError(Exception):
    """A cause, and where there is one, the way out."""

    exit_code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


class UsageError(RegressError):
    """An option that is wrong, or that names something the data does not have."""

    exit_code = 2


class DataError(RegressError):
    """Unusable data, model or file, or a fit that fails."""

    exit_code = 3


class GateError(RegressError):
    """The work was done, and a condition that the user set does not hold."""

    exit_code = 4
