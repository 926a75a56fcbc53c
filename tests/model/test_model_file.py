"""The model file: nothing but a model is ever loaded or replaced."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import SALES, linear_data

import regress_cli as regress


def test_a_model_holds_no_rows_and_does_not_grow_with_them():
    for rows in (2000, 20_000):
        frame = linear_data(rows)
        regress.fit(frame, "y", model="ridge", alpha=1, out=f"{rows}.joblib")
        assert not any(
            repr(value).encode() in Path(f"{rows}.joblib").read_bytes() for value in frame.y[:200]
        )
    assert Path("20000.joblib").stat().st_size < 1.05 * Path("2000.joblib").stat().st_size


class Touch:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda good: pickle.dumps(Touch()), "not a model"),
        (lambda good: good[:-1] + b"0" + pickle.dumps(Touch(), 2), "not a model"),
        (lambda good: good[:300], "cut short"),
        (lambda good: b"", "not a model"),
        (lambda good: good.replace(b'"version":2', b'"version":9'), "newer regress"),
        (lambda good: good.replace(b'"seed":42', b'"seed":43'), "checksum"),
    ],
)
def test_a_foreign_damaged_or_newer_file_is_refused_unrun(change, message):
    regress.fit(SALES, "sales", out="m.joblib")
    Path("m.joblib").write_bytes(change(Path("m.joblib").read_bytes()))
    with pytest.raises(regress.DataError, match=rf"^m\.joblib .*{message}"):
        regress.load("m.joblib")
    assert not Path("ran").exists()


def paths_in(value, path=()):
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:3])
        if isinstance(value, list)
        else ()
    )
    for key, inner in items:
        yield (*path, key)
        yield from paths_in(inner, (*path, key))


@pytest.mark.parametrize(
    "options",
    [{"formula": "sales ~ tv * region + log(print)"}, {"target": "sales", "model": "lasso"}],
)
def test_a_mangled_model_gives_a_result_or_one_of_our_errors(options):
    regress.fit(SALES, out="good.json", **options)
    good, random, outcomes = Path("good.json").read_text(), np.random.default_rng(0), set()
    paths = list(paths_in(json.loads(good)))
    values = [None, -1, 0, 10**12, "", "x", [], {}, 0.5, [0], True]
    for _ in range(400):
        holder = document = json.loads(good)
        *steps, last = paths[random.integers(len(paths))]
        for step in steps:
            holder = holder[step]
        holder[last] = values[random.integers(len(values))]
        Path("m.json").write_text(json.dumps(document))
        try:
            outcomes.add(type(repr(regress.load("m.json"))))
            regress.predict("m.json", SALES, interval=0.9, explain=True)
        except regress.RegressError as error:
            outcomes.add(type(error))
    assert {str, regress.DataError} <= outcomes


def test_a_model_never_replaces_another_kind_of_file():
    Path("notes.txt").write_text("mine")
    with pytest.raises(regress.UsageError, match="not a regress model"):
        regress.fit(SALES, "sales", out="notes.txt")
    assert Path("notes.txt").read_text() == "mine"
