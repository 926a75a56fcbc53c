"""A tree meets a file: its names become columns, and its quoted text labels, dates or numbers."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime

from regress_cli.errors import UsageError
from regress_cli.expressions.functions import CALENDAR
from regress_cli.expressions.parsing import TERM_CALLS, Typed, parse
from regress_cli.expressions.tree import (
    COMPARISONS,
    Call,
    Column,
    Lag,
    Literal,
    Node,
    Timeline,
    lags_in,
    readings_in,
    rewritten,
    walk,
    written,
)
from regress_cli.read.labels import as_number
from regress_cli.read.names import Names
from regress_cli.read.profile import Reading
from regress_cli.read.spelling import NO, YES
from regress_cli.record import Record
from regress_cli.wording import quoted

EQUALITIES = ("==", "!=", "in", "is")
# Their result is a date if their argument is.
_KEEPING_DATES = ("I", "min", "max")


def resolved(tree: Node, names: Names, typed: Typed) -> Node:
    """With the file's own spelling of each name."""

    def resolve(node: Node) -> Node:
        if not isinstance(node, Column):
            return node
        if name := names.get(node.name):
            return node.replace(name=name)
        if node.name.lower() in ("true", "false"):
            return Literal(node.name, value=float(node.name.lower() == "true"), at=node.at)
        hint = names.suggestion(node.name)
        if re.search(r"(=|<>)\s*$", typed.text[: node.at]):
            hint = f"If it is a label, put it in quotes: {quoted(node.name)}. {hint}"
        raise typed.error(node.at, f"{names.source} has no column {quoted(node.name)}", hint)

    return rewritten(tree, resolve)


def id_columns(tree: Node) -> set[str]:
    """Those compared with a number too long for a float, so that they must be read as labels."""
    ids = set()
    for node in walk(tree):
        if isinstance(node, Call) and node.function in EQUALITIES:
            texts = (each.text for each in node.arguments if isinstance(each, Literal))
            if any(re.fullmatch("[0-9]{16,}", text) for text in texts):
                ids |= {each.name for each in node.arguments if isinstance(each, Column)}
    return ids


class Binder(Record, frozen=True):
    """Refuses what makes no sense for the columns' kinds, such as a date beside a number."""

    typed: Typed
    readings: Mapping[str, Reading]
    # The columns whose labels are never merged.
    exact: Collection[str] = ()
    timeline: Timeline | None = None

    def bound(self, tree: Node) -> Node:
        """Its value is a number."""
        tree = rewritten(tree, self._bind)
        self._check_number(tree)
        for stray in (each for each in self._operands(tree) if _is_unread(each)):
            raise self._stray_text(stray)
        return rewritten(tree, lambda node: node.replace(at=0))

    def _operands(self, node: Node) -> Iterator[Node]:
        """All but the labels that are compared with a column."""
        yield node
        if isinstance(node, Lag):
            yield from self._operands(node.of)
        elif isinstance(node, Call) and not _is_text(node.arguments[0]):
            for argument in node.arguments:
                yield from self._operands(argument)

    def _bind(self, node: Node) -> Node:
        match node:
            case Column(name):
                return node.replace(reading=self.readings[name], is_exact=name in self.exact)
            case Lag(of):
                self._check_number(of)
                if not self.timeline:
                    raise self.typed.error(node.at, "lag() needs --time")
                return node.replace(timeline=self.timeline)
            case Call():
                return self._bind_call(node)
        return node

    def _bind_call(self, call: Call) -> Call:
        function, (first, *_) = call.function, call.arguments
        if function in (*TERM_CALLS, "[]"):
            raise self.typed.error(
                call.at, f"{function}() is a whole term of a --formula, and cannot stand here"
            )
        if function in CALENDAR:
            if not isinstance(first, Column) or first.reading.kind not in ("date", "empty"):
                raise self.typed.error(
                    call.at,
                    f"{function}() needs dates, and {written(first)} was not read as dates",
                    "If they are dates, give their --date-format.",
                )
            return call
        if function == "missing" and isinstance(first, Column):
            return call
        if function in EQUALITIES and any(map(_is_text, call.arguments)):
            return self._of_labels(call)
        is_test = function in (*COMPARISONS, *EQUALITIES)
        dated = [each for each in call.arguments if _dates_in(each) and readings_in(each)]
        if dated and (is_test or function in ("+", *_KEEPING_DATES)):
            call = self._of_dates(call, is_test)
        elif is_test:
            call = call.replace(arguments=tuple(self._as_number(a, first) for a in call.arguments))
        for argument in call.arguments:
            self._check_number(argument)
        return call

    def _of_labels(self, call: Call) -> Call:
        column, *others = sorted(call.arguments, key=lambda each: not _is_text(each))
        for other in others:
            if not isinstance(other, Literal) and not _is_text(other):
                raise self._holds_labels(column)
            if isinstance(other, Literal) and not other.text.strip():
                raise self.typed.error(
                    other.at, "an empty cell equals nothing", f"Write missing({written(column)})."
                )
        labels = (
            each.replace(value=None) if isinstance(each, Literal) else each for each in others
        )
        return call.replace(arguments=(column, *labels))

    def _of_dates(self, call: Call, is_test: bool) -> Call:
        """A quoted date with no offset is by the same clock as the cells are."""
        quotes = [each for each in self._operands(call) if _is_unread(each)]
        moments = {each: self._moment(each) for each in quotes if isinstance(each, Literal)}
        by_clock = any(moment.tzinfo is None for moment in moments.values())

        def dated(node: Node) -> Node:
            if isinstance(node, Literal) and node in moments:
                return node.replace(value=days_of(moments[node]))
            is_date = isinstance(node, Column) and node.reading.kind == "date"
            return node.replace(by_clock=True) if is_date and by_clock else node

        call = call.replace(arguments=tuple(rewritten(each, dated) for each in call.arguments))
        if is_test and (bare := [each for each in call.arguments if not _dates_in(each)]):
            raise self.typed.error(
                bare[0].at,
                "a date cannot be compared with a number",
                'Put a date in quotes, as "2024-12-31", or compare year() of it.',
            )
        return call.replace(of_dates=is_test)

    def _moment(self, literal: Literal) -> datetime:
        try:
            return datetime.fromisoformat(literal.text.strip())
        except ValueError:
            raise self.typed.error(
                literal.at,
                f"{quoted(literal.text)} is not an ISO date",
                'Write "2024-12-31", or "2024-12-31 18:30".',
            ) from None

    def _as_number(self, node: Node, beside: Node) -> Node:
        """Quoted text that is compared with numbers."""
        if not isinstance(node, Literal) or node.value is not None:
            return node
        value, word = as_number(node.text.strip()), node.text.strip().lower()
        if isinstance(value, float):
            return node.replace(value=value)
        if word in (*YES, *NO):
            return node.replace(value=float(word in YES))
        if _is_text(beside) or beside is node:
            return node
        raise self.typed.error(
            node.at, f"{written(beside)} holds numbers, and {quoted(node.text)} is not one"
        )

    def _check_number(self, node: Node) -> None:
        if _is_text(node):
            raise self._holds_labels(node)

    def _stray_text(self, node: Node) -> UsageError:
        return self.typed.error(
            node.at,
            "quoted text can only be compared with a column",
            "Put `backticks` around a column's name.",
        )

    def _holds_labels(self, column: Node) -> UsageError:
        name = written(column)
        return self.typed.error(
            column.at,
            f"{name} holds labels, which can only be equal or not",
            f'Write {name} == "a label". If they are dates, give their --date-format; '
            "if numbers, add --numeric.",
        )


def is_sound(tree: Node) -> bool:
    """Whether a stored tree is what its own text would be bound to."""
    try:
        typed, readings = Typed("", written(tree)), readings_in(tree)
        timeline = next((lag.timeline for lag in lags_in(tree)), None)
        parsed = resolved(parse(typed), Names(readings, ""), typed)
        again = Binder(typed, readings, (), timeline).bound(parsed)
    except (UsageError, ValueError):
        return False
    return list(map(_meaning, walk(again))) == list(map(_meaning, walk(tree)))


def _meaning(node: Node) -> object:
    match node:
        case Call(function, arguments):
            return function, len(arguments)
        case Column(name, reading):
            return name, reading.kind
        case Lag(_, steps, timeline):
            return steps, timeline
    return node.value


def days_of(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400


def _is_text(node: Node) -> bool:
    return isinstance(node, Column) and node.is_text


def _is_unread(node: Node) -> bool:
    return isinstance(node, Literal) and node.value is None


def _dates_in(node: Node) -> int:
    """Those that it adds up: 1 for a date, and 0 for a number, such as the days between two."""
    match node:
        case Column(reading=reading):
            return int(reading.kind == "date")
        case Literal(text, True):
            return int(bool(re.match("[0-9]{4}-[0-9W]|[0-9]{8}T", text.strip())))
        case Lag(of):
            return _dates_in(of)
        case Call("+", arguments):
            return sum(map(_dates_in, arguments))
        case Call("-", (negated,)):
            return -_dates_in(negated)
        case Call(function, arguments) if function in _KEEPING_DATES:
            return max(map(_dates_in, arguments))
    return 0
