"""What a report says of the table: its columns and their roles, and how its rows were used."""

from collections.abc import Mapping

from regress_cli.results.records import ColumnInfo, DataInfo
from regress_cli.table.split import Role, Split
from regress_cli.table.table import Table


def data_info(
    table: Table, roles: Mapping[str, str], split: Split | None = None, how: str | None = None
) -> DataInfo:
    names = (name for name in table.source.first.names if name in table.profiles)
    profiles = {name: table.profiles[name] for name in names}
    columns = tuple(
        ColumnInfo(
            name, own.kind, roles.get(name, "unused"), own.gaps, unit=own.reading.unit or None
        )
        for name, own in profiles.items()
    )
    used = dropped = train = test = None
    if split:
        used, dropped = split.used.count, table.rows - split.used.count
        if "train" in split.sets or "test" in split.sets:  # the model knows the file
            train, test = split.training().count, split.having(Role.TEST).count
    return DataInfo(
        source=table.source.name,
        format=table.source.description,
        rows_read=table.rows + table.excluded,
        rows_used=used,
        rows_dropped=dropped,
        train_rows=train,
        test_rows=test,
        split=how,
        columns=columns,
        rows_excluded=table.excluded,
        rows_unknown=table.unknown,
        where=table.where.text if table.where else None,
    )
