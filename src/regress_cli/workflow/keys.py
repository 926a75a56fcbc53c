"""The columns that say which rows go together, as a number for each row."""

from collections.abc import Collection, Iterable

import numpy as np

from regress_cli.estimators.task import Keys
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.totals import ranked
from regress_cli.read.labels import label_key
from regress_cli.table.keys import label_keys
from regress_cli.table.scan import Scan, by_name, combined
from regress_cli.table.table import Table
from regress_cli.workflow.naming import Named


def reading_keys(table: Table, named: Named) -> Scan[Keys]:
    def keys(of_split: dict[str, Floats], codes: dict[str, Ints]) -> Keys:
        clusters, absorbed = (
            {n: codes[n] for n in own} for own in (named.clusters, named.absorbed)
        )
        return Keys(of_split, clusters, absorbed)

    of_split = by_name({role: table.keys(name) for role, name in named.split_keys.items()})
    return combined(
        keys, of_split, coding(table, {*named.clusters, *named.absorbed}, named.unmerged)
    )


def coding(table: Table, names: Iterable[str], unmerged: Collection[str]) -> Scan[dict[str, Ints]]:
    """Labels count as one where a design would take them for one. Gaps have a code too."""

    def keys(name: str) -> Scan[Floats]:
        is_merged = table.profiles[name].kind == "text" and name not in unmerged
        return label_keys(name, label_key) if is_merged else table.keys(name)

    return by_name({name: keys(name).then(_codes) for name in names})


def _codes(keys: Floats) -> Ints:
    if (are_gaps := ~np.isfinite(keys)).any():
        keys = np.where(are_gaps, keys.max(initial=0, where=~are_gaps) + 1, keys)
    return ranked(keys)[1].astype(np.int32)
