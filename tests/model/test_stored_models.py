"""Models that a release saved keep opening. tests/stored_models/README.md says what each is."""

import json
import pickletools
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from support import ROOT, exported, run

import regress_cli as regress
from regress_cli.spec.kinds import KINDS

STORED = ROOT / "tests" / "stored_models"
FIRST, MORE = STORED / "format-1", STORED / "format-1-more"


class Stored(NamedTuple):
    model: Path
    predictions: Path

    def beside(self, stem):
        (path,) = self.model.parent.glob(f"{stem}.*")
        return path

    def rows(self):
        path = self.beside("rows")
        if path.suffix == ".xlsx":
            return pd.read_excel(path, engine="openpyxl")
        return pd.read_csv(path)

    def expected(self):
        return pd.read_csv(self.predictions).filter(regex="^(prediction|contribution)")

    def report(self):
        """As the file has it, read with none of our code."""
        text = self.model.read_bytes()
        if self.model.suffix == ".joblib":
            (text,) = (text for op, text, _ in pickletools.genops(text) if op.name == "BINUNICODE")
        report = json.loads(text)["model"]["report"]
        return {name: each for name, each in report.items() if name != "charts"}


MODELS = {
    path.stem: Stored(path, MORE / "explained" / f"{path.stem}.csv")
    for path in sorted(FIRST.glob("*.joblib"))
} | {
    path.parent.name: Stored(path, path.with_name("predictions.csv"))
    for path in sorted(MORE.glob("*/model.*"))
}


@pytest.fixture(params=MODELS)
def stored(request):
    return MODELS[request.param]


def assert_holds(shown, saved, where="report"):
    """All that was saved is shown unchanged. A later release may add fields."""
    if isinstance(saved, dict):
        for name, each in saved.items():
            assert_holds(shown.get(name), each, f"{where}.{name}")
    elif isinstance(saved, list):
        for index, pair in enumerate(zip(shown, saved, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert shown == saved, where


@pytest.mark.parametrize(
    "path", sorted(FIRST.glob("*.joblib")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_stored_model_opens_whole(path):
    rows, expected = pd.read_csv(path.with_name("rows.csv")), pd.read_csv(path.with_suffix(".csv"))
    predicted = regress.predict(path, rows, interval=0.9)
    assert_allclose(predicted[expected.columns[:3]], expected.iloc[:, :3], 1e-12)
    assert list(predicted.prediction_status) == list(expected.prediction_status)
    assert_allclose(joblib.load(path).predict(rows), expected.prediction, 1e-10)
    assert "Coefficients" in repr(regress.load(path))
    assert regress.evaluate(path, path.with_name("training.csv")).metrics.rows["test"] == 40


def test_every_released_kind_has_a_stored_model():
    stored = {regress.load(path).model.kind for path in STORED.glob("*/*.joblib")}
    assert stored == set(KINDS) - {"gam"}


def test_no_stored_model_goes_untested():
    files = {*STORED.rglob("*.joblib"), *STORED.rglob("*.json")}
    assert files == {each.model for each in MODELS.values()}
    assert len(files) == 16


def test_it_loads_with_the_report_that_it_saved(stored):
    assert_holds(regress.load(stored.model).to_dict(), stored.report())


def test_show_prints_it(stored):
    done = run("show", stored.model)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Coefficients" in done.stdout
    assert stored.report()["data"]["source"] in done.stdout


def test_it_predicts_as_before(stored):
    expected = stored.expected()
    for rows in (stored.beside("rows"), stored.rows()):
        predicted = regress.predict(stored.model, rows, interval=0.9, explain=True)
        predicted = predicted.filter(regex="^(prediction|contribution)")
        assert list(predicted) == list(expected)
        assert_allclose(predicted.iloc[:, :-1], expected.iloc[:, :-1], 1e-10, 1e-10)
        assert list(predicted.prediction_status) == list(expected.prediction_status)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "json"])
def test_joblib_gives_a_pipeline_that_predicts_as_before(name):
    stored = MODELS[name]
    expected = stored.expected().prediction.dropna()
    rows = stored.rows().loc[expected.index]
    assert_allclose(joblib.load(stored.model).predict(rows), expected, 1e-10)


def test_it_knows_its_training_file(stored):
    report = stored.report()
    metrics = regress.evaluate(stored.model, stored.beside("training")).metrics
    if report["model"]["refit"]:  # every row trained it, and the stored scores are of another fit
        assert list(metrics.index) == ["train", "baseline"]
        assert metrics.rows["train"] == report["data"]["rows_used"]
        assert_allclose(metrics.r2["train"], report["inference"]["r2"], 1e-9)
        return
    assert "data" not in metrics.index
    scores = ["rows", "mae", "rmse", "r2"]
    for name in ("train", "test"):
        saved = report["metrics"][name]
        assert_allclose(metrics.loc[name, scores], [saved[score] for score in scores], 1e-9)


def test_it_can_be_diagnosed(stored):
    report, result = stored.report(), regress.diagnose(stored.model, stored.beside("training"))
    saved = report["inference"] if report["model"]["refit"] else report["metrics"]["train"]
    assert_allclose(result.metrics.r2["train"], saved["r2"], 1e-9)
    assert result.checks.statistic.notna().any()


def test_its_sql_predicts_as_it_did(stored):
    rows = stored.rows()
    if stored is MODELS["short-years"]:  # the SQL takes ISO dates
        rows["day"] = pd.to_datetime(rows.day, format="%d/%m/%y").dt.strftime("%Y-%m-%d")
    with closing(sqlite3.connect(":memory:")) as lite:
        rows.to_sql("data", lite, index=False)
        predicted = pd.read_sql(exported(str(stored.model), "sql"), lite).prediction
    assert_allclose(predicted, stored.expected().prediction, 1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["ols", "ridge", "huber", "unfitted"])
def test_a_pipeline_that_a_user_pickled_again_predicts_and_refits(name):
    pipeline = joblib.load(MORE / "pipelines" / f"{name}.pickle")
    rows, training = pd.read_csv(FIRST / "rows.csv"), pd.read_csv(FIRST / "training.csv").dropna()
    if name != "unfitted":
        expected = pd.read_csv(FIRST / f"{name}.csv").prediction
        assert_allclose(pipeline.predict(rows), expected, 1e-10)
    refitted = clone(pipeline).fit(training, training.sales)
    expected = pd.read_csv(MORE / "pipelines" / "refitted.csv")[name]
    assert_allclose(refitted.predict(rows), expected, 1e-7)
