"""Where a row is. A place is one integer: the part's number, then the line."""

from collections.abc import Iterable

from regress_cli.errors import DataError
from regress_cli.read.profile import CellFault
from regress_cli.read.source import Source
from regress_cli.record import Record
from regress_cli.wording import quoted

_LINE_BITS = 40


def first_place(part: int) -> int:
    return part << _LINE_BITS


def part_and_line(place: int) -> tuple[int, int]:
    return divmod(int(place), 1 << _LINE_BITS)


def lines_of(places: Iterable[int]) -> tuple[int, ...]:
    return tuple(part_and_line(place)[1] for place in places)


class Places(Record, frozen=True):
    """Turns a place into words."""

    parts: tuple[tuple[str, str], ...]  # each part's name, and whether it has lines or rows

    @classmethod
    def of(cls, source: Source) -> "Places":
        return cls(tuple((part.name, part.dialect.unit) for part in source.parts))

    def where(self, place: int) -> str:
        part, line = part_and_line(place)
        name, unit = self.parts[part]
        return f"{name}, {unit} {line}"

    def briefly(self, place: int) -> str:
        return self.where(place) if len(self.parts) > 1 else f"{self.parts[0][1]} {place}"

    def fault(self, name: str, problem: CellFault) -> DataError:
        where = self.where(problem.cell.place)
        message = f"{where}: column {quoted(name)} {problem.complaint}."
        return DataError(message, problem.hint, problem.tips)
