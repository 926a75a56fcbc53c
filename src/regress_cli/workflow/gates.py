"""--require and --fail-on."""

import operator
from collections.abc import Iterator, Mapping

from regress_cli.errors import UsageError
from regress_cli.results.findings import FROM_DIAGNOSE_ONLY, TITLES
from regress_cli.results.records import Metrics, Report, Scored
from regress_cli.spec.options import GateSpec
from regress_cli.spec.parsers import Gate
from regress_cli.wording import brief, listing, quoted

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def _failures(gate: Gate, metrics: Mapping[str, Metrics]) -> Iterator[str]:
    held_out = [name for name in ("test", "data") if name in metrics] or ["cv"]
    for name in [gate.set] if gate.set else held_out:
        value = getattr(metrics.get(name), gate.measure, None)
        if value is None:
            what = f"{name}.{gate.measure}" if gate.set or name in metrics else "held-out score"
            raise UsageError(
                f"--require {quoted(gate.text)} cannot be computed: there is no {what}.",
                f"The scores here are for {listing(metrics)}. Name one, or hold rows out.",
            )
        if not _COMPARISONS[gate.comparison](value, gate.limit):
            shown = brief(value) if brief(value) != brief(gate.limit) else repr(value)
            yield f"{name}.{gate.measure} is {shown}, not {gate.comparison} {gate.limit:g}"


def check_gates(options: GateSpec, command: str) -> None:
    if command != "diagnose" and (unchecked := options.codes & FROM_DIAGNOSE_ONLY):
        raise UsageError(
            f"--fail-on: {command} does not check {min(unchecked)}.", "regress diagnose does."
        )
    if unknown := options.codes - {"warning", *TITLES}:
        raise UsageError(
            f"--fail-on: {quoted(min(unknown))} is not a finding.",
            f"Use warning, or one of {', '.join(TITLES)}.",
        )


def failed_gates(options: GateSpec, report: Report) -> list[str]:
    """Of several models, every one must pass."""
    models = report.models or (Scored("", report.metrics or {}),)
    failures = [
        f"{model.name}: {failure}" if models[1:] else failure
        for gate in options.require
        for model in models
        for failure in _failures(gate, model.metrics)
    ]
    codes = options.codes
    hit = [f.code for f in report.findings if f.code in codes or f.severity in codes]
    return failures + [f"found {code}" for code in dict.fromkeys(hit)]
