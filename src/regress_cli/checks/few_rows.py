"""Too few rows for the coefficients, or for a reference label."""

from regress_cli.checks.subjects import Fit
from regress_cli.design.factors import Labels
from regress_cli.errors import Tip
from regress_cli.results.findings import Draft, Finding, severity
from regress_cli.table.split import SMALL_FILE
from regress_cli.wording import count, listing, typed


def check(fit: Fit) -> Finding | None:
    design, rows = fit.fitted.whole.design, fit.fitted.whole.training.rows
    penalised = fit.fitted.estimator.kind.penalised
    parameters = len(design.contrasts) + design.intercept
    thin = not penalised and rows < 3 * parameters
    if not thin and rows >= SMALL_FILE:
        compared = [f for e in design.effects if e.is_main and not e.full for f in e.labels]
        return None if penalised else _rare_references(compared, rows)
    return Draft(
        "too_few_rows",
        severity(thin),
        f"{count(rows, 'training row')} for {count(parameters, 'coefficient')} is thin.",
        "Get more rows, or use fewer features." if thin else "Get more rows if you can.",
        tips=[Tip("Or use --model ridge.", {"model": "ridge"})] if thin else [],
    )


def _rare_references(factors: list[Labels], rows: int) -> Finding | None:
    sizes = {labels: labels.counts[labels.reference_level] for labels in factors}
    rare = sorted(
        (each for each in sizes if sizes[each] < min(10, 0.02 * rows)), key=sizes.__getitem__
    )
    if not rare:
        return None
    names = (f"{each.names[each.reference_level]} ({count(sizes[each], 'row')})" for each in rare)
    usual = f"{rare[0].column}={rare[0].levels[int(rare[0].shares.argmax())]}"
    tip = Tip(f"Choose a common one, as with --reference {typed(usual)}.", {"reference": usual})
    return Draft(
        "too_few_rows",
        "note",
        f"Next to a rare reference, every label can look strong: {listing(names, most=4)}.",
        columns=tuple(each.column for each in rare),
        tips=[tip],
    )
