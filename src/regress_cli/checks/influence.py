"""Rows that an OLS fit leans on, in closed form."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regress_cli.checks.case import SIGNIFICANT, Case, RowFits
from regress_cli.design.blueprint import INTERCEPT
from regress_cli.estimators.covariance import FULL_LEVERAGE, Whitener
from regress_cli.estimators.estimates import in_plain_terms
from regress_cli.linalg import Floats, Mask, finite, ratio
from regress_cli.linalg.inference import t_p_values
from regress_cli.linalg.least_squares import unwhitener
from regress_cli.read.names import ID_NAME
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.results.records import Influence
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import lines_of, part_and_line
from regress_cli.table.table import Table
from regress_cli.wording import brief, count, listing

_LISTED = 10
_NOTABLE, _SERIOUS = 0.5, 1.0
# Of the whole squared error, in one row.
_DOMINANT = 0.2


@dataclass(frozen=True)
class RowInfluence:
    """NaN for a row of leverage 1, whose residual is zero whatever its target."""

    leverage: Floats
    studentized: Floats
    cooks: Floats
    df: int


def row_influence(fits: RowFits, parameters: int) -> RowInfluence:
    assert fits.leverage is not None
    leverage = np.where(fits.leverage > FULL_LEVERAGE, 1.0, fits.leverage)
    df = len(leverage) - parameters
    free = np.where((leverage < 1) & (not fits.is_exact), 1 - leverage, np.nan)
    internal = ratio(fits.residuals, fits.rms * np.sqrt(free * ratio(len(leverage), df)))
    external = internal * np.sqrt(ratio(max(df - 1, 0) or np.nan, (df - internal**2).clip(0)))
    return RowInfluence(
        leverage, external, internal**2 * leverage / (free * max(parameters, 1)), df
    )


def influential_rows(
    case: Case, rows: RowInfluence, whiten: Whitener
) -> tuple[tuple[Influence, ...], Finding | None]:
    rank = np.where(rows.leverage == 1, np.inf, np.nan_to_num(rows.cooks))
    top = np.argpartition(-rank, min(MOST_LINES, len(rank) - 1))[:MOST_LINES]
    top = top[np.lexsort((top, -rank[top]))]
    wildest = int(np.nan_to_num(abs(rows.studentized)).argmax())
    t = np.nan_to_num(abs(rows.studentized[wildest : wildest + 1]), posinf=1e150)
    unlikely = rows.df > 1 and t_p_values(t, rows.df - 1)[0] * len(rank) < SIGNIFICANT / 2
    dominant = unlikely and t[0] ** 2 / (rows.df - 1 + t[0] ** 2) > _DOMINANT
    listed = list(dict.fromkeys([*top[:_LISTED].tolist(), *([wildest] if unlikely else [])]))
    records = _describe(case, rows, whiten, listed)
    flagged = list(
        dict.fromkeys([*top[rank[top] > _NOTABLE].tolist(), *([wildest] if unlikely else [])])
    )
    if not flagged:
        return records, None
    places = case.fits.places

    def said(row: int) -> str:
        record = records[listed.index(row)]
        size = f"Cook's distance {brief(rows.cooks[row], 2)}" if rank[row] > _NOTABLE else ""
        size = size or f"{brief(t[0], 2)} standard deviations off"
        facts = [record.id, "leverage 1: the fit goes through it" if rank[row] == np.inf else size]
        return f"{case.table.places.briefly(places[row])} ({'; '.join(filter(None, facts))})"

    shown = [said(row) if row in listed else "" for row in flagged]
    finding = Finding(
        "influential_rows",
        severity(rank.max() > _SERIOUS or dominant),
        f"{count(len(flagged), 'row')} far from the rest: {listing(shown, most=4)}.",
        "Check them in the file. If they are right, compare with --model huber.",
        lines=lines_of(places[flagged]),
    )
    return records, finding


def id_column(table: Table, in_use: set[str]) -> str | None:
    """An unused column that names the rows. A bare row count adds nothing to the line number."""
    for name, profile in table.profiles.items():
        labels, named = profile.evidence.labels, ID_NAME.search(name)
        varied = profile.kind == "text" and (labels is None or 2 * len(labels) > profile.rows)
        if name not in in_use and (varied or (named and profile.kind == "number")):
            return name
    return None


def _describe(
    case: Case, rows: RowInfluence, whiten: Whitener, listed: list[int]
) -> tuple[Influence, ...]:
    table, predictor = case.table, case.model.predictor
    blueprint, wanted = predictor.blueprint, np.zeros(len(case.rows), bool)
    wanted[np.flatnonzero(case.rows)[listed]] = True
    name = id_column(table, {case.model.response.target, *blueprint.input_named})
    whitened, ids = table.collect("Reading rows", partial(_rows, whiten, name), wanted)
    # Without row i, the coefficients move along its whitened row. Compare in standard errors.
    back = in_plain_terms(
        blueprint, predictor.solution.centre, unwhitener(whiten.basis, whiten.weight)
    )
    moves = np.nan_to_num(ratio(abs(whitened @ back.T), np.linalg.norm(back, axis=1)))
    moves[:, 0] *= not blueprint.size
    names = [INTERCEPT, *blueprint.term_names]
    position = {r: i for i, r in enumerate(sorted(listed))}
    records = []
    for row in listed:
        part, line = part_and_line(case.fits.places[row])
        records.append(
            Influence(
                line=line,
                cooks_distance=finite(rows.cooks[row]),
                leverage=float(rows.leverage[row]),
                studentized_residual=finite(rows.studentized[row]),
                file=table.places.parts[part][0] if table.places.parts[1:] else None,
                id=ids[position[row]],
                moves_most=names[int(moves[position[row]].argmax())],
            )
        )
    return tuple(records)


def _rows(whiten: Whitener, name: str | None, chunk: Chunk, wanted: Mask) -> list[np.ndarray]:
    if not wanted.any():
        return [np.empty((0, whiten.basis.parameters)), np.empty(0, object)]
    chunk = chunk.take(wanted)
    ids = chunk.written(name) if name else [None] * len(chunk)
    return [whiten(chunk)[0], np.array(ids, object)]
