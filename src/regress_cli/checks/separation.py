"""Terms that fit some rows perfectly, so that their best coefficients are infinite."""

import numpy as np

from regress_cli.checks.subjects import Fit
from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.errors import Tip
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.separation import Separation
from regress_cli.linalg import Floats
from regress_cli.linalg.families import FAMILIES
from regress_cli.results.findings import Draft
from regress_cli.wording import count, listing, typed

# Of the most that any term moves the linear predictor.
_NOTABLE = 0.02
# A search for alpha would only find that less of a penalty fits those rows better.
_RIDGE = Tip(
    "--model ridge --alpha 1 keeps them finite.",
    {"model": "ridge", "alpha": 1.0},
    ("se", "cluster", "hac"),
)


def check(fit: Fit) -> Draft | None:
    found, whole = fit.fitted.separation, fit.fitted.whole
    if not found or found.runaway is None:
        return None
    design, response, tips = whole.design, fit.fitted.problem.task.response, [_RIDGE]
    numbers = found.numbers if found.numbers or found.outcomes else _moving(whole, found.runaway)
    sentences = list(filter(None, (_of_labels(design, response, found, y) for y in (0, 1))))
    if numbers:
        terms, target = listing(map(design.name_at, numbers)), response.name
        sentences.append(
            f"In some training rows or in all, {terms} can tell {target} exactly."
            if FAMILIES[response.family].is_binary
            else f"{terms} can pick out training rows in which {target} is always 0."
        )
    names = design.inputs_at(found.numbers)
    if 0 < len(names) < len(design.inputs):
        text = f"If that is known only once the target is, use --drop {typed(*names)}."
        tips.insert(0, Tip(text, {"drop": names}))
    return Draft(
        "separation",
        "warning",
        " ".join(sentences),
        "The best coefficients there are infinite, so those shown and their errors mean nothing, "
        "and the predictions are too sure.",
        tuple(design.inputs_at([*found.outcomes, *numbers])),
        tips=tips,
    )


def _of_labels(design: Design, response: Response, found: Separation, outcome: int) -> str:
    columns = [at for at, own in found.outcomes.items() if own == outcome]
    columns.sort(key=lambda at: -found.rows[at])
    terms = listing(f"{design.name_at(at)} ({count(int(found.rows[at]), 'row')})" for at in columns)
    return f"{response.target} is {outcome} in every training row of {terms}." if columns else ""


def _moving(whole: Fold, runaway: Floats) -> list[int]:
    """Where it takes several terms together."""
    reach = abs(runaway) * (whole.training.high - whole.training.low)[:-1]
    return [at for at in np.argsort(-reach, kind="stable") if reach[at] > _NOTABLE * reach.max()]
