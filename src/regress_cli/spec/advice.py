"""Advice is a promise: each tip is tried against the command before it is given."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from regress_cli.errors import RegressError, Tip, UsageError
from regress_cli.spec.parsing import parse_spec
from regress_cli.spec.spec import Spec, flag_of
from regress_cli.wording import listing


@dataclass(frozen=True)
class Adviser:
    # The fit that tips would change.
    command: str
    typed: Mapping[str, object]
    # Whether that is the command that the user typed, and not an earlier or a later one.
    is_at_hand: bool = False

    @classmethod
    def of(cls, spec: Spec) -> "Adviser":
        return cls(spec.command, spec.typed, is_at_hand=True)

    def advice(self, opening: str, tips: Iterable[Tip]) -> str:
        sentences = [self._sentence(tip) for tip in tips if self._runs(tip)]
        if sentences and not self.is_at_hand:
            sentences[0] = f"In a new fit: {sentences[0]}"
        return " ".join(filter(None, [opening, *sentences]))

    @contextmanager
    def on_errors(self) -> Iterator[None]:
        try:
            yield
        except RegressError as error:
            error.hint, error.tips = self.advice(error.hint, error.tips), ()
            raise

    def _runs(self, tip: Tip) -> bool:
        """And changes something."""
        kept = {name: value for name, value in self.typed.items() if name not in tip.replaces}
        try:
            before = parse_spec(self.command, self.typed)
            after = parse_spec(self.command, {**kept, **tip.options})
        except UsageError:
            return False
        if set(tip.options) == {"model"}:  # a search may have tried it already
            return not set(after.model.model) <= set(before.model.model)
        return after != before or not tip.options

    def _sentence(self, tip: Tip) -> str:
        given = [flag_of(name) for name in tip.replaces if self.typed.get(name)]
        return f"{tip.text} Leave {listing(given)} out." if given else tip.text


# For a command that has no fit in view.
ANY_FIT = Adviser("fit", {"target": "y"})
