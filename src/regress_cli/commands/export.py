"""`export`: a model for use without Python."""

from pathlib import Path

from regress_cli.errors import UsageError
from regress_cli.model.file import check_replaceable, check_side_outputs, encode
from regress_cli.model.schema import Saved
from regress_cli.model.sql import to_sql
from regress_cli.outputs import check_outputs, write_bytes
from regress_cli.spec.spec import Spec


def run(spec: Spec, name: str, saved: Saved) -> bytes:
    """Also written to --out, if there is one."""
    options = spec.export
    to = options.to or Path(spec.output.file or "").suffix.lower()[1:]
    if to not in ("sql", "json"):
        raise UsageError("Choose a format: --to sql or --to json.")
    if to == "json" and "table" in spec.given:
        raise UsageError("--table is for --to sql.")
    text = (
        to_sql(saved.model, options.table).encode() if to == "sql" else encode(saved, sealed=False)
    )
    if spec.output.file:
        out = Path(spec.output.file)
        check_outputs([out], [Path(name)])
        if to == "json":
            check_replaceable(out)
        else:
            check_side_outputs([out], [saved.model])
        write_bytes(out, text)
    return text
