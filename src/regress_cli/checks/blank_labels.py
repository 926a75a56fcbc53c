"""Empty cells among labels, which may mean "none", or may be gaps that hide the other labels."""

from functools import partial
from shlex import quote

import numpy as np

from regress_cli.checks.subjects import FittedRows, matters
from regress_cli.design.batch import Batch
from regress_cli.design.factors import Labels
from regress_cli.expressions.tree import backticked
from regress_cli.linalg import Floats, ratio
from regress_cli.linalg.inference import t_p_values
from regress_cli.model.predictor import Predictor
from regress_cli.results.findings import Finding, severity
from regress_cli.table.chunk import BLANK
from regress_cli.table.scan import Scan, copies, joined
from regress_cli.wording import count, listing

_ROWS_SAMPLED, _FEWEST_ROWS = 50_000, 10
# Of the blank rows' absolute errors, over the others'.
_LEAST_RATIO = 1.2


def check(case: FittedRows) -> Scan[Finding] | None:
    design = case.predictor.design
    blanks = [each for each in design.labels if BLANK in each.levels]
    if not blanks or not case.has_tests:
        return None
    per_batch = partial(_errors_and_blanks, case.predictor, blanks)
    rows, width = case.rows.sample(_ROWS_SAMPLED), design.unlabelled_width + 2
    gathering = design.scan(case.predictor.response, rows, per_batch, width=width)
    return gathering.then(joined).then(partial(_judge, blanks))


def _errors_and_blanks(
    predictor: Predictor, blanks: list[Labels], batch: Batch
) -> list[list[Floats]]:
    errors = abs(predictor.residuals(batch))
    are_blank = [batch.codes[each] == each.levels.index(BLANK) for each in blanks]
    return copies(errors, np.array(are_blank).T)


def _judge(blanks: list[Labels], gathered: list[Floats]) -> Finding:
    errors, are_blank = gathered
    mixed = [
        each
        for each, own in zip(blanks, are_blank.T, strict=True)
        if _are_larger(errors[own], errors[~own], len(blanks))
    ]
    named = mixed or blanks
    sizes = (f"{x.column} ({count(x.counts[x.levels.index(BLANK)], 'row')})" for x in named)
    message = f"Empty cells are the label {BLANK} in {listing(sizes, most=4)}."
    if mixed:
        message += " Those rows' errors are larger, as if it hid the other labels."
    known = " and ".join(f"not missing({backticked(each.column)})" for each in named)
    advice = (
        'That is right if they mean "none". If they are unknown, they can make a feature with no '
        f"effect look significant: keep only the rows --where {quote(known)}."
    )
    columns = tuple(each.column for each in named)
    return Finding("gaps_filled", severity(bool(mixed)), message, advice, columns)


def _are_larger(own: Floats, others: Floats, tests: int) -> bool:
    """By Welch's test."""
    if (fewer := min(len(own), len(others))) < _FEWEST_ROWS:
        return False
    error = np.sqrt(own.var() / len(own) + others.var() / len(others))
    p_value = t_p_values(np.array([ratio(own.mean() - others.mean(), error)]), fewer - 1)[0]
    return matters(p_value * tests, ratio(own.mean(), others.mean()), _LEAST_RATIO)
