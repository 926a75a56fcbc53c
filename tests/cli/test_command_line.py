"""Streams, exit codes, signals and files, with real processes."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import FIT, REGRESS, SALES, linear_data, run

import regress_cli as regress


def in_a_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"} | environment
    with subprocess.Popen([REGRESS, *map(str, arguments)], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        try:
            while data := os.read(ours, 65536):
                shown += data
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    return shown.decode()


def test_the_report_goes_to_stdout_and_fits_80_columns():
    done = run(*FIT)
    assert all(word in done.stdout for word in ("RMSE", "region[south]", "VIF", "association"))
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert "Saved" in done.stderr
    assert "Saved" not in done.stdout


def test_json_is_the_same_bytes_each_time_and_quiet_is_silent():
    first, second, quiet = run(*FIT, "--json"), run(*FIT, "--json", "--jobs", "1"), run(*FIT, "-q")
    assert first.stdout == second.stdout
    assert json.loads(first.stdout)["metrics"]["cv"] is None
    assert quiet.stdout + quiet.stderr == ""
    assert json.loads(run("show", "model.joblib", "--json").stdout) == json.loads(first.stdout) | {
        "command": "show"
    }


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (("fit", SALES, "-t", "sale"), 2, 'Did you mean "sales"'),
        (("fit", SALES), 2, "--target"),
        (("fit",), 2, "Usage"),
        ((*FIT, "--nope"), 2, "--nope"),
        ((*FIT, "--report", SALES), 2, "is an input"),
        (("fit", "absent.csv", "-t", "y"), 3, "absent.csv"),
        ((*FIT, "-o", "absent/m.joblib"), 3, "folder does not exist"),
        (("predict", SALES, SALES), 3, "not a model"),
        ((*FIT, "--require", "r2>0.99"), 4, "test.r2"),
    ],
)
def test_errors(arguments, code, words):
    done = run(*arguments)
    assert done.returncode == code
    assert words in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(Path().iterdir())


def test_describe():
    document = json.loads(run("describe", SALES, "-t", "sales", "--json").stdout)
    columns = {each["name"]: each for each in document["data"]["columns"]}
    frame = pd.read_csv(SALES)
    assert columns["radio"]["correlation"] == pytest.approx(frame.radio.corr(frame.sales))
    assert (columns["radio"]["missing"], columns["tv"]["high"]) == (3, frame.tv.max())
    assert (columns["region"]["kind"], columns["region"]["distinct"]) == ("text", 4)
    assert "call us" in run("describe", "-", input="a,b\n1,2\n2,call us\n3,4\n5,6\n").stdout


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pandas", "sklearn", "statsmodels"}),
        (list(map(str, FIT)), {"pandas", "sklearn", "statsmodels", "matplotlib"}),
        (
            ["predict", "m.joblib", str(SALES)],
            {"pandas", "scipy", "sklearn", "statsmodels", "joblib"},
        ),
        (["show", "m.joblib"], {"pandas", "scipy", "sklearn", "statsmodels"}),
    ],
)
def test_imports_stay_lazy(arguments, unwanted):
    regress.fit(SALES, "sales", out="m.joblib")
    command = [sys.executable, "-X", "importtime", "-m", "regress_cli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_help_version_and_completion():
    assert run("--version").stdout == f"regress {regress.__version__}\n"
    text = run("tune", "-h").stdout
    assert text.index("Examples") < text.index("--alphas")
    asking = {
        "_REGRESS_COMPLETE": "complete_bash",
        "COMP_WORDS": "regress fit --log-t",
        "COMP_CWORD": "2",
    }
    assert run(env=os.environ | asking).stdout.split() == ["--log-target"]


@pytest.mark.parametrize(
    "arguments", [FIT, ("predict", "m.joblib", SALES), ("show", "m.joblib", "--json")]
)
def test_a_closed_pipe_is_silent(arguments):
    regress.fit(SALES, "sales", out="m.joblib")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([REGRESS, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_control_codes_in_the_data_never_reach_a_terminal():
    frame = (
        linear_data(labels=2).replace("l1", "z\x1b]0;owned\x07").rename(columns={"x0": "\x1b[2Jx"})
    )
    frame.to_csv("f.csv", index=False)
    for arguments in (
        ("fit", "f.csv", "-t", "y"),
        ("describe", "f.csv"),
        ("predict", "model.joblib", "f.csv"),
        ("fit", "f.csv", "-t", "g"),
    ):
        shown = in_a_terminal(*arguments)
        assert "owned" in shown
        assert "\x1b]0" not in shown
        assert "\x1b[2J" not in shown


def test_colour_only_where_it_is_wanted():
    assert "36m" in in_a_terminal(*FIT)
    assert "36m" not in in_a_terminal(*FIT, NO_COLOR="1")


def test_an_ascii_locale_still_gets_a_report():
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("tune", SALES, "-t", "sales", env=env)
    assert done.returncode == 0
    assert done.stdout.isascii()
    assert "\\" not in done.stdout


@pytest.mark.parametrize("stream", [0, 1, 2])
def test_a_closed_stream_is_no_bug(stream):
    assert run(*FIT, preexec_fn=lambda: os.close(stream)).returncode == 0
