"""Too few rows for the coefficients or a reference label, or clusters for their errors."""

from regress_cli.checks.subjects import Fit
from regress_cli.design.factors import Labels
from regress_cli.errors import Tip
from regress_cli.results.findings import Draft, Finding, severity
from regress_cli.table.split import SMALL_FILE
from regress_cli.wording import count, listing, typed

# With fewer clusters or periods than these, standard errors run far too small, and a little.
_FEWEST_UNITS, _FEW_UNITS = 10, 30
_PERIODS_A_LAG = 4


def check(fit: Fit) -> Finding | None:
    design, rows = fit.fitted.whole.design, fit.fitted.whole.training.rows
    penalised = fit.fitted.estimator.kind.penalised
    parameters = len(design.fitted_columns(penalised=False)) + design.intercept
    absorbed = sum(labels.fitted_levels - 1 for labels in design.absorbed)
    thin = not penalised and rows - absorbed < 3 * parameters
    if not thin and rows >= SMALL_FILE:
        mains = (e for e in design.effects if e.is_main and not e.full and not e.is_absorbed)
        compared = [labels for effect in mains for labels in effect.labels]
        return None if penalised else _rare_references(compared, rows)
    return Draft(
        "too_few_rows",
        severity(thin),
        f"{count(rows, 'training row')} for {count(parameters + absorbed, 'coefficient')} is thin.",
        "Get more rows, or use fewer features." if thin else "Get more rows if you can.",
        tips=[Tip("Or use --model ridge.", {"model": "ridge"})] if thin else [],
    )


def _rare_references(factors: list[Labels], rows: int) -> Finding | None:
    sizes = {labels: labels.counts[labels.reference_level] for labels in factors}
    fewest = min(10, 0.02 * rows)
    rare = [each for each in sizes if sizes[each] < fewest <= max(each.counts)]
    rare.sort(key=sizes.__getitem__)
    if not rare:
        return None
    names = (f"{each.name_of(each.reference_level)} ({count(sizes[each], 'row')})" for each in rare)
    usual = f"{rare[0].column}={rare[0].levels[int(rare[0].shares.argmax())]}"
    tip = Tip(f"Choose a common one, as with --reference {typed(usual)}.", {"reference": usual})
    return Draft(
        "too_few_rows",
        "note",
        f"Next to a rare reference, every label can look strong: {listing(names, most=4)}.",
        columns=tuple(each.column for each in rare),
        tips=[tip],
    )


def few_units(fit: Fit) -> Finding | None:
    estimate, asked = fit.fitted.estimate, fit.fitted.problem.task.covariance
    if not estimate.inference or estimate.inference.se not in ("cluster", "hac"):
        return None
    inference = estimate.inference
    units = inference.clusters or inference.periods or inference.df_resid + 1
    is_long = _PERIODS_A_LAG * (asked.hac or 0) > units
    if units >= _FEW_UNITS and not is_long:
        return None
    what = count(units, "cluster" if asked.cluster else "period")
    if len(inference.clustered_by) > 1:
        what += f" of {min(inference.clustered_by, key=lambda each: each.levels).name}"
    what += f", for a lag of {asked.hac}" if is_long else ""
    return Finding(
        "too_few_rows",
        severity(units < _FEWEST_UNITS or is_long),
        f"The standard errors rest on only {what}.",
        "They tend to be too small: doubt a p-value that is only just significant.",
    )


def one_cluster_each(fit: Fit) -> Finding | None:
    clusters, design = fit.fitted.problem.task.keys.clusters, fit.fitted.whole.design
    shown = (f for e in design.effects if not e.is_absorbed for f in e.labels if not f.part)
    if not (name := next((each.column for each in shown if each.column in clusters), None)):
        return None
    return Finding(
        "too_few_rows",
        "note",
        f"Each term of {name} rests on one cluster, so its standard error means nothing.",
        "Test only the other terms.",
        (name,),
    )
