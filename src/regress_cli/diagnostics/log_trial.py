"""Whether --log-target would help, by trying it."""

from dataclasses import replace

from regress_cli.fitting.fitted import cross_validate
from regress_cli.fitting.summaries import fits_exactly
from regress_cli.fitting.task import Task
from regress_cli.fitting.trainer import Trainer
from regress_cli.linear import Mask
from regress_cli.model.saved import Model
from regress_cli.records.kinds import Candidate
from regress_cli.tables.split import Splitter
from regress_cli.tables.table import Table

_FOLDS = 5


def compare_log(table: Table, model: Model, rows: Mask) -> tuple[float, float] | None:
    """OLS's cross-validated RMSE on the model's terms, without and with a log target."""
    blueprint, response, origin = model.predictor.blueprint, model.response, model.provenance
    size = int(rows.sum())
    possible = not response.log and table.profiles[response.target].evidence.extent.low > 0
    if (
        not possible
        or size < 2 * len(blueprint.contrasts) + 10
        or not fits_exactly(size, blueprint.size)
    ):
        return None
    keys = [
        table.keys(n) if n and n in table.profiles else None for n in (origin.group, origin.time)
    ]
    splitter = Splitter(origin.seed, *keys)
    train, test = splitter.hold_out(rows, 0)
    if splitter.most_folds(train) < _FOLDS:
        return None
    design = blueprint.unlearned()
    design = replace(
        design, variables=tuple(replace(each, reference=None) for each in design.variables)
    )
    split, gappy = splitter.assign(len(rows), train, test, _FOLDS), frozenset(design.input_named)
    errors = []
    for log in (False, True):
        settings = replace(model.settings, log_target=log)
        task = Task(
            table,
            split,
            design,
            replace(response, log=log),
            settings,
            origin.missing,
            gappy,
            jobs=1,
        )
        held_out, _ = cross_validate(Trainer(task), Candidate())
        assert held_out is not None
        errors.append(held_out.tally.metrics().rmse)
    return errors[0], errors[1]
