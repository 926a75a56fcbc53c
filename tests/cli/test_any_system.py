"""What Windows does differently. These run there too, and imitate it elsewhere."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import FIT, REGRESS, linear_data, run

import regress_cli as regress


def patched(patch, *arguments):
    script = f"from regress_cli.cli import main\n{patch}\nmain()"
    return subprocess.run([sys.executable, "-c", script, *map(str, arguments)], capture_output=True)


def test_a_quoted_glob_reaches_us_unexpanded():
    for number in range(2):
        linear_data(seed=number).to_csv(f"part{number}.csv", index=False)
    as_on_windows = (
        "import os, types, typer.core\n"
        "typer.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'})"
    )
    done = patched(as_on_windows, "fit", "part*.csv", "-t", "y")
    assert b"Read 240 rows" in done.stdout


@pytest.mark.parametrize("out", ["rows.csv", "rows.csv.gz", "rows.csv.zst"])
def test_only_a_handle_that_can_write_is_synced(out):
    run(*FIT)
    as_on_windows = "import os; os.fsync = lambda descriptor: os.write(descriptor, b'')"
    assert patched(as_on_windows, "predict", "model.joblib", FIT[1], "-o", out).returncode == 0
    assert len(regress.predict("model.joblib", out)) == 200


def test_a_closed_pipe_is_quiet():
    linear_data(20_000).to_csv("f.csv", index=False)
    regress.fit("f.csv", "y", out="m.joblib")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([REGRESS, "predict", "m.joblib", "f.csv"], **pipes) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_windows_calls_a_closed_pipe_an_invalid_argument():
    as_on_windows = (
        "import sys, regress_cli.cli.dispatch as dispatch\n"
        "def closed(*_):\n"
        "    sys.platform = 'win32'\n"
        "    raise OSError(22, 'Invalid argument')\n"
        "dispatch._write = closed"
    )
    done = patched(as_on_windows, *FIT, "--json")
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("backend", ["module://absent", "nonsense", "TkAgg"])
def test_plots_ignore_the_users_matplotlib_settings(backend):
    run(*FIT, "--plots", "plain")
    Path("matplotlibrc").write_text("text.usetex: True\nfont.family: absent\nsavefig.bbox: tight\n")
    done = run(*FIT, "-q", "--plots", "set", env=os.environ | {"MPLBACKEND": backend})
    assert (done.returncode, done.stderr) == (0, "")
    assert Path("set/predicted.png").read_bytes() == Path("plain/predicted.png").read_bytes()
