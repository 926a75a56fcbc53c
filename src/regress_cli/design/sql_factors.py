"""A design's variables as SQL."""

from collections.abc import Mapping, Sequence

from regress_cli.design.factors import PARTS, Input, Labels, Number
from regress_cli.design.levels import UNSEEN
from regress_cli.design.splines import Piece
from regress_cli.design.sql_cells import SqlCells, less, literal
from regress_cli.design.sql_expressions import SqlExpressions
from regress_cli.expressions.functions import FUNCTIONS
from regress_cli.expressions.tree import Column
from regress_cli.linalg import Floats
from regress_cli.read.labels import as_number
from regress_cli.read.spelling import NO, YES
from regress_cli.record import Record
from regress_cli.table.chunk import BLANK


class SqlFactors(Record, frozen=True):
    inputs: Mapping[str, Input]
    cells: SqlCells

    def number(self, number: Number) -> str:
        """The variable, without its power."""
        source = self.inputs[number.column]
        value = self._value(source)
        if source.fill is not None:
            fill = literal(source.fill)
            if source.expression:  # a division by zero is no gap
                gap = SqlExpressions(self.cells).has_gap(source.expression)
                fill = f"CASE WHEN {gap} THEN {fill} END"
            value = f"COALESCE({value}, {fill})"
        if number.function:
            value = FUNCTIONS[number.function].sql.format(value)
        if number.piece:
            value = _along(number.piece, value)
        return f"({less(value, number.shift)})" if number.shift else value

    def case(self, factors: Sequence[Labels], table: Floats) -> str:
        """Looks a row up in a table that has an axis for each factor."""
        if not factors:
            return literal(float(table))
        labels, *others = factors
        tests = [self.test(labels, label) for label in labels.levels]
        results = [self.case(others, table[level]) for level in range(len(tests))]
        if void := self._has_no_value(labels):
            tests, results = [void, *tests], ["NULL", *results]
        branches = "".join(
            f"\n      WHEN {a} THEN {b}" for a, b in zip(tests, results, strict=True)
        )
        return f"CASE{branches}\n      ELSE {self.case(others, table[UNSEEN])} END"

    def test(self, labels: Labels, label: str) -> str:
        """Whether a row has this label."""
        source = self.inputs[labels.column]
        if source.reading.kind == "text":
            return self._text_test(labels, label)
        if label == BLANK:
            return f"{self._value(source)} IS NULL"
        if not labels.part:
            return f"{self._value(source)} = {literal(float(label))}"
        number = next(number for number, name in PARTS[labels.part].items() if name == label)
        return f"{self.cells.part(_column(source), labels.part)} = {number}"

    def _has_no_value(self, labels: Labels) -> str | None:
        source = self.inputs[labels.column]
        if not source.expression:
            return None
        gap = SqlExpressions(self.cells).has_gap(source.expression)
        return f"{self._value(source)} IS NULL" + ("" if source.is_lagged else f" AND NOT ({gap})")

    def _text_test(self, labels: Labels, label: str) -> str:
        column = _column(self.inputs[labels.column])
        if label == BLANK:
            return self.cells.is_gap(column)
        level = labels.level_of(label)
        spellings = [label, *(each for each in labels.variants if labels.level_of(each) == level)]
        bare = as_number(label)  # a loader may have turned 020 into 20, or yes into true
        also = [f"{bare:.15g}"] if isinstance(bare, float) else []
        also += [words[2] for words in (YES, NO) if label.lower() in words[:-1]]
        also += [word for word in (*YES, *NO) if labels.level_of(word) == level]
        spellings += [each for each in also if each not in labels.levels]
        ignores_case = not labels.is_exact and labels.level_of(label.swapcase()) == level
        return self.cells.is_among(column, spellings, ignores_case)

    def _value(self, source: Input) -> str:
        return SqlExpressions(self.cells).value(source.expression or _column(source))


def _column(source: Input) -> Column:
    return Column(source.name, source.reading)


def _along(piece: Piece, value: str) -> str:
    low, high = piece.ends
    start = low if piece.index else 0.0
    below = f" WHEN {value} < {literal(low)} THEN 0e0" if piece.index else ""
    is_last = piece.index == piece.count - 1
    above = "" if is_last else f" WHEN {value} > {literal(high)} THEN {literal(high - start)}"
    return f"CASE{below}{above} ELSE {less(value, start)} END"
