"""The one place where errors and signals become messages and exit codes.

It sits inside the command, since Typer would turn a closed pipe into exit 1.
"""

import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

from regress_cli.errors import DataError, RegressError
from regress_cli.wording import printable

INTERRUPTED, CLOSED_PIPE, TERMINATED = 130, 141, 143

# What loading a library and starting a thread say when memory is capped.
_OUT_OF_MEMORY = (
    "failed to map segment",
    "can't start new thread",
    "Failed to launch worker thread",
)


class _Terminated(KeyboardInterrupt):
    pass


def run_guarded(command: str, paths: list[str], options: dict[str, Any]) -> int:
    signal.signal(signal.SIGTERM, _terminate)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        from regress_cli.cli.dispatch import run

        run(command, paths, options)
        sys.stdout.flush()
    except RegressError as error:
        return _report(error)
    except BrokenPipeError:
        os._exit(CLOSED_PIPE)  # or Python would try the pipe again as it exits, and complain
    except KeyboardInterrupt as stop:
        code = TERMINATED if isinstance(stop, _Terminated) else INTERRUPTED
        # joblib has killed its workers by now, and needs an orderly exit to release their locks.
        return code if "regress_cli.search.grid" in sys.modules else _leave(code)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _leave(_report(DataError(f"{where}{error.strerror or error}.")))
    except Exception as error:
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in _OUT_OF_MEMORY):
            return _report(
                DataError("Out of memory.", "Lower --memory or --jobs, or use fewer terms.")
            )
        lines = traceback.format_exc().splitlines()
        print(
            *map(printable, lines),
            "This is a bug in regress. Please report it.",
            sep="\n",
            file=sys.stderr,
        )
        return 1
    return 0


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


def _report(error: RegressError) -> int:
    print(f"Error: {printable(error.message)}", file=sys.stderr)
    if error.hint:
        print(f"  {printable(error.hint)}", file=sys.stderr)
    return error.exit_code


def _leave(code: int) -> NoReturn:
    """Drafts are gone by now. Do not wait for threads, nor flush a stream that has failed."""
    sys.stderr.flush()
    os._exit(code)
