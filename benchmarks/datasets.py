"""Seeded data for the benchmarks, written once into benchmarks/data."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

FOLDER = Path(__file__).parent / "data"
_ROWS_AT_ONCE, _ROWS_A_PART = 250_000, 20
_ITEMS = {"items": 2000, "many_items": 20_000}
# A worker's chance of changing firm in a year.
_MOVES = {"panel": 0.2, "still_panel": 0.004, "panel_counts": 0.2}


def table(rows: int, features: int, variant: str, seed: int) -> pa.Table:
    """Each feature correlates 0.5 with the last, and ten of them bear on y."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(features, rows))
    for index in range(1, features):
        x[index] = 0.5 * x[index - 1] + 0.75**0.5 * x[index]
    slopes = np.zeros(features)
    slopes[:: max(1, features // 10)] = np.linspace(3, 0.5, len(slopes[:: max(1, features // 10)]))
    y = 50 + slopes @ x + 2 * random.normal(size=rows)
    columns = {f"x{index}": (10 * each + 20).round(4) for index, each in enumerate(x)}
    if variant == "gaps":
        for name in list(columns)[:5]:
            columns[name] = pa.array(columns[name], mask=random.random(rows) < 0.05)
    if variant == "labels":
        for name, size in (("shop", 100), ("town", 100), ("plan", 12)):
            codes = random.integers(size, size=rows)
            columns[name] = np.char.add(name, np.arange(size).astype(str))[codes]
            y += np.sin(codes)
    if variant == "counts":
        y = random.poisson(np.exp(0.5 + 0.7 * (y - 50) / y.std()))
    if variant == "groups":
        columns["shop"] = np.char.add("s", random.integers(1000, size=rows).astype(str))
    if variant in _ITEMS:
        codes = random.integers(_ITEMS[variant], size=rows)
        columns["item"] = np.char.add("i", codes.astype(str))
        y += 2 * np.sin(codes)
    if variant in _MOVES:
        columns |= (panel := _panel(rows, _MOVES[variant], seed, random))
        effects = sum(np.sin(codes) for codes in panel.values())
        columns["x0"], y = (columns["x0"] + 5 * effects).round(4), y + 2 * effects
        if variant == "panel_counts":
            y = random.poisson(np.exp(0.5 + 0.7 * (y - 50) / y.std()))
    if variant == "dates":
        seconds = pa.array(random.integers(14 * 10**8, 17 * 10**8, rows), pa.timestamp("s"))
        columns["t"] = pyarrow.compute.strftime(seconds, "%m/%d/%Y %I:%M:%S %p")
    return pa.table(columns | {"y": y.round(4)})


def _panel(rows: int, moves: float, first: int, random: np.random.Generator) -> dict:
    """Ten years of each worker, at 5,000 firms."""
    row = np.arange(rows)
    spells = np.cumsum((row % 10 == 0) | (random.random(rows) < moves))
    firms = random.integers(5000, size=rows + 1)
    return {"worker": (first + row) // 10, "firm": firms[spells], "year": 2010 + row % 10}


def dataset(rows: int, features: int, variant: str = "") -> Path:
    """Variants: those of `table`, commas, gzip, parquet and parts. "ames" is not generated."""
    if variant == "ames":
        return FOLDER / "AmesHousing.txt"
    suffix = {"gzip": ".csv.gz", "parquet": ".parquet", "parts": ""}.get(variant, ".csv")
    path = FOLDER / f"{rows}x{features}{variant}{suffix}"
    if path.exists():
        return path
    FOLDER.mkdir(exist_ok=True)
    draft = path.with_name("draft")
    if variant == "parquet":
        pyarrow.parquet.write_table(pyarrow.csv.read_csv(dataset(rows, features)), draft)
    elif variant == "gzip":
        with dataset(rows, features).open("rb") as plain, gzip.open(draft, "wb", 4) as packed:
            shutil.copyfileobj(plain, packed)
    elif variant == "parts":
        header, *lines = dataset(rows, features).read_text().splitlines(keepends=True)
        draft.mkdir()
        for start in range(0, rows, _ROWS_A_PART):
            own = lines[start : start + _ROWS_A_PART]
            (draft / f"{start}.csv").write_text(header + "".join(own))
    elif variant == "commas":
        draft.write_bytes(
            dataset(rows, features).read_bytes().translate(bytes.maketrans(b",.", b";,"))
        )
    else:
        with draft.open("wb") as stream:
            for start in range(0, rows, _ROWS_AT_ONCE):
                part = table(min(_ROWS_AT_ONCE, rows - start), features, variant, seed=start)
                stream.write(b"" if start else ",".join(part.column_names).encode() + b"\n")
                options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
                pyarrow.csv.write_csv(part, stream, options)
    return draft.rename(path)
