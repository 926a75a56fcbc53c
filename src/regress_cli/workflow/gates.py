"""--require and --fail-on."""

import operator
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from regress_cli.errors import UsageError
from regress_cli.results.findings import FROM_DIAGNOSE_ONLY, TITLES
from regress_cli.results.records import Metrics, Report, Scored
from regress_cli.spec.options import GateOptions
from regress_cli.wording import brief, listing, quoted

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_GATE = re.compile(
    r"(?:(train|test|cv|data|baseline)\.)?(r2|mae|mse|rmse|coverage|rows)"
    r"([<>]=?)([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?)"
)


@dataclass(frozen=True)
class Gate:
    text: str
    set: str | None
    metric: str
    comparison: str
    limit: float

    def failures(self, metrics: Mapping[str, Metrics]) -> Iterator[str]:
        held_out = [name for name in ("test", "data") if name in metrics] or ["cv"]
        for name in [self.set] if self.set else held_out:
            value = getattr(metrics.get(name), self.metric, None)
            if value is None:
                what = f"{name}.{self.metric}" if self.set or name in metrics else "held-out score"
                raise UsageError(
                    f"--require {quoted(self.text)} cannot be computed: there is no {what}.",
                    f"The scores here are for {listing(metrics)}. Name one, or hold rows out.",
                )
            if not _COMPARISONS[self.comparison](value, self.limit):
                shown = brief(value) if brief(value) != brief(self.limit) else repr(value)
                yield f"{name}.{self.metric} is {shown}, not {self.comparison} {self.limit:g}"


def parse_gates(options: GateOptions) -> list[Gate]:
    gates = []
    for text in options.require:
        if not (found := _GATE.fullmatch("".join(text.lower().split()))):
            raise UsageError(
                f"--require cannot read {quoted(text)}.",
                "Quote it, as 'r2>=0.8' or 'cv.rmse<2', on r2, mae, mse, rmse or coverage.",
            )
        gates.append(Gate(text, found[1], found[2], found[3], float(found[4])))
    return gates


def _codes(options: GateOptions) -> set[str]:
    return {code.strip() for text in options.fail_on for code in text.split(",")}


def check_gates(options: GateOptions, command: str) -> None:
    parse_gates(options)
    if command != "diagnose" and (unchecked := _codes(options) & FROM_DIAGNOSE_ONLY):
        raise UsageError(
            f"--fail-on: {command} does not check {min(unchecked)}.", "regress diagnose does."
        )
    if unknown := _codes(options) - {"warning", *TITLES}:
        raise UsageError(
            f"--fail-on: {quoted(min(unknown))} is not a finding.",
            f"Use warning, or one of {', '.join(TITLES)}.",
        )


def failed_gates(options: GateOptions, report: Report) -> list[str]:
    """Of several models, every one must pass."""
    models = report.models or (Scored("", report.metrics or {}),)
    failures = [
        f"{model.name}: {failure}" if models[1:] else failure
        for gate in parse_gates(options)
        for model in models
        for failure in gate.failures(model.metrics)
    ]
    codes = _codes(options)
    hit = [f.code for f in report.findings if f.code in codes or f.severity in codes]
    return failures + [f"found {code}" for code in dict.fromkeys(hit)]
