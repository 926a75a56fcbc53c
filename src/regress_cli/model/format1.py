"""Format 1, which release 1.0 wrote, as today's records."""

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import msgspec
import numpy as np

from regress_cli.design.design import Design
from regress_cli.design.factors import PARTS, Input
from regress_cli.design.terms import Product, terms_of
from regress_cli.model.arrays import to_array
from regress_cli.model.schema import Model, Saved
from regress_cli.results.records import Report

_LASTING = {
    *("target_leak", "aliased_term", "too_few_rows"),
    *("similar_labels", "all_terms_zero", "not_converged"),
}


def migrate(document: bytes | msgspec.Raw) -> Saved:
    old = msgspec.json.decode(document)
    report = msgspec.convert(old["report"], Report)
    settings, response, predictor = old["settings"], old["response"], old["predictor"]
    from_workbook = report.data.format.startswith("workbook")
    design = _design(predictor["blueprint"], from_workbook)
    is_exact_ols = old["candidate"]["model"] == "ols" and report.inference is not None
    model = {
        "estimator": old["candidate"]
        | {"quantile": settings["quantile"], "scaled": settings["scale"]},
        "design": design,
        "response": {
            "target": response["target"],
            "transform": "log" if response["log"] else "identity",
            "weights": response["weights"],
        },
        **{name: predictor[name] for name in ("centre", "level", "slopes", "smearing")},
        "sds": old["scales"] if settings["scale"] else _sds(report, design),
        "intervals": _intervals(old["analytic"], old["conformal"]),
        "confidence": old["report"]["model"]["confidence"],
        "se": old["report"]["inference"]["se"] if is_exact_ols else None,
        "provenance": _provenance(old["provenance"], from_workbook) | _training_file(report),
        "findings": [each for each in report.findings if each.code in _LASTING],
    }
    migrated = msgspec.convert(model, Model, dec_hook=to_array)
    figures = {"rows": migrated.provenance.train_rows}
    figures |= {"smearing": predictor["smearing"]} if response["log"] else {}
    return Saved(migrated, report.replace(model=report.model and report.model.replace(**figures)))


def _provenance(provenance: dict[str, Any], from_workbook: bool) -> dict[str, Any]:
    """It kept the least few hashes of the training rows, in the fingerprint's columns."""
    packed = b"".join(int(each, 16).to_bytes(8, "little") for each in provenance.pop("landmarks"))
    seen = {"key": {"exact": provenance["hashed"]}, "packed": packed, "is_sample": True}
    keys = {name: _reading(each, np.inf, False) for name, each in provenance["keys"].items()}
    target = _reading({"kind": "number"}, abs(provenance["target_mean"]), from_workbook)
    clusters = [name for name in keys if name not in (provenance["group"], provenance["time"])]
    columns = {"keys": keys, "clusters": clusters, "target": target}
    return provenance | columns | {"seen": seen if packed else None}


def _reading(old: dict[str, Any], size: float, from_workbook: bool) -> dict[str, Any]:
    """Offsets were dropped, 69 was 1969 and 68 was 2068, and a workbook's 43% was 0.43.

    Which columns had percents was not kept. Their values, of at most `size`, are small.
    """
    if old["kind"] == "date":
        return old | {"century": 1969, "ignores_offsets": True}
    return old | {"percent": -2} if from_workbook and size <= 10 else dict(old)


def _design(blueprint: dict[str, Any], from_workbook: bool = False) -> Design:
    """It had a list of variables, and effects made of (variable's index, power) pairs."""
    variables = dict(enumerate(blueprint["variables"]))
    effects = [
        {"type": "product", "factors": [_factor(variables[index], power) for index, power in pairs]}
        for pairs in blueprint["effects"]
    ]
    inputs = [{k: v for k, v in each.items() if v is not None} for each in blueprint["inputs"]]
    for each in inputs:
        size = max(-each.get("low", -np.inf), each.get("high", np.inf))
        each["reading"] = _reading(each["reading"], size, from_workbook)
    return Design(
        msgspec.convert(inputs, tuple[Input, ...]),
        terms_of(_coded(msgspec.convert(effects, list[Product]), blueprint["intercept"])),
        bool(blueprint["intercept"]),
    )


def _coded(effects: list[Product], intercept: bool) -> Iterator[Product]:
    """Labels lost their reference only if the rest of the effect was itself an effect."""
    present = {effect.factors for effect in effects} | ({()} if intercept else set())
    for effect in effects:
        rests = {f.name: tuple(each for each in effect.factors if each != f) for f in effect.labels}
        yield effect.replace(full=tuple(name for name in rests if rests[name] not in present))
        present |= {()} & set(rests.values())


def _factor(variable: dict[str, Any], power: int) -> dict[str, Any]:
    transform = variable["transform"]
    if transform == "labels" or transform in PARTS:
        kept = {name: variable[name] for name in ("column", "levels", "counts", "reference")}
        return {
            "type": "labels",
            "part": None if transform == "labels" else transform,
            "is_exact": True,
            **kept,
        }
    kept = {"column": variable["column"], "shift": variable["shift"], "power": power}
    return {"type": "number", "function": None if transform == "none" else transform, **kept}


def _intervals(analytic: dict[str, Any] | None, conformal: dict[str, Any] | None) -> Any:
    if analytic is None:
        return conformal and {"conformal": {"bands": [conformal]}}
    triangle = [value for row in analytic["root"] for value in row]
    kept = {name: analytic[name] for name in ("sigma", "df", "df_of_mean")}
    return {"analytic": {"triangle": triangle, "columns": analytic["terms"], **kept}}


def _sds(report: Report, design: Design) -> list[float]:
    """Without a scaler, only the report had them."""
    rows = report.coefficients or ()
    sds = {row.term: (row.standardized or 0) / row.estimate for row in rows if row.estimate}
    return [sds.get(name, 0.0) for name in design.names]


def _training_file(report: Report) -> dict[str, Any]:
    data = report.data
    aside = {name for f in report.findings if f.code == "column_set_aside" for name in f.columns}
    return {
        "columns": [column.name for column in data.columns],
        "uses_all_features": all(c.role != "unused" or c.name in aside for c in data.columns),
        "train_rows": data.rows_used if report.model and report.model.refit else data.train_rows,
        "files": [{"name": data.source}],
    }


class _Pickled(dict[str, Any]):
    """A record from a Pipeline that a user pickled under release 1.0, as its JSON would be."""

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.update(fields)


def migrate_features(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a pickled Features step, if they are of that release."""
    migrated = {k: _design(v) if isinstance(v, _Pickled) else v for k, v in state.items()}
    return {"design_" if name == "blueprint_" else name: each for name, each in migrated.items()}


def adopt_pickled_names() -> None:
    """Such a pickle names these classes, by modules that are gone."""
    for name, classes in {
        "regress_cli.features.blueprint": ["Blueprint"],
        "regress_cli.features.variables": ["Input", "Variable"],
        "regress_cli.tables.profile": ["Reading"],
    }.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(dict.fromkeys(classes, _Pickled))
