"""Something that the analyst should know, and what to do about it."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["note", "warning"]

MOST_LINES = 100


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    advice: str = ""
    columns: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()


def severity(matters: bool) -> Severity:
    return "warning" if matters else "note"
