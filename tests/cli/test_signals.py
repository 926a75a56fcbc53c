"""Ctrl-C and kills, with real processes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import FIT, REGRESS, linear_data, run


def descendants(pid):
    listed = subprocess.run(
        ["pgrep", "-g", str(pid), "-r", "R,S,D"], capture_output=True, text=True
    )
    return listed.stdout.split()


@pytest.mark.parametrize("delay", [0.3, 3], ids=["as they start", "as they work"])
def test_ctrl_c_stops_every_worker_and_leaves_no_file(tmp_path, delay):
    linear_data(20_000, 30).to_csv("f.csv", index=False)
    (tmp_path / "tmp").mkdir()
    command = [
        REGRESS,
        "tune",
        "f.csv",
        "-t",
        "y",
        "--search",
        "grid",
        "--memory",
        "1KB",
        "--jobs",
        "2",
    ]
    env = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    process = subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True, env=env)
    while len(descendants(process.pid)) < 5 and process.poll() is None:
        time.sleep(0.1)
    time.sleep(delay)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 130)
    assert not descendants(process.pid)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["f.csv", "tmp"]


def test_a_kill_during_a_save_leaves_the_earlier_model_whole():
    run(*FIT)
    before = Path("model.joblib").read_bytes()
    dying = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
    script = dying + "from regress_cli.cli import main; main()"
    assert subprocess.run([sys.executable, "-c", script, *FIT, "--drop", "tv"]).returncode == -9
    assert Path("model.joblib").read_bytes() == before
