"""Opening data that is expected to have some columns, which may be spelled another way."""

from collections.abc import Iterable, Mapping
from typing import Any

from regress_cli.read.profile import Reading, TypeHints
from regress_cli.read.source import Source, open_source
from regress_cli.spec.options import FileSpec

_NEEDED = "which the model needs"


def open_like(
    data: Any,
    readings: Mapping[str, Reading],
    options: FileSpec,
    optional: Iterable[str] = (),
    why: str = _NEEDED,
) -> tuple[Source, dict[str, str], TypeHints]:
    """Data that should have these columns, its spelling of each, and how to read them."""
    wanted = [name for name in readings if name not in optional]
    source = open_source(data, like_options(readings, options), wanted)
    return find_like(source, readings, optional, why)


def like_options(readings: Mapping[str, Reading], options: FileSpec) -> FileSpec:
    formats = [each.date_order for each in readings.values() if "%" in each.date_order]
    return options.replace(date_format=options.date_format or next(iter(formats), None))


def find_like(
    source: Source,
    readings: Mapping[str, Reading],
    optional: Iterable[str] = (),
    why: str = _NEEDED,
) -> tuple[Source, dict[str, str], TypeHints]:
    absent = {name for name in optional if source.names.get(name) is None}
    spelled = source.names.required((n for n in readings if n not in absent), why)
    source.refuse_copies(own for name, own in spelled.items() if name not in optional)
    return source, spelled, TypeHints(known={own: readings[name] for name, own in spelled.items()})
