"""scikit-learn's GridSearchCV over the real Pipeline. It defines the right answer."""

import signal
import threading
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from multiprocessing import resource_tracker
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV

from regress_cli.design.building import with_degree
from regress_cli.estimators.task import Task, check_memory
from regress_cli.estimators.trainer import Trainer
from regress_cli.linalg import Mask
from regress_cli.model.pipeline import MOST_SWEEPS, build_pipeline
from regress_cli.progress import track
from regress_cli.search.scores import FoldErrors, Sums
from regress_cli.spec.kinds import Estimator
from regress_cli.table.chunk import Chunk
from regress_cli.table.threads import Threads

# Starting a worker process takes about as long as this many small fits.
_FITS_WORTH_PROCESSES = 400
_CELLS_A_SMALL_FIT = 20_000
_STEPS_OF_PROGRESS = 10


def score_by_grid(trainer: Trainer, candidates: Sequence[Estimator]) -> dict[Estimator, FoldErrors]:
    task = trainer.task
    terms = max(trainer.blueprints.get(candidate).size for candidate in candidates)
    cells = task.split.train_rows * (terms + 1)
    check_memory(
        6 * task.jobs * cells, "GridSearchCV", "Use --search auto with a squared-error model."
    )
    frame, folds = _training_frame(task), task.split.folds
    roles = task.split.roles[task.split.roles >= 0]
    splits = [
        (np.flatnonzero(folds.training(roles, block)), np.flatnonzero(roles == block))
        for block in folds.validated
    ]
    pipelines = [_pipeline(task, each, tall=task.split.train_rows > terms) for each in candidates]
    weights = {}
    if task.response.weights:
        steps = [name for name, _ in pipelines[0].steps[1:]]
        weights = {
            f"{step}__sample_weight": frame[task.response.weights].to_numpy() for step in steps
        }
    work = len(candidates) * len(splits) * (1 + cells / _CELLS_A_SMALL_FIT)
    local = isinstance(task.table.runner, Threads)
    jobs = -1 if not local else task.jobs if work > _FITS_WORTH_PROCESSES else 1
    _start_workers(jobs)
    errors: dict[Estimator, FoldErrors] = {}
    runs = np.array_split(np.arange(len(candidates)), min(len(candidates), _STEPS_OF_PROGRESS))
    with warnings.catch_warnings(), nullcontext() if local else joblib.parallel_config("dask"):
        warnings.simplefilter("ignore")  # non-convergence becomes one finding
        for run in track(runs, "GridSearchCV", len(runs)):
            search = GridSearchCV(
                pipelines[0],
                [{name: [step] for name, step in pipelines[index].steps} for index in run],
                scoring=partial(_error_sums, weights=task.response.weights),
                cv=splits,
                n_jobs=jobs,
                refit=False,
                return_train_score=True,
                error_score="raise",
            )
            results = search.fit(frame, frame[task.response.target], **weights).cv_results_
            errors |= {
                candidates[i]: _errors(results, row, len(splits)) for row, i in enumerate(run)
            }
    return errors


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


def _pipeline(task: Task, candidate: Estimator, tall: bool) -> Any:
    design = with_degree(task.design, candidate.degree)
    pipeline = build_pipeline(design, candidate, task.settings, task.missing, ())
    gram = {name: tall for name in pipeline.get_params() if name.endswith("precompute")}
    return pipeline.set_params(**gram)


def _training_frame(task: Task) -> pd.DataFrame:
    response = task.response
    names = [*task.design.input_named, response.target, *filter(None, [response.weights])]
    names = list(dict.fromkeys(names))
    columns = task.table.collect("Gathering rows", partial(_columns, names), task.split.roles >= 0)
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def _columns(names: list[str], chunk: Chunk, rows: Mask) -> list[Any]:
    chunk = chunk.take(rows)
    return [
        np.array(chunk.written(n), object) if n in chunk.texts else chunk.numbers(n) for n in names
    ]


def _error_sums(
    pipeline: Any, frame: pd.DataFrame, actual: Any, weights: str | None
) -> dict[str, float]:
    errors = abs(pipeline.predict(frame) - actual.to_numpy())
    by_row = frame[weights].to_numpy() if weights else np.ones(len(errors))
    regressor = getattr(pipeline[-1], "regressor_", pipeline[-1])
    stopped = (getattr(regressor, "n_iter_", None) or 0) >= MOST_SWEEPS
    return {
        "weight": by_row.sum(),
        "squared": by_row @ errors**2,
        "absolute": by_row @ errors,
        "converged": float(getattr(regressor, "converged_", not stopped)),
    }


def _errors(results: dict[str, Any], row: int, folds: int) -> FoldErrors:
    def by_fold(side: str, name: str) -> Any:
        return np.array([results[f"split{fold}_{side}_{name}"][row] for fold in range(folds)])

    held_out, training = (
        Sums(*(by_fold(side, name) for name in ("weight", "squared", "absolute")))
        for side in ("test", "train")
    )
    return FoldErrors(held_out, training, bool(by_fold("test", "converged").all()))
