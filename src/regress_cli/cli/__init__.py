"""The command line: parse, run one command, print."""

import gc
import os
import sys


def main() -> None:
    # Importing the numerical libraries makes many objects and no garbage. Collections would only
    # walk over them again and again, and once more at exit.
    gc.set_threshold(200_000)
    # NumPy and SciPy each bring a BLAS, whose idle threads would spin and starve the other's.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    # No window is ever opened, and matplotlib will not even load if this names no backend.
    os.environ.pop("MPLBACKEND", None)
    try:
        from regress_cli.cli.app import build_app

        app = build_app(sys.argv[1] if len(sys.argv) > 1 else None)
        # On Windows it would expand a quoted glob of parts, and the * in a formula.
        app(prog_name="regress", windows_expand_args=False)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()
