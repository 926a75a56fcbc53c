"""The bar of a formula, after which come the columns to absorb: y ~ x | firm + year."""

import re

from regress_cli.errors import UsageError

_MARKS = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|[][()|]""")
_NAME = r"\s*(`[^`]+`|[^-~+*/:^(),`|\s[]+)\s*"
_COLUMN = re.compile(rf"(?:\s*C\({_NAME}\)\s*|{_NAME})(?:\+(?=.)|$)")


def split_at_bar(formula: str) -> tuple[str, list[str]]:
    """What is before it, and the names after it."""
    depth = 0
    for mark in _MARKS.finditer(formula):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] == "|" and not depth:
            return formula[: mark.start()], _names(formula[mark.end() :])
    return formula, []


def _names(text: str) -> list[str]:
    names, end = [], 0
    while column := _COLUMN.match(text, end):
        names.append((column[1] or column[2]).strip("`"))
        end = column.end()
    if not names or end < len(text):
        raise UsageError(
            "--formula: after the | come the columns to absorb, joined by +.",
            "Such as 'y ~ x | firm + year'. Put `backticks` around an odd name. A part of a date, "
            "or a slope for each label, goes before the |, as in month(day) or x:C(state).",
        )
    return names
