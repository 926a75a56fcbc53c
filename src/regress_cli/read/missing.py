"""--na: other spellings of a gap, for every column or, as COL=TEXT, for one."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from regress_cli.errors import UsageError
from regress_cli.linalg import Floats
from regress_cli.read.arrow import strings
from regress_cli.read.names import Names, loose
from regress_cli.read.spelling import classify, to_numbers


def gaps_in(column: str, na: Sequence[str]) -> tuple[str, ...]:
    """The spellings for one column."""
    texts = []
    for text in na:
        cuts = (at for at, character in enumerate(text) if character == "=")
        cut = next((at for at in cuts if loose(text[:at]) == loose(column)), -1)
        texts.append(text[cut + 1 :])
    return tuple(texts)


@lru_cache(64)
def missing_codes(na: tuple[str, ...]) -> Floats:
    """--na -200 also means -200.0 and -200,0."""
    if not na:
        return np.empty(0)
    cells = strings(na)
    values = to_numbers(cells, classify(cells), None)
    return values[np.isfinite(values)]


def blank_out(na: tuple[str, ...], values: Floats) -> Floats:
    """In place."""
    if len(codes := missing_codes(na)):
        values[np.isin(values, codes)] = np.nan
    return values


def check_columns(na: Sequence[str], names: Names) -> None:
    """A slip in COL would leave the codes in as numbers. Other text may have an equals sign."""
    for text in na:
        column, equals, code = text.rpartition("=")
        is_meant_for_one = equals and column.strip() and len(missing_codes((code,)))
        if is_meant_for_one and column[-1] not in "<>!" and not names.get(column):
            raise UsageError(
                f'--na: {names.source} has no column "{column}".', names.suggestion(column)
            )
