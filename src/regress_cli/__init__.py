"""regress: fit, tune, evaluate, diagnose and predict linear models. See docs/python.md."""

from typing import TYPE_CHECKING, Any

from regress_cli.errors import DataError, GateError, RegressError, UsageError
from regress_cli.version import __version__

if TYPE_CHECKING:
    from regress_cli.api import Result, diagnose, evaluate, fit, load, predict, tune

__all__ = [
    "DataError",
    "GateError",
    "RegressError",
    "Result",
    "UsageError",
    "__version__",
    "diagnose",
    "evaluate",
    "fit",
    "load",
    "predict",
    "tune",
]


def __getattr__(name: str) -> Any:
    """The API needs pandas, which the command line does not wait for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from regress_cli import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
