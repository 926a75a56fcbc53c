"""Quantities that were left as text, and the cells that --numeric took for gaps."""

from regress_cli.checks.subjects import ChosenColumns, Screened, Verdict
from regress_cli.read.deciding import looks_like_quantities
from regress_cli.read.profile import Profile
from regress_cli.read.spelling import DURATIONS, Form
from regress_cli.results.findings import Finding, severity
from regress_cli.table.places import lines_of
from regress_cli.wording import count, listing, quoted, typed

# As labels, a quantity with more values than this is surely a mistake.
_MANY_VALUES = 20


def left_as_text(chosen: ChosenColumns) -> Verdict:
    profiles = (each for each in chosen.candidates if each.kind == "text")
    sizes = {labels.column: len(labels.levels) for labels in chosen.labels}
    return Verdict(
        tuple(
            Finding(
                "mixed_units",
                severity(sizes.get(each.name, 0) > _MANY_VALUES),
                f"{each.name} is read as text, since it mixes {listing(_contents(each))}.",
                "To read its commonest unit, and the rest as gaps, add "
                f"--numeric {typed(each.name)}.",
                (each.name,),
            )
            for each in profiles
            if looks_like_quantities(each.evidence)
        )
    )


def _contents(profile: Profile) -> list[str]:
    evidence = profile.evidence
    kinds = [f"{unit} ({count(rows, 'row')})" for unit, rows in evidence.units.distinct[:4]]
    if multiplied := evidence.units.only_multiplied:
        kinds.append(f"K, M or B ({count(multiplied, 'row')})")
    if timed := evidence.count(*DURATIONS):
        kinds.append(f"durations ({count(timed, 'row')})")
    kinds += ["bare numbers"] if len(kinds) + bool(evidence.count(Form.WORD)) < 2 else []
    if word := evidence.earliest(Form.WORD):
        kinds.append(
            f"words such as {quoted(word.text)} ({count(evidence.count(Form.WORD), 'row')})"
        )
    return kinds


def taken_for_gaps(screened: Screened) -> Verdict:
    profiles = (screened.table.profiles[name] for name in screened.numbers)
    return Verdict(
        tuple(
            Finding(
                "mixed_units",
                "note",
                f"In {each.name}, --numeric reads {count(each.evidence.odd, 'cell')} as missing, "
                f"such as {quoted(cell.text)} on {screened.table.places.briefly(cell.place)}.",
                columns=(each.name,),
                lines=lines_of([cell.place]),
            )
            for each in profiles
            if each.reading.is_lenient and (cell := each.evidence.first_odd)
        )
    )
