"""--require and --fail-on. A gate that cannot be judged is refused, and never passes."""

import operator
from collections.abc import Collection, Iterator, Mapping

from regress_cli.checks.duplicates import MOST_SEEN
from regress_cli.checks.registry import CHECKS, NEEDS, TITLES
from regress_cli.errors import UsageError
from regress_cli.results.records import Metrics, Report, Scored
from regress_cli.spec.options import GateSpec
from regress_cli.spec.parsers import Gate
from regress_cli.wording import brief, listing, quoted

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def refuse_unchecked(gates: GateSpec, command: str, checked: Collection[str]) -> None:
    codes = gates.codes - {"warning"}
    if unknown := codes - TITLES.keys():
        raise UsageError(
            f"--fail-on: {quoted(min(unknown))} is not a finding.",
            f"Use warning, or one of {', '.join(TITLES)}.",
        )
    if unchecked := codes.difference(checked):
        code = min(unchecked)
        fully = " in full" if any(each.partial for each in CHECKS if each.code == code) else ""
        message = f"--fail-on: {command} does not check {code}{fully} here."
        raise UsageError(message, f"That needs {NEEDS[code]}.")


def failed_gates(gates: GateSpec, report: Report) -> list[str]:
    """Of several models, every one must pass."""
    refuse_unchecked(gates, report.command, report.checked or ())
    if gates.require and (report.seen_share or 0) > MOST_SEEN:
        raise UsageError(
            f"--require cannot be judged: about {report.seen_share:.0%} of these rows trained the "
            "model, which keeps too few hashes to tell which.",
            "Score rows that it has not seen, or its training file with new rows appended.",
        )
    models = report.models or (Scored("", report.metrics or {}),)
    failures = [
        f"{model.name}: {failure}" if len(models) > 1 else failure
        for gate in gates.require
        for model in models
        for failure in _failures(gate, model.metrics)
    ]
    found = [f.code for f in report.findings if not gates.codes.isdisjoint([f.code, f.severity])]
    return failures + [f"found {code}" for code in dict.fromkeys(found)]


def _failures(gate: Gate, metrics: Mapping[str, Metrics]) -> Iterator[str]:
    held_out = [name for name in ("test", "data") if name in metrics] or ["cv"]
    for name in [gate.set] if gate.set else held_out:
        if unseen := metrics.get(f"{name}_unseen"):
            if not unseen["rows"]:
                raise UsageError(
                    f"--require {quoted(gate.text)} cannot be judged: every {name} row is a copy "
                    "of a row that the model trained on.",
                    "Remove the copies.",
                )
            name += "_unseen"
        value, what = metrics.get(name, {}).get(gate.measure), f"{name}.{gate.measure}"
        if value is None:
            what = what if gate.set or name in metrics else "held-out score"
            hint = f"The scores here are for {listing(metrics)}. Name one, or hold rows out."
            if name in metrics:
                known = [measure for measure, own in metrics[name].items() if own is not None]
                hint = f"For this model, those rows have only {listing(known, len(known))}."
            raise UsageError(
                f"--require {quoted(gate.text)} cannot be computed: there is no {what}.", hint
            )
        if not _COMPARISONS[gate.comparison](value, gate.limit):
            shown = brief(value) if brief(value) != brief(gate.limit) else repr(value)
            yield f"{what} is {shown}, not {gate.comparison} {gate.limit:g}"
