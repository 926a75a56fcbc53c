"""Which terms have too many columns to expand."""

from regress_cli.design.design import Design
from regress_cli.design.terms import Product, terms_of
from regress_cli.spec.kinds import Estimator

# Up to this many columns, a term costs little as part of the matrix.
MOST_DENSE = 200


def with_sparse_terms(design: Design, estimator: Estimator) -> Design:
    """They go last, with the widest at the end."""
    wide = [each for each in design.effects if each.width > MOST_DENSE and each.can_be_sparse]
    if design.absorbed or not estimator.kind.takes_sparse_terms:
        wide = []
    elif not estimator.kind.penalised:
        wide = sorted((e for e in wide if _can_eliminate(design, e)), key=lambda e: e.width)[-1:]
    if not wide and not design.absorbed:
        return design
    effects = [each.replace(is_wide=True) if each in wide else each for each in design.effects]
    effects.sort(key=lambda each: each.width if each.is_sparse else 0)
    return design.replace(terms=terms_of(effects))


def _can_eliminate(design: Design, effect: Product) -> bool:
    """Each label's standard error has a closed form only for one main effect."""
    is_crossed = any(effect.labels[0] in each.factors for each in design.effects if each != effect)
    return effect.is_main and not is_crossed and bool(design.intercept or effect.full)
