"""A target of two labels, as the column that is 1 for the second of them and 0 for the first."""

from collections import Counter

from regress_cli.design.batch import Response
from regress_cli.errors import DataError
from regress_cli.expressions.labels import with_labels_found
from regress_cli.expressions.parsing import Typed
from regress_cli.expressions.tree import Call, Column, Literal
from regress_cli.read.labels import merged
from regress_cli.table.chunk import BLANK
from regress_cli.table.table import Table
from regress_cli.wording import count, listing, quoted, typed


def with_event(response: Response, table: Table, column: Column) -> Response:
    counts = table.profiles[column.name].evidence.labels or Counter()
    counts = counts if column.is_exact else merged(counts)
    if len(labels := sorted(counts.keys() - {BLANK}, key=lambda x: (x.casefold(), x))) != 2:
        some = listing((f"{quoted(x)} ({count(counts[x], 'row')})" for x in labels), most=5)
        rarest = typed(f"{column.name}={min(labels, key=counts.__getitem__, default='')}")
        raise DataError(
            f"--family binomial needs two labels, but {quoted(column.name)} has {some or 'many'}.",
            f"If one means missing, add --na {rarest}. For one label against all the others, "
            'write I(COLUMN == "label") on the left of a --formula.' * (len(labels) != 1),
        )
    other, event = (Literal(label, is_quoted=True) for label in labels)
    # A third label in new data makes 0/0, which has no value, and so is never taken for a 0.
    tree = Call("/", (Call("==", (column, event)), Call("in", (column, other, event))))
    spelled = with_labels_found(tree, table, Typed("--target", column.name))
    target = f"{column.name}[{labels[1]}]"
    return response.replace(target=target, expression=spelled, outcomes=(labels[0], labels[1]))
