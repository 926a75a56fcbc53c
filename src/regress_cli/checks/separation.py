"""Terms that fit some rows perfectly, so that their best coefficients are infinite."""

import numpy as np

from regress_cli.checks.subjects import Fit
from regress_cli.design.design import Design
from regress_cli.errors import Tip
from regress_cli.linalg import Floats
from regress_cli.linalg.families import FAMILIES
from regress_cli.linalg.glm import Fitted
from regress_cli.results.findings import Draft
from regress_cli.wording import count, listing

# Of the most that any term moves the linear predictor.
_NOTABLE = 0.02


def check(fit: Fit) -> Draft | None:
    solution, whole = fit.fitted.estimate.solution, fit.fitted.whole
    if not isinstance(solution, Fitted) or solution.runaway is None:
        return None
    design, response = whole.design, fit.fitted.problem.task.response
    moves = _against_the_commonest(design, solution.runaway)
    reach = abs(moves) * (whole.training.high - whole.training.low)[:-1]
    named = [at for at in np.argsort(-reach, kind="stable") if reach[at] > _NOTABLE * reach.max()]
    rows = _label_rows(design)
    terms = listing(
        design.names[at] + (f" ({count(rows[at], 'row')})" if at in rows else "") for at in named
    )
    if rows.keys() >= set(named) and (moves[named] < 0).all():
        message = f"{response.target} is 0 in every training row of {terms}."
    elif FAMILIES[response.family].is_binary:
        message = f"In some training rows or in all, {terms} can tell {response.target} exactly."
    else:
        message = f"{terms} can pick out training rows in which {response.target} is always 0."
    return Draft(
        "separation",
        "warning",
        message,
        "The best coefficients there are infinite, so those shown and their errors mean nothing, "
        "and the predictions are too sure.",
        tuple(design.inputs_at(named)),
        tips=[
            Tip("--model ridge keeps them finite.", {"model": "ridge"}, ("se", "cluster", "hac"))
        ],
    )


def _against_the_commonest(design: Design, slopes: Floats) -> Floats:
    """If it is the reference that runs off, all the other labels seem to."""
    slopes = slopes.copy()
    for effect, span in design.effects.items():
        if effect.is_main and effect.labels and not effect.full:
            slopes[span] -= slopes[span][effect.labels[0].shares.argmax()]
    return slopes


def _label_rows(design: Design) -> dict[int, int]:
    """By column, for labels alone."""
    return {
        span.start + level: rows
        for effect, span in design.effects.items()
        if effect.is_main and effect.labels
        for level, rows in enumerate(effect.labels[0].counts)
    }
