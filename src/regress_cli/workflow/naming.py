"""The columns that a Spec names, as the file spells them, and the roles that they may not share."""

import re
from collections.abc import Iterable

from regress_cli.design.factors import Labels
from regress_cli.design.formula import Formula
from regress_cli.errors import UsageError
from regress_cli.expressions.binding import id_columns
from regress_cli.expressions.tree import lags_in
from regress_cli.expressions.where import Where
from regress_cli.read.names import Names
from regress_cli.read.profile import TypeHints
from regress_cli.read.source import Source
from regress_cli.record import Record
from regress_cli.spec.spec import Spec
from regress_cli.wording import quoted


class Named(Record, frozen=True):
    target: str
    formula: Formula | None
    features: list[str]
    dropped: list[str]
    # Those that are labels by request.
    labelled: frozenset[str]
    references: dict[str, str]
    exact: list[str]
    # By option: weights, exposure, group and time.
    special: dict[str, str]
    clusters: list[str]
    absorbed: list[str]
    series: list[str]
    by: list[str]
    where: Where | None = None

    def sources(self, column: str) -> list[str]:
        """The file's columns behind one that may be derived."""
        return self.formula.sources(column) if self.formula else [column]

    @property
    def in_formula(self) -> frozenset[str]:
        factors = self.formula.factors if self.formula else []
        return frozenset(name for factor in factors for name in self.sources(factor.column))

    @property
    def lists_features(self) -> bool:
        """Whether they are all named, and none is left to be a default."""
        return bool(self.features or (self.formula and not self.formula.has_dot))

    @property
    def in_use(self) -> frozenset[str]:
        return self.in_formula.union(self.features, self.roles)

    @property
    def roles(self) -> dict[str, str]:
        """Of the columns that are not features."""
        return {
            **dict.fromkeys(self.series, "series"),
            **{name: role for role, name in self.special.items()},
            **dict.fromkeys(self.clusters, "cluster"),
            **dict.fromkeys(self.absorbed, "absorbed"),
            **dict.fromkeys(self.by, "by"),
            **dict.fromkeys(self.sources(self.target), "target"),
        }

    @property
    def split_keys(self) -> dict[str, str]:
        return {role: self.special[role] for role in ("group", "time") if role in self.special}

    @property
    def keys(self) -> list[str]:
        """The columns that a row must have, beside the target and its amounts."""
        return list(dict.fromkeys([*self.split_keys.values(), *self.clusters, *self.absorbed]))

    @property
    def unmerged(self) -> frozenset[str]:
        """The columns whose labels are kept apart, however alike they are."""
        return frozenset([*self.exact, *self.split_keys.values(), *self.clusters, *self.series])

    @property
    def hints(self) -> TypeHints:
        ids = {*self.clusters, *self.absorbed} - {self.special.get("time")} | {*self.series}
        groups = {name for role, name in self.special.items() if role == "group"}.union(self.by)
        trees = self.formula.derived.values() if self.formula else ()
        labelled = self.labelled.union(ids, groups, *map(id_columns, trees))
        used = self.in_use - {self.target}
        return TypeHints(labelled, {}, used, frozenset(ids), frozenset(self.references))


def name_columns(spec: Spec, formula: Formula | None, source: Source) -> Named:
    options, names = spec.columns, source.names
    formula = formula and formula.resolved(names)
    target = names.one(options.target, "--target") if options.target else None
    if formula and target not in (None, formula.target.column):
        raise UsageError(f"--target is {target}, but --formula predicts {formula.target.column}.")
    given = {
        "weights": options.weights,
        "exposure": options.exposure,
        "group": spec.split.group,
        "time": spec.split.time,
    }
    derived = formula.derived if formula else {}
    with_derived = Names([*names.exact, *derived], names.source) if derived else names
    dropped = _outside_brackets(options.drop, with_derived) if derived else options.drop
    named = Named(
        target=formula.target.column if formula else target or "",
        formula=formula,
        features=names.several(options.features, "--features"),
        dropped=source.with_copies(with_derived.several(dropped, "--drop")),
        labelled=frozenset(names.several(options.categorical, "--categorical")),
        references=dict(with_derived.assignment(x, "--reference") for x in options.reference),
        exact=names.several(options.exact_labels, "--exact-labels"),
        special={role: names.one(name, f"--{role}") for role, name in given.items() if name},
        clusters=names.several(spec.covariance.cluster, "--cluster"),
        absorbed=names.several(options.absorbed, "--absorb" if options.absorb else "--formula"),
        series=names.several(spec.split.series, "--series"),
        by=names.several(spec.rows.by, "--by"),
    )
    if both := named.labelled.intersection(names.several(spec.file.numeric, "--numeric")):
        raise UsageError(f"Give --numeric or --categorical for {quoted(min(both))}, not both.")
    _refuse_shared_roles(named)
    if len(named.clusters) > 2:
        raise UsageError(f"--cluster takes one column or two, not {len(named.clusters)}.")
    if len(named.absorbed) > 1 and spec.covariance.se in ("hc2", "hc3"):
        raise UsageError(
            f"--se {spec.covariance.se} needs each row's leverage, which is known for one absorbed "
            "column only.",
            "Use --se hc1.",
        )
    if formula and formula.target.function and spec.model.family != "gaussian":
        raise UsageError(
            f"--family {spec.model.family} has its own link, so the left side takes no log()."
        )
    if spec.rows.where is not None:
        named = named.replace(where=Where.of(spec.rows.where, names, named.unmerged))
    factors = formula.factors if formula else []
    in_c = {factor.column for factor in factors if factor == Labels(factor.column)}
    others = (each for each in factors if each != Labels(each.column) or each.column in derived)
    also_numbers = {name for each in others for name in (each.column, *named.sources(each.column))}
    return named.replace(labelled=named.labelled | (in_c - also_numbers))


def _outside_brackets(values: Iterable[str], names: Names) -> list[str]:
    """Lists of names, in which a term such as lag(y, 1) keeps its comma."""
    parts = ([value] if names.get(value) else re.split(",(?! )", value) for value in values)
    return [part for each in parts for part in each]


def _refuse_shared_roles(named: Named) -> None:
    formula, time = named.formula, named.special.get("time")
    terms = [factor.column for factor in formula.factors] if formula else []
    same_row = [name for term in terms for name in formula.same_row(term)] if formula else []
    special = [*named.special.values(), *named.keys]
    others = [*named.features, *named.dropped, *named.labelled, *special]
    if named.target in (*others, *named.series, *named.by, *terms, *same_row):
        raise UsageError(
            f"{quoted(named.target)} is the target, so it cannot have another role as well."
        )
    if constant := set(named.by).intersection([*named.features, *terms, *special]):
        raise UsageError(
            f"{quoted(min(constant))} has one value in each group of --by, so it cannot have "
            "another role as well."
        )
    if time in named.series:
        raise UsageError(f"{quoted(time or '')} is the time, so it cannot tell series apart.")
    if formula and not time and (lags := lags_in(*formula.derived.values())):
        raise formula.typed.error(
            lags[0].at, "lag() needs to know the rows' order", "Name the column with --time."
        )
