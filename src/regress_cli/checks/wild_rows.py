"""Rows so wild that any fit notices them, without the cost of measuring each row's influence."""

import numpy as np

from regress_cli.checks.subjects import Fit
from regress_cli.linalg.families import LINKS
from regress_cli.results.findings import Finding
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import lines_of
from regress_cli.table.scan import Scan, scan
from regress_cli.wording import brief, exact, listing

_TIMES_THE_MEDIAN = 1000


def huge_target(fit: Fit) -> Scan[Finding | None] | None:
    """The median is of the targets that are not zero, as most insurance claims are."""
    task = fit.fitted.problem.task
    name, training = task.response.target, fit.fitted.problem.study.targets[None]
    largest = max(training.low[0], training.high[0], key=abs)
    small = abs(largest) / _TIMES_THE_MEDIAN
    is_plain = task.response.link is LINKS["identity"] or task.response.is_chosen
    if not is_plain or training.low[0] > small:
        return None

    def per_chunk(chunk: Chunk) -> list[tuple[int, list[int]]]:
        values = chunk.numbers(name)
        smaller = np.count_nonzero((values != 0) & (abs(values) < small))
        larger = np.count_nonzero(abs(values) >= small)
        return [(int(smaller - larger), chunk.places[values == largest][:1].tolist())]

    def conclude(pieces: list[tuple[int, list[int]]]) -> Finding | None:
        if sum(excess for excess, _ in pieces) <= 0:
            return None
        place = min(place for _, places in pieces for place in places)
        return Finding(
            "influential_rows",
            "warning",
            f"{name} is {exact(largest)} on {task.table.places.briefly(place)}, over "
            f"{_TIMES_THE_MEDIAN:,} times its median.",
            "Check it in the file. Such rows outweigh all the others in a squared error.",
            (name,),
            lines_of([place]),
        )

    return scan(task.split.training(), per_chunk).then(conclude)


def not_smeared(fit: Fit) -> Finding | None:
    predictor, task = fit.fitted.predictor, fit.fitted.problem.task
    if not (places := predictor.not_smeared):
        return None
    return Finding(
        "influential_rows",
        "warning",
        f"{task.response.target} is so far above its fit on "
        f"{listing(map(task.table.places.briefly, places))} that the smearing factor, "
        f"{brief(float(predictor.smearing))}, leaves that out.",
        "Check it in the file. If it is right, the predictions add up to less than the targets.",
        (task.response.target,),
        lines_of(places),
    )
