"""Ramsey's RESET, and which feature bends."""

from regress_cli.diagnostics.auxiliary import FIT_CUBED, FIT_SQUARED, Auxiliary
from regress_cli.diagnostics.case import Case, Outcome, backticked, matters
from regress_cli.linear import finite, ratio
from regress_cli.linear.inference import f_p_value
from regress_cli.records.findings import Finding
from regress_cli.records.results import Check

# Of the residual variance.
_LEAST_GAIN = 0.05


def check_curvature(case: Case, aux: Auxiliary) -> Outcome:
    gain, f, p_value = _test(aux, [FIT_SQUARED, FIT_CUBED])
    bends = [(*_test(aux, [index]), name) for index, name in enumerate(aux.squares)]
    own_gain, _, own_p, name = max(bends, key=lambda each: each[0], default=(0.0, None, None, ""))
    bent = matters(None if own_p is None else own_p * len(bends), own_gain, _LEAST_GAIN)
    curved = bent or matters(p_value, gain, _LEAST_GAIN)
    verdict = "curved" if curved else "straight enough" if p_value is not None else "cannot tell"
    check = Check("reset", f, p_value, gain, f"a curve removes {gain:.0%} of the error", verdict)
    if not curved:
        return Outcome((check,))
    blueprint = case.model.predictor.blueprint
    degree = f"--degree {case.model.candidate.degree + 1}"
    message = f"A curve would remove {max(gain, own_gain):.0%} of the remaining squared error."
    advice = f"Try {degree}, which adds squares and products." if blueprint.numeric_inputs else ""
    columns: tuple[str, ...] = ()
    if bent:
        variable = next(
            each for each in blueprint.variables if each.name == name and not each.is_labels
        )
        term, columns = (
            name.replace(variable.column, backticked(variable.column)),
            (variable.column,),
        )
        message += f" {name} bends most: its square alone removes {own_gain:.0%}."
        if own_gain > 0.6 * gain and case.model.candidate.degree == 1:
            advice = f"Try {case.formula_with(f'poly({term}, 2)')}, or {degree}."
    advice = advice or "Try interactions, with --formula."
    return Outcome(
        (check,), Finding("nonlinearity", "warning", message, advice + case.log_advice(), columns)
    )


def _test(aux: Auxiliary, columns: list[int]) -> tuple[float, float | None, float | None]:
    gain, rank = aux.gain(columns)
    if not rank or aux.df <= rank:
        return 0.0, None, None
    f = ratio(gain * (aux.df - rank), (1 - gain) * rank)
    return gain, finite(f), f_p_value(f, rank, aux.df - rank)
