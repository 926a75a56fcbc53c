"""Quoted labels: which cells they match, and refusing one that matches none."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from operator import or_

import numpy as np

from regress_cli.expressions.parsing import Typed
from regress_cli.expressions.tree import Call, Column, Literal, Node, rewritten, walk
from regress_cli.linalg import Mask
from regress_cli.read.labels import answers, as_number, label_key, plain
from regress_cli.read.profile import Profile
from regress_cli.read.spelling import NO, YES
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import scan
from regress_cli.table.table import Table
from regress_cli.wording import listing, quoted

# Of (column, label as it was typed, a spelling that a cell has).
Spellings = frozenset[tuple[str, str, str]]
# In place of the label, for each cell that says yes or no.
_ANSWER = "\0"


def equal_labels(column: Column, others: Sequence[Node], chunk: Chunk) -> Mask:
    """To another column's label, or to any of some quoted ones."""
    text = chunk.text(column.name)
    if isinstance(others[0], Column):
        other, key = chunk.text(others[0].name), str if column.is_exact else label_key
        ours, theirs = (t.vocabulary.lookup(key, key, object)[t.codes] for t in (text, other))
        return ours == theirs
    labels = tuple(each for each in others if isinstance(each, Literal))
    return _matches(column, labels, chunk)[text.codes] >= 0


def spellings_in(tree: Node, chunk: Chunk) -> Spellings:
    found = set()
    for column, literals in comparisons(tree):
        text, matches = chunk.text(column.name), _matches(column, tuple(literals), chunk)
        occurs = np.bincount(text.codes, minlength=len(matches)) > 0
        are_answers = text.vocabulary.lookup(_is_answer, _is_answer, bool)[: len(matches)]
        said = text.vocabulary.of(np.flatnonzero(occurs & are_answers))
        found |= {(column.name, _ANSWER, cell) for cell in said}
        codes = np.flatnonzero(occurs & (matches >= 0))
        cells = zip(matches[codes], text.vocabulary.of(codes), strict=True)
        found |= {(column.name, literals[match].text, cell) for match, cell in cells}
    return frozenset(found)


def check_labels(
    tree: Node, found: Spellings, profiles: Mapping[str, Profile], typed: Typed
) -> None:
    for column, literals in comparisons(tree):
        cells = {_key(column, cell) for name, _, cell in found if name == column.name}
        matched = {label for name, label, _ in found if name == column.name}
        for label in (each.text for each in literals):
            if label not in matched and _key(column, label) not in cells:
                known = list(profiles[column.name].evidence.labels or ())
                raise typed.error(
                    max(0, typed.text.find(label) - 1),
                    f"no row has {column.name} {quoted(label)}",
                    _nearest(label, known),
                )


def with_labels_found(tree: Node, table: Table, typed: Typed) -> Node:
    if not any(comparisons(tree)):
        return tree
    found = table.reduce("Finding labels", scan(None, partial(spellings_in, tree), or_))
    check_labels(tree, found, table.profiles, typed)
    return with_spellings(tree, found)


def with_spellings(tree: Node, found: Spellings) -> Node:
    """Each label has those of the table, for SQL, and any that other files may have."""

    def spelled(node: Node) -> Node:
        if not isinstance(node, Call) or not isinstance(column := node.arguments[0], Column):
            return node
        own = [(label, cell) for name, label, cell in sorted(found) if name == column.name]
        own += [] if column.is_exact else _other_answers(own)
        others = (
            each.replace(spellings=tuple(cell for label, cell in own if label == each.text))
            if isinstance(each, Literal)
            else each
            for each in node.arguments[1:]
        )
        return node.replace(arguments=(column, *others))

    return rewritten(tree, spelled)


def spelled_as(tree: Node, other: Node) -> Node:
    """With the spellings that the same labels have in another tree."""
    known = {each.text: each.spellings for _, own in comparisons(other) for each in own}

    def spelled(node: Node) -> Node:
        if isinstance(node, Literal) and node.text in known:
            return node.replace(spellings=known[node.text])
        return node

    return rewritten(tree, spelled)


def _is_answer(cell: str) -> bool:
    return plain(cell) in (*YES, *NO)


def _other_answers(found: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """In a column of yes and no, true and 1 are ways to say yes. Both are (label, spelling)."""
    known = {plain(cell) for label, cell in found if label == _ANSWER}
    words = {word: own for word, own in answers(known).items() if word not in known}
    words |= {word.upper(): own for word, own in words.items() if len(word) == 1}
    pairs = product(found, words.items())
    return [(label, word) for (label, cell), (word, own) in pairs if plain(cell) == own]


def comparisons(tree: Node) -> Iterator[tuple[Column, list[Literal]]]:
    """column[label] is not among them: it is a term of a fit, which other rows may lack."""
    for node in walk(tree):
        match node:
            case Call("==" | "!=" | "in", (Column() as column, *others)) if column.is_text:
                if literals := [each for each in others if isinstance(each, Literal)]:
                    yield column, literals


def _matches(column: Column, literals: tuple[Literal, ...], chunk: Chunk) -> Mask:
    """For each code, the index of the label that it matches, or -1."""
    key, labels = partial(_key, column), [each.text for each in literals]
    indexes = {key(word): at for at, each in enumerate(literals) for word in each.spellings}
    indexes |= {key(label): at for at, label in enumerate(labels)}
    if not column.is_exact:
        indexes = {key(word): labels.index(own) for word, own in answers(labels).items()} | indexes
    vocabulary, name = chunk.text(column.name).vocabulary, (literals, column.is_exact)
    return vocabulary.lookup(name, lambda cell: indexes.get(key(cell), -1), np.intp)


def _key(column: Column, label: str) -> str | float:
    """A plain number is one however it is written, unless a zero leads it, as in a code."""
    label = label.strip()
    if not column.is_exact:
        label = label_key(label)
    return label if label.startswith("0") and label[1:2].isdigit() else as_number(label)


def _nearest(label: str, known: list[str]) -> str:
    by_plain = {plain(each): each for each in known}
    if nearest := difflib.get_close_matches(plain(label), by_plain, n=1):
        return f"Did you mean {quoted(by_plain[nearest[0]])}?"
    return f"Its labels are {listing(map(quoted, sorted(known)), most=12)}." if known else ""
