"""What absorbed effects cannot tell: the rows that they fit exactly, and unconnected sets."""

import numpy as np

from regress_cli.checks.subjects import Fit, HeldOut
from regress_cli.design.connected import joins_sets, unconnected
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
    if gone.singletons:
        parts.append(f"{count(gone.singletons, 'singleton')}, each the only row with {labels}")
    if gone.zeros:
        parts.append(
            f"{count(gone.zeros, 'row')} with {labels} whose {task.response.name} is all 0"
        )
    if not parts:
        return None
    total = gone.singletons + gone.zeros
    text = f"To predict for such labels, use --model ridge --categorical {typed(*names)}."
    tip = Tip(text, {"model": "ridge", "categorical": names}, ("absorb", "se", "cluster", "hac"))
    return Draft(
        "rows_dropped",
        severity(total > _MOST * (total + task.split.training().count)),
        f"{'; and '.join(parts)}.",
        "They say nothing of the other terms. Their labels are predicted as unseen ones are.",
        tuple(names),
        tips=[tip] if total > _MANY * task.split.training().count else [],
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
        return finding if np.size(places) else None

    return scan(rows, lambda chunk: copies(chunk.places[joins_sets(design, chunk)])).then(conclude)
