"""A fit's coefficient table and its tests, in the data's own units."""

from dataclasses import replace

import numpy as np

from regress_cli.design.blueprint import INTERCEPT, Blueprint
from regress_cli.design.shifting import plain_spreads, unshifted
from regress_cli.estimators.fitted import Fitted
from regress_cli.linalg import Floats, Ints, finite, ratio
from regress_cli.linalg.inference import f_p_value, information_criteria, t_tests, wald_f
from regress_cli.linalg.least_squares import Basis
from regress_cli.linalg.summary import Summary
from regress_cli.results.records import Coefficient, Inference, TermTest

_MOST_EFFECTS_AT_MEANS = 200


def in_plain_terms(blueprint: Blueprint, centre: Floats, centred: Floats) -> Floats:
    """(level, slopes) along the first axis, as (intercept, slopes) of plain powers."""
    plain = centred.copy()
    plain[0] -= centre @ centred[1:]
    return unshifted(blueprint, plain)


def relations(blueprint: Blueprint, summary: Summary, basis: Basis, terms: Ints) -> Floats:
    """A column for each aliased term: (intercept, slopes) of plain powers that give zero."""
    root, centre = summary.root(basis.intercept), summary.mean[:-1] * basis.intercept
    lengths = np.sqrt(np.einsum("ij,ij->j", root, root))
    slopes = np.column_stack([basis.regression_of(term) for term in terms])
    slopes[abs(slopes) * lengths[:-1, None] <= 1e-7 * lengths[terms]] = 0
    slopes[terms, np.arange(len(terms))] = -1
    return in_plain_terms(blueprint, centre, np.vstack([np.zeros(len(terms)), slopes]))


def _reported(fitted: Fitted, centred: Floats) -> Floats:
    """In plain terms, and NaN for the aliased ones."""
    blueprint, basis = fitted.blueprint, fitted.basis
    plain = in_plain_terms(blueprint, fitted.solution.centre, centred).astype(float)
    if basis is not None and len(aliased := basis.aliased + 1):
        if plain[aliased].any():  # a shifted power put weight on one; its relation takes that off
            zeros = relations(blueprint, fitted.summary, basis, basis.aliased)
            plain -= zeros @ np.linalg.solve(zeros[aliased], plain[aliased])
        plain[aliased] = np.nan
    return plain


def coefficients(fitted: Fitted, confidence: float) -> tuple[Coefficient, ...]:
    blueprint, solution, summary = fitted.blueprint, fitted.solution, fitted.summary
    estimates = _reported(fitted, np.r_[np.longdouble(solution.level), solution.slopes])
    root = None if fitted.root is None else _reported(fitted, fitted.root)
    sds = np.r_[np.nan, plain_spreads(blueprint, summary.factor) / np.sqrt(summary.weight)]
    if not fitted.has_cross_products and any(each.shift for each in blueprint.variables):
        sds[:] = np.nan
    table = t_tests([INTERCEPT, *blueprint.term_names], estimates, sds, root, fitted.df, confidence)
    shown = [0] * blueprint.intercept + (
        blueprint.terms_for(fitted.candidate.kind.penalised) + 1
    ).tolist()
    return tuple(table[index] for index in shown)


def inference(fitted: Fitted, se: str) -> Inference | None:
    """For unpenalised fits. Sums of squares say something only of OLS."""
    basis, summary = fitted.basis, fitted.summary
    if basis is None or fitted.steps:
        return None
    df_resid, df_model = summary.rows - basis.parameters, len(basis.kept)
    result = Inference(se, df_resid, terms=_term_tests(fitted, basis.kept))
    if (squares := fitted.residual_squares) is None:
        return replace(result, se=fitted.candidate.model)
    target = summary.root(basis.intercept)[:, -1]
    total = float(target @ target)
    result = replace(result, r2=finite(1 - ratio(squares, total)))
    if not df_resid:
        return result
    aic, bic = information_criteria(squares, summary.rows, basis.parameters, summary.log_weight)
    if se == "classical":
        explained = basis.coordinates[:, -1]
        f = ratio(explained @ explained * df_resid, squares * df_model)
    else:
        f = _wald(fitted, basis.kept)
    return replace(
        result,
        adj_r2=finite(1 - ratio(squares * (summary.rows - basis.intercept), total * df_resid)),
        sigma=(squares / df_resid) ** 0.5,
        f=finite(f),
        f_p_value=f_p_value(f, df_model, fitted.df),
        aic=aic,
        bic=bic,
    )


def _wald(fitted: Fitted, terms: Ints) -> float:
    assert fitted.root is not None
    return wald_f(fitted.solution.slopes[terms].astype(float), fitted.root[terms + 1])


def _term_tests(fitted: Fitted, kept: Ints) -> tuple[TermTest, ...]:
    """Each feature with every term that it is in, then each interaction of features."""
    if fitted.root is None:
        return ()
    blueprint = fitted.blueprint
    groups: dict[str, list[int]] = {name: [] for name in blueprint.input_named}
    is_kept = np.isin(np.arange(blueprint.size), kept)
    crossed = {frozenset(blueprint.columns_in(effect)) for effect in blueprint.effects}
    for effect, span in zip(blueprint.effects, blueprint.spans, strict=True):
        names = blueprint.columns_in(effect)
        highest = names[1:] and fitted.candidate.degree == 1
        if highest and not any(other > set(names) for other in crossed):
            names = [*names, ":".join(names)]
        for name in names:
            groups.setdefault(name, []).extend(span.start + np.flatnonzero(is_kept[span]))
    tests = []
    for name, terms in groups.items():
        f = _wald(fitted, np.array(terms, np.intp))
        tests.append(TermTest(name, len(terms), finite(f), f_p_value(f, len(terms), fitted.df)))
    return tuple(tests)


def effects_at_means(fitted: Fitted, confidence: float) -> tuple[Coefficient, ...] | None:
    """For each feature in a power or product: its slope, or its labels' gaps from the reference."""
    blueprint, names, contrasts = fitted.blueprint, [], []
    crossed = {
        i for effect in blueprint.effects if effect[1:] or effect[0][1] > 1 for i, _ in effect
    }
    for index in sorted(crossed):
        variable, values = blueprint.variables[index], blueprint.values_at_means()
        if variable.is_labels:
            values[index] = np.arange(len(variable.levels))
            rows = blueprint.expand(values, len(variable.levels))
            others = np.delete(values[index], variable.reference_level)
            names += [f"{variable.name}[{variable.levels[level]}]" for level in others]
            contrasts += list(rows[others] - rows[variable.reference_level])
        else:  # a complex step gives the exact derivative of a polynomial
            values[index] = values[index] + 1e-100j
            names.append(variable.name)
            contrasts.append(blueprint.expand(values, 1, dtype=complex)[0].imag * 1e100)
        if len(names) > _MOST_EFFECTS_AT_MEANS:
            return None
    if not names:
        return None
    matrix = np.array(contrasts)
    root = None if fitted.root is None else matrix @ fitted.root[1:]
    by_term = dict(zip(blueprint.term_names, fitted.summary.sd, strict=False))
    estimates = matrix @ fitted.predictor.solution.slopes
    sds = np.array([by_term.get(name, np.nan) for name in names])
    return tuple(t_tests(names, estimates, sds, root, fitted.df, confidence))
