"""scikit-learn's GridSearchCV over the real Pipeline. It defines the right answer."""

import math
import signal
import threading
import warnings
from collections.abc import Sequence
from functools import partial
from itertools import chain
from multiprocessing import resource_tracker
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.model_selection import GridSearchCV

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.design.factors import Input
from regress_cli.estimators.memory import check_memory
from regress_cli.estimators.tally import Losses, Tally
from regress_cli.estimators.task import Task
from regress_cli.linalg import Ints
from regress_cli.linalg.families import Null
from regress_cli.model.penalised import MOST_SWEEPS
from regress_cli.model.pipeline import build_pipeline
from regress_cli.progress import track
from regress_cli.read import dates
from regress_cli.read.profile import Reading
from regress_cli.record import Record
from regress_cli.search.scorer import FoldErrors
from regress_cli.spec.kinds import Estimator
from regress_cli.table.chunk import Chunk
from regress_cli.table.cluster import Cluster
from regress_cli.table.scan import copies, joined, scan
from regress_cli.table.split import Rows, Split

# Starting a worker process takes about as long as this many small fits.
_FITS_WORTH_PROCESSES = 400
_CELLS_A_SMALL_FIT = 20_000
_STEPS_OF_PROGRESS = 10
# A column for those of --group or --time, under a name that no file's can have.
_KEYS = "split\nkeys"
# A scorer returns named numbers, so a tally travels as these and its losses.
_FIELDS, _OF_NULL = ("rows", "weight", "mean", "spread"), ("weight", "rate", "deviance")


class _TrainingRows(Record, frozen=True):
    frame: pd.DataFrame
    splits: list[tuple[Ints, Ints]]
    response: Response
    losses: Losses


def score_by_grid(
    task: Task, design: Design, candidates: Sequence[Estimator], names: frozenset[str]
) -> dict[Estimator, FoldErrors]:
    rows, width = task.split.training().count, design.dense_width + len(design.sparse)
    cells, runner = rows * (width + 1), task.table.runner
    check_memory(6 * task.threads * cells, "GridSearchCV", "Use --search auto.")
    pipelines = [_pipeline(task, design, each, tall=rows > width) for each in candidates]
    losses = Losses(names, task.response.family, task.quantile, rows)
    data = _TrainingRows(_training_frame(task), _splits(task.split), task.response, losses)
    if isinstance(runner, Cluster):
        runs, shared = _runs(pipelines, 2 * runner.threads), runner.shared(data)
        results = runner.map(_search, [(shared, run, 1) for run in runs])
    else:
        work = len(candidates) * len(data.splits) * (1 + cells / _CELLS_A_SMALL_FIT)
        _start_workers(jobs := task.threads if work > _FITS_WORTH_PROCESSES else 1)
        runs = _runs(pipelines, _STEPS_OF_PROGRESS)
        results = (_search(data, run, jobs) for run in runs)
    errors = chain.from_iterable(track(results, "GridSearchCV", len(runs)))
    return dict(zip(candidates, errors, strict=True))


def _search(data: _TrainingRows, pipelines: list[Any], jobs: int) -> list[FoldErrors]:
    frame, response = data.frame, data.response
    weights = {
        f"{step}__sample_weight": frame[response.weights].to_numpy()
        for step, _ in pipelines[0].steps
        if response.weights and step != "features"
    }
    search = GridSearchCV(
        pipelines[0],
        [{name: [step] for name, step in pipeline.steps} for pipeline in pipelines],
        scoring=partial(_error_sums, response=response, losses=data.losses),
        cv=data.splits,
        n_jobs=jobs,
        refit=False,
        return_train_score=True,
        error_score="raise",
    )
    with warnings.catch_warnings(), config_context(enable_metadata_routing=False):
        warnings.simplefilter("ignore")  # non-convergence becomes one finding
        results = search.fit(frame, frame[response.target], **weights).cv_results_
    return [_errors(results, row, data) for row in range(len(pipelines))]


def _splits(split: Split) -> list[tuple[Ints, Ints]]:
    """Each fold's training and held-out rows, as positions among all the training rows."""

    def positions(rows: Rows) -> Ints:
        return np.flatnonzero(rows.mask[split.training().mask])

    return [(positions(split.training(b)), positions(split.having(b))) for b in split.folds]


def _runs(pipelines: list[Any], most: int) -> list[list[Any]]:
    size = math.ceil(len(pipelines) / max(1, most))
    return [pipelines[start : start + size] for start in range(0, len(pipelines), size)]


def _start_workers(jobs: int) -> None:
    """Ctrl-C reaches workers too. Started deaf to it, they print no tracebacks; we stop them.

    They inherit this thread's mask. A Ctrl-C that comes meanwhile is kept until they are up.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if jobs < 2 or not in_main_thread or not hasattr(signal, "pthread_sigmask"):
        return
    resource_tracker.ensure_running()  # or joblib would start it, and starting it clears the mask
    kept: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: kept.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        joblib.Parallel(jobs)(joblib.delayed(int)() for _ in range(jobs))
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if kept:
        signal.raise_signal(signal.SIGINT)


def _pipeline(task: Task, learned: Design, candidate: Estimator, tall: bool) -> Any:
    # Its rows have been read already, so that a bare 0.5 among percents is just that. So have its
    # derived columns, which learn nothing, and whose lags may lie outside a fold.
    inputs = (Input(i.name, Reading(i.reading.kind), is_time=i.is_time) for i in task.design.inputs)
    design = learned.unlearned().replace(inputs=tuple(inputs))
    exposure = dict.fromkeys(filter(None, [task.response.exposure]), Reading("number"))
    pipeline = build_pipeline(candidate, design, task.response, task.missing, (), exposure)
    if candidate.kind.learns_terms:
        lags = tuple(each.name for each in task.design.inputs if each.is_lagged)
        keys = {role: Design((Input(_KEYS, Reading("number")),)) for role in task.keys.of_split}
        return pipeline.set_params(
            **{f"regressor__{k}": v for k, v in keys.items()}, regressor__straight=lags
        )
    gram = {name: tall for name in pipeline.get_params() if name.endswith("precompute")}
    return pipeline.set_params(**gram)


def _training_frame(task: Task) -> pd.DataFrame:
    names = list(dict.fromkeys([*task.design.input_named, *task.response.columns]))

    in_calendar = {labels.column for labels in task.design.labels if labels.part}

    def column(chunk: Chunk, name: str) -> Any:
        if name in in_calendar:  # as text, which keeps both the instant and the clock
            return np.array(dates.written(chunk.numbers(name), chunk.clock(name)), object)
        return np.array(chunk.written(name), object) if name in chunk.texts else chunk.numbers(name)

    rows = scan(task.split.training(), lambda chunk: copies(*(column(chunk, n) for n in names)))
    columns = joined(task.table.reduce("Gathering rows", rows))
    frame = pd.DataFrame(dict(zip(names, columns, strict=True)))
    for keys in task.keys.of_split.values():
        frame[_KEYS] = keys[task.split.training().mask]
    return frame


def _error_sums(
    pipeline: Any, frame: pd.DataFrame, actual: Any, response: Response, losses: Losses
) -> dict[str, float]:
    chunk = Chunk.of(np.arange(len(frame)), {n: frame[n].to_numpy() for n in response.amounts})
    tally = Tally.of(
        losses.replace(rows=len(frame)),
        actual.to_numpy(),
        pipeline.predict(frame)[:, None],
        response.weights_of(chunk),
        response.offset_of(chunk),
    ).of_fit(0)
    null = {f"null_{name}": getattr(tally.null, name) for name in _OF_NULL if tally.null}
    regressor = getattr(pipeline[-1], "regressor_", pipeline[-1])
    stopped = (getattr(regressor, "n_iter_", None) or 0) >= MOST_SWEEPS
    return {
        **{name: getattr(tally, name) for name in _FIELDS},
        **tally.losses,
        **null,
        "converged": float(getattr(regressor, "converged_", not stopped)),
    }


def _errors(results: dict[str, Any], row: int, data: _TrainingRows) -> FoldErrors:
    folds = len(data.splits)

    def tally(prefix: str) -> Tally:
        rows, weight, mean, spread = (results[prefix + name][row] for name in _FIELDS)
        losses = {loss: results[prefix + loss][row] for loss in data.losses.names}
        own = [results[key][row] for name in _OF_NULL if (key := f"{prefix}null_{name}") in results]
        null = Null(data.response.family, *own) if own else None
        return Tally(int(rows), weight, mean, spread, losses, null=null)

    held_out, training = (
        [tally(f"split{fold}_{side}_") for fold in range(folds)] for side in ("test", "train")
    )
    converged = all(results[f"split{fold}_test_converged"][row] for fold in range(folds))
    return FoldErrors(held_out, training, converged)
