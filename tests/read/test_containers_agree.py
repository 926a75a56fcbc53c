"""One table gives one model and one set of predictions, whatever it is saved as."""

import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from files import FRAME, assert_like_clean, column, saved, table_of, values
from numpy.testing import assert_allclose, assert_array_equal
from support import codes, estimates, invoke, linear_data

import regress_cli as regress
from regress_cli.read import source

FORMULA = "y ~ share + size + mass + took + day + region + flag + C(shop)"


def random_table(random, rows=80):
    frame = pd.DataFrame(
        {
            "share": random.integers(1, 9999, rows) / 100,
            "size": random.normal(50, 9, rows).round(2),
            "mass": [f"{each:.1f} kg" for each in random.uniform(1, 90, rows)],
            "took": pd.to_timedelta(random.integers(3600, 200_000, rows), "s"),
            "day": pd.Timestamp("1950") + pd.to_timedelta(random.integers(0, 20_000, rows), "D"),
            "region": random.choice(["North", "North", "north", "South", "East"], rows),
            "flag": random.random(rows) < 0.5,
            "shop": 2**60 + random.integers(0, 3, rows),
            "y": random.normal(size=rows).round(6),
        }
    )
    frame.loc[random.choice(rows, 3), "size"] = np.nan
    return frame


def twins(frame, name):
    """Each as its own program would keep it."""
    percents = frame.share.map("{}%".format)
    seconds = frame.took.dt.total_seconds().astype(int)
    clocks = [f"{n // 3600}:{n // 60 % 60:02}:{n % 60:02}" for n in seconds]
    written = frame.assign(share=percents, took=clocks, day=frame.day.dt.strftime("%d %b %Y"))
    written.to_csv(f"{name}.csv", index=False)

    book = openpyxl.Workbook()
    book.active.append(list(frame))
    for row in frame.assign(share=(frame.share / 100).round(4)).astype({"shop": str}).to_numpy():
        book.active.append([None if pd.isna(cell) else cell for cell in row])
        book.active.cell(book.active.max_row, 1).number_format = "0%"
    book.save(f"{name}.xlsx")

    typed = frame.assign(share=percents).astype({"size": "float32", "region": "category"})
    typed.to_parquet(f"{name}.parquet")
    return [f"{name}.csv", f"{name}.xlsx", f"{name}.parquet", typed.set_index("day")]


@pytest.mark.parametrize("seed", range(8))
def test_csv_workbook_parquet_and_dataframe_agree(seed):
    random = np.random.default_rng(seed)
    frame = random_table(random)
    models = [regress.fit(each, formula=FORMULA, test_size=0) for each in twins(frame, "old")]

    def matrix(rows):
        numbers = [rows.share, rows["size"], rows.mass.str[:-3].astype(float), rows.flag]
        numbers += [rows.took.dt.total_seconds(), (rows.day - frame.day[0]).dt.days]
        numbers += [rows.region == "South", rows.region == "East"]
        return np.column_stack([*numbers, *(rows.shop == 2**60 + n for n in range(3))])

    whole, new = frame.dropna(), random_table(random, 30).dropna()
    expected = matrix(new) @ np.linalg.lstsq(matrix(whole), whole.y)[0]
    rows = twins(new, "new")
    for model in models:
        assert list(model.coefficients.index) == list(models[0].coefficients.index)
        assert_allclose(estimates(model), estimates(models[0]), 1e-9)
        for each in rows:
            assert_allclose(regress.predict(model, each).prediction, expected, 0, 1e-6)


def test_merged_cells_are_filled():
    frame = FRAME.sort_values("g")
    frame.set_index(["g", "x0"]).to_excel("f.xlsx")
    assert openpyxl.load_workbook("f.xlsx").active.merged_cells.ranges
    merged, plain = (regress.fit(each, formula="y~x0+x1+g") for each in ("f.xlsx", frame))
    assert_allclose(estimates(merged), estimates(plain))
    frame.set_index(["g", "x0"]).to_excel("f.ods")
    with pytest.raises(regress.DataError, match="merged"):
        regress.fit("f.ods", "y")


def test_merging_for_height_or_width_adds_no_row_or_column():
    book = openpyxl.Workbook()
    for index, row in enumerate([list(FRAME), *FRAME.to_numpy()]):
        top = 2 * index + 1
        for (left, right), cell in zip([(1, 2), (3, 3), (4, 4), (5, 5)], row, strict=True):
            book.active.cell(top, left, cell)
            book.active.merge_cells(None, top, left, top + 1, right)
    book.save("f.xlsx")
    assert_like_clean("f.xlsx")


def test_a_hidden_sheet_is_read_only_when_named():
    with pd.ExcelWriter("f.xlsx") as book:
        FRAME[:20].assign(z=1).to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False)
        book.sheets["Old"].sheet_state = "hidden"
    assert_like_clean("f.xlsx")
    assert regress.fit("f.xlsx", "y", sheet="Old").data.rows_read == 20
    assert "--sheet Old" in invoke("fit", "f.xlsx", "-t", "z").output


def test_fractions_in_a_workbook_without_formats_are_refused_for_percents():
    model = regress.fit(FRAME.assign(x0=[f"{2 * n}%" for n in range(30)]), "y")
    FRAME.assign(x0=0.25).to_excel("f.ods", index=False)
    with pytest.raises(regress.DataError, match="xlsx or CSV"):
        regress.predict(model, "f.ods")


@pytest.mark.parametrize(
    "save",
    [
        lambda path: FRAME.to_json(path, orient="records", lines=True),
        lambda path: FRAME.to_json(path, orient="records", lines=True, compression="gzip"),
        FRAME.to_feather,
        lambda path: FRAME.to_stata(path, write_index=False),
        lambda path: FRAME.to_stata(path, write_index=False, version=118),
    ],
)
def test_other_containers(save):
    save("data")
    assert_like_clean("data")


def to_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        FRAME.to_sql("data", database)


@pytest.mark.parametrize(
    ("save", "named"),
    [
        (lambda path: FRAME.to_json(path, orient="records"), "JSON document"),
        (FRAME.to_html, "HTML"),
        (to_sqlite, "SQLite"),
        (lambda path: saved(pickle.dumps(FRAME), path), "pickle"),
    ],
)
def test_a_format_that_is_not_read_is_named(save, named):
    save("f.csv")
    with pytest.raises(regress.DataError, match=named):
        regress.fit("f.csv", "y")


@pytest.mark.parametrize(("name", "encoding"), [("цена", "cp1251"), ("価格", "cp932")])
def test_a_likely_encoding_is_named(name, encoding):
    path = saved(FRAME.rename(columns={"y": name}).to_csv(index=False).encode(encoding))
    assert f"--encoding {encoding}" in " ".join(invoke("fit", path, "-t", name).output.split())


def test_hives_folders_are_columns():
    frame = linear_data(90, 1, labels=3).assign(year=[2023, 2024, 2025] * 30)
    frame = frame.assign(g=frame.g + "/a b").sort_values(["g", "year"])
    frame.to_parquet("hive", partition_cols=["g", "year"], index=False)
    parted, plain = (regress.fit(each, formula="y ~ x0 + g + year") for each in ("hive", frame))
    assert list(parted.coefficients.index) == list(plain.coefficients.index)
    assert_allclose(estimates(parted), estimates(plain))


def test_sparks_dates_reach_any_year():
    moments = np.array(["1500-01-01", "2020-01-01", "9999-12-31"], "datetime64[us]")
    table = pa.table({"v": moments[1:2].repeat(3), "w": moments})
    pyarrow.parquet.write_table(table, "f.parquet", use_deprecated_int96_timestamps=True)
    assert_array_equal(values(table_of("f.parquet"), "v"), column(["2020-01-01"] * 3))
    assert "1500-01-01" in invoke("describe", "f.parquet").output


def test_an_ordered_categorys_first_level_is_the_reference():
    frame = FRAME.assign(g=pd.cut(FRAME.x0, [-9, 2, 4, 9]))
    names = regress.fit(frame, "y", features="g").coefficients.index
    assert list(names[1:]) == ["g[(2, 4]]", "g[(4, 9]]"]


def test_predict_echoes_float32_and_zoned_times_as_they_were():
    regress.fit(FRAME, "y", features="x0").save("m.joblib")
    at = pd.Timestamp("2024-07-01 09:30", tz="Europe/Paris")
    pd.DataFrame({"x0": np.float32([0.1]), "at": [at]}).to_parquet("f.parquet")
    row = invoke("predict", "m.joblib", "f.parquet").stdout.splitlines()[1]
    assert row.startswith("0.1,2024-07-01 09:30:00+02:00,")


@pytest.mark.parametrize("seed", range(12))
def test_small_parts_read_together_are_as_if_read_one_by_one(seed, monkeypatch):
    random = np.random.default_rng(seed)
    Path("parts").mkdir()
    for number in range(12):
        part = linear_data(8, 2, seed=100 * seed + number, labels=2, gaps=0.1).round(2)
        text = part.to_csv(index=False)
        odd = [
            text + f"{part.x0.sum():.2f},{part.x1.sum():.2f},,{part.y.sum():.2f}\n",
            text + "Source: us,,,\n",
            text + "\n",
            text + '1,2,"two\nlines",3\n',
            text.rstrip(),
            "A title\n" + text,
        ]
        saved(random.choice(odd) if random.random() < 0.2 else text, f"parts/{number}.csv")
    together = regress.diagnose("parts", target="y")
    monkeypatch.setattr(source, "plain_siblings", lambda first, others: {})
    alone = regress.diagnose("parts", target="y")
    assert together.data == alone.data
    assert codes(together) == codes(alone)
    assert list(together.findings.message) == list(alone.findings.message)
