"""DATA, opened: one or more parts with the same columns."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from regress_cli.errors import DataError, UsageError
from regress_cli.read.columnar import open_frame
from regress_cli.read.containers import origins, passed_over
from regress_cli.read.formats import open_part
from regress_cli.read.names import Names
from regress_cli.read.part import Part, Unread
from regress_cli.read.partitions import with_partitions
from regress_cli.read.text.small_parts import plain_siblings
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec
from regress_cli.wording import listing, quoted


class Source(Record, frozen=True):
    name: str
    parts: tuple[Part, ...]
    options: FileSpec
    # Tables in its folder that are not parts.
    passed_over: tuple[str, ...] = ()

    @property
    def unread(self) -> list[Unread]:
        unread = [Unread(name, is_alike=True) for name in self.passed_over]
        for part in self.parts:
            where = f" of {part.name}" if len(self.parts) > 1 else ""
            unread += [each._replace(name=each.name + where) for each in part.dialect.unread]
        return unread

    @property
    def first(self) -> Part:
        return self.parts[0]

    @cached_property
    def names(self) -> Names:
        return Names(self.first.names, self.name)

    def with_copies(self, names: list[str]) -> list[str]:
        """And any other columns that the file calls by these names."""
        return [*names, *(own for own, name in self.first.header.copies.items() if name in names)]

    def refuse_copies(self, names: Iterable[str]) -> None:
        """A name that several columns have is a fault only once it is in use."""
        copies = self.first.header.copies
        for name in (self.names.get(each) or each for each in names if copies):
            if name in copies or name in copies.values():
                raise DataError(
                    f"{self.name}: more than one column is named {quoted(copies.get(name, name))}.",
                    "Give each column its own name.",
                )

    @property
    def description(self) -> str:
        several = f", {len(self.parts):,} parts" if len(self.parts) > 1 else ""
        return self.first.dialect.description + several


def open_source(data: Any, options: FileSpec, wanted: Sequence[str] = ()) -> Source:
    """`data` is a path or a DataFrame. `wanted` are column names that it should have."""
    if not isinstance(data, str | os.PathLike):
        if not hasattr(data, "iloc") or data.ndim != 2:
            raise UsageError(f"Data must be a path or a DataFrame, not {type(data).__name__}.")
        return source_of(open_frame(data), options)
    files = origins(os.fspath(data))
    first = open_part(files[0], options, wanted)
    plain = plain_siblings(first, files[1:])
    parts = [first, *(plain.get(f.name) or open_part(f, options, wanted) for f in files[1:])]
    if files[0].name != os.fspath(data):
        parts = list(map(with_partitions, parts))
    name = parts[0].name if len(parts) == 1 else os.fspath(data)
    alike = (parts[0], *(_like(parts[0], part) for part in parts[1:]))
    return Source(name, alike, options, tuple(passed_over(os.fspath(data))))


def refuse_ignored(*sources: Source) -> None:
    """Refuse an option for files that none of these has a use for."""
    parts = [part for source in sources for part in source.parts]
    for name in parts[0].dialect.ignores:
        is_given = getattr(sources[0].options, name) is not getattr(FileSpec, name)
        if is_given and all(name in part.dialect.ignores for part in parts):
            flag, what = "--" + name.replace("_", "-"), parts[0].dialect.description
            raise UsageError(f"{flag} does not apply to {sources[0].name} ({what}).")


def source_of(part: Part, options: FileSpec) -> Source:
    return Source(part.name, (part,), options)


def _like(first: Part, part: Part) -> Part:
    """The part, with its columns named as the first part spells them."""
    if part.names == first.names:
        return part
    known = Names(first.names, first.name)
    names = tuple(known.get(name) or name for name in part.names)
    if sorted(names) != sorted(first.names):
        odd = sorted(set(names) ^ set(first.names))
        raise DataError(
            f"{part.name} and {first.name} do not have the same columns: only one of them has "
            f"{listing(map(quoted, odd))}.",
            "Name just the matching files, with a quoted glob.",
        )
    return part.renamed(names)
