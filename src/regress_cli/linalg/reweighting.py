"""The loop of iteratively reweighted fits: one pass over the rows an iteration, shared by all."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")
Result = TypeVar("Result")


def reweight(
    loops: Sequence[Generator[Question, Answer, Result]],
    make_pass: Callable[[Mapping[int, Question]], Mapping[int, Answer]],
) -> list[Result]:
    """Each loop, such as a fold's, yields where it has got to, and is sent its rows' sums there.

    `make_pass` measures those that are still moving, by index.
    """
    moving = {index: next(loop) for index, loop in enumerate(loops)}
    results = {}
    while moving:
        for index, sums in make_pass(moving).items():
            try:
                moving[index] = loops[index].send(sums)
            except StopIteration as ending:
                results[index] = ending.value
                del moving[index]
    return [results[index] for index in range(len(loops))]
