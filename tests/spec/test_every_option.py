"""Every option, in every command that takes it, changes something or is refused."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import invoke, linear_data

import regress_cli as regress
from regress_cli.spec.spec import options_of
from regress_cli.table import executors, threads

NEW_FIT = ["f.csv", "-t", "y", "--no-save"]
USES = {
    "fit": ["fit", *NEW_FIT],
    "tune": ["tune", *NEW_FIT, "--model", "ols,elasticnet"],
    "evaluate": ["evaluate", *NEW_FIT[:3]],
    "evaluate a model": ["evaluate", "m.joblib", "f.csv"],
    "evaluate a rule": ["evaluate", *NEW_FIT[:3], "--equation", "20 + x0"],
    "diagnose": ["diagnose", *NEW_FIT[:3]],
    "diagnose a model": ["diagnose", "m.joblib", "f.csv"],
    "predict": ["predict", "m.joblib", "f.csv"],
    "predict one row": [
        "predict",
        "m.joblib",
        "--set",
        "x0=1,200",
        "--set",
        "g=new",
        "--set",
        "day=02/01/2024",
        "--set",
        "stamp=20240105",
    ],
    "describe": ["describe", "f.csv"],
    "show": ["show", "m.joblib"],
    "export": ["export", "m.joblib", "--to", "sql"],
}
# A value that is not the default, then any options that it needs beside it.
VALUES = {
    "target": "x1",
    "features": "x0",
    "drop": "x0",
    "categorical": "k",
    "reference": "g=l1",
    "formula": "y~x0",
    "absorb": "k",
    "degree": "2",
    "missing": "median",
    "weights": "k",
    "family": "gamma",
    "exposure": "k --family gamma",
    "where": "k>1",
    "by": "g",
    "series": "g --time stamp",
    "season": "2 --time x1",
    "model": "ridge",
    "alpha": "0.5 --model lasso",
    "l1_ratio": "0.2 --model elasticnet",
    "quantile": "0.3 --model quantile",
    "pairs": "0 --model gam",
    "solver": "gd",
    "learning_rate": "0.1 --solver gd",
    "epochs": "3 --solver gd",
    "batch_size": "9 --solver sgd",
    "no_scale": "- --model ridge",
    "se": "hc3",
    "cluster": "k",
    "hac": "2",
    "confidence": "0.5",
    "test_size": "0.5",
    "seed": "1",
    "test_data": "other.csv",
    "group": "k",
    "time": "k",
    "alphas": "1,2 --model ridge",
    "cv": "3",
    "metric": "mae --model ridge",
    "rule": "1se --model ridge",
    "search": "grid --model ridge --alphas 1,2",
    "equation": "21",
    "row_stats": "rows.csv",
    "vif_threshold": "1",
    "set": "x1=3",
    "keep": "g",
    "interval": "0.5",
    "interval_kind": "mean --interval 0.5",
    "to": "json",
    "table": "shops",
    "out": "new.out",
    "report": "page.html",
    "plots": "plots",
    "require": "rows<0",
    "fail_on": "rows_dropped",
    "sep": ";",
    "decimal": ",",
    "encoding": "utf-16",
    "skip_rows": "1",
    "skip_footer": "5",
    "sheet": "2",
    "date_format": "%Y%m%d",
    "na": "l1",
    "jobs": "1",
    "memory": "1KB",
    "scheduler": "",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("inputs"), linear_data(80, 2, labels=3, gaps=0.02)
    frame = frame.assign(k=1 + frame.index % 8, stamp=20240101 + frame.index % 28)
    frame["day"] = [f"{1 + row % 14}/{1 + row % 5}/2024" for row in frame.index]
    frame["y"] += ((frame.x0 - 3) * (frame.x1 - 3) / 8).fillna(0)  # for --pairs to cap
    frame.loc[3, "x0"] = np.nan
    frame.to_csv(folder / "f.csv", index=False)
    frame[::2].to_csv(folder / "other.csv", index=False)
    return folder


@pytest.fixture
def outcome(inputs, monkeypatch):
    """All that a run can be seen to do: its output, its files, and the resources that it took."""
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    regress.fit("f.csv", "y", features="x0,g,day,stamp", out="m.joblib")
    taken, local, count = [], executors.LocalExecutor, threads.thread_count
    monkeypatch.setattr(
        executors, "LocalExecutor", lambda *given: taken.append(given) or local(*given)
    )
    for module in ("table.executors", "predicting.destinations"):
        monkeypatch.setattr(
            f"regress_cli.{module}.thread_count", lambda n: taken.append(n) or count(n)
        )

    def run(*arguments):
        taken.clear()
        done = invoke(*arguments)
        assert done.exit_code != 1, done.output
        return done.exit_code, done.output, sorted(Path().iterdir()), list(taken)

    return run


@pytest.mark.parametrize("use", USES)
def test_no_option_is_ignored(use, outcome, monkeypatch):
    monkeypatch.setattr("regress_cli.report.images.png", lambda chart: b"")
    command, ignored = USES[use], []
    for option in options_of(command[0]):
        value, *beside = VALUES[option.name].split(" ") if option.name in VALUES else ["-"]
        base = [
            each for each in command if each != "--no-save" or option.name not in ("no_save", "out")
        ]
        base += beside + ["--json"] * (
            command[0] in ("fit", "tune", "evaluate", "diagnose")
            and option.name not in ("json", "quiet")
        )
        given = [option.flag] if not option.about.metavar else [option.flag, value or "nowhere://"]
        if option.name == "date_format" and "m.joblib" in command:
            given[1] = "%m/%d/%Y"
        if (option.name, use) == ("na", "predict one row"):
            given[1] = "new"
        before, after = outcome(*base), outcome(*base, *given)
        if after[0] != 2 and before == after:
            ignored.append(option.flag)
        Path("model.joblib").unlink(missing_ok=True)
    assert not ignored


def test_an_option_that_is_given_twice_is_mentioned(outcome):
    assert (
        "--group is given more than once"
        in outcome(*USES["fit"], "--group", "g", "--group", "k")[1]
    )
