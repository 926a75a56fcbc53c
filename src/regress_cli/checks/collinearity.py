"""Features that carry the same information: nearly (VIF), or exactly (aliased terms)."""

from dataclasses import dataclass

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.estimators.estimates import relations
from regress_cli.linalg import Ints, finite
from regress_cli.linalg.least_squares import Basis
from regress_cli.linalg.summary import Summary
from regress_cli.linalg.vif import Inflation, variance_inflation
from regress_cli.results.findings import Finding, severity
from regress_cli.results.records import Vif
from regress_cli.wording import brief, count, linear_sum, listing, typed

_SPELLED_OUT = 5


@dataclass(frozen=True)
class Overlap:
    vifs: tuple[Vif, ...]
    inflation: Inflation


def main_effects(blueprint: Blueprint) -> dict[str, Ints]:
    """Each feature's own terms. Powers and products overlap by design, so they are left out."""
    coded = Blueprint(blueprint.inputs, blueprint.variables, blueprint.effects).contrasts
    is_coded = np.isin(np.arange(blueprint.size), coded)
    groups: dict[str, Ints] = {}
    for effect, span in zip(blueprint.effects, blueprint.spans, strict=True):
        if len(effect) == 1 and effect[0][1] == 1:
            terms = span.start + np.flatnonzero(is_coded[span])
            groups.setdefault(blueprint.variables[effect[0][0]].column, terms)
    return groups


def measure_overlap(blueprint: Blueprint, summary: Summary, centred: bool = True) -> Overlap | None:
    """None when there are too few rows to tell."""
    groups = main_effects(blueprint)
    if not 0 < sum(map(len, groups.values())) < summary.rows - 1:
        return None
    inflation = variance_inflation(summary, list(groups.values()), centred)
    rows = zip(groups, inflation.factors, inflation.sizes, strict=True)
    return Overlap(tuple(Vif(name, finite(vif), df) for name, vif, df in rows), inflation)


def collinearity(overlap: Overlap | None, threshold: float, penalised: bool) -> Finding | None:
    if overlap is None:
        return None
    vifs = overlap.vifs
    per_term = [(each.vif or 0) ** (1 / max(each.df, 1)) for each in vifs]
    high = sorted((i for i, v in enumerate(per_term) if v > threshold), key=lambda i: -per_term[i])
    if not high:
        return None
    named = listing((f"{vifs[i].term} (VIF {brief(vifs[i].vif or 0, 3)})" for i in high), most=4)
    worst, partner = vifs[high[0]].term, vifs[overlap.inflation.partner(high[0])].term
    if len(high) == 2 and partner == vifs[high[1]].term:
        message = f"{named} carry nearly the same information."
    else:
        verb = "is" if len(high) == 1 else "are"
        message = f"{named} {verb} largely explained by other features; {worst} most by {partner}."
    advice = (
        "The penalty keeps the fit steady, but how it shares their effect is partly arbitrary."
        if penalised
        else "Predictions are fine, but these coefficients are hard to tell apart. "
        f"If you need to read them, try --drop {typed(worst)} or --model ridge."
    )
    columns = dict.fromkeys([*(vifs[i].term for i in high), partner])
    return Finding("collinearity", severity(not penalised), message, advice, tuple(columns))


def aliased_terms(blueprint: Blueprint, summary: Summary, basis: Basis | None) -> Finding | None:
    if basis is None or not len(basis.aliased):
        return None
    spelled = [_relation(blueprint, summary, basis, t) for t in basis.aliased[:_SPELLED_OUT]]
    if len(basis.aliased) > _SPELLED_OUT:
        spelled.append(f"and {len(basis.aliased) - _SPELLED_OUT:,} more")
    aliased = set(basis.aliased.tolist())
    columns = dict.fromkeys(
        column
        for effect, span in zip(blueprint.effects, blueprint.spans, strict=True)
        if aliased.intersection(range(span.start, span.stop))
        for column in blueprint.columns_in(effect)
    )
    whole = [
        name for name, terms in main_effects(blueprint).items() if aliased >= {*terms.tolist()}
    ]
    return Finding(
        "aliased_term",
        "warning",
        f"{count(len(aliased), 'term')} cannot be estimated: {'; '.join(spelled)}.",
        "Predictions are unaffected, and the earlier terms take the whole effect."
        + (f" To be rid of it: --drop {typed(*whole[:5])}." if whole else ""),
        tuple(columns),
    )


def _relation(blueprint: Blueprint, summary: Summary, basis: Basis, term: int) -> str:
    """Such as `total = a + b`."""
    relation = relations(blueprint, summary, basis, np.array([term]))[:, 0]
    sizes = abs(relation) * np.r_[1, np.maximum(abs(summary.low), abs(summary.high))[:-1]]
    relation[sizes <= 1e-9 * sizes.max()] = 0
    relation[term + 1] = 0
    names = ["", *blueprint.term_names]
    parts = [(relation[i], names[i]) for i in (*range(1, len(names)), 0) if relation[i]]
    more = f" + {len(parts) - 6} more" if len(parts) > 8 else ""
    return f"{names[term + 1]} = {linear_sum(parts[:6] if more else parts)}{more}"
