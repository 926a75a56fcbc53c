"""Which format a file is in, by its first bytes, since extensions lie."""

import re
from collections.abc import Callable, Sequence

from regress_cli.errors import DataError
from regress_cli.read.columnar import open_feather, open_json_lines, open_parquet, open_stata
from regress_cli.read.containers import Origin
from regress_cli.read.part import Part
from regress_cli.read.text.delimited import open_delimited
from regress_cli.read.workbook import is_zipped_workbook, open_workbook
from regress_cli.spec.options import FileSpec

Opener = Callable[[Origin, FileSpec, Sequence[str]], Part]

# Each format's name, signature and opener. Anything else is delimited text.
FORMATS: list[tuple[str, bytes, Opener | None]] = [
    ("Parquet", rb"PAR1[\x00-\x1f]", open_parquet),
    ("Feather", rb"ARROW1\0|FEA1\0", open_feather),
    ("an Excel workbook", rb"\xd0\xcf\x11\xe0", open_workbook),
    ("Stata", rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00", open_stata),
    ("JSON Lines", rb'(\xef\xbb\xbf)?\{ ?"[^\n]*": ?', open_json_lines),
    ("a JSON document", rb'\s*(\[\s*[{\[]|\{\s*")', None),
    ("HTML or XML", rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)", None),
    ("an SPSS file", rb"\$FL[23]", None),
    ("a SAS file", rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", None),
    ("an R data file", rb"RD[XAB][23]\n|X\n\0\0\0", None),
    ("an HDF5 file", rb"\x89HDF", None),
    ("a MATLAB file", rb"MATLAB [0-9.]+ MAT", None),
    ("a SQLite database", rb"SQLite format 3\0", None),
    ("a DuckDB database", rb"(?s).{8}DUCK.\0", None),
    ("a Python pickle", rb"\x80[\x02-\x05]", None),
    ("a NumPy array", rb"\x93NUMPY", None),
    ("an ORC file", rb"ORC[\x00-\x09\x11]", None),
    ("an Avro file", rb"Obj\x01", None),
    ("a PDF", rb"%PDF-", None),
    ("an archive", rb"(?s)PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|.{257}ustar", None),
]
# These are read from both ends, so not through a decompressor.
_NEED_TO_SEEK = (open_parquet, open_feather, open_workbook)


def open_part(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> Part:
    if is_zipped_workbook(origin):
        return open_workbook(origin, options, wanted)
    with origin.unpacked() as stream:
        start = stream.read(512)
    for name, signature, opener in FORMATS:
        if not re.match(signature, start):
            continue
        if opener is None:
            hint = "Unpack it." if name == "an archive" else "Save its table as CSV or Parquet."
            raise DataError(f"{origin.name} is {name}, which regress does not read.", hint)
        if opener in _NEED_TO_SEEK and origin.container():
            raise DataError(
                f"{origin.name} holds {name}, packed by {origin.container()}.", "Unpack it."
            )
        return opener(origin, options, wanted)
    return open_delimited(origin, options, wanted)
