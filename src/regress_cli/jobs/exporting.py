"""A model for use without Python."""

from pathlib import Path

from regress_cli.errors import UsageError
from regress_cli.model.file import check_replaceable, encode
from regress_cli.model.saved import Model
from regress_cli.model.sql import to_sql
from regress_cli.outputs import check_outputs, write_bytes
from regress_cli.records.request import Request
from regress_cli.workflows.refusals import checked


def export(request: Request, name: str, model: Model) -> bytes:
    """Also written to --out, if there is one."""
    options = checked(request, fits=False).export
    if options.to is None:
        raise UsageError("Choose a format: --to sql or --to json.")
    text = (
        to_sql(model, options.table).encode()
        if options.to == "sql"
        else encode(model, sealed=False)
    )
    if request.output.out:
        out = Path(request.output.out)
        check_outputs([out], [Path(name)])
        if options.to == "json":
            check_replaceable(out)
        write_bytes(out, text)
    return text
