"""Files as people save them give the clean twin's result, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from files import (
    BODY,
    CLEAN,
    FRAME,
    HEADER,
    ROWS,
    TOTALS,
    assert_like_clean,
    column,
    saved,
    table_of,
    values,
)
from numpy.testing import assert_allclose, assert_array_equal
from support import codes, estimates, finding

import regress_cli as regress
from regress_cli.table.scan import scan


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("Shops, by month\n\n" + CLEAN, [1]),
        ("Exported,2024-01-31\nRows,30\n" + CLEAN, [1, 2]),
        ("Spend,,Where,Result\n" + CLEAN, [1]),
        ("sep=;\n" + CLEAN.replace(",", ";"), []),
        (HEADER + "(kg),(m),,(EUR)\n" + BODY, [2]),
        (CLEAN + "\nSource: survey, 2020\nAll figures rounded\n", [33, 34]),
        (CLEAN + TOTALS.format("Total"), [32]),
        (CLEAN + TOTALS.format(""), [32]),
        (CLEAN + TOTALS.format("合計") + "Note: provisional,,,\n", [32, 33]),
        (HEADER + "".join(ROWS[:9]) + HEADER + "".join(ROWS[9:]), [11]),
        (HEADER + "\n,,,\n   \n" + BODY + ",,,\n" * 5, []),
        (CLEAN.replace("\n", ",\n"), []),
        (HEADER + BODY.replace("\n", ",,\n"), []),
        (CLEAN.replace("\n", "\r"), []),
        (CLEAN.replace("\n", "\r\r\n"), []),
        (CLEAN.replace(",", ", ").replace("l1", '"l1"'), []),
        (CLEAN.replace(",", "    "), []),
        (HEADER + "".join(f'"r{i}",{row}' for i, row in enumerate(ROWS)), []),
        (" X0 ,x1,G, Y\n" + BODY.rstrip(), []),
        ("# " + CLEAN, []),
        ("# made today\n" * 150 + CLEAN, list(range(1, 101))),
        (HEADER + "---,---,---,---\n" + BODY, []),
        (CLEAN + "\n,Source: survey,,\n", [33]),
        (HEADER + ROWS[0] + '\ufeff"x0","x1","g","y"\n' + "".join(ROWS[1:]), [3]),
    ],
    ids=range(24),
)
def test_layouts(text, skipped):
    result = assert_like_clean(saved(text))
    assert (
        list(finding(result, "rows_skipped").lines if "rows_skipped" in codes(result) else [])
        == skipped
    )
    assert regress.predict(result, "f.csv").prediction.count() == len(FRAME)


@pytest.mark.parametrize("last", ["1,2,Total SA,3\n", ",,l1,\n", "900,9000,l1,900\n"])
def test_a_real_last_row_is_never_skipped(last):
    assert regress.fit(saved(CLEAN + last), "y").data.rows_read == len(FRAME) + 1


def test_a_totals_row_is_proved_across_chunks(tiny_blocks):
    assert_like_clean(saved(CLEAN + TOTALS.format("Total") + ",,,\n" * 500))


def test_no_header():
    result = regress.fit(saved(BODY), "c4")
    assert_allclose(estimates(result), estimates(regress.fit(FRAME, "y")))


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("README.txt", "About")
        writer.writestr("in/data.csv", data)
    return archive.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        zipped,
        lambda d: pa.compress(d, "zstd", asbytes=True),
    ],
)
def test_archives_whole_and_cut_short(pack):
    packed = pack(CLEAN.encode())
    assert_like_clean(saved(packed, "F.DAT"))
    with pytest.raises(regress.DataError, match=r"cut\.gz is damaged or cut short"):
        regress.fit(saved(packed[:-30], "cut.gz"), "y")


@pytest.mark.parametrize("name", ["f.xlsx", "f.ods"])
def test_workbooks(name):
    with pd.ExcelWriter(name) as book:
        pd.DataFrame({"Column": ["x0", "y"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2)
    assert_like_clean(name)
    assert_like_clean(name, sheet="data")
    with pytest.raises(regress.UsageError, match='"Notes" and "Data"'):
        regress.fit(name, "y", sheet="Other")


def test_parts_in_any_format_and_column_order():
    Path("parts").mkdir()
    FRAME[:10].to_csv("parts/p1.csv", index=False)
    FRAME[10:20][FRAME.columns[::-1]].rename(columns=str.upper).to_csv(
        "parts/p2.csv.gz", index=False, sep="\t"
    )
    FRAME[20:].to_parquet("parts/p10.parquet")
    saved("", "parts/_SUCCESS")
    saved("", "parts/p3.csv")
    assert_like_clean("parts")
    assert_like_clean("parts/p*")
    saved("a,y\n1,2\n", "parts/p11.csv")
    with pytest.raises(regress.DataError, match=r"p11\.csv .* same columns"):
        regress.fit("parts", "y")


@pytest.mark.parametrize("seed", range(60))
def test_one_table_in_many_dialects(seed, request):
    random = np.random.default_rng(seed)
    if seed % 2:
        request.getfixturevalue("tiny_blocks")
    sep, newline = random.choice(list(",;\t|")), random.choice(["\n", "\r\n", "\r"])
    encoding = random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    marks = [(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")][random.integers(5)]
    numbers = (random.normal(size=(40, 2)) * [5000, 3]).round(2)
    labels = random.choice(["café", 'a 5" pipe', "x, y; z", "two\nlines", "NA", "Zoë"], 40)

    def spelled(value):
        return f"{value:,.2f}".translate({ord("."): marks[0], ord(","): marks[1]})

    text = io.StringIO()
    quoting = csv.QUOTE_ALL if random.random() < 0.3 else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=sep, quoting=quoting, lineterminator="\n")
    writer.writerow(["a", "température", "b"])
    writer.writerows(
        [spelled(a), label, spelled(b)] for (a, b), label in zip(numbers, labels, strict=True)
    )
    table = table_of(saved(text.getvalue().replace("\n", newline).encode(encoding)))
    table.check_cells(table.profiles)
    assert_array_equal(np.c_[values(table, "a"), values(table, "b")], numbers)
    read = table.reduce("Reading", scan(None, lambda chunk: chunk.written("température")))
    assert [label.replace(newline, "\n") for label in read] == list(labels)


@pytest.mark.parametrize("word", ["é", "€5", "naïve – “so”", "ß", "°C", "東京", "Москва"])
def test_one_unusual_word_far_down_is_decoded(word, tiny_blocks):
    for encoding in (
        ("utf-8", "cp1252") if max(word) < "\u0400" or "“" in word or "€" in word else ("utf-8",)
    ):
        table = table_of(saved((CLEAN * 1 + BODY * 5 + f"1,2,{word},3\n" + BODY).encode(encoding)))
        assert word in table.profiles["g"].evidence.labels


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (
            ["$1,054.98 ", "(12.5)", "−3", "4-", "42 USD", "$ 7", "-$2", "1e3", ".5", "+2"],
            [1054.98, -12.5, -3, -4, 42, 7, -2, 1e3, 0.5, 2],
        ),
        (["1,5", "1,234", "1.000,25", "2 000"], [1.5, 1.234, 1000.25, 2000]),
        (["1,234", "12,34,567", "1'000.5"], [1234, 1234567, 1000.5]),
        (["TRUE", "false", ""], [1, 0, np.nan]),
        (["$1.50", " $-   "], [1.5, 0]),
        (["1970-01-02T00:00:00+01:00", "1970-01-02T12:00Z"], [23 / 24, 1.5]),
        (["1", "NA", "N/a", "nan", "NULL", "?", "-", "..", "***", "#DIV/0!"], [1, *[np.nan] * 9]),
        (
            ["1970-01-02", "3 Jan 1970", "Jan 4, 1970", "19700105T120000", "1970/1/6 6:00 PM"],
            [1, 2, 3, 4.5, 5.75],
        ),
        (["02/01/1970", "13/01/70", "03.01.1970 12:00"], [1, 12, 2.5]),
        (["01/02/1970", "1/13/1970"], [1, 12]),
    ],
)
def test_cells(cells, values):
    assert_array_equal(column(cells), values)


def test_options_settle_what_is_ambiguous():
    for cells, sep, option in (
        (["1,234", "5,678"], "\t", "--decimal"),
        (["1.234"], ";", "--decimal"),
        (["01/02/2024"], ",", "--date-format"),
    ):
        with pytest.raises(regress.DataError, match=f"line 2.*{option}"):
            column(cells, sep)
    assert_array_equal(column(["1,234"], "\t", decimal=","), [1.234])
    assert_array_equal(
        column(["01/02/1970", "02/02/1970 12:00"], date_format="%d/%m/%Y"), [31, 32.5]
    )
    assert_array_equal(column(["19700102"], date_format="%Y%m%d"), [1])
    assert_array_equal(
        column(["-200,0", "1,5", "none"], ";", na=("-200", "NONE")), [np.nan, 1.5, np.nan]
    )


def test_a_lone_column_of_decimal_commas_is_one_column():
    assert_array_equal(values(table_of(saved("v\n1,5\n2,25\n3,5\n")), "v"), [1.5, 2.25, 3.5])


@pytest.mark.parametrize(
    ("early", "late", "sep", "values"),
    [
        ("1.234", "1.234,5", ";", [1234, 1234.5]),
        ("7", "0,5", ",", [7, 0.5]),
        ("1,234", "0,5", "\t", [1.234, 0.5]),
        ("", "3", ",", [np.nan, 3]),
        ("02/01/1970", "13/01/1970", ",", [1, 12]),
    ],
)
def test_a_cell_far_down_decides_for_the_whole_column(early, late, sep, values, tiny_blocks):
    assert_array_equal(column([early] * 1500 + [late], sep)[[0, -1]], values)


def test_early_numbers_in_a_column_of_labels_stay_as_typed(tiny_blocks):
    table = table_of(saved("k,v\n" + "1,007\n" * 1200 + "1,bond\n" * 1300))
    assert table.profiles["v"].evidence.labels == {"007": 1200, "bond": 1300}


@pytest.mark.parametrize("blocks", ["one", "many"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2,l1,3,4\n", "line 35: this row has 5 values"),
        ("1,2,3\n", "line 35: this row has 3 values"),
        ('1,2,l1,"3\n', "line 35: a quote opens here"),
        ('1,2,"l1,3\n1,2,"l1",3\n', "line 35: a quote opens here"),
        ("1,call us,l1,3\n", 'line 35: column "x1" holds numbers, but this cell is "call us"'),
        ("1,-inf,l1,3\n", 'line 35: column "x1" holds numbers, but this cell is "-inf"'),
        ('1,"2,5",l1,3\n', 'line 35: column "x1" has "." as its decimal mark'),
    ],
)
def test_errors_give_the_physical_line(row, message, blocks, request):
    if blocks == "many":
        request.getfixturevalue("tiny_blocks")
    with pytest.raises(regress.DataError, match=message):
        regress.fit(saved(CLEAN + '\n1,2,"two\nlines",3\n' + row + BODY), "y")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (HEADER, "no rows"),
        ("a,a ,y\n1,2,3\n2,1,4\n", 'named "a"'),
        (bytes(range(256)) * 9, "binary"),
        (CLEAN + "1,2,Total,3\n", "do not add up"),
        (HEADER + TOTALS.format("Total") + BODY, "line 2: this row is called a total"),
        (
            CLEAN + TOTALS.format("Total") + "30,30,Count,30\n",
            "line 32: this row is called a total",
        ),
        ('x,y\n"1,200",12\n"2,500",26\n950,9\n"12,50",13\n', 'line 5.*"12,50"'),
        ('x,k,y\n1.125,"1,2",3\n2.375,3,4\n3.125,4,6\n', "line 2.*--decimal"),
        ("x,y\n1,5,20\n2,5,30\n", "line 2: this row has 3 values"),
        ('n,x,y\nA,1,20\n",2,30\n",3,40\nB,4,50\n', "line 3: a quote opens"),
        ("x,y\n" + "1" * 17_000_000, "longer than the limit"),
        (",".join(["y", *(f"c{i}" for i in range(20_000))]) + "\n", "limit is 20,000"),
    ],
    ids=range(14),
)
def test_unusable_files(content, message):
    with pytest.raises(regress.DataError, match=message):
        regress.fit(saved(content), "y")


def mutated(data, random, alphabet):
    data = bytearray(data)
    for _ in range(random.integers(1, 8)):
        at = random.integers(len(data) + 1)
        data[at : at + random.choice([0, 1, 1, 9, 200])] = alphabet[random.integers(len(alphabet))]
    return bytes(data)


@pytest.mark.parametrize("seed", range(4))
def test_a_mangled_file_gives_a_result_or_one_of_our_errors(seed):
    random, model = np.random.default_rng(seed), regress.fit(FRAME, "y")
    alphabet = [
        *(bytes([c]) for c in b'",;\t| \n\r\0\xe9-.e($%'),
        b"",
        b"Total",
        b"1e999",
        b"1/2/03",
        b"sep=",
        b"1e200",
    ]
    outcomes = set()
    for _ in range(100):
        path = saved(mutated(CLEAN.encode()[: random.choice([40, 120, 9999])], random, alphabet))
        for command in (lambda p: regress.fit(p, "y"), lambda p: regress.predict(model, p)):
            try:
                outcomes.add(type(command(path)))
            except regress.RegressError as error:
                outcomes.add(type(error))
    assert {regress.Result, pd.DataFrame, regress.DataError} <= outcomes


def test_durations_are_seconds_in_any_unit():
    waits = pd.to_timedelta(np.arange(5, 35), "s")
    for unit in ("s", "ns"):
        frame = pd.DataFrame({"wait": waits.as_unit(unit), "y": 2.0 * np.arange(30)})
        assert_allclose(estimates(regress.fit(frame, "y")), [-10, 2])
