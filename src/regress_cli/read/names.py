"""Column names: as the file has them, and as users type them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from regress_cli.errors import DataError, UsageError
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.wording import listing, quoted

_OTHER_ENCODINGS = (
    *(
        f"cp{page}"
        for page in (1250, 1251, 1253, 1254, 1255, 1256, 1257, 874, 850, 866, 932, 949, 950)
    ),
    *("gbk", "euc_jp", "koi8_r", "iso8859_2", "mac_roman"),
)
# Whitespace, and what exports leave behind that cannot be seen.
PADDING = " \t\r\n\x00\xa0\u2009\u202f\u3000\u200b\ufeff"
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|pid|uuid|guid)$|^id[\W_]|^(index|idx|key|rownames)$)|[a-z]I[dD]$"
)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip(PADDING))


def loose(name: str) -> str:
    """Without case, spacing, or the comment mark that NumPy puts before a header."""
    return " ".join(tidy(name).removeprefix("# ").casefold().split())


class Header(Record, frozen=True):
    """A table's columns, each under a name of its own."""

    names: tuple[str, ...]
    # Those that had no name.
    unnamed: frozenset[str] = frozenset()
    # Those that had an earlier column's name, with that name.
    copies: Mapping[str, str] = {}
    # Those that the format itself marks as labels, and the first label of any that is ordered.
    labelled: frozenset[str] = frozenset()
    firsts: Mapping[str, str] = {}


def read_header(cells: Sequence[str], where: str) -> Header:
    if len(cells) > limits.COLUMNS:
        raise DataError(f"{where}: {len(cells):,} columns; the limit is {limits.COLUMNS:,}.")
    names = [" ".join(tidy(cell).splitlines()) for cell in cells]
    taken, earlier, unnamed = set(names), set(), set()
    copies: dict[str, str] = {}
    for index, name in enumerate(names):
        if not name or name in earlier:
            names[index] = free_name(name or f"c{index + 1}", taken)
            taken.add(names[index])
            copies |= {names[index]: name} if name else {}
        if not name or name.startswith(("Unnamed: ", "__index_level_")):  # pandas' for "no name"
            unnamed.add(names[index])
        earlier.add(name)
    return Header(tuple(names), frozenset(unnamed), copies)


def free_name(name: str, taken: set[str]) -> str:
    suffix, candidate = 1, name
    while candidate in taken:
        suffix += 1
        candidate = f"{name}_{suffix}"
    return candidate


class Names:
    """Finds columns exactly first, then ignoring case and spacing."""

    def __init__(self, names: Iterable[str], source: str) -> None:
        self.source = source
        self.exact = dict.fromkeys(names)
        self.loose: dict[str, list[str]] = {}
        for name in self.exact:
            self.loose.setdefault(loose(name), []).append(name)

    def get(self, name: str) -> str | None:
        if name in self.exact:
            return name
        matches = [tidy(name)] if tidy(name) in self.exact else self.loose.get(loose(name), [])
        return matches[0] if len(matches) == 1 else None

    def one(self, name: str, option: str) -> str:
        if (found := self.get(name)) is None:
            raise UsageError(
                f"{option}: {self.source} has no column {quoted(name)}.", self.suggestion(name)
            )
        return found

    def several(self, values: Iterable[str], option: str) -> list[str]:
        """Each value is one name, or a comma-separated list of names."""
        names = []
        for value in values:
            parts = [value] if self.get(value) else filter(str.strip, value.split(","))
            names += [self.one(part, option) for part in parts]
        return list(dict.fromkeys(names))

    def required(self, names: Iterable[str], why: str) -> dict[str, str]:
        """Our spelling of each of `names`; all that are absent are reported at once."""
        found = {name: self.get(name) for name in names}
        if absent := [name for name, ours in found.items() if ours is None]:
            raise DataError(
                f"{self.source} lacks {listing(map(quoted, absent), most=40)}, {why}.",
                self.suggestion(absent[0], besides=found.values()),
            )
        return {name: ours for name, ours in found.items() if ours is not None}

    def assignment(self, text: str, option: str) -> tuple[str, str]:
        """COL=VALUE, where either side may hold an equals sign."""
        cuts = [index for index, character in enumerate(text) if character == "="]
        if not cuts:
            raise UsageError(f"{option} takes COL=VALUE, not {quoted(text)}.")
        cut = next((cut for cut in cuts if self.get(text[:cut])), cuts[0])
        return self.one(text[:cut], option), text[cut + 1 :]

    def suggestion(self, name: str, besides: Iterable[str | None] = ()) -> str:
        if encoding := self._encoding_that_has(name):
            return f"It would have, in another encoding: add --encoding {encoding}."
        taken = set(besides)
        free = [key for key, names in self.loose.items() if names[0] not in taken]
        nearest = difflib.get_close_matches(loose(name), free, n=1)
        nearest = nearest or [key for key in free if len(name) > 2 and loose(name) in key]
        if nearest:
            return f"Did you mean {' or '.join(map(quoted, self.loose[nearest[0]]))}?"
        return f"The columns there are {listing(map(quoted, self.exact), most=12)}."

    def _encoding_that_has(self, name: str) -> str | None:
        """Nearly any bytes pass for Windows-1252, so another encoding shows only as odd names."""
        as_read = {each.encode("cp1252", "replace") for each in self.exact}
        encodings = () if name.isascii() else _OTHER_ENCODINGS
        spellings = ((each, name.encode(each, "xmlcharrefreplace")) for each in encodings)
        return next((each for each, spelled in spellings if spelled in as_read), None)
