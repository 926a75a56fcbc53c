"""The base of every frozen value outside spec/, which --help loads and so is kept light."""

from typing import Any, Self

import msgspec


class Record(msgspec.Struct, frozen=True, dict=True):
    """A frozen dataclass would do, but a hundred of those take a tenth of a small fit to define."""

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)


class Stored(Record, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A record of the model file. A field from a later release is refused, and never ignored."""
