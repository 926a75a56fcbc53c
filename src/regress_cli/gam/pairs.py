"""Finding the pairs of features that interact."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from regress_cli.gam.variables import Functions, Owner, Variable
from regress_cli.linalg import Floats
from regress_cli.linalg.evidence import AdaptiveRidge, Block, Kind

Pair = tuple[Variable, Variable]

_ROUNDS, _TRIED_A_ROUND, _MOST_PAIRS = 4, 12, 40
# The strongest features are paired, by their first few functions.
_MOST_PAIRED, _WAVES_SCREENED, _LABELS_SCREENED = 90, 5, 12
# A pair's Bayes factor must be the number of pairs over this many, and at least this.
_PAIRS_EXPECTED = 10
# Of a pair's columns: the stronger that it looks, the more.
_FEWEST_COLUMNS, _MOST_COLUMNS = 16, 400
_CELLS_AT_ONCE = 2_000_000


def add_pairs(ridge: AdaptiveRidge, variables: Sequence[Variable], most: int | None) -> None:
    """Each round tries those that the residuals favour, and keeps those that stand out."""
    paired = _strongest(ridge, [each for each in variables if each.paired])
    least = np.log(max(len(paired) * (len(paired) - 1) / 2 / _PAIRS_EXPECTED, _PAIRS_EXPECTED))
    most, tried, kept = _MOST_PAIRS if most is None else most, set[Pair](), 0
    for _ in range(_ROUNDS if most and len(paired) > 1 else 0):
        scores = {p: s for p, s in _screened(ridge, paired).items() if p not in tried}
        chosen = [pair for pair in scores if scores[pair] > max(1, 0.3 * least)][:_TRIED_A_ROUND]
        if not chosen:
            return
        tried.update(chosen)
        ridge.add([block for pair in chosen for block in _blocks(pair, scores[pair])])
        ridge.learn(3)
        evidence: dict[Pair, float] = {}
        for block in (each for each in ridge.present if each.kind == Kind.PAIR):
            own = np.logaddexp(0, ridge.evidence[block])
            evidence[block.owner.variables] = evidence.get(block.owner.variables, 0) + own
        best = sorted((p for p in evidence if evidence[p] >= least), key=lambda p: -evidence[p])
        weak = evidence.keys() - best[:most]
        ridge.remove([block for block in ridge.present if block.owner.variables in weak])
        ridge.allow_for_spread()
        if not kept < (kept := len(best)) < most:
            return


def _strongest(ridge: AdaptiveRidge, variables: list[Variable]) -> list[Variable]:
    """In their own order."""
    sizes = dict.fromkeys(variables, 0.0)
    for index, size in zip(ridge.block_of, ridge.slopes**2 * ridge.gram.diagonal(), strict=True):
        if (variable := ridge.blocks[index].owner.variables[0]) in sizes:
            sizes[variable] += size
    ranked = sorted((v for v in variables if sizes[v] or not v.is_extra), key=lambda v: -sizes[v])
    return [each for each in variables if each in set(ranked[:_MOST_PAIRED])]


def _screened(ridge: AdaptiveRidge, variables: list[Variable]) -> dict[Pair, float]:
    """Best first: the log of the likelihood ratio that each pair's first functions would have.

    The products' variances are mostly by the rows' own errors, which no wild row can then fool.
    """
    functions = [each.paired for each in variables if each.paired]
    sizes = [
        min(len(own.columns), _WAVES_SCREENED if variable.axis else _LABELS_SCREENED)
        for variable, own in zip(variables, functions, strict=True)
    ]
    pairs = list(zip(functions, sizes, strict=True))
    columns = [column for own, size in pairs for column in own.columns[:size]]
    frequencies = np.concatenate([own.frequencies[:size] for own, size in pairs])
    scores = ridge.weights * (ridge.y - ridge.fitted())
    scores /= np.sqrt(np.mean(scores**2 / ridge.weights)) or 1
    products, information = _sums(columns, scores, 0.7 * scores**2 + 0.3 * ridge.weights)

    starts, best = np.cumsum([0, *sizes[:-1]]), np.zeros((len(sizes), len(sizes)))
    for size in (1, 4, 16, 64, 256):
        ratios = size * information / len(scores) / np.outer(frequencies, frequencies) ** 2
        logs = (products**2 / information * ratios / (1 + ratios) - np.log1p(ratios)) / 2
        best = np.maximum(best, np.add.reduceat(np.add.reduceat(logs, starts), starts, axis=1))
    first, second = np.triu_indices(len(variables), 1)
    order = np.argsort(-best[first, second], kind="stable")
    found = {(variables[a], variables[b]): best[a, b] for a, b in zip(first[order], second[order])}  # noqa: B905
    return {(a, b): s for (a, b), s in found.items() if a.factor.name != b.factor.name}


def _sums(columns: list[Floats], scores: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """For each two columns: of their product times the scores, and its square times `variances`."""
    products, squares = np.zeros((2, len(columns), len(columns)))
    step = _CELLS_AT_ONCE // len(columns)
    for rows in (slice(start, start + step) for start in range(0, len(scores), step)):
        run = np.array([column[rows] for column in columns])
        products += (run * scores[rows]) @ run.T
        run *= run * np.sqrt(variances[rows])
        squares += run @ run.T
    return products, squares + 1e-6


def _blocks(pair: Pair, score: float) -> list[Block]:
    """The smoothest products of their functions. That of two lines is a block to itself."""
    a, b = (each.paired for each in pair if each.paired)
    frequencies = np.outer(a.frequencies, b.frequencies).ravel()
    wanted = int(np.clip(10 * np.sqrt(score), _FEWEST_COLUMNS, _MOST_COLUMNS))
    order = np.argsort(frequencies, kind="stable")
    order = order[frequencies[order] <= frequencies[order[:wanted][-1]]][:_MOST_COLUMNS]
    cells = list(product(range(len(a.columns)), range(len(b.columns))))

    def block(places: Floats) -> Block:
        own = [cells[place] for place in places]
        orders = [(a.orders[i], b.orders[j]) for i, j in own]
        owner = Owner(pair, orders, [a.scales[i] * b.scales[j] for i, j in own])
        columns = [a.columns[i] * b.columns[j] for i, j in own]
        return Block(Kind.PAIR, columns, frequencies[places], owner)

    has_lines = _starts_with_a_line(a) and _starts_with_a_line(b) and len(order) > 1
    return [block(order[:1]), block(order[1:])] if has_lines else [block(order)]


def _starts_with_a_line(functions: Functions) -> bool:
    return functions.orders[0] is not None or len(functions.orders) == 1
