"""Every row of an archive or a folder is read, or the user hears why not."""

import bz2
import gzip
import lzma
import struct
import sys
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from support import SALES, finding, linear_data

import regress_cli as regress
from regress_cli import progress

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LINES = SALES.read_bytes().splitlines(keepends=True)
HALVES = b"".join(LINES[:100]), b"".join(LINES[100:])


def long_window(text):
    """As `zstd --long=31` writes to a pipe, with no size to shrink its window to."""
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(text) + compressor.flush()


def after_a_skippable_frame(text):
    """As pzstd writes."""
    frame = zstd.compress(text)
    return struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame


@pytest.mark.parametrize(
    ("compress", "padding"),
    [
        (gzip.compress, 0),
        (gzip.compress, 512),
        (bz2.compress, 0),
        (lzma.compress, 0),
        (lzma.compress, 8),
        (zstd.compress, 0),
        (long_window, 0),
        (after_a_skippable_frame, 0),
    ],
)
def test_streams_end_to_end_are_read_whole_or_refused(compress, padding):
    first, second = (compress(half) + bytes(padding) for half in HALVES)
    Path("f").write_bytes(first + second)
    assert regress.fit("f", "sales").data.rows_read == 200
    for damaged in (b"\xff" + second[1:], second[:40] + bytes(30) + second[70:], second[:90]):
        Path("f").write_bytes(first + damaged)
        with pytest.raises(regress.DataError):
            regress.fit("f", "sales")


@pytest.mark.parametrize("name", ["more.csv", "more.txt", "more", "README.txt", "more.csv.gz"])
def test_a_zip_with_a_second_table_is_refused(name):
    with ZipFile("f.zip", "w") as archive:
        archive.write(SALES, "sales.csv")
        archive.writestr("NOTES.txt", "Sales, in thousands.\nVersion 2\nAsk us, if in doubt, why.")
    assert regress.fit("f.zip", "sales").data.rows_read == 200
    with ZipFile("f.zip", "a") as archive:
        archive.writestr(name, gzip.compress(HALVES[0]) if name.endswith("gz") else HALVES[0])
    with pytest.raises(regress.DataError, match="not one table"):
        regress.fit("f.zip", "sales")


def test_a_table_in_a_folder_that_is_not_read_is_reported():
    Path("parts").mkdir()
    for name in ("a.csv", "_b.csv", "_SUCCESS", "README.md"):
        Path("parts", name).write_bytes(HALVES[0] if name.endswith("csv") else b"Done.\n")
    found = finding(regress.fit("parts", "sales"), "rows_skipped")
    assert (found.severity, found.message) == ("warning", f"Not read: {Path('parts/_b.csv')}.")


def test_another_sheets_table_is_reported():
    with pd.ExcelWriter("f.xlsx") as book:
        for year in (2023, 2024):
            linear_data(seed=year).to_excel(book, sheet_name=str(year), index=False)
    assert finding(regress.fit("f.xlsx", "y"), "rows_skipped").message == 'Not read: sheet "2024".'
    assert "rows_skipped" not in set(regress.fit("f.xlsx", "y", sheet="2024").findings.code)


@pytest.mark.parametrize("command", ["fit", "evaluate", "diagnose", "predict"])
@pytest.mark.parametrize("change", [lambda text: text[:900], lambda text: text.replace("3", "4")])
def test_a_part_that_changes_during_the_run_is_an_error(command, change):
    Path("parts").mkdir()
    for number in range(6):
        linear_data(seed=number).to_csv(f"parts/{number}.csv", index=False)
    model, last = regress.fit("parts", "y"), Path("parts/5.csv")
    text = change(last.read_text())
    token = progress.listener.set(lambda *_: last.write_text(text))
    try:
        with pytest.raises(regress.DataError, match=r"5\.csv changed"):
            getattr(regress, command)(*(("parts", "y") if command == "fit" else (model, "parts")))
    finally:
        progress.listener.reset(token)
