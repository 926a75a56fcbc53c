"""What absorbed effects cannot tell: the rows that they fit exactly, and unconnected sets."""

from regress_cli.checks.subjects import Fit, HeldOut
from regress_cli.design.connected import count_sets, joins_sets, unconnected
from regress_cli.errors import Tip
from regress_cli.linalg import Ints
from regress_cli.results.findings import MOST_LINES, Draft, Finding, severity
from regress_cli.table.places import lines_of
from regress_cli.table.scan import Scan, copies, joined, scan
from regress_cli.wording import count, listing, typed

# Of the rows.
_MANY, _MOST = 0.05, 0.2


def dropped_rows(fit: Fit) -> Finding | None:
    task = fit.fitted.problem.task
    gone, names = task.pruned, [each.column for each in task.design.absorbed]
    labels, parts = f"a label of {listing(names, last='or')}", []
    advice = ["They say nothing of the other terms, so the coefficients are fitted without them."]
    if gone.singletons:
        parts.append(f"{count(gone.singletons, 'singleton')}, each the only row with {labels}")
        advice.append("A singleton's label gets the average effect.")
    if gone.zeros:
        parts.append(
            f"{count(gone.zeros, 'row')} with {labels} whose {task.response.name} is all 0"
        )
        advice.append("A label of zeros gets the lowest effect.")
    if not parts:
        return None
    total = gone.singletons + gone.zeros
    text = f"To predict better for them, use --model ridge --categorical {typed(*names)}."
    tip = Tip(text, {"model": "ridge", "categorical": names}, ("absorb", "se", "cluster", "hac"))
    return Draft(
        "rows_dropped",
        severity(total > _MOST * (total + task.split.training().count)),
        f"{'; and '.join(parts)}.",
        " ".join(advice),
        tuple(names),
        tips=[tip] if total > _MANY * task.split.training().count else [],
    )


def unconnected_sets(fit: Fit) -> Finding | None:
    if not (pairs := list(unconnected(fit.fitted.whole.design))):
        return None
    sets = (f"{a.column} and {b.column} fall into {count_sets(a, b):,}" for a, b in pairs)
    return Finding(
        "aliased_term",
        "note",
        f"{'; '.join(sets)} sets that no row links.",
        "The coefficients are unaffected. A prediction that joins two sets is flagged.",
        tuple(dict.fromkeys(each.column for pair in pairs for each in pair)),
    )


def joined_sets(held: HeldOut) -> Scan[Finding | None] | None:
    design, rows = held.design, held.split.held_out
    if not (pairs := list(unconnected(design))):
        return None

    def conclude(pieces: list[list[Ints]]) -> Finding | None:
        (places,) = joined(pieces)
        columns = tuple(dict.fromkeys(each.column for pair in pairs for each in pair))
        finding = Finding(
            "unseen_level",
            severity(len(places) > max(2, _MANY * rows.count)),
            f"{count(len(places), 'held-out row')} with labels of {listing(columns)} that no "
            "chain of training rows links.",
            "The sum of those effects is arbitrary, and so is such a row's prediction.",
            columns,
            lines_of(places[:MOST_LINES]),
        )
        return finding if len(places) else None

    return scan(rows, lambda chunk: copies(chunk.places[joins_sets(design, chunk)])).then(conclude)
