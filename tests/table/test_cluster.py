"""A real scheduler and two workers, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose
from support import estimates, linear_data, run

import regress_cli as regress
from regress_cli import progress
from regress_cli.table import cluster

DASK = str(Path(sys.executable).with_name("dask"))
pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as found:
        yield found


@contextmanager
def running_cluster(folder):
    shared = [
        "--scheduler-file",
        "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    with ExitStack() as stack:
        for command in (["scheduler", "--port", "0"], worker, worker):
            process = stack.enter_context(
                subprocess.Popen([DASK, *command, *shared], cwd=folder, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
        with Client(
            scheduler_file=str(folder / "scheduler.json"), timeout=90, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=90)
        yield json.loads((folder / "scheduler.json").read_text())["address"]


@pytest.fixture
def parts():
    frame = linear_data(600, labels=5, gaps=0.1).assign(who=lambda f: f.index % 40)
    frame["item"] = [f"item {row % 230}" for row in frame.index]
    Path("parts").mkdir()
    for number in range(3):
        frame[150 * number :][:150].to_csv(f"parts/{number}.csv", index=False)
    frame[450:].to_parquet("parts/3.parquet", index=False)
    return "parts/*"


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (regress.fit, {"cluster": "who", "log_target": True}),
        (regress.tune, {"group": "who", "metric": "mae"}),
        (regress.fit, {"absorb": "who", "cluster": "who,g", "drop": "item"}),
        (regress.fit, {"formula": "y ~ x2 | item + who", "family": "poisson"}),
        (regress.fit, {"model": "ridge", "categorical": "item"}),
        (regress.fit, {"model": "huber", "weights": "who"}),
        (regress.fit, {"family": "gamma", "exposure": "who", "se": "hc3", "test_size": 0.2}),
        (regress.tune, {"family": "poisson", "model": "lasso", "alphas": [0.01, 1]}),
        (regress.fit, {"by": "g", "where": "x0 > 1", "formula": "y ~ spline(x0, 2) + I(x2^2)"}),
        (regress.fit, {"time": "x2", "where": "x0 > 1", "formula": "y ~ lag(y, 1) + x0"}),
        (regress.tune, {"search": "grid", "model": "ridge", "alphas": [1, 30]}),
    ],
)
def test_a_cluster_gives_one_machines_answer(address, parts, command, options):
    here, there = (command(parts, "y", scheduler=each, **options) for each in (None, address))
    assert_allclose(there.coefficients.astype(float), here.coefficients.astype(float), 1e-7, 1e-12)
    assert_allclose(there.metrics, here.metrics, 1e-9)
    assert_allclose(
        regress.evaluate(here, parts, scheduler=address).metrics,
        regress.evaluate(here, parts).metrics,
        atol=1e-12,
    )


def test_predict_writes_a_part_for_each_part(address, parts):
    model = regress.fit(parts, "y", out="m.joblib")
    assert run("predict", "m.joblib", parts, "--scheduler", address, "-o", "out").returncode == 0
    written = sorted(Path("out").iterdir())
    assert [path.name for path in written] == ["0.csv", "1.csv", "2.csv", "3.csv"]
    assert_allclose(
        pd.concat(map(pd.read_csv, written)).prediction, regress.predict(model, parts).prediction
    )


@pytest.mark.parametrize("row", ["1,call us,3,4,l1,5,6,7", "1,2,3,4,l1,5,6,7,8"])
def test_a_bad_cell_gives_the_same_message(address, parts, row):
    with Path("parts/1.csv").open("a") as stream:
        stream.write(row + "\n")
    here, there = (run("fit", parts, "-t", "y", *flags) for flags in ([], ["--scheduler", address]))
    assert "parts/1.csv, line 152" in here.stderr
    assert (there.returncode, there.stderr) == (3, here.stderr)


def test_quick_clear_errors(address, parts, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_S", 2)
    with pytest.raises(regress.DataError, match="Cannot reach"):
        regress.fit(parts, "y", scheduler="tcp://127.0.0.1:1")
    with (
        Client(address, set_as_default=False) as client,
        pytest.raises(regress.DataError, match="cannot see"),
    ):
        cluster._check_workers(client, {str(Path("absent.csv").absolute()): 1})
    with monkeypatch.context() as patch:
        patch.setattr(
            cluster, "sys", SimpleNamespace(version_info=SimpleNamespace(major=3, minor=2))
        )
        with pytest.raises(regress.DataError, match=r"has Python 3\.\d+, and this is 3\.2"):
            regress.fit(parts, "y", scheduler=address)
    monkeypatch.setattr(cluster, "__version__", "0.0")
    with pytest.raises(regress.DataError, match=f"has regress {regress.__version__}"):
        regress.fit(parts, "y", scheduler=address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(regress.UsageError, match=r"\[cluster\]"):
        regress.fit(parts, "y", scheduler=address)


@contextmanager
def killing(process, during):
    victims = [process]

    def kill(activity, done, _):
        if activity == during and done == 1 and victims:
            os.kill(victims.pop(), 9)

    token = progress.listener.set(kill)
    try:
        yield
    finally:
        progress.listener.reset(token)
    assert not victims


def test_a_lost_worker_changes_nothing_and_a_lost_scheduler_is_named(tmp_path, parts):
    grid = {"search": "grid", "model": "ridge", "alphas": "0.1:100:8"}
    with running_cluster(tmp_path) as address:
        with Client(address, set_as_default=False) as client:
            worker, scheduler = (
                min(client.run(os.getpid).values()),
                client.run_on_scheduler(os.getpid),
            )
        with killing(worker, "GridSearchCV"):
            there = regress.tune(parts, "y", scheduler=address, **grid)
        assert_allclose(there.candidates.score, regress.tune(parts, "y", **grid).candidates.score)
        with killing(scheduler, "Summarising"), pytest.raises(regress.DataError, match="was lost"):
            regress.tune(parts, "y", scheduler=address)


def test_killing_a_worker_mid_pass_changes_nothing(address, parts):
    """Last in the file, since it leaves one worker."""
    with Client(address, set_as_default=False) as client:
        worker = min(client.run(os.getpid).values())
    with killing(worker, "Summarising"):
        there = regress.tune(parts, "y", scheduler=address)
    assert_allclose(estimates(there), estimates(regress.tune(parts, "y")), 1e-7)
