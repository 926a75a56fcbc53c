"""A request's lists and sizes, parsed."""

import math
import re
from collections.abc import Callable
from typing import TypeVar

from regress_cli.errors import UsageError
from regress_cli.spec import limits
from regress_cli.spec.kinds import KINDS, Candidate
from regress_cli.spec.request import Request
from regress_cli.wording import listing, quoted

T = TypeVar("T")

_DEFAULT_FOLDS = 5
_TUNED = "ols,ridge,lasso,elasticnet"


def values(
    text: str, option: str, parse: Callable[[str], T], valid: Callable[[T], bool], what: str
) -> list[T]:
    try:
        parsed = [parse(part.strip()) for part in text.split(",")]
    except ValueError:
        parsed = []
    if not parsed or not all(map(valid, parsed)):
        raise UsageError(f"{option} takes {what}, not {quoted(text)}.")
    return list(dict.fromkeys(parsed))


def families(request: Request) -> list[Candidate]:
    """Every combination of model, l1 ratio and degree. Only `tune` may have more than one."""
    tuning, options = request.command == "tune", request.model
    kinds = listing(KINDS, len(KINDS), "or")
    models = values(
        options.model or (_TUNED if tuning else "ols"),
        "--model",
        str.lower,
        KINDS.__contains__,
        kinds,
    )
    degrees = values(
        request.columns.degree,
        "--degree",
        int,
        lambda d: 1 <= d <= limits.DEGREE,
        f"whole numbers from 1 to {limits.DEGREE}",
    )
    ratios = values(
        options.l1_ratio or ("0.1,0.5,0.9" if tuning else "0.5"),
        "--l1-ratio",
        float,
        lambda r: 0 <= r <= 1,
        "numbers from 0 to 1",
    )
    for option, given in (("--model", models), ("--degree", degrees), ("--l1-ratio", ratios)):
        if given[1:] and not tuning:
            raise UsageError(
                f"{option} takes one value here.", "Compare several with regress tune."
            )
    return [
        Candidate(model, None, ratio, degree)
        for degree in sorted(degrees)
        for model in models
        for ratio in (ratios if model == "elasticnet" else [None])
    ]


def alphas(request: Request) -> list[float]:
    """Empty when they are to come from the data."""
    text = request.search.alphas
    if text is None:
        return [] if request.model.alpha is None else [request.model.alpha]
    what = "LO:HI:N or a list, of numbers above 0"
    if ":" not in text:
        return sorted(values(text, "--alphas", float, is_alpha, what))
    if not (found := re.fullmatch(r"([^:,]+):([^:,]+): *0*([1-9][0-9]{0,9}) *", text)):
        raise UsageError(f"--alphas takes {what}, not {quoted(text)}.")
    low, high = (
        math.log10(values(end, "--alphas", float, is_alpha, what)[0]) for end in found.groups()[:2]
    )
    if (size := int(found[3])) > limits.CANDIDATES:
        raise UsageError(f"--alphas asks for {size:,} values; the limit is {limits.CANDIDATES:,}.")
    step = (high - low) / max(1, size - 1)
    return sorted(
        {10 ** (high if index == size - 1 > 0 else low + index * step) for index in range(size)}
    )


def is_alpha(value: float) -> bool:
    return 1e-150 < value < 1e150


def needs_search(request: Request) -> bool:
    lacks_alpha = families(request)[0].kind.penalised and request.model.alpha is None
    return request.command == "tune" or lacks_alpha


def fold_count(request: Request) -> int | None:
    """None is leave-one-out."""
    text = request.search.cv or str(_DEFAULT_FOLDS)
    if text == "loo":
        return None
    what = f"loo, or a whole number from 2 to {limits.FOLDS}"
    return values(text.replace(",", ";"), "--cv", int, lambda k: 2 <= k <= limits.FOLDS, what)[0]


def memory_bytes(text: str) -> float:
    if not (found := re.fullmatch(r" *([0-9]+\.?[0-9]*) *([kmgt]?)(i?)b? *", text.lower())):
        raise UsageError(f"--memory takes a size such as 500MB or 2GB, not {quoted(text)}.")
    return float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " ")
