"""An expression as SQL, which is NULL wherever `predict` has no value for it."""

from collections.abc import Sequence

from regress_cli.design.sql_cells import SqlCells, literal, string
from regress_cli.errors import UsageError
from regress_cli.expressions.functions import CALENDAR, OPERATIONS, truth
from regress_cli.expressions.tree import Call, Column, Lag, Literal, Node, Timeline, walk, written
from regress_cli.read.labels import answers, label_key
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.table.timeline import TOLERANCE
from regress_cli.wording import quoted

# The table of distinct times that a query joins, if their steps are uneven.
STEPS = "steps"


class SqlExpressions(Record, frozen=True):
    cells: SqlCells

    def value(self, node: Node) -> str:
        match node:
            case Literal(value=value):
                return literal(value or 0.0)
            case Column():
                return self.cells.number(node)
            case Lag():
                return self._lag(node)
        text = self._call(node)
        if len(text) > limits.SQL_CHARACTERS:
            raise UsageError(f"{quoted(written(node))} is too deeply nested to be written as SQL.")
        return text

    def has_gap(self, node: Node) -> str:
        """Whether any cell that it reads is a gap."""
        columns = dict.fromkeys(each for each in walk(node) if isinstance(each, Column))
        return " OR ".join(map(self.cells.is_gap, columns)) or "1 = 0"

    def _call(self, call: Call) -> str:
        function, (first, *others) = call.function, call.arguments
        if isinstance(first, Column) and function in CALENDAR:
            return f"(1e0 * {self.cells.part(first, function)})"
        if isinstance(first, Column) and first.is_text:
            return self._of_labels(function, first, others)
        values = [self.value(each) for each in call.arguments]
        if call.of_dates:
            values = [f"ROUND({each} * 86400)" for each in values]
        if function in ("in", "is"):
            test = truth(f"{values[0]} IN ({', '.join(values[1:])})")
            return test if function == "in" else f"COALESCE({test}, 0)"
        if function == "^" and isinstance(others[0], Literal) and others[0].text.isdigit():
            return f"POWER({values[0]}, {values[1]})"
        template = OPERATIONS[function].sql
        return template.format(values[0]) if len(values) == 1 else _paired(template, values)

    def _of_labels(self, function: str, column: Column, others: Sequence[Node]) -> str:
        gap = self.cells.is_gap(column)
        if function == "missing":
            return truth(gap)
        if isinstance(other := others[0], Column):
            fold = "{}" if column.is_exact else "LOWER({})"
            test = " = ".join(fold.format(self.cells.text(each)) for each in (column, other))
            gap += f" OR {self.cells.is_gap(other)}"
        else:
            labels = (each for each in others if isinstance(each, Literal))
            test = " OR ".join(self._is_label(column, each) for each in labels)
        if function == "is":
            return f"COALESCE({truth(test)}, 0)"
        test = f"NOT ({test})" if function == "!=" else f"({test})"
        return f"CASE WHEN NOT ({gap}) THEN {truth(test)} END"

    def _is_label(self, column: Column, label: Literal) -> str:
        text = label.text.strip()
        if column.is_exact:
            return f"{self.cells.text(column)} = {string(text)}"
        ignores_case = label_key(text) == label_key(text.swapcase())
        return self.cells.is_among(column, [text, *label.spellings, *answers([text])], ignores_case)

    def _lag(self, lag: Lag) -> str:
        timeline = lag.timeline
        assert timeline
        keys = [
            self.cells.text(each) if each.is_text else self.cells.number(each)
            for each in timeline.series
        ]
        keys = [
            f"LOWER({key})" if each.is_text and not each.is_exact else key
            for each, key in zip(timeline.series, keys, strict=True)
        ]
        partition = f"PARTITION BY {', '.join(keys)} " if keys else ""
        far, near = (literal(lag.steps + side * 2 * TOLERANCE) for side in (1, -1))
        window = (
            f"{partition}ORDER BY {self._position(timeline)} "
            f"RANGE BETWEEN {far} PRECEDING AND {near} PRECEDING"
        )
        gap = " OR ".join(map(self.cells.is_gap, (timeline.time, *timeline.series)))
        return f"CASE WHEN NOT ({gap}) THEN MAX({self.value(lag.of)}) OVER ({window}) END"

    def _position(self, timeline: Timeline) -> str:
        time, spacing = timeline.time, timeline.spacing
        if not spacing:
            return f"{STEPS}.step"
        units = self.cells.number(time)
        if spacing.in_months:
            units = f"(12 * {self.cells.part(time, 'year')} + {self.cells.part(time, 'month')})"
        return f"{units} / {literal(spacing.size)}"

    def joining_steps(self, timeline: Timeline, source: str) -> str:
        """What follows FROM `source`, to number the distinct times."""
        time = self.cells.number(timeline.time)
        return (
            "\nLEFT JOIN (\n  SELECT moment, 1e0 * ROW_NUMBER() OVER (ORDER BY moment) AS step\n"
            f"  FROM (SELECT DISTINCT {time} AS moment FROM {source}) AS moments\n"
            f"  WHERE moment IS NOT NULL\n) AS {STEPS} ON {STEPS}.moment = {time}"
        )


def _paired(template: str, values: list[str]) -> str:
    """In halves, since a template may repeat its arguments, and engines limit their depth."""
    if len(values) == 1:
        return values[0]
    half = (len(values) + 1) // 2
    return template.format(_paired(template, values[:half]), _paired(template, values[half:]))
