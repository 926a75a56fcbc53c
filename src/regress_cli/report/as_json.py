"""A report as the JSON document that scripts parse."""

from typing import Any

import msgspec

from regress_cli.model.arrays import to_json
from regress_cli.results.records import Report
from regress_cli.spec.metrics import SETS

SCHEMA = 1

_METRICS = dict.fromkeys(SETS)
_RESIDUALS = dict.fromkeys(["train", "test", "data"])


def as_dict(report: Report) -> dict[str, Any]:
    """A section that does not apply is absent. Within a section, such a field is null."""
    sections = msgspec.json.decode(to_json(report.replace(charts=())))
    document: dict[str, Any] = {"schema": SCHEMA, **_present(sections)}
    if "groups" in document:
        document["groups"] = [
            {"name": each["name"]} | _present(each) for each in document["groups"]
        ]
    for holder in (document, *document.get("models", ()), *document.get("groups", ())):
        for name, fields in (("metrics", _METRICS), ("residuals", _RESIDUALS)):
            if name in holder:
                holder[name] = fields | holder[name]
    return document


def _present(sections: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in sections.items() if each is not None and name != "charts"}


def as_json(report: Report) -> bytes:
    return msgspec.json.format(to_json(as_dict(report)), indent=2) + b"\n"
