"""An expression as a tree, which a model stores, and as the text that names its column."""

from collections.abc import Callable, Iterator

from regress_cli.read.profile import Reading
from regress_cli.record import Stored
from regress_cli.table.timeline import Spacing

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
# A higher operator binds more tightly. Subtraction is a sum of a negative.
_LEVELS = (("or",), ("and",), ("not",), ("in", *COMPARISONS), ("+",), ("*", "/"), ("-",), ("^",))
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS) for name in names}
_ATOM = len(_LEVELS)
# An operator, and one that its first operand may have without brackets.
_RUNS = {("*", "/"), ("/", "*"), ("/", "/")}
KEYWORDS = ("and", "or", "not", "in")


class _Node(Stored, frozen=True, kw_only=True):
    # Where it starts in the text that was typed. It is not kept once the tree is bound.
    at: int = 0


class Literal(_Node, frozen=True, tag="literal"):
    """A number, a date or a label. Which one quoted text is depends on what it stands beside."""

    text: str
    is_quoted: bool = False
    # None for a label.
    value: float | None = None
    # A label's spellings in the training file, and the other ways to say a yes or a no.
    spellings: tuple[str, ...] = ()


class Column(_Node, frozen=True, tag="column"):
    name: str
    reading: Reading = Reading("empty")
    # Whether labels that differ only in their spelling are kept apart.
    is_exact: bool = False
    # Whether dates go by the clock as written, and not by the instant.
    by_clock: bool = False

    @property
    def is_text(self) -> bool:
        return self.reading.kind == "text"


class Call(_Node, frozen=True, tag="call"):
    """An operator or a function. `is` stands for column[label], which a gap does not spread to."""

    function: str
    arguments: tuple["Node", ...]
    # Whether it compares dates, which are equal if they are within rounding of each other.
    of_dates: bool = False


class Timeline(Stored, frozen=True):
    """What tells a row's earlier rows."""

    time: Column
    series: tuple[Column, ...] = ()
    # Of training's times, if they were evenly spaced.
    spacing: Spacing | None = None


class Lag(_Node, frozen=True, tag="lag"):
    of: "Node"
    steps: int
    timeline: Timeline | None = None


Node = Literal | Column | Call | Lag


def walk(node: Node, *, into_lags: bool = True) -> Iterator[Node]:
    yield node
    if isinstance(node, Call):
        for argument in node.arguments:
            yield from walk(argument, into_lags=into_lags)
    elif isinstance(node, Lag) and into_lags:
        yield from walk(node.of)


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """From the leaves up."""
    if isinstance(node, Call):
        node = node.replace(arguments=tuple(rewritten(each, change) for each in node.arguments))
    elif isinstance(node, Lag):
        node = node.replace(of=rewritten(node.of, change))
    return change(node)


def lags_in(*nodes: Node) -> list[Lag]:
    found = (each for node in nodes for each in walk(node) if isinstance(each, Lag))
    return list(dict.fromkeys(found))


def own_columns(node: Node) -> list[str]:
    """Those that it reads in the row itself."""
    nodes = walk(node, into_lags=False)
    return list(dict.fromkeys(each.name for each in nodes if isinstance(each, Column)))


def readings_in(*nodes: Node) -> dict[str, Reading]:
    """Of every column that they need, a lag's time and series included."""
    columns = [each for node in nodes for each in walk(node) if isinstance(each, Column)]
    for timeline in filter(None, (lag.timeline for lag in lags_in(*nodes))):
        columns += [timeline.time, *timeline.series]
    return {column.name: column.reading for column in columns}


def backticked(name: str) -> str:
    is_plain = name.replace(".", "_").isidentifier() and name[0] != "."
    return name if is_plain and name.lower() not in KEYWORDS else f"`{name}`"


def written(node: Node) -> str:
    """In one standard form, which parses back to the same tree."""
    match node:
        case Literal(text, is_quoted):
            return '"' + text.replace('"', '""') + '"' if is_quoted else text
        case Column(name):
            return backticked(name)
        case Lag(of, steps):
            return f"lag({written(of)}, {steps})"
    function, (first, *others) = node.function, node.arguments
    if function == "is":
        return f"{written(first)}[{written(others[0])[1:-1]}]"
    if function not in _PRECEDENCE:
        return f"{function}({', '.join(map(written, node.arguments))})"
    own = _PRECEDENCE[function]
    if function == "in":
        return f"{_within(first, own + 1)} in ({', '.join(map(written, others))})"
    if not others:
        return ("not " if function == "not" else function) + _within(first, own)
    if function == "^":
        return f"{_within(first, _ATOM)}^{_within(others[0], _PRECEDENCE['-'])}"
    is_run = isinstance(first, Call) and (function, first.function) in _RUNS
    text = _within(first, own if is_run else own + 1)
    for operand in others:
        match function, operand:
            case "+", Call("-", (negated,)):
                text += f" - {_within(negated, own + 1)}"
            case "and" | "or", Literal():  # which is otherwise taken for a slip
                text += f" {function} ({written(operand)})"
            case "*" | "/", _:
                text += function + _within(operand, own + 1)
            case _:
                text += f" {function} {_within(operand, own + 1)}"
    return text


def _within(node: Node, least: int) -> str:
    """In brackets, unless it binds at least this tightly."""
    own = _PRECEDENCE.get(node.function, _ATOM) if isinstance(node, Call) else _ATOM
    text = written(node)
    if isinstance(node, Literal) and text.startswith("-"):
        own = _PRECEDENCE["-"]
    return text if own >= least else f"({text})"
