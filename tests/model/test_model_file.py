"""The model file: nothing but a model is ever loaded or replaced."""

import json
import pickle
from base64 import b64encode
from pathlib import Path

import numpy as np
import pytest
from support import SALES, linear_data

import regress_cli as regress


def test_a_model_holds_no_rows_and_stops_growing_with_them():
    for rows in (90_000, 200_000):
        frame = linear_data(rows)
        regress.fit(frame, "y", model="ridge", alpha=1, out=f"{rows}.joblib")
        assert not any(
            repr(value).encode() in Path(f"{rows}.joblib").read_bytes() for value in frame.y[:200]
        )
    assert Path("200000.joblib").stat().st_size < 1.01 * Path("90000.joblib").stat().st_size < 1e6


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


def test_large_arrays_are_packed_in_the_file_and_plain_in_an_export():
    frame = linear_data(600, 120)
    fitted = regress.fit(frame, "y", out="m.joblib")
    fitted.save("m.json")
    assert json.loads(Path("m.json").read_text())["model"]["slopes"] == list(
        fitted.coefficients.estimate[1:]
    )
    assert (
        b64encode(fitted.coefficients.estimate[1:].to_numpy("<f8").tobytes())
        in Path("m.joblib").read_bytes()
    )
    packed, plain = (regress.predict(name, frame, interval=0.9) for name in ("m.joblib", "m.json"))
    assert packed.equals(plain)


def test_a_field_from_a_later_release_is_refused():
    regress.fit(SALES, "sales", out="m.json")
    document = json.loads(Path("m.json").read_text())
    document["model"]["response"]["censoring"] = "tv"
    Path("m.json").write_text(json.dumps(document))
    with pytest.raises(regress.DataError, match="censoring"):
        regress.load("m.json")


def test_nothing_is_computed_from_the_stored_report():
    frame = linear_data(features=8).assign(y=lambda f: f.y + f.x0 * f.x1 / 10, z=lambda f: 2 * f.x3)
    regress.fit(frame, "y", out="m.json", confidence=0.8)
    document = json.loads(Path("m.json").read_text())
    document["report"] |= {"coefficients": None, "inference": None, "findings": []}
    document["report"]["data"] |= {"columns": [], "train_rows": None}
    document["report"]["model"]["confidence"] = 0.1
    Path("bare.json").write_text(json.dumps(document))
    whole, bare = (regress.diagnose(name, frame) for name in ("m.json", "bare.json"))
    assert {"nonlinearity", "aliased_term"} <= set(whole.findings.code)
    assert bare.findings.equals(whole.findings)
    assert bare.metrics.equals(whole.metrics)
