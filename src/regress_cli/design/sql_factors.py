"""A design's variables as SQL."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from regress_cli.design.factors import PARTS, Input, Labels, Number
from regress_cli.design.levels import UNSEEN
from regress_cli.design.splines import Piece
from regress_cli.design.sql_cells import SqlCells, less, literal, string
from regress_cli.design.sql_expressions import SqlExpressions
from regress_cli.expressions.functions import FUNCTIONS
from regress_cli.expressions.tree import Column
from regress_cli.linalg import Floats
from regress_cli.read.labels import as_number, spellings_of_moment
from regress_cli.read.spelling import NO, YES
from regress_cli.record import Record
from regress_cli.table.chunk import BLANK

# A CASE tries its branches in turn, so past this many a join is quicker.
_MOST_BRANCHES = 200


class SqlFactors(Record, frozen=True):
    inputs: Mapping[str, Input]
    cells: SqlCells
    # It gains a LEFT JOIN for each table of very many labels. With None, they are CASEs too.
    joins: list[str] | None = None

    def number(self, number: Number) -> str:
        """The variable, without its power."""
        source = self.inputs[number.column]
        value = self._value(source)
        if source.fill is not None:
            fill = literal(source.fill)
            if source.expression:  # a division by zero is no gap
                fill = f"CASE WHEN {self.is_gap(number)} THEN {fill} END"
            value = f"COALESCE({value}, {fill})"
        if number.function:
            value = FUNCTIONS[number.function].sql.format(value)
        if number.piece:
            value = _along(number.piece, value)
        return f"({less(value, number.shift)})" if number.shift else value

    def is_gap(self, number: Number) -> str:
        source = self.inputs[number.column]
        if source.expression:
            return SqlExpressions(self.cells).has_gap(source.expression)
        return f"{self._value(source)} IS NULL"

    def case(self, factors: Sequence[Labels], table: Floats) -> str:
        """Looks a row up in a table that has an axis for each factor."""
        if not factors:
            return literal(float(table))
        labels, *others = factors
        levels: Sequence[int] = range(len(labels.levels))
        otherwise = self.case(others, table[UNSEEN])
        # A lag is a window function, which a join cannot be on.
        can_join = self.joins is not None and not self.inputs[labels.column].is_lagged
        if can_join and not others and table.size > _MOST_BRANCHES:
            otherwise = f"COALESCE({', '.join([*self._joined(labels, table), otherwise])})"
            levels = [level for level in levels if labels.levels[level] == BLANK]
        inner = self.replace(joins=None)
        tests = [self.test(labels, labels.levels[level]) for level in levels]
        results = [inner.case(others, table[level]) for level in levels]
        if void := self._has_no_value(labels):
            tests, results = [void, *tests], ["NULL", *results]
        branches = "".join(
            f"\n      WHEN {a} THEN {b}" for a, b in zip(tests, results, strict=True)
        )
        return f"CASE{branches}\n      ELSE {otherwise} END" if branches else otherwise

    def _joined(self, labels: Labels, effects: Floats) -> Iterator[str]:
        """Each row's effect from a table of them. Labels whose case counts have their own."""
        assert self.joins is not None
        source = self.inputs[labels.column]
        is_text, tables = source.reading.kind == "text", defaultdict[bool, dict[str, float]](dict)
        for label, effect in zip(labels.levels, effects.tolist(), strict=False):
            if label != BLANK:
                spellings, ignores_case = _spellings(labels, label) if is_text else ([], False)
                for key in map(string, spellings) if is_text else [literal(float(label))]:
                    tables[ignores_case].setdefault(key, effect)
        value = self.cells.text(_column(source)) if is_text else self._value(source)
        for ignores_case, rows in sorted(tables.items()):
            name, fold = f"effects_{len(self.joins) + 1}", "LOWER({})" if ignores_case else "{}"
            listed = ",\n    ".join(f"({key}, {literal(effect)})" for key, effect in rows.items())
            # Grouped, so that no row can meet two labels, and so come out twice.
            self.joins.append(
                f"\nLEFT JOIN (\n  SELECT {fold.format('label')} AS label, MIN(effect) AS effect"
                f"\n  FROM (SELECT NULL AS label, NULL AS effect UNION ALL VALUES\n    {listed}"
                f"\n  ) AS listed GROUP BY 1\n) AS {name} ON {name}.label = {fold.format(value)}"
            )
            yield f"{name}.effect"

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
        return self.cells.is_among(column, *_spellings(labels, label))

    def _value(self, source: Input) -> str:
        return SqlExpressions(self.cells).value(source.expression or _column(source))


def _spellings(labels: Labels, label: str) -> tuple[list[str], bool]:
    """And whether their case is to be ignored."""
    level = labels.level_of(label)
    spellings = [label, *labels.variants_of.get(level, ())]
    bare = as_number(label)  # a loader may have turned 020 into 20, or yes into true
    also = [f"{bare:.15g}"] if isinstance(bare, float) else []
    also += [words[2] for words in (YES, NO) if label.lower() in words[:-1]]
    also += [*labels.answers_of.get(level, ()), *spellings_of_moment(label)]
    spellings += [each for each in also if each not in labels.index]
    return spellings, not labels.is_exact and labels.level_of(label.swapcase()) == level


def _column(source: Input) -> Column:
    return Column(source.name, source.reading)


def _along(piece: Piece, value: str) -> str:
    low, high = piece.ends
    start = low if piece.index else 0.0
    below = f" WHEN {value} < {literal(low)} THEN 0e0" if piece.index else ""
    is_last = piece.index == piece.count - 1
    above = "" if is_last else f" WHEN {value} > {literal(high)} THEN {literal(high - start)}"
    return f"CASE{below}{above} ELSE {less(value, start)} END"
