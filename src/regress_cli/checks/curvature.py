"""Ramsey's RESET, and which feature bends."""

from regress_cli.checks.auxiliary import FIT_CUBED, FIT_SQUARED, Auxiliary, Residuals
from regress_cli.checks.remedies import formula_with, in_formula
from regress_cli.checks.subjects import Verdict, matters
from regress_cli.linalg import finite, ratio
from regress_cli.linalg.inference import f_p_value
from regress_cli.results.findings import Draft
from regress_cli.results.records import Statistic

# Of the residual variance.
_LEAST_GAIN = 0.05


def check(case: Residuals) -> Verdict:
    aux, model = case.auxiliary, case.fits.model
    gain, f, p_value = _test(aux, [FIT_SQUARED, FIT_CUBED])
    tests = [_test(aux, [index]) for index in range(len(aux.quadratics))]
    best = max(range(len(tests)), key=lambda index: tests[index][0], default=None)
    own_gain, _, own_p = (0.0, None, None) if best is None else tests[best]
    bent = matters(None if own_p is None else own_p * len(tests), own_gain, _LEAST_GAIN)
    curved = bent or matters(p_value, gain, _LEAST_GAIN)
    gain = max(gain, own_gain * bent)
    verdict = "curved" if curved else "straight" if p_value is not None else "cannot tell"
    row = Statistic("reset", f, p_value, gain, f"{gain:.0%} of the error", verdict)
    if not curved:
        return Verdict(statistics=(row,))
    message = f"A curve would remove {gain:.0%} of the remaining squared error."
    columns: tuple[str, ...] = ()
    tips = []
    if best is not None and bent:
        left, right = (each.variable for each in aux.quadratics[best])
        columns = tuple(dict.fromkeys([left.column, right.column]))
        written = {each: in_formula(model.design, each) for each in (left, right)}
        cause, extra = f"{columns[0]} bends: its square", f"poly({written[left]}, 2)"
        if left != right:
            cause = f"The effect of {columns[-1]} depends on {columns[0]}: their product"
            extra = f"{written[left]}:{written[right]}"
        message = f"{cause} would remove {own_gain:.0%} of the remaining squared error."
        tips.append(formula_with(model, extra))
    if own_gain * bent < 0.6 * gain:
        tips += case.remedies.higher_degree
    tips += case.remedies.log_target
    return Verdict((Draft("nonlinearity", "warning", message, "", columns, tips=tips),), (row,))


def _test(aux: Auxiliary, columns: list[int]) -> tuple[float, float | None, float | None]:
    gain, rank = aux.gain(columns)
    if not rank or aux.df <= rank:
        return 0.0, None, None
    f = ratio(gain * (aux.df - rank), (1 - gain) * rank)
    return gain, finite(f), f_p_value(f, rank, aux.df - rank)
