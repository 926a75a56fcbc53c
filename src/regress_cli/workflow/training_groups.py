"""--by: each group's model, as --where would fit it, from one reading of the file."""

from collections.abc import Callable, Iterator

from regress_cli.checks.registry import with_verdict
from regress_cli.design.grouping import learn_grouping
from regress_cli.model.schema import Grouped, Model
from regress_cli.results.records import Report
from regress_cli.spec import limits
from regress_cli.spec.advice import Adviser
from regress_cli.spec.spec import Spec
from regress_cli.table.partition import partition
from regress_cli.table.table import Table
from regress_cli.workflow.groups import Examined, Gathered, Group, over_groups
from regress_cli.workflow.reading import Tables
from regress_cli.workflow.training import Trained, train


def train_groups(
    spec: Spec, tables: Tables, then: Callable[[Trained], Examined] | None = None
) -> tuple[Grouped, Report, Gathered]:
    """`then` is any further work on each group's fit."""
    table, test, named = tables.table, tables.test, tables.named
    grouping = learn_grouping(table, list(map(tables.column, named.by)))
    groups, is_listed = range(len(grouping.keys)), named.lists_features and not then

    def split(whole: Table) -> Iterator[tuple[int, Table]]:
        in_use = {*named.in_use, *tables.derived}
        columns = [name for name in whole.profiles if name in in_use or not is_listed]
        members = whole.reduce("Grouping", grouping.assigning())
        return partition(whole, members, groups, columns, spec.scale.memory)

    def work(group: Group) -> Examined:
        counted = {name: own for name, own in group.table.profiles.items() if name not in named.by}
        trained = train(spec, tables.replace(table=group.table.profiled(counted), test=group.test))
        if then:
            return then(trained)
        return Examined(trained.report, trained.verdict, trained.tallies, trained.model)

    adviser, target = Adviser.of(spec), table.profiles[tables.response.target].evidence.extent
    pairs = _paired(split(table), split(test) if test else iter(()))
    gathered = over_groups(spec, grouping.names, pairs, work, adviser, target.low > 0)
    members = _sharing_hashes([gathered.results[group].model for group in groups])
    whole = table.followed_by(test) if test else table
    report = gathered.summary(Report(spec.command, gathered.data(whole, named.roles)), named.by)
    return Grouped(grouping, members), with_verdict(report, gathered.verdict, adviser), gathered


def _paired(
    tables: Iterator[tuple[int, Table]], tests: Iterator[tuple[int, Table]]
) -> Iterator[Group]:
    """Both come in order, but a group may have no test data."""
    test = next(tests, None)
    for group, table in tables:
        if test and test[0] == group:
            yield Group(group, table, test[1])
            test = next(tests, None)
        else:
            yield Group(group, table)


def _sharing_hashes(members: list[Model | None]) -> tuple[Model | None, ...]:
    """So that the file does not grow with the rows, however many groups share them."""
    most = limits.GROUPED_ROWS_REMEMBERED // len(members)

    def trimmed(model: Model) -> Model:
        seen = model.provenance.seen
        return model.replace(provenance=model.provenance.replace(seen=seen and seen.at_most(most)))

    return tuple(model and trimmed(model) for model in members)
