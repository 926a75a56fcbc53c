"""One row out for every row in, with the input's cells unchanged."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import linear_data, run

import regress_cli as regress


@pytest.fixture
def model():
    """y = 1 + 2a + 10 where g is q; a quarter of the rows are q."""
    frame = pd.DataFrame({"a": np.arange(2.0, 42), "g": list("pppq") * 10})
    regress.fit(
        frame.assign(y=1 + 2 * frame.a + 10 * (frame.g == "q")), "y", test_size=0, out="m.joblib"
    )
    return "m.joblib"


def test_each_row_gets_the_first_status_that_applies(model):
    cells = [
        ("5", "q"),
        ("99", "p"),
        ("99", "new"),
        ("", "new"),
        ("five", "p"),
        ("inf", "p"),
        ("1e308", "p"),
    ]
    rows = regress.predict(model, pd.DataFrame(cells, columns=["a", "g"], index=list("tuvwxyz")))
    assert list(rows.prediction_status) == [
        "ok",
        "extrapolated",
        "unseen_level",
        "missing_input",
        *["invalid_input"] * 3,
    ]
    assert_allclose(rows.prediction, [21, 199, 201.5, *[np.nan] * 4])
    assert list(rows.index) == list("tuvwxyz")


def test_a_gap_is_imputed_only_if_training_filled_gaps():
    frame = linear_data(gaps=0.2)
    model = regress.fit(frame, "y", test_size=0, missing="median")
    rows = regress.predict(model, frame[:50].assign(x3=np.nan))
    assert set(rows.prediction_status) == {"imputed"}
    assert_allclose(
        rows.prediction, regress.predict(model, frame[:50].assign(x3=frame.x3.median())).prediction
    )


def test_a_rows_prediction_does_not_depend_on_its_neighbours():
    frame = linear_data(50, 20, labels=3)
    model = regress.fit(frame, "y")
    together = regress.predict(model, frame).prediction
    assert [regress.predict(model, frame[i : i + 1]).prediction[i] for i in range(10)] == list(
        together[:10]
    )


def test_dates_are_read_as_in_training_unless_the_file_shows_otherwise():
    days = pd.date_range("2024-01-01", periods=90)
    model = regress.fit(
        pd.DataFrame({"d": days.strftime("%d/%m/%Y"), "y": np.arange(90.0)}), "y", features="d"
    )
    for cells in (["01/02/2024"], ["2024-02-01"], ["02/01/2024", "02/13/2024"]):
        assert_allclose(regress.predict(model, pd.DataFrame({"d": cells})).prediction[0], 31)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            'id,A,g\n00420,"3.50",p\n=1+1,4, q\n',
            'id,A,g,{}\n00420,"3.50",p,8,ok\n=1+1,4, q,19,ok\n',
        ),
        ("g;a\r\np;3,25\r\n\r\n;\r\n", "g;a;{}\r\np;3,25;7,5;ok\r\n"),
        ('a,g,n\n3,p,"x\ny"\n', 'a,g,n,{}\n3,p,"x\ny",7,ok\n'),
        ("a,g,\n3,p,\n", "a,g,{}\n3,p,7,ok\n"),
        ('"a","g"\n"r1",3,"p"\n', ',a,g,{}\n"r1",3,"p",7,ok\n'),
        ("a   g\n3   p\n?   p\n4   p\n", 'a g {}\n3 p 7 ok\n? p "" missing_input\n4 p 9 ok\n'),
    ],
)
def test_the_output_is_in_the_inputs_dialect(model, given, expected):
    Path("in.csv").write_bytes(given.encode())
    assert run("predict", model, "in.csv", "-o", "out.csv.gz").returncode == 0
    sep = next(mark for mark in ",; " if mark in expected.partition("{")[0])
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == expected.format(
        f"prediction{sep}prediction_status"
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_file_is_written_in_the_inputs_encoding(model, encoding):
    Path("in.csv").write_bytes("a,g,café\n3,p,é\n".encode(encoding))
    run("predict", model, "in.csv", "-o", "out.csv")
    assert Path(
        "out.csv"
    ).read_bytes() == "a,g,café,prediction,prediction_status\n3,p,é,7,ok\n".encode(encoding)


def test_text_from_a_workbook_never_becomes_a_formula(model):
    pd.DataFrame({"a": [-3], "g": ["p"], "@n": ["=cmd()"]}).to_parquet("in.parquet")
    assert run("predict", model, "in.parquet").stdout.splitlines() == [
        "a,g,'@n,prediction,prediction_status",
        "-3,p,'=cmd(),-5,extrapolated",
    ]


def test_keep_json_and_taken_names(model):
    done = run(
        "predict",
        model,
        "-",
        "--json",
        "--keep",
        "prediction",
        input="a,g,prediction\n3,p,007\n,p,x\n",
    )
    assert list(map(json.loads, done.stdout.splitlines())) == [
        {"prediction": "007", "prediction_2": 7, "prediction_status_2": "ok"},
        {"prediction": "x", "prediction_2": None, "prediction_status_2": "missing_input"},
    ]
    assert "1 missing_input (first on line 3)" in done.stderr


@pytest.mark.parametrize(
    ("rows", "flags", "code"), [("3,p\n3,new\n", ["--strict"], 4), (",p\nx,p\n", [], 3)]
)
def test_a_failed_run_leaves_the_output_alone(model, rows, flags, code):
    Path("out.csv").write_text("earlier")
    assert (
        run("predict", model, "-", "-o", "out.csv", *flags, input="a,g\n" + rows).returncode == code
    )
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["m.joblib", "out.csv"]


def test_contributions_are_shapley_values():
    frame = linear_data(200, 2).assign(y=lambda f: 2 * f.x0 + f.x0 * f.x1)
    rows = regress.predict(
        regress.fit(frame, formula="y ~ x0 * x1", test_size=0), frame, explain=True
    )
    a, b = frame.x0.mean(), frame.x1.mean()
    assert_allclose(rows.contribution_base, 2 * a + a * b)
    assert_allclose(rows.contribution_x0, (frame.x0 - a) * (2 + (frame.x1 + b) / 2))


def test_notes_name_new_labels_and_impossible_signs(model):
    notes = run("predict", model, "-", input="a,g\n3,Q\n-9,p\n").stderr
    assert 'g "Q" (training has "q")' in notes
    assert "1 prediction below zero" in notes


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("n,a,g\nAnn,tbd,p\nBob,2,p\nCy,3,p\n", "invalid_input ok ok"),
        ("n,a,b,g\nShell,2,5,p\nBP,3,9,p\nTotal Energies,5,4,p\n", "ok ok ok"),
        ("n,a,g\n-,-,-\nBob,2,p\n", "missing_input ok"),
        ("n,a,g\n1,2,p\n2,3,p\n*3,4,p\n", "ok ok ok"),
        ('a,g\n2.125,p\n3.375,p\n"2,5",p\n', "ok ok invalid_input"),
    ],
)
def test_an_odd_row_is_neither_lost_nor_allowed_to_change_its_neighbours(model, text, statuses):
    Path("in.csv").write_text(text)
    assert list(regress.predict(model, "in.csv").prediction_status) == statuses.split()


def test_a_label_that_pandas_read_as_nan_is_known_again():
    linear_data().assign(g=["NA", "EU"] * 60).to_csv("f.csv", index=False)
    model = regress.fit("f.csv", "y")
    assert_allclose(
        *(regress.predict(model, each).prediction for each in (pd.read_csv("f.csv"), "f.csv"))
    )


@pytest.mark.parametrize("blocks", ["one", "many"])
@pytest.mark.parametrize(
    ("early", "late", "sep", "first"),
    [
        ("02/01/1970", "13/01/1970", ",", 1),
        ("1970-01-03", "13/01/1970", ",", 2),
        ("1.234", "1.234,5", "\t", 1234),
        ("1,234", "0,5", ";", 1.234),
        ("7", "0,5", ",", 7),
    ],
)
def test_a_late_cell_settles_the_reading_of_all(early, late, sep, first, blocks, request):
    if blocks == "many":
        request.getfixturevalue("tiny_blocks")
    days = pd.date_range("1970-01-01", periods=40).strftime("%m/%d/%Y")
    frame = pd.DataFrame({"v": days if "1970" in early else np.arange(40.0), "y": np.arange(40.0)})
    model = regress.fit(frame, "y", features="v", test_size=0)
    pd.DataFrame({"v": [early] * 1500 + [late] * 3, "y": 0}).to_csv("f.csv", sep=sep, index=False)
    rows = regress.predict(model, "f.csv")
    assert_allclose(rows.prediction[:1500], first)
    assert_allclose(
        rows.prediction.abs().mean(skipna=False),
        regress.evaluate(model, "f.csv").metrics.mae["data"],
    )


@pytest.mark.parametrize("blocks", ["one", "many"])
@pytest.mark.parametrize("blank", [",,\n", "\n", '"","",""\n', "  \n"])
@pytest.mark.parametrize("missing", ["drop", "mean"])
def test_a_blank_row_keeps_its_place(blank, missing, blocks, request):
    if blocks == "many":
        request.getfixturevalue("tiny_blocks")
    model, rows = regress.fit(linear_data(features=2), "y", missing=missing), "3,3,x\n" * 90
    Path("f.csv").write_text("x0,x1,n\n" + rows + blank * 2 + rows + blank * 3 + "Source: us\n")
    statuses = regress.predict(model, "f.csv").prediction_status
    assert list(statuses) == ["ok"] * 90 + ["missing_input"] * 2 + ["ok"] * 90


def test_the_blank_lines_of_a_double_spaced_file_are_no_rows(model):
    Path("f.csv").write_bytes(b"a,g\r\r\n3,p\r\r\n4,p\r\r\n")
    assert_allclose(regress.predict(model, "f.csv").prediction, [7, 9])


def test_no_character_is_lost_to_an_encoding(model):
    Path("parts").mkdir()
    Path("parts/1.csv").write_bytes("a,g,n\n3,p,café\n".encode("cp1252"))
    Path("parts/2.csv").write_bytes("a,g,n\n3,p,Łódź\n".encode())
    run("predict", model, "parts", "-o", "out.csv")
    assert list(pd.read_csv("out.csv").n) == ["café", "Łódź"]


@pytest.mark.parametrize(
    ("mark", "value", "expected"),
    [
        (".", "2,3", None),
        (".", "1,200", 1200),
        (",", "2,3", 2.3),
        (",", "1,200", 1.2),
        (",", "2.5", 2.5),
    ],
)
def test_a_comma_in_set_is_a_decimal_mark_only_if_trainings_was(mark, value, expected):
    pd.DataFrame({"a": np.arange(30) / 4}).eval("y = a").to_csv(
        "f.csv", sep=";", decimal=mark, index=False
    )
    model = regress.fit("f.csv", "y")
    if expected is None:
        with pytest.raises(regress.UsageError, match="not one number"):
            regress.predict(model, set={"a": value})
    else:
        assert_allclose(regress.predict(model, set={"a": value}).prediction, expected)
