"""The one place where errors and signals become messages and exit codes.

It sits inside the command, since Typer would turn a closed pipe into exit 1.
"""

import errno
import os
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from regress_cli.errors import DataError, RegressError
from regress_cli.wording import printable

# As a shell reports them: 128 plus the signal's number.
SIGNALLED, INTERRUPTED, CLOSED_PIPE = 128, 130, 141

# What loading a library and starting a thread say when memory is capped.
_OUT_OF_MEMORY = (
    "failed to map segment",
    "can't start new thread",
    "Failed to launch worker thread",
)


class _Terminated(KeyboardInterrupt):
    """Its one argument is the signal's number."""


def run_guarded(command: str, paths: list[str], options: dict[str, Any]) -> int:
    for each in signal.Signals:  # Windows has no SIGHUP, and nohup ignores it
        if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) != signal.SIG_IGN:
            signal.signal(each, _terminate)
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
        code = SIGNALLED + stop.args[0] if isinstance(stop, _Terminated) else INTERRUPTED
        # joblib has killed its workers by now, and needs an orderly exit to release their locks.
        return code if "regress_cli.search.grid" in sys.modules else _leave(code)
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
            os._exit(CLOSED_PIPE)  # its word for a closed pipe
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


def _terminate(number: int, _: object) -> NoReturn:
    raise _Terminated(number)


def _report(error: RegressError) -> int:
    print(f"Error: {printable(error.message)}", file=sys.stderr)
    if error.hint:
        print(f"  {printable(error.hint)}", file=sys.stderr)
    return error.exit_code


def _leave(code: int) -> NoReturn:
    """Drafts are gone by now. Do not wait for threads, nor flush a stream that has failed."""
    with suppress(OSError):  # the terminal may be gone
        sys.stderr.flush()
    os._exit(code)
