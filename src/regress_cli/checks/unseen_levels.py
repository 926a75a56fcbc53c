"""Labels that training never saw."""

import numpy as np

from regress_cli.checks.subjects import HeldOut
from regress_cli.design.unseen import spell_unseen, unseen_in
from regress_cli.linalg import Ints
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.table.places import lines_of
from regress_cli.table.scan import Scan, scan
from regress_cli.wording import count

# Of the rows.
_MANY = 0.05


def check(held: HeldOut) -> Scan[Finding | None] | None:
    design, rows = held.design, held.split.held_out
    if not design.labels:
        return None

    def conclude(found: list[tuple[Ints, set[tuple[str, str]]]]) -> Finding | None:
        places = np.concatenate([places for places, _ in found])
        if not len(places):
            return None
        labels = sorted({pair for _, pairs in found for pair in pairs})
        some, examples = count(len(places), "held-out row"), spell_unseen(design, labels)
        return Finding(
            "unseen_level",
            severity(len(places) > max(2, _MANY * rows.count)),
            f"{some} with a label that training never saw: {examples}.",
            "Each gets its column's average effect.",
            tuple(dict.fromkeys(name for name, _ in labels)),
            lines_of(places[:MOST_LINES]),
        )

    return scan(rows, lambda chunk: [unseen_in(design, chunk)]).then(conclude)
