"""A GAM: its terms are chosen, and then it is fitted as any ridge is."""

from contextlib import suppress
from dataclasses import replace

from regress_cli.errors import DataError
from regress_cli.estimators.fitting import Fitted, fit_estimator
from regress_cli.estimators.folds import Study, learn_columns, summarise_folds
from regress_cli.estimators.scoring import scoring, smearing
from regress_cli.estimators.task import Task
from regress_cli.gam import choosing
from regress_cli.linalg.families import FAMILIES
from regress_cli.model.predictor import Predictor
from regress_cli.progress import track
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import each
from regress_cli.table.split import Rows

# Of the plain fit that a GAM is set beside.
_MOST_LINEAR_COLUMNS = 1000
_FOLDS_FOR_INTERVALS = 3


def fit_gam(study: Study, estimator: Estimator, *, cross_validate: bool) -> Fitted:
    """Folds that score it find their own terms. Random ones that size its intervals share them."""
    task = study.task
    recipe = _recipe(task, estimator)
    chosen = choosing.choose(task.table, task.split.training(), recipe, task.keys.of_split)
    own = learn_columns(task.replace(design=chosen.design.unlearned(), response=chosen.response))
    own = own.replace(learned=own.learned.alike_in_folds())
    problem = summarise_folds(own, chosen.design, penalised=True, working=chosen.working)
    settled = replace(recipe.estimator, family=chosen.response.family)
    anew = _fitted_anew(task, recipe.replace(response=chosen.response.replace(is_chosen=False)))
    fitted = fit_estimator(problem, settled, cross_validate=False, for_intervals=anew)
    fitted = fitted.replace(folds=(), given=task.design)
    if cross_validate:
        blocks = track(task.split.folds, "Cross-validating", len(task.split.folds))
        folds = [(fit_fold(task, estimator, b), task.split.having(b)) for b in blocks]
        errors = task.table.reduce("Cross-validating", each(scoring(*fold) for fold in folds))
        fitted = fitted.replace(folds=tuple(folds), fold_errors=tuple(errors))
    return fitted.replace(linear=_linear(study, estimator, cross_validate))


def fit_fold(task: Task, estimator: Estimator, block: int) -> Predictor:
    predictor = _predictor(task, _recipe(task, estimator), block)
    return task.table.reduce(
        "Smearing", smearing(predictor, task.split.training(block), [estimator])
    )


def _fitted_anew(task: Task, recipe: choosing.Recipe) -> list[tuple[Predictor, Rows]]:
    """Terms that have seen a group or a time fit it far better than they will a new one."""
    is_needed = task.keys.of_split and not FAMILIES[recipe.response.family].is_binary
    blocks = task.split.folds[-_FOLDS_FOR_INTERVALS:] if is_needed else range(0)
    blocks_shown = track(blocks, "Sizing intervals", len(blocks))
    return [(_predictor(task, recipe, block), task.split.having(block)) for block in blocks_shown]


def _predictor(task: Task, recipe: choosing.Recipe, block: int) -> Predictor:
    rows = task.split.training(block)
    chosen, solution = choosing.fit(task.table, rows, recipe, task.keys.of_split)
    return Predictor(chosen.design, chosen.response, solution)


def _recipe(task: Task, estimator: Estimator) -> choosing.Recipe:
    chooses = estimator.chooses_scale and not task.response.is_transformed
    return choosing.Recipe(
        task.design,
        task.response.replace(is_chosen=chooses),
        replace(estimator, chooses_scale=chooses),
        task.missing,
        task.gappy,
        [each.name for each in task.design.inputs if each.is_lagged],
    )


def _linear(study: Study, estimator: Estimator, cross_validate: bool) -> Fitted | None:
    """The unpenalised fit of the given terms, if there can be one and it is quick."""
    plain = Estimator(family=estimator.family)
    with suppress(DataError):
        design = study.design_for(plain) if study.has_few_labels() else None
        if (
            design
            and design.dense_width <= _MOST_LINEAR_COLUMNS
            and study.has_rows_for(plain, design)
        ):
            needs_folds = cross_validate and "test" not in study.task.split.sets
            return fit_estimator(summarise_folds(study, design), plain, cross_validate=needs_folds)
    return None
