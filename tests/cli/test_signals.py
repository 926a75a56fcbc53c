"""Ctrl-C and kills, with real processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support import FIT, REGRESS, linear_data, run


def descendants(pid):
    listed = subprocess.run(
        ["pgrep", "-g", str(pid), "-r", "R,S,D"], capture_output=True, text=True
    )
    return listed.stdout.split()


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def grid_search(folder, on_ctrl_c, *options, program=(REGRESS,)):
    """Says what the search inherits for Ctrl-C, since a shell's background jobs ignore it."""
    linear_data(20_000, 30).to_csv("f.csv", index=False)
    (folder / "tmp").mkdir()
    arguments = ["tune", "f.csv", "-t", "y", "--search", "grid", "--memory", "1KB", "--jobs", "2"]
    with subprocess.Popen(
        [*program, *arguments, *options],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        env=os.environ | {"TMPDIR": str(folder / "tmp")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, on_ctrl_c),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for_processes(process, count):
    """The search is one. Then come two that track its resources, and then two workers."""
    wait_until(lambda: len(descendants(process.pid)) >= count or process.poll() is not None, 120)


def assert_stops_cleanly(process, folder):
    assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 130)
    # The trackers end after the search does, and close stderr a moment before they are gone.
    wait_until(lambda: not descendants(process.pid), 10)
    assert sorted(path.name for path in folder.rglob("*")) == ["f.csv", "tmp"]


@pytest.mark.parametrize("delay", [0.3, 3], ids=["as they start", "as they work"])
def test_ctrl_c_stops_every_worker_and_leaves_no_file(tmp_path, delay):
    with grid_search(tmp_path, signal.SIG_DFL) as process:
        wait_for_processes(process, 5)
        time.sleep(delay)
        os.killpg(process.pid, signal.SIGINT)
        assert_stops_cleanly(process, tmp_path)


# The moment is too short to hit from outside, so the search presses Ctrl-C itself.
CTRL_C_AT_LAUNCH = """
import os, signal
from joblib.externals.loky.backend.process import LokyProcess
from regress_cli.cli import main

def start_and_interrupt(worker):
    del LokyProcess.start
    worker.start()
    os.killpg(0, signal.SIGINT)

LokyProcess.start = start_and_interrupt
main()
"""


def test_ctrl_c_between_the_launches_of_two_workers_is_not_lost(tmp_path):
    program = (sys.executable, "-c", CTRL_C_AT_LAUNCH)
    with grid_search(tmp_path, signal.SIG_DFL, program=program) as process:
        wait_for_processes(process, 5)
        assert_stops_cleanly(process, tmp_path)


def test_a_search_that_is_started_ignoring_ctrl_c_goes_on_ignoring_it(tmp_path):
    with grid_search(tmp_path, signal.SIG_IGN, "-qm", "ridge", "--alphas", "1:100:6") as process:
        wait_for_processes(process, 2)
        most = 0
        while process.poll() is None:
            most = max(most, len(descendants(process.pid)))
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(0.05)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 0)
    assert most >= 5
    assert Path("model.joblib").exists()


def test_a_kill_during_a_save_leaves_the_earlier_model_whole():
    run(*FIT)
    before = Path("model.joblib").read_bytes()
    dying = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
    script = dying + "from regress_cli.cli import main; main()"
    assert subprocess.run([sys.executable, "-c", script, *FIT, "--drop", "tv"]).returncode == -9
    assert Path("model.joblib").read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_hang_up_during_a_save_leaves_no_draft(number):
    script = (
        f"import os, signal; signal.signal({number}, signal.SIG_DFL)\n"
        f"os.fsync = lambda _: signal.raise_signal({number})\n"
        "from regress_cli.cli import main; main()"
    )
    assert subprocess.run([sys.executable, "-c", script, *FIT]).returncode == 128 + number
    assert not list(Path().iterdir())
