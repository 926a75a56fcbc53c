"""Rows that repeat: each other, or the rows that a saved model trained on."""

from functools import cached_property

import numpy as np

from regress_cli.checks.subjects import NewRows
from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.linalg import Ints, Mask
from regress_cli.model.seen_rows import RowKey, SeenRows, is_among
from regress_cli.record import Record
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.table.chunk import Chunk
from regress_cli.table.hashing import Hashes, rounded_hashes
from regress_cli.table.places import Places, lines_of
from regress_cli.table.scan import Scan, copies, joined, scan
from regress_cli.table.split import Role, Rows, Split
from regress_cli.wording import count

# Of the rows scored as new, the share that may have trained the model and go unrecognised.
MOST_SEEN = 0.05

_MANY, _RARE = 0.02, 0.01
# Features that predict the target make it repeat with them more often than it does at large.
_DEPENDENCE = 10
_ROWS_SAMPLED = 20_000
# Of test rows that are unlike any training row. With fewer due, their absence shows nothing.
_FEWEST_EXPECTED = 20


class Repeats(Record, frozen=True):
    """Which of a split's rows are equal in every feature and in the target."""

    key: RowKey
    split: Split
    places: Places
    # Whether the split kept groups whole, and so presumably a row with its copies.
    is_grouped: bool
    # Of the rows in use, in file order.
    hashes: Hashes
    # Of a sample of the distinct rows: each one's features, and its target.
    sample: tuple[Hashes, Hashes]

    @cached_property
    def distinct(self) -> Hashes:
        return _distinct(self.hashes)

    @cached_property
    def is_coarse(self) -> bool:
        """Whether rows are equal by chance. Their features then repeat with other targets too."""
        (features, targets), distinct = self.sample, len(self.distinct)
        if 10 * distinct <= len(self.hashes):
            return True
        pairs = len(targets) * (len(targets) - 1) / 2
        odds = _equal_pairs(targets) / max(1, pairs - _equal_pairs(targets))
        chance = (distinct - 1) * _equal_pairs(features) / max(1, pairs) * odds
        observed = 1 - distinct / len(self.hashes)
        return chance > _RARE or _RARE < observed < _DEPENDENCE * chance

    @cached_property
    def repeat_by_chance(self) -> bool:
        """Chance leaves rows once, twice and so on in smoothly falling numbers. A file that was
        appended to itself has nearly all of them twice."""
        if not self.is_coarse:
            return False
        often = np.bincount(np.unique(self.hashes, return_counts=True)[1], minlength=11) + 1
        peak = int(often[:10].argmax())
        return peak < 2 or often[peak] < 30 * max(often[peak - 1], often[peak + 1])

    @cached_property
    def copied_test_rows(self) -> Mask:
        """For each test row, whether it is a copy of a training row."""
        test = self._of(self.split.having(Role.TEST))
        if len(self.distinct) == len(self.hashes):
            return np.zeros(len(test), bool)
        training = self._of(self.split.training())
        copied = is_among(test, _distinct(training))
        if not self.repeat_by_chance or np.array_equal(np.sort(test), np.sort(training)):
            return copied
        # A new row is unlike all training rows as often as one of them is unlike the rest.
        alone = np.count_nonzero(np.unique(training, return_counts=True)[1] == 1)
        expected = len(test) * alone / len(training)
        return copied & (expected >= _FEWEST_EXPECTED and 4 * (~copied).sum() < expected)

    @cached_property
    def flatter_scores(self) -> bool:
        copied, later = self.copied_test_rows, len(self.hashes) - len(self.distinct)
        if copied.sum() > min(2, 0.2 * len(copied)) and copied.mean() >= _MANY:
            return True
        are_many = later > 2 and later >= _MANY * len(self.hashes)
        return are_many and not self.repeat_by_chance and not self.is_grouped

    def unseen(self, rows: Rows) -> Rows:
        """Those of some test rows, or of some training rows, that copy no other training row."""
        mask, training = rows.mask.copy(), np.sort(self._of(self.split.training()))
        if (mask & self.split.training().mask).any():
            training = training[1:][training[1:] == training[:-1]]
        mask[mask] = ~is_among(self._of(rows), training)
        return Rows.where(mask)

    def seen_rows(self, training: Rows) -> SeenRows | None:
        return None if self.is_coarse else SeenRows.of(self.key, _distinct(self._of(training)))

    def _of(self, rows: Rows) -> Hashes:
        return self.hashes[rows.mask[self.split.used.mask]]


def finding_repeats(
    design: Design, response: Response, split: Split, places: Places, is_grouped: bool
) -> Scan[Repeats]:
    target, exposure, rows = response.target, filter(None, [response.exposure]), split.used
    features = RowKey.of(design, *exposure)
    key = features.replace(rounded=(*features.rounded, target))
    most = np.uint64(min(2**64 - 1, 2**64 * _ROWS_SAMPLED // rows.count))

    def per_chunk(chunk: Chunk) -> list[list[Hashes]]:
        hashes = key.hashes(chunk)
        some = chunk.take(hashes <= most)
        own = (hashes[hashes <= most], features.hashes(some), rounded_hashes(some, [target]))
        return copies(hashes, *own)

    def conclude(pieces: list[list[Hashes]]) -> Repeats:
        hashes, sampled, of_features, of_targets = joined(pieces)
        once = np.unique(sampled, return_index=True)[1]
        return Repeats(
            key, split, places, is_grouped, hashes, (of_features[once], of_targets[once])
        )

    return scan(rows, per_chunk).then(conclude)


def _distinct(hashes: Hashes) -> Hashes:
    ordered = np.sort(hashes)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def _equal_pairs(hashes: Hashes) -> float:
    sizes = np.unique(hashes, return_counts=True)[1]
    return float(sizes @ (sizes - 1)) / 2


def copies_of_rows(repeats: Repeats) -> Scan[Finding] | None:
    later, copied = len(repeats.hashes) - len(repeats.distinct), repeats.copied_test_rows
    if not later or (repeats.repeat_by_chance and not copied.any()):
        return None
    is_later = np.ones(len(repeats.hashes), bool)
    is_later[np.unique(repeats.hashes, return_index=True)[1]] = False
    named = np.zeros(len(repeats.split.roles), bool)
    named[np.flatnonzero(repeats.split.used.mask)[is_later][:MOST_LINES]] = True

    def conclude(pieces: list[list[Ints]]) -> Finding:
        (places,) = joined(pieces)
        message = (
            f"{count(later, 'row')} ({is_later.mean():.1%}) with the same features and target as "
            f"an earlier row; the first is {repeats.places.briefly(places[0])}."
        )
        if copied.any():
            message += f" Of the {len(copied):,} test rows, {copied.sum():,} copy a training row."
        advice = "Copies on both sides of a split flatter the scores. Remove any that are mistakes."
        matters = severity(repeats.flatter_scores)
        return Finding("duplicate_rows", matters, message, advice, lines=lines_of(places))

    return scan(Rows.where(named), lambda chunk: copies(chunk.places)).then(conclude)


def training_rows(new: NewRows) -> Finding | None:
    seen, share = int(new.recognised.seen.sum()), new.recognised.unknown_share
    if not seen:
        return None
    message = f"{new.name} trained on {seen:,} of these rows, which are scored as training rows."
    if share > MOST_SEEN:
        message += (
            f" It likely trained on {share:.0%} of the others too, which flatters their scores."
        )
    return Finding("duplicate_rows", severity(share > MOST_SEEN), message)
