"""A table with a column for each of some expressions."""

from collections.abc import Mapping
from functools import partial

from regress_cli.expressions.evaluation import with_derived
from regress_cli.expressions.lags import Lagged
from regress_cli.expressions.tree import Node
from regress_cli.table.profiling import number_profile
from regress_cli.table.scan import copies, joined, scan
from regress_cli.table.table import Table


def derive(table: Table, trees: Mapping[str, Node], lagged: Lagged | None = None) -> Table:
    """`lagged` has every lag that the trees need, for these rows and perhaps for others."""
    if not trees:
        return table
    if lagged and len(lagged.places) == table.rows:
        table = table.with_numbers(lagged.columns)
    elif lagged:
        gathering = scan(None, lambda chunk: copies(chunk.places))
        table = table.with_numbers(lagged.at(joined(table.reduce("Lagging", gathering))[0]))
    at_hand = lagged.columns if lagged else {}
    worked_out = {name: tree for name, tree in trees.items() if name not in at_hand}
    table = table.changed(partial(with_derived, trees=worked_out))
    return table.profiled({name: number_profile(name) for name in trees})
