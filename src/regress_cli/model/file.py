"""The model file: a pickle that only calls `restore` on one string of JSON.

joblib.load follows that call. We never unpickle: we check the frame and read the JSON.
"""

import hashlib
import io
import pickletools
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import msgspec

from regress_cli.errors import DataError, UsageError
from regress_cli.model import restore
from regress_cli.model.arrays import to_array, to_json
from regress_cli.model.label_rows import without_label_rows
from regress_cli.model.schema import Grouped, Model, Saved
from regress_cli.model.soundness import inconsistency
from regress_cli.outputs import would_be_replaced, write_bytes
from regress_cli.record import Record
from regress_cli.results.records import Report
from regress_cli.spec import limits
from regress_cli.version import __version__

DEFAULT_NAME = "model.joblib"
FORMAT, VERSION = "regress-model", 2

_ELSEWHERE = "Choose another output."
_PROTOCOL = 2
_CALL = f"{restore.__module__} {restore.__name__}"
_PICKLE_START = b"\x80\x02c" + _CALL.replace(" ", "\n").encode() + b"\n"
_FRAME = ["PROTO", "GLOBAL", "BINUNICODE", "TUPLE1", "REDUCE", "STOP"]
# What decoding raises, and what a migration does when a field is not what it should be.
_DAMAGE = (msgspec.DecodeError, ValueError, TypeError, LookupError, AttributeError, RecursionError)


class _Envelope(Record, frozen=True):
    format: str
    version: int
    written_by: str = ""
    # Whether the model is one for each group.
    is_grouped: bool = False
    # Of the exact bytes of the two below. An export has none, so that it may be reformatted.
    sha256: str | None = None
    model: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)
    report: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)


class _Pickled(Record, frozen=True):
    document: str

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self.document,)


def encode(saved: Saved, *, sealed: bool) -> bytes:
    """An export is for other programs to read, so its arrays are not packed."""
    report = saved.report
    if sealed:
        report = saved.each_report(report, lambda own, model: without_label_rows(own, model.design))
    parts = to_json(saved.model, packed=sealed), to_json(_as_stored(report))
    seal = _checksum(*parts) if sealed else None
    is_grouped, raw = isinstance(saved.model, Grouped), map(msgspec.Raw, parts)
    document = to_json(_Envelope(FORMAT, VERSION, __version__, is_grouped, seal, *raw))
    return document if sealed else msgspec.json.format(document, indent=1) + b"\n"


def _as_stored(report: Report) -> Report:
    """Without its plots, and without the labels that only held-out rows have."""
    findings = (
        each.replace(message=each.message.partition("never saw: ")[0] + "never saw.")
        if each.code == "unseen_level" and "never saw: " in each.message
        else each
        for each in report.findings
    )
    groups = report.groups and tuple(map(_as_stored, report.groups))
    return report.replace(charts=(), findings=tuple(findings), groups=groups)


def decode(document: bytes, name: str) -> Saved:
    try:
        envelope = msgspec.json.decode(document, type=_Envelope)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise _not_a_model(name) from None
    if envelope.format != FORMAT:
        raise _not_a_model(name)
    if envelope.version > VERSION:
        raise DataError(f"{name} was saved by a newer regress; upgrade to open it.")
    if envelope.sha256 not in (None, _checksum(envelope.model, envelope.report)):
        raise DataError(f"{name} is damaged: its checksum does not match.")
    try:
        saved = _contents(envelope)
    except _DAMAGE as error:
        raise DataError(f"{name} is damaged: {error}.") from None
    if fault := inconsistency(saved):
        raise DataError(f"{name} is damaged: {fault}.")
    return saved


def _contents(envelope: _Envelope) -> Saved:
    if envelope.version < VERSION:
        from regress_cli.model.format1 import migrate

        return migrate(envelope.model)
    kind: Any = Grouped if envelope.is_grouped else Model
    model = msgspec.json.decode(envelope.model, type=kind, dec_hook=to_array)
    return Saved(model, msgspec.json.decode(envelope.report, type=Report))


def _checksum(model: bytes | msgspec.Raw, report: bytes | msgspec.Raw) -> str:
    return hashlib.sha256(b"".join([model, report])).hexdigest()


def load_model(path: Path) -> Saved:
    try:
        with path.open("rb") as stream:
            content = stream.read(100)
            if not _starts_as_model(content):
                raise _not_a_model(str(path))
            if path.stat().st_size > limits.MODEL_BYTES:
                raise DataError(f"{path} is larger than any model.")
            content += stream.read()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    return decode(_unframed(content, path) if content[0] == 0x80 else content, str(path))


def _unframed(content: bytes, path: Path) -> bytes:
    steps = []
    try:
        for opcode, argument, _ in pickletools.genops(content):
            if opcode.name != "BINPUT":
                steps.append((opcode.name, argument))
            if len(steps) > len(_FRAME):
                break
    except ValueError:
        raise DataError(f"{path} is damaged or cut short.") from None
    if [name for name, _ in steps] != _FRAME or not content.endswith(b"."):
        raise _not_a_model(str(path))
    return str(steps[2][1]).encode(errors="replace")


def _not_a_model(name: str) -> DataError:
    return DataError(f"{name} is not a model saved by regress, or is damaged.")


def _starts_as_model(start: bytes) -> bool:
    return start.startswith(_PICKLE_START) or start.lstrip().startswith(b"{")


def is_model_file(path: Path) -> bool:
    try:
        if not path.is_file():  # looking into a pipe would use it up
            return False
        with path.open("rb") as stream:
            start = stream.read(200)
    except OSError:
        return False
    return start.startswith(_PICKLE_START) or (start[:1] == b"{" and FORMAT.encode() in start)


def backup_of(path: Path) -> Path | None:
    return path.with_name(path.name + ".bak") if path == Path(DEFAULT_NAME) else None


def check_replaceable(path: Path) -> None:
    for each in filter(None, [path, backup_of(path) if path.exists() else None]):
        if would_be_replaced(each) and each.stat().st_size and not is_model_file(each):
            raise UsageError(
                f"{each} exists and is not a regress model, so it will not be replaced.",
                "Move it, or choose another name with --out.",
            )


def check_side_outputs(paths: Iterable[Path], models: Collection[Model | Grouped]) -> None:
    """Refuse a page, a query or rows in place of any model, or of these models' training data."""
    for path in filter(would_be_replaced, paths):
        if is_model_file(path):
            raise UsageError(f"{path} is a model, so it will not be replaced.", _ELSEWHERE)
        if any(file.is_at(path) for model in models for file in model.models[0].provenance.files):
            raise UsageError(
                f"The model was trained on {path}, so it will not be replaced.", _ELSEWHERE
            )


def save_model(saved: Saved, path: Path) -> None:
    import joblib

    check_replaceable(path)
    if path.suffix.lower() == ".json":
        write_bytes(path, encode(saved, sealed=False))
        return
    frame = io.BytesIO()
    joblib.dump(_Pickled(encode(saved, sealed=True).decode()), frame, protocol=_PROTOCOL)
    write_bytes(path, frame.getvalue(), backup=backup_of(path))
