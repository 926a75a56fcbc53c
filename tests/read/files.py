"""A clean table, and ways to save and read variants of it."""

import csv
import io
from pathlib import Path

from numpy.testing import assert_allclose
from support import estimates, linear_data

import regress_cli as regress
from regress_cli.read.profile import TypeHints
from regress_cli.read.source import open_source
from regress_cli.spec.options import FileSpec
from regress_cli.table.loading import LocalExecutor, read_table

FRAME = linear_data(30, 2, labels=3).round(2)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
TOTALS = f"{FRAME.x0.sum():.2f},{FRAME.x1.sum():.2f},{{}},{FRAME.y.sum():.2f}\n"


def saved(content, name="f.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def table_of(path, **options):
    return read_table(
        open_source(path, FileSpec(**options)),
        TypeHints(used=frozenset("v")),
        LocalExecutor(2, 1e9),
    )


def values(table, name):
    return table.reduce("Reading", table.keys(name))


def column(cells, sep=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows([["k", "v"], *(["k", cell] for cell in cells)])
    table = table_of(saved(text.getvalue()), **options)
    table.check_cells(["v"])
    return values(table, "v")


def assert_like_clean(path, **options):
    result = regress.fit(path, "y", **options)
    assert result.data.rows_read == len(FRAME)
    assert_allclose(estimates(result), estimates(regress.fit(FRAME, "y")), 1e-12)
    return result
