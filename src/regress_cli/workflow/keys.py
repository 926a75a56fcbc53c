"""The columns that say which rows go together, as a number for each row."""

from collections.abc import Collection, Iterable

from regress_cli.estimators.task import Keys
from regress_cli.linalg import Floats, Ints
from regress_cli.read.labels import label_key
from regress_cli.table.keys import label_codes, number_codes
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

    def codes(name: str) -> Scan[Ints]:
        if table.profiles[name].kind != "text":
            return number_codes(name)
        return label_codes(name, str if name in unmerged else label_key)

    return by_name({name: codes(name) for name in names})
