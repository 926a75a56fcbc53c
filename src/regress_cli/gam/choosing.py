"""From some training rows to a GAM's terms, each with its penalty, and its scale."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from regress_cli.design.batch import Response, Values, Working
from regress_cli.design.design import Design
from regress_cli.design.learning import learning
from regress_cli.design.rule import Rule
from regress_cli.design.smooth import LINE
from regress_cli.design.sparse import MOST_DENSE, with_sparse_terms
from regress_cli.design.summaries import Matrix
from regress_cli.design.terms import Product
from regress_cli.gam.held_out import shrink_for_new_blocks
from regress_cli.gam.pairs import add_pairs
from regress_cli.gam.sample import Sample, sampling
from regress_cli.gam.scales import MOST_STEPS, Scale, best_of, damped, possible_responses
from regress_cli.gam.variables import Variable, term_of, variables_of
from regress_cli.linalg import Floats
from regress_cli.linalg.evidence import AdaptiveRidge, Block, Kind
from regress_cli.linalg.families import LINKS
from regress_cli.linalg.penalised import solve_path
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.sparse_penalised import solve_sparse_path
from regress_cli.linalg.sparse_summary import SparseSummary
from regress_cli.linalg.summary import Summary
from regress_cli.progress import track
from regress_cli.record import Record
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import Reducer
from regress_cli.table.split import Rows, Split

# The log of the Bayes factor that a block needs. A curve needs more, so that a line stays a line.
_LEAST_EVIDENCE = {Kind.LINE: -0.3, Kind.LABELS: -0.3, Kind.CURVE: 1.0}
_EVIDENCE_FOR_EXTRAS = 5.0
# Of the columns that are tried at first, and of the rows times the square of those that are kept.
_MOST_COLUMNS, _MOST_WORK = 3000, 3e11
# Of rows times columns squared. Below it, BLAS's threads only get in each other's way.
_WORTH_THREADS, _CHEAP_WORK = 3e9, 3e8
# Of a row's linear predictor. The next step leaves about half its square.
_SETTLED = 0.2


class Recipe(Record, frozen=True):
    """All that a GAM is told."""

    # Before it has learned anything.
    design: Design
    response: Response
    estimator: Estimator
    missing: str
    gappy: frozenset[str]
    # Lags, which must go on as lines where a series leaves its range.
    straight: Collection[str]


class Chosen(Record, frozen=True):
    design: Design
    response: Response
    # That of the weighted ridge which, on all the rows, gives the slopes.
    working: Response


def choose(table: Reducer, rows: Rows, recipe: Recipe, keys: Mapping[str, Floats]) -> Chosen:
    """`keys` are those of --group or --time, for every row of the table."""
    given = _learned(table, rows, recipe, recipe.design)
    sample = table.reduce("Sampling", sampling(given, recipe.response, rows, keys))
    variables = _most_promising(list(variables_of(given, sample.batch, recipe.straight)), sample)
    columns = sum(len(own.columns) for each in variables for _, own in each.blocks)
    with _threads(len(sample.batch) * columns**2):
        scale = _fit_sample(sample, given, variables, recipe)
    design = _learned(table, rows, recipe, given.replace(terms=_terms(scale, given, recipe)))
    design = with_sparse_terms(design, recipe.estimator)
    return Chosen(design, scale.response, _working(table, rows, sample, design, scale))


def ridge_on(summary: Summary, design: Design) -> Solution:
    """The terms' own factors are their whole penalty."""
    penalties = np.zeros(1), np.array([1 / summary.weight])
    if isinstance(summary, SparseSummary):
        return solve_sparse_path(summary, True, design.penalty_factors, *penalties)[0]
    return solve_path(summary, True, design.penalty_factors, *penalties)[0]


def fit(
    table: Reducer, rows: Rows, recipe: Recipe, keys: Mapping[str, Floats]
) -> tuple[Chosen, Solution]:
    chosen = choose(table, rows, recipe, keys)
    summarising = Matrix(chosen.design, chosen.working, rows).summarising("gram")
    return chosen, ridge_on(table.reduce("Summarising", summarising), chosen.design)


def _learned(table: Reducer, rows: Rows, recipe: Recipe, design: Design) -> Design:
    split, design = Split(rows.mask.astype(np.int8) - 1), design.unlearned()
    scan = learning(table, split, design, recipe.missing, recipe.gappy, penalised=True)
    return table.reduce("Learning the columns", scan).design(design)


def _most_promising(variables: list[Variable], sample: Sample) -> list[Variable]:
    """Of too many, those that go most with the target."""
    sizes = [sum(len(own.columns) for _, own in each.blocks) for each in variables]
    if sum(sizes) <= _MOST_COLUMNS:
        return variables
    y = sample.batch.actual - sample.batch.actual.mean()

    def promise(variable: Variable) -> float:
        columns = [column for _, own in variable.blocks for column in own.columns]
        is_given = variable.blocks[0][0] == Kind.GIVEN
        return np.inf if is_given else max((c @ y) ** 2 / (c @ c or 1) for c in columns)

    order = np.argsort([-promise(each) for each in variables], kind="stable")
    kept = order[np.cumsum(np.array(sizes)[order]) <= _MOST_COLUMNS]
    return [variables[at] for at in np.sort(kept)]


def _threads(work: float) -> AbstractContextManager[Any]:
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1) if work < _WORTH_THREADS else nullcontext()


def _fit_sample(sample: Sample, given: Design, variables: list[Variable], recipe: Recipe) -> Scale:
    ridge = AdaptiveRidge(sample.batch.actual, sample.batch.weights / sample.batch.weights.mean())
    ridge.add([block for variable in variables for block in variable.as_blocks()])
    wide = [effect for effect in given.effects if effect.width > MOST_DENSE]
    responses = possible_responses(recipe.response, sample)
    scales = [
        _with_main_effects(Scale(response, sample, ridge, wide))
        for response in track(responses, "Finding curves", len(responses))
    ]
    # Another scale may only stand in for a pair. That is worth finding out if it is close or cheap.
    best, is_close = best_of(scales)
    is_cheap = len(ridge.y) * len(ridge.columns) ** 2 < _CHEAP_WORK
    scales = list(dict.fromkeys([scales[0], best] if is_cheap or is_close else [best]))
    for scale in track(scales, "Finding pairs", len(scales)):
        add_pairs(scale.ridge, variables, recipe.estimator.pairs)
        scale.reweight()
        scale.ridge.learn(2)
    scale, _ = best_of(scales)
    _simplify(scale.ridge)
    if sample.folds:
        shrink_for_new_blocks(scale.ridge, sample.folds)
    shares = scale.ridge.variances * scale.ridge.gram.diagonal()
    if len(shares) > (most := int(np.sqrt(_MOST_WORK / sample.total))):
        scale.ridge.keep(shares >= np.sort(shares)[-most])
        scale.ridge.solve()
    scale.settle()
    return scale


def _with_main_effects(scale: Scale) -> Scale:
    if scale.response.link is not LINKS["identity"]:
        # The exponential of a skewed number's line would explode, so its score stands in for it.
        ridge = scale.ridge
        ridge.remove([each for each in ridge.blocks if _is_line_beside_a_score(each)])
    scale.ridge.learn(3)
    scale.reweight()
    scale.settle()
    scale.ridge.allow_for_spread()
    scale.ridge.learn(3)
    extras = (block for block in scale.ridge.present if block.owner.variables[0].is_extra)
    scale.ridge.remove([b for b in extras if scale.ridge.evidence[b] < _EVIDENCE_FOR_EXTRAS])
    return scale


def _is_line_beside_a_score(block: Block) -> bool:
    axis = block.owner.variables[0].axis
    return bool(axis and axis.scores) and block.owner.orders == [(LINE,)]


def _simplify(ridge: AdaptiveRidge) -> None:
    """Curves go first, and lines and labels are judged again without them."""
    for kinds in ([Kind.CURVE], [Kind.LINE, Kind.LABELS]):
        judged = [block for block in ridge.present if block.kind in kinds]
        weak = [b for b in judged if ridge.evidence[b] < _LEAST_EVIDENCE[b.kind]]
        if weak:
            ridge.remove(weak)
            ridge.learn(2)


def _terms(scale: Scale, given: Design, recipe: Recipe) -> tuple[Product, ...]:
    """In the given order, and then the pairs."""
    ridge = scale.ridge
    found: dict[Sequence[Variable], dict[Any, list[tuple[float, float]]]] = defaultdict(dict)
    sizes = ridge.gram.diagonal() + 1e-100
    for index, place, variance, size in zip(ridge.block_of, ridge.place, ridge.variances, sizes):  # noqa: B905
        owner = ridge.blocks[index].owner
        penalty = owner.scales[place] * np.sqrt(scale.unit / variance)
        found[owner.variables].setdefault(owner.orders[place], []).append((np.log(penalty), size))

    def shared(own: list[tuple[float, float]]) -> float:
        """By all of a term's labels, so that one that the sample lacks has it too."""
        logs, weights = np.array(own).T
        return float(f"{np.exp(np.average(logs, weights=weights)):.4g}")

    terms = [
        term_of(tuple(variables), {orders: shared(own) for orders, own in by_orders.items()})
        for variables, by_orders in found.items()
    ]
    terms += [
        each.term.replace(penalty=float(np.sqrt(each.penalty * scale.unit)))
        for each in scale.wide
        if each.penalty
    ]
    if recipe.estimator.keeps_terms:
        terms += _dropped(given, terms, scale)
    position = {name: index for index, name in enumerate(given.input_named)}
    return tuple(sorted(terms, key=lambda t: (len(t.inputs), sorted(map(position.get, t.inputs)))))  # type: ignore[type-var]


def _dropped(given: Design, terms: list[Product], scale: Scale) -> list[Product]:
    """A formula's terms stay, with a penalty that halves their slopes."""
    present, batch = {term.factors for term in terms}, scale.batch
    weight = scale.unit * len(batch)

    def penalty(effect: Product) -> float:
        spreads = [batch.of(number).std() or 1.0 for number in effect.numbers]
        return float(np.prod(spreads) * np.sqrt(weight / effect.width))

    return [e.replace(penalty=penalty(e)) for e in given.effects if e.factors not in present]


def _working(table: Reducer, rows: Rows, sample: Sample, design: Design, scale: Scale) -> Response:
    """A family is linearised near its optimum: at the sample's, since one step from there on all
    the rows leaves an error of the second order. Rare events and labels need more steps."""
    if scale.response.is_gaussian:
        return scale.response

    def step_from(working: Working, some: Rows) -> Rule:
        summarising = Matrix(design, working, some).summarising("gram")
        return design.rule(ridge_on(table.reduce("Reweighting", summarising), design))

    working = Working.at(scale.response, sample.batch.places, scale.linear)
    if sample.total == len(sample.batch) and not design.sparse:
        return working
    working = working.replace(rule=step_from(working, sample.rows))
    affordable = int(_MOST_WORK / 3 / (rows.count * design.dense_width**2 + 1))
    for _ in range(MOST_STEPS if design.sparse else min(MOST_STEPS, affordable)):
        start, end = working.rule, step_from(working, rows)
        working = working.replace(rule=partial(_damped_rule, start, end))
        moving = design.scan(scale.response, rows, partial(_largest_move, start, end), max)
        if table.reduce("Reweighting", moving) < _SETTLED:
            break
    return working


def _damped_rule(start: Callable[[Values], Floats], end: Rule, values: Values) -> Floats:
    return damped(start(values), end(values))


def _largest_move(start: Callable[[Values], Floats], end: Rule, values: Values) -> float:
    return float(abs(end(values) - start(values)).max())
