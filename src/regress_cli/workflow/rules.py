"""A hand-written --equation on a table."""

from regress_cli.design.batch import Response
from regress_cli.design.equation import as_design, parse_equation
from regress_cli.design.number_columns import check_numbers
from regress_cli.design.screening import screening
from regress_cli.errors import UsageError
from regress_cli.expressions.binding import Binder
from regress_cli.expressions.labels import with_labels_found
from regress_cli.expressions.tree import Column, Timeline
from regress_cli.model.predictor import Predictor
from regress_cli.model.schema import Model
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor
from regress_cli.table.split import Split
from regress_cli.table.table import Table
from regress_cli.workflow.applying import Applied
from regress_cli.workflow.new_data import with_derived


def apply_rule(
    spec: Spec, table: Table, text: str, target: Response, beside: Model | None, executor: Executor
) -> Applied:
    """`beside` is a model that it is compared with, whose time and series its lags may use."""
    names, weights = table.source.names, spec.columns.weights
    weights = weights and names.one(weights, "--weights")
    response = Response(
        target.target, "identity", weights, target.expression, outcomes=target.outcomes
    )
    equation = parse_equation(text, names)
    if equation.target not in (None, names.get(target.name) or target.name):
        raise UsageError(
            f"--equation predicts {equation.target}, but the target is {target.target}."
        )
    readings = {name: profile.remembered for name, profile in table.profiles.items()}
    binder = Binder(equation.typed, readings, (), _timeline(spec, table, beside))
    design, solution = as_design(
        with_labels_found(binder.bound(equation.tree), table, equation.typed)
    )
    table = with_derived(table, design.derived | response.derived, executor)
    check_numbers(table, response, design, spec.split.time and names.one(spec.split.time, "--time"))
    in_range = response.replace(family=spec.model.family)
    usable = table.reduce("Screening", screening(table, design, in_range, (), "drop"))
    response = response.replace(transform="log") if equation.is_log else response
    predictor = Predictor(design, response, solution, scored_as=spec.model.family)
    return Applied(text, table, predictor, Split.of_new(usable.rows), usable.findings)


def _timeline(spec: Spec, table: Table, beside: Model | None) -> Timeline | None:
    if not spec.split.time:
        return beside.design.lags[0].timeline if beside and beside.design.lags else None
    names = table.source.names
    named = [names.one(spec.split.time, "--time"), *names.several(spec.split.series, "--series")]
    time, *series = (Column(name, table.profiles[name].remembered, True) for name in named)
    return Timeline(time, tuple(series))
