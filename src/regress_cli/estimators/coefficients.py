"""A fit's coefficient table and its tests, in the data's own units."""

import numpy as np

from regress_cli.design.design import INTERCEPT, Design
from regress_cli.design.factors import Factor, Labels
from regress_cli.design.shifting import in_plain_terms, plain_sds
from regress_cli.design.terms import Term, filled
from regress_cli.estimators.folds import Fold
from regress_cli.linalg import Floats, Ints, finite, finite_items, ratio
from regress_cli.linalg.inference import f_p_value, t_p_values, t_quantile, wald_f
from regress_cli.linalg.solution import Solution
from regress_cli.model.intervals import Analytic
from regress_cli.record import Record
from regress_cli.results.records import Coefficient, Inference, Step, TermTest
from regress_cli.spec.kinds import Estimator

_MOST_EFFECTS_AT_MEANS = 200


class Estimate(Record, frozen=True):
    """What a method can say of its fit. The report leaves out whatever it cannot."""

    # With any digits that refinement added.
    solution: Solution
    # Of the tests on the solution's covariance.
    df: int = 0
    inference: Inference | None = None
    intervals: Analytic | None = None
    descent: tuple[Step, ...] | None = None
    distance_from_exact: float | None = None
    # With sparse terms: to the variance of the intercept and of each reported column, beyond what
    # the solution's root gives it. NaN where it is not known.
    added_variances: Floats | None = None

    def untested(self) -> "Estimate":
        inference = self.inference and self.inference.replace(
            se=None, f=None, f_p_value=None, terms=()
        )
        solution = self.solution.replace(root=None)
        return self.replace(solution=solution, inference=inference, intervals=None)


def coefficients(
    fold: Fold, penalised: bool, estimate: Estimate, confidence: float
) -> tuple[Coefficient, ...]:
    design, summary, solution = fold.design, fold.training, estimate.solution

    def reported(centred: Floats) -> Floats:
        """In plain terms, and NaN for the aliased ones."""
        plain = in_plain_terms(design, solution.centre, centred).astype(float)
        if not penalised and not fold.is_too_wide and len(aliased := fold.basis.aliased + 1):
            if plain[aliased].any():  # a shifted power put weight on one; its relation takes it off
                zeros = relations(fold, fold.basis.aliased)
                plain -= zeros @ np.linalg.solve(zeros[aliased], plain[aliased])
            plain[aliased] = np.nan
        return plain

    shown = design.fitted_columns(penalised) + 1
    shown = np.append(0, shown) if design.intercept and not design.absorbed else shown
    estimates = reported(np.append(np.longdouble(solution.level), solution.slopes))
    names, sds = [INTERCEPT, *design.names], np.append(np.nan, plain_sds(design, summary))
    variances = None if solution.root is None else _squared_lengths(reported(solution.root)[shown])
    if variances is not None and estimate.added_variances is not None:
        variances += estimate.added_variances[shown]
    names = [names[at] for at in shown.tolist()]
    return _t_tests(names, estimates[shown], sds[shown], variances, estimate.df, confidence)


def with_ratios(rows: tuple[Coefficient, ...]) -> tuple[Coefficient, ...]:
    with np.errstate(over="ignore"):
        ratios = np.exp(np.array([each.estimate for each in rows], float))
    return tuple(each.replace(ratio=finite(own)) for each, own in zip(rows, ratios, strict=True))


def relations(fold: Fold, aliased: Ints) -> Floats:
    """For each aliased column: an (intercept, slopes) of plain powers that gives zero."""
    summary, basis = fold.training, fold.basis
    root, centre = summary.root(basis.intercept), summary.mean[:-1] * basis.intercept
    lengths = np.sqrt(np.einsum("ij,ij->j", root, root))
    slopes = np.column_stack([basis.regression_of(column) for column in aliased])
    slopes[abs(slopes) * lengths[:-1, None] <= 1e-7 * lengths[aliased]] = 0
    slopes[aliased, np.arange(len(aliased))] = -1
    return in_plain_terms(fold.design, centre, np.vstack([np.zeros(len(aliased)), slopes]))


def wald(solution: Solution, columns: Ints) -> float:
    assert solution.root is not None
    return wald_f(solution.slopes[columns].astype(float), solution.root[columns + 1])


def term_tests(
    fold: Fold, estimator: Estimator, solution: Solution, df: int
) -> tuple[TermTest, ...]:
    """Each feature with every column that it is in, then each highest interaction of features."""
    if solution.root is None:
        return ()
    design, kept = fold.design, set(fold.basis.kept.tolist())
    in_matrix = {factor.column for term in design.dense for factor in term.factors}
    groups: dict[str, list[int]] = {name: [] for name in design.input_named if name in in_matrix}
    crossed = {frozenset(effect.inputs) for effect in design.effects if len(effect.inputs) > 1}
    for effect, span in design.effects.items():
        names = [] if effect.is_sparse else effect.inputs
        was_asked_for = len(names) > 1 and estimator.degree == 1
        if was_asked_for and not any(other > set(names) for other in crossed):
            names.append(":".join(names))
        for name in names:
            groups.setdefault(name, []).extend(c for c in range(span.start, span.stop) if c in kept)
    tests = []
    for name, columns in groups.items():
        f = wald(solution, np.array(columns, np.intp))
        tests.append(TermTest(name, len(columns), finite(f), f_p_value(f, len(columns), df)))
    return tuple(tests)


def crossed_variables(design: Design) -> list[Factor]:
    """Those in a power or a product, whose own coefficients are effects at zero."""
    crossed = {
        f.variable for effect in design.effects if not effect.is_main for f in effect.factors
    }
    return [variable for variable in design.variables if variable in crossed]


def effects_at_means(
    fold: Fold, estimate: Estimate, confidence: float
) -> tuple[Coefficient, ...] | None:
    """For each crossed variable: its slope, or its labels' gaps from the reference."""
    design, usual = fold.design, fold.design.values_at_means()
    crossed = crossed_variables(design)
    sizes = (len(each.levels) - 1 if isinstance(each, Labels) else 1 for each in crossed)
    if not 0 < sum(sizes) <= _MOST_EFFECTS_AT_MEANS:
        return None
    shown = [
        (variable, level)
        for variable in crossed
        for level in range(len(variable.names))
        if not isinstance(variable, Labels) or level != variable.reference_level
        if variable not in design.absorbed
    ]
    # Each has a row that is moved to its label, or by a complex step, which gives the exact
    # derivative of a polynomial. A label is compared with a row that is moved to the reference.
    x = usual.x.astype(complex).repeat(len(shown), axis=1)
    moved = {labels: codes.repeat(len(shown)) for labels, codes in usual.codes.items()}
    reference = {labels: codes.copy() for labels, codes in moved.items()}
    for row, (variable, level) in enumerate(shown):
        if isinstance(variable, Labels):
            moved[variable][row], reference[variable][row] = level, variable.reference_level
        else:
            x[usual.positions[variable], row] += 1e-100j
    spans = {
        t: span for t, span in design.spans.items() if t not in design.sparse or not _is_main(t)
    }
    columns = np.r_[tuple(spans.values())]
    to, start = (filled([*spans], usual.replace(x=x, codes=each)).T for each in (moved, reference))
    matrix, solution = (to - start).real + to.imag * 1e100, estimate.solution.rounded()

    own_sds = {each: fold.training.sd[span] for each, span in design.main_effects.items()}
    names = [variable.names[level] for variable, level in shown]
    sds = [own_sds[variable][level] if variable in own_sds else np.nan for variable, level in shown]
    root = None if solution.root is None else matrix @ solution.root[columns + 1]
    slopes, variances = matrix @ solution.slopes[columns], None
    if root is not None:
        variances = _squared_lengths(root)
    return _t_tests(names, slopes, np.array(sds), variances, estimate.df, confidence)


def _is_main(term: Term) -> bool:
    return all(effect.is_main for effect in term.effects)


def _squared_lengths(root: Floats) -> Floats:
    return np.einsum("ij,ij->i", root, root)


def _t_tests(
    names: list[str],
    estimates: Floats,
    sds: Floats,
    variances: Floats | None,
    df: float,
    level: float,
) -> tuple[Coefficient, ...]:
    """One row for each estimate. Without their variances there is nothing to test."""
    columns = [estimates, estimates * sds]
    if variances is not None:
        errors = np.sqrt(variances)
        statistics, margin = ratio(estimates, errors), t_quantile(level, df) * errors
        p_values = np.where(errors > 0, t_p_values(statistics, df), np.nan)
        columns += [errors, statistics, p_values, estimates - margin, estimates + margin]
    return tuple(map(Coefficient, names, *map(finite_items, columns)))
