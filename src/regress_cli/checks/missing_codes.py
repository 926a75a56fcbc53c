"""Numbers such as -999 that stand for "missing"."""

import re
from shlex import quote

import numpy as np

from regress_cli.checks.subjects import Screened, Verdict
from regress_cli.linalg import Floats
from regress_cli.results.findings import Finding
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import Scan, scan
from regress_cli.wording import count, exact, listing

_NINES = re.compile(r"-9+(\.9+)?|99+(\.9+)?")
_OTHER_CODES = re.compile(r"-1|-[1-9]00+|-?(77+|88+|99*[78])|-32768|32767|65535|-?214748364[78]")


def check(screened: Screened) -> Scan[Verdict] | None:
    """Only a column whose least or greatest value looks like a code costs a second look."""
    profiles = screened.table.profiles
    extents = {
        n: profiles[n].evidence.extent for n in screened.numbers if profiles[n].kind == "number"
    }
    suspects = [
        (name, value)
        for name, extent in extents.items()
        for value in {extent.low, extent.high}
        if _NINES.fullmatch(exact(value))
        or _OTHER_CODES.fullmatch(exact(value))
        or (value == 9 and extent.whole and extent.low in (0, 1))
    ]
    if not suspects:
        return None
    sums = scan(screened.rows, lambda chunk: [_the_rest(suspects, chunk)])
    return sums.then(lambda pieces: _judge(suspects, np.array(pieces)))


def _judge(suspects: list[tuple[str, float]], sums: Floats) -> Verdict:
    by_code: dict[float, dict[str, int]] = {}
    for (name, code), parts in zip(suspects, sums.transpose(1, 2, 0), strict=True):
        pile, others, total, squares = parts[:4].sum(axis=1)
        if not pile:  # it is in rows that are not looked at
            continue
        ends = parts[4].min(), parts[5].max()
        is_off_scale = code == 9 and _is_off_a_scale(parts[6:].sum(axis=1), others)
        if is_off_scale or (
            code != 9 and others >= 5 and _stands_apart(code, pile, others, total, squares, *ends)
        ):
            by_code.setdefault(code, {})[name] = int(pile)
    return Verdict(tuple(_finding(exact(code), by_code[code]) for code in sorted(by_code)))


def _finding(code: str, piles: dict[str, int]) -> Finding:
    where = listing(f"{name} ({count(rows, 'row')})" for name, rows in piles.items())
    message = f"{code} stands far from the other values in {where}."
    flags = " ".join(f"--na {quote(f'{name}={code}')}" for name in piles)
    advice = f"If it means missing, add {flags}."
    return Finding("suspected_missing_code", "warning", message, advice, tuple(piles))


def _the_rest(suspects: list[tuple[str, float]], chunk: Chunk) -> Floats:
    """The size of the pile, and of the other values' distances from it: their count, sums and
    range, and how many are each of the first ten steps away."""
    sums = []
    for name, code in suspects:
        away = abs(chunk.numbers(name) - code).clip(max=1e100)
        rest = away[away > 0]
        ends = rest.min(initial=np.inf), rest.max(initial=0)
        steps = np.bincount(rest.clip(max=10).astype(int), minlength=11)
        sums.append(
            [np.count_nonzero(away == 0), len(rest), rest.sum(), rest @ rest, *ends, *steps]
        )
    return np.array(sums)


def _is_off_a_scale(by_distance: Floats, others: float) -> bool:
    """A scale such as 1 to 5 has every step, and a busy top where a count would tail off."""
    steps, gap = np.trim_zeros(by_distance), int(np.argmax(by_distance > 0))
    if others < 15 or gap < 2 or len(steps) < 2 or not steps.all():
        return False
    return bool(steps[0] >= max(2, (0.1 if gap == 2 else 0.05) * others))


def _stands_apart(
    code: float, pile: float, others: float, total: float, squares: float, near: float, far: float
) -> bool:
    sd = max(0.0, squares / others - (total / others) ** 2) ** 0.5
    if near == far:  # two values are a yes-or-no column
        return False
    if pile == 1:
        return bool(_NINES.fullmatch(exact(code))) and abs(code) >= 99 and near > 6 * sd
    only_negative = code <= -9 and near >= -code
    return only_negative or near > (3 * sd if code != -1 else max(3 * sd, 2))
