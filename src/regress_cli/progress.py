"""Long work announces itself here. Only a terminal listens."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

listener: ContextVar[Callable[[str, int, int | None], None] | None] = ContextVar(
    "listener", default=None
)


def track(items: Iterable[T], activity: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, telling the listener how many of `total` are done."""
    tell = listener.get() or (lambda *_: None)
    tell(activity, 0, total)
    for done, item in enumerate(items, start=1):
        tell(activity, done, total)
        yield item
