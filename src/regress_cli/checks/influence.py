"""Rows that an unpenalised fit leans on: in closed form, or for a family after one Newton step."""

import numpy as np

from regress_cli.checks.normality import HUBER, is_symmetric
from regress_cli.checks.residuals import RowFits
from regress_cli.checks.subjects import SIGNIFICANT
from regress_cli.design.batch import Batch
from regress_cli.design.design import INTERCEPT
from regress_cli.design.factors import Number
from regress_cli.design.shifting import in_plain_terms
from regress_cli.estimators.whitener import FULL_LEVERAGE, Whitener
from regress_cli.linalg import Floats, Ints, Mask, finite, ratio
from regress_cli.linalg.families import FAMILIES
from regress_cli.linalg.inference import t_p_values
from regress_cli.linalg.least_squares import unwhitener
from regress_cli.read.names import ID_NAME
from regress_cli.record import Record
from regress_cli.results.findings import MOST_LINES, Draft, Finding, severity
from regress_cli.results.records import Influence
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import lines_of, part_and_line
from regress_cli.table.scan import copies, joined, scan
from regress_cli.wording import brief, count, listing

_LISTED = 10
_NOTABLE, _SERIOUS = 0.5, 1.0
# Of the whole squared error, in one row.
_DOMINANT = 0.2


class Influences(Record, frozen=True):
    fits: RowFits
    # For each row. NaN at a leverage of 1, where the residual is zero whatever the target.
    leverage: Floats
    studentized: Floats
    cooks: Floats
    df: int
    # Positions among the rows: those that weigh notably, and any that is too far off for chance.
    heavy: list[int]
    outliers: list[int]
    listed: dict[int, Influence]


def measure_influence(fits: RowFits, whiten: Whitener) -> Influences:
    parameters = whiten.basis.parameters
    leverage = np.where(fits.leverage > FULL_LEVERAGE, 1.0, fits.leverage)
    df = len(leverage) - parameters
    free = np.where((leverage < 1) & (not fits.is_exact), 1 - leverage, np.nan)
    response = fits.model.response
    dispersion = FAMILIES[response.family].dispersion or ratio(fits.rms**2 * len(leverage), df)
    external = internal = ratio(fits.residuals, np.sqrt(free * dispersion))
    if response.is_gaussian:
        external = internal * np.sqrt(ratio(max(df - 1, 0) or np.nan, (df - internal**2).clip(0)))
    cooks = internal**2 * leverage / (free * max(parameters, 1))

    weight = np.nan_to_num(cooks)
    far_out = _far_out(fits, np.flatnonzero(leverage == 1))
    weight[far_out] = np.inf
    top = np.argpartition(-weight, min(MOST_LINES, len(weight) - 1))[:MOST_LINES]
    heaviest = top[np.lexsort((top, -weight[top]))].tolist()
    wildest = int(np.nan_to_num(abs(external)).argmax())
    bonferroni = len(weight) * t_p_values(np.nan_to_num(external[wildest]), df - 1)
    is_tested = df > 1 and response.is_gaussian  # a family's residuals are far from normal
    outliers = [wildest] if is_tested and bonferroni < SIGNIFICANT / 2 else []

    listed = list(dict.fromkeys([*heaviest[:_LISTED], *outliers]))
    records = {}
    for row, (name, moved) in zip(listed, _ids_and_moves(fits, whiten, listed), strict=True):
        (part, line), parts = part_and_line(fits.places[row]), fits.table.places.parts
        figures = finite(cooks[row]), float(leverage[row]), finite(external[row])
        records[row] = Influence(
            line, *figures, parts[part][0] if len(parts) > 1 else None, name, moved
        )
    heavy = [row for row in heaviest if weight[row] > _NOTABLE]
    return Influences(fits, leverage, external, cooks, df, heavy, outliers, records)


def _far_out(fits: RowFits, rows: Ints) -> Ints:
    """Of the rows that the fit goes through, those that owe it to a wild number.

    The others are alone in having some label, or a 1 in some column, which is no fault of theirs.
    """
    model = fits.model
    mains = [(each, span.start) for each, span in model.design.main_effects.items()]
    numbers = [(each, at) for each, at in mains if isinstance(each, Number)]
    numbers = [(each, at) for each, at in numbers if np.ptp(model.design.range_of(each)) > 1]
    if not len(rows) or not numbers:
        return rows[:0]
    columns, most = [at for _, at in numbers], np.sqrt(len(fits.leverage) - 1)

    def per_batch(batch: Batch) -> list[list[Mask]]:
        away = np.array([batch.of(each) for each, _ in numbers]).T - model.centre[columns]
        return copies(np.any(abs(away) > 0.99 * most * model.sds[columns], axis=1))

    looking = model.design.scan(model.response, fits.only(rows), per_batch)
    return rows[joined(fits.table.reduce("Reading rows", looking))[0]]


def check(rows: Influences) -> Finding | None:
    heavy = rows.heavy
    if not (flagged := list(dict.fromkeys([*heavy, *rows.outliers]))):
        return None

    def said(row: int) -> str:
        size = f"{brief(min(abs(rows.studentized[row]), 1e150), 2)} standard deviations off"
        if rows.leverage[row] == 1:
            size = "leverage 1: the fit goes through it"
        elif row in heavy:
            size = f"Cook's distance {brief(rows.cooks[row], 2)}"
        facts = "; ".join(filter(None, [rows.listed[row].id, size]))
        return f"{rows.fits.table.places.briefly(rows.fits.places[row])} ({facts})"

    shown = [said(row) if row in rows.listed else "" for row in flagged]
    serious = any(rows.leverage[row] == 1 or rows.cooks[row] > _SERIOUS for row in heavy)
    dominant_t = np.sqrt(max(rows.df - 1, 0) * _DOMINANT / (1 - _DOMINANT))
    # Huber resists wild targets, and not wild features.
    is_typical = all(rows.leverage[row] < _NOTABLE for row in flagged)
    helps = is_typical and is_symmetric(np.delete(rows.fits.residuals, flagged))
    return Draft(
        "influential_rows",
        severity(serious or any(abs(rows.studentized[row]) > dominant_t for row in rows.outliers)),
        f"{count(len(flagged), 'row')} far from the rest: {listing(shown, most=4)}.",
        "Check them in the file.",
        tips=[HUBER] if helps else [],
        lines=lines_of(rows.fits.places[flagged]),
    )


def id_column(fits: RowFits) -> str | None:
    """An unused column that names the rows. A bare row count adds nothing to the line number."""
    in_use = {fits.model.response.target, *fits.model.design.sources}
    for name, profile in fits.table.profiles.items():
        labels, named = profile.evidence.labels, ID_NAME.search(name)
        varied = profile.kind == "text" and (labels is None or 2 * len(labels) > profile.rows)
        is_whole = profile.kind == "number" and not profile.evidence.extent.has_lost_digits
        if name not in in_use and (varied or (named and is_whole)):
            return name
    return None


def _ids_and_moves(
    fits: RowFits, whiten: Whitener, listed: list[int]
) -> list[tuple[str | None, str]]:
    """Without a row, the coefficients move along its whitened row. Compare in standard errors."""
    design, response, name = fits.model.design, fits.model.predictor.working, id_column(fits)
    back = in_plain_terms(design, whiten.solution.centre, unwhitener(whiten.basis, whiten.weight))
    names = [INTERCEPT, *design.names]

    def per_chunk(chunk: Chunk) -> list[tuple[str | None, str]]:
        rows = whiten.rows(design.batch(chunk, response))
        moves = np.nan_to_num(ratio(abs(rows @ back.T), np.linalg.norm(back, axis=1)))
        moves[:, 0] *= not design.dense_width
        ids = chunk.written(name) if name else [None] * len(chunk)
        return list(zip(ids, (names[at] for at in moves.argmax(axis=1)), strict=True))

    found = fits.table.reduce("Reading rows", scan(fits.only(listed), per_chunk))
    in_file_order = dict(zip(sorted(listed), found, strict=True))
    return [in_file_order[row] for row in listed]
