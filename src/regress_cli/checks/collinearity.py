"""Features that carry the same information: nearly (VIF), or exactly (aliased terms)."""

from collections.abc import Mapping

import numpy as np

from regress_cli.checks.subjects import Fit
from regress_cli.design.design import Design
from regress_cli.design.factors import Labels, Number
from regress_cli.design.terms import Product
from regress_cli.errors import Tip
from regress_cli.estimators.coefficients import relations
from regress_cli.estimators.folds import Fold
from regress_cli.linalg import Ints, finite
from regress_cli.linalg.least_squares import find_basis
from regress_cli.linalg.vif import Inflation, variance_inflation
from regress_cli.record import Record
from regress_cli.results.findings import Draft, Finding, severity
from regress_cli.results.records import Vif
from regress_cli.spec.options import DiagnosisSpec
from regress_cli.wording import brief, count, linear_sum, listing, typed

_SPELLED_OUT = 5


class Collinearity(Record, frozen=True):
    vifs: tuple[Vif, ...]
    inflation: Inflation
    threshold: float
    penalised: bool
    # Whether the user came for the coefficients, of which dropping any would bias the others.
    is_for_inference: bool
    # By position, the features that a wide term's labels explain more of than the others do.
    explained_by: Mapping[int, str] = {}
    has_all_terms: bool = True

    @property
    def condition_number(self) -> float | None:
        return finite(self.inflation.condition_number) if self.has_all_terms else None

    def partner(self, index: int) -> str:
        return self.explained_by.get(index) or self.vifs[self.inflation.partner(index)].term


def own_columns(design: Design) -> dict[str, Ints]:
    """Each dense feature's own. Powers and products overlap by design, so they are left out."""
    groups: dict[str, Ints] = {}
    for variable, span in design.main_effects.items():
        if span.start >= design.dense_width:
            continue
        own = (
            np.flatnonzero(Product((variable,)).contrasts) if isinstance(variable, Labels) else [0]
        )
        columns = np.add(own, span.start)
        if isinstance(variable, Number) and variable.piece and variable.piece.index:
            groups[variable.column] = np.append(groups.get(variable.column, columns[:0]), columns)
        groups.setdefault(variable.column, columns)
    return groups


def measure_collinearity(
    fold: Fold, penalised: bool, se: str | None, options: DiagnosisSpec
) -> Collinearity | None:
    """None when there are too few rows to tell, or too many columns.

    With absorbed effects, it is that of what they leave of the features.
    """
    design, summary, centred = fold.design, fold.training, not options.uncentered_vif
    groups, wide = own_columns(design), [t for t in design.sparse if t.is_wide and t.is_main]
    sizes = [int(term.replace(full=()).contrasts.sum()) for term in wide]
    if fold.is_too_wide or not 0 < sum(map(len, groups.values())) + sum(sizes) < summary.rows - 1:
        return None
    columns = np.concatenate([np.empty(0, np.intp), *groups.values()])
    whole = summary.dense.root(centred) if wide else None
    inflation = variance_inflation(fold.basis_of(columns, centred), [*groups.values()], whole)
    rows = zip(groups, inflation.factors, inflation.sizes, strict=True)
    vifs = [Vif(name, finite(vif), df) for name, vif, df in rows]
    if len(wide) == 1:
        vifs.append(Vif(wide[0].inputs[0], finite(inflation.of_others), sizes[0]))
    explained_by = {}
    if wide:
        without = variance_inflation(
            find_basis(summary.dense, columns, centred), [*groups.values()]
        )
        pairs = enumerate(zip(inflation.factors, without.factors, strict=True))
        labels = listing(term.inputs[0] for term in wide)
        explained_by = {index: labels for index, (vif, less) in pairs if vif > less * less}
    is_for_inference = se not in (None, "classical") or bool(design.absorbed)
    return Collinearity(
        tuple(vifs), inflation, options.vif_threshold, penalised, is_for_inference, explained_by
    ).replace(has_all_terms=not wide)


def high_vifs(measured: Collinearity) -> Finding | None:
    vifs, threshold, penalised = measured.vifs, measured.threshold, measured.penalised
    per_term = [(each.vif or 0) ** (1 / max(each.df, 1)) for each in vifs]
    high = sorted((i for i, v in enumerate(per_term) if v > threshold), key=lambda i: -per_term[i])
    if not high:
        return None
    named = listing((f"{vifs[i].term} (VIF {brief(vifs[i].vif or 0, 3)})" for i in high), most=4)
    worst, partner = vifs[high[0]].term, measured.partner(high[0])
    if len(high) == 2 and partner == vifs[high[1]].term:
        message = f"{named} carry nearly the same information."
    else:
        verb = "is" if len(high) == 1 else "are"
        message = f"{named} {verb} largely explained by other features; {worst} most by {partner}."
    advice, tips = "Predictions are fine, but these coefficients are hard to tell apart.", []
    if penalised:
        advice = (
            "The penalty keeps the fit steady, but how it shares their effect is partly arbitrary."
        )
    elif measured.is_for_inference:
        advice += " Their standard errors allow for that. Dropping one would bias the others."
    else:
        tips = [
            Tip(f"If you can do without one, try --drop {typed(worst)}.", {"drop": worst}),
            Tip("--model ridge keeps them all, and steadies them.", {"model": "ridge"}),
        ]
    columns = tuple(dict.fromkeys([*(vifs[i].term for i in high), partner]))
    return Draft("collinearity", severity(not penalised), message, advice, columns, tips=tips)


def aliased_terms(fit: Fit) -> Finding | None:
    fold, basis = fit.fitted.whole, fit.fitted.basis
    if basis is None or not len(basis.aliased):
        return None
    spelled = [_relation(fold, column) for column in basis.aliased[:_SPELLED_OUT].tolist()]
    if len(basis.aliased) > _SPELLED_OUT:
        spelled.append(f"and {len(basis.aliased) - _SPELLED_OUT:,} more")
    aliased = set(basis.aliased.tolist())
    columns = fold.design.inputs_at(basis.aliased)
    owned = own_columns(fold.design)
    whole = [name for name, own in owned.items() if aliased >= {*own.tolist()}]
    named = whole[:5]
    gone = sum(len(owned[name]) for name in named)
    which = "it" if gone == len(aliased) else f"{gone:,} of them"
    tip = Tip(f"To be rid of {which}, use --drop {typed(*named)}.", {"drop": named})
    others = "labels and the earlier terms" if fold.design.sparse else "earlier terms"
    return Draft(
        "aliased_term",
        "warning",
        f"{count(len(aliased), 'term')} cannot be estimated: {'; '.join(spelled)}.",
        f"Predictions are unaffected, and the {others} take the whole effect.",
        tuple(columns),
        tips=[tip] if 0 < len(whole) < len(fold.design.inputs) else [],
    )


def _relation(fold: Fold, term: int) -> str:
    """Such as `total = a + b`."""
    summary, relation = fold.training, relations(fold, np.array([term]))[:, 0]
    sizes = abs(relation) * np.r_[1, np.maximum(abs(summary.low), abs(summary.high))[:-1]]
    relation[sizes <= 1e-9 * sizes.max()] = 0
    relation[term + 1] = 0
    design = fold.design
    parts = [
        (relation[i + 1], design.name_at(i)) for i in range(design.dense_width) if relation[i + 1]
    ]
    moved = (t for t in design.sparse if np.ptp(relation[1:][design.spans[t]]) > 1e-7 * sizes.max())
    labels = listing(each.inputs[0] for each in moved)
    parts += [(relation[0], "")] if relation[0] and not labels else []
    more = f" + {len(parts) - 6} more" if len(parts) > 8 else ""
    if labels and not parts:
        name = design.name_at(term)
        return f"{name} is absorbed too" if name == labels else f"{name} varies only with {labels}"
    total = f"{linear_sum(parts[:6] if more else parts)}{more}"
    return f"{design.name_at(term)} = {total}" + (f" + effects of {labels}" if labels else "")
