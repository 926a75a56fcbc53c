"""--where, as the condition that a table's rows are sifted by."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from regress_cli.errors import DataError, UsageError
from regress_cli.expressions.binding import Binder, id_columns, resolved
from regress_cli.expressions.evaluation import truths
from regress_cli.expressions.labels import (
    Spellings,
    check_labels,
    spelled_as,
    spellings_in,
    with_spellings,
)
from regress_cli.expressions.parsing import Typed, parse
from regress_cli.expressions.tree import (
    Column,
    Node,
    lags_in,
    own_columns,
    readings_in,
    walk,
    written,
)
from regress_cli.linalg import Floats
from regress_cli.read.names import Names
from regress_cli.read.profile import Profile, Reading
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk


class Where(Record, frozen=True):
    typed: Typed
    tree: Node
    # The columns whose labels are never merged.
    exact: frozenset[str] = frozenset()
    # A label that was just typed may be a slip. A saved model's need not be in every file.
    checks_labels: bool = True

    @classmethod
    def of(cls, text: str, names: Names, exact: frozenset[str] = frozenset()) -> "Where":
        typed = Typed("--where", text)
        tree = resolved(parse(typed), names, typed)
        if lags := lags_in(tree):
            raise typed.error(lags[0].at, "lag() stands only in a --formula")
        return cls(typed, tree, exact)

    @classmethod
    def of_model(cls, tree: Node, names: Names) -> "Where":
        """As a model was fitted with it."""
        exact = (each.name for each in walk(tree) if isinstance(each, Column) and each.is_exact)
        typed = Typed("The model's --where", written(tree))
        unbound = resolved(parse(typed), Names(readings_in(tree), ""), typed)
        return cls(typed, unbound, frozenset(exact)).for_another_file(names, tree)

    def for_another_file(self, names: Names, trained: Node) -> "Where":
        """`trained` is its tree as the training file left it."""
        spelled = names.required(self.columns, f"which --where needs for {written(self.tree)}")
        exact = frozenset(own for name, own in spelled.items() if name in self.exact)
        tree = spelled_as(resolved(self.tree, names, self.typed), trained)
        return Where(self.typed, tree, exact, False)

    @property
    def text(self) -> str:
        return written(self.tree)

    @property
    def columns(self) -> list[str]:
        return own_columns(self.tree)

    @property
    def ids(self) -> set[str]:
        return id_columns(self.tree)

    def bound(self, readings: Mapping[str, Reading]) -> Node:
        return Binder(self.typed, readings, self.exact).bound(self.tree)

    def sift(self, chunk: Chunk, readings: Mapping[str, Reading]) -> tuple[Floats, Spellings]:
        try:
            tree = self.bound(readings)
        except UsageError:  # the first rows may have misled, so `checked` has the last word
            return np.zeros(len(chunk)), frozenset()
        return truths(tree, chunk), spellings_in(tree, chunk)

    def checked(self, profiles: Mapping[str, Profile], found: Spellings, kept: int) -> Self:
        tree = self.bound({name: profile.remembered for name, profile in profiles.items()})
        if self.checks_labels:
            check_labels(tree, found, profiles, self.typed)
            tree = with_spellings(tree, found)
        if not kept:
            raise DataError(f"--where leaves no row: none has {self.text}.")
        return self.replace(tree=tree)
