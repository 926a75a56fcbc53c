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
    try:
        from regress_cli.cli.app import build_app

        build_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="regress")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()
