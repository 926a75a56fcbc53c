"""Chunks between passes: in memory within a budget, and in a temporary Arrow file beyond it."""

import mmap
import tempfile
import weakref
from dataclasses import dataclass
from typing import IO, Protocol

import pyarrow as pa

from regress_cli.errors import DataError
from regress_cli.tables.arrow import from_numpy, to_numpy
from regress_cli.tables.chunk import Chunk, Text, Vocabulary


class Kept(Protocol):
    def load(self) -> list[Chunk]: ...


@dataclass(frozen=True)
class InMemory:
    chunks: list[Chunk]

    def load(self) -> list[Chunk]:
        return self.chunks


class Store:
    def __init__(self, budget: float) -> None:
        self.room = budget
        self.file: IO[bytes] | None = None

    def keep(self, chunk: Chunk) -> Kept:
        size = chunk.nbytes
        if size <= self.room:
            self.room -= size
            return InMemory([chunk])
        try:
            return self._spill(chunk)
        except OSError as error:
            raise DataError(
                f"Cannot write rows to {tempfile.gettempdir()}: {error.strerror or error}.",
                "Raise --memory, or point TMPDIR at a folder with room.",
            ) from error

    def _spill(self, chunk: Chunk) -> "_Spilled":
        if self.file is None:
            # The file has no name, so it is gone however the process ends.
            self.file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self.file.close)
        arrays = [from_numpy(chunk.places)] + [
            pa.DictionaryArray.from_arrays(from_numpy(each.codes), each.vocabulary.cells)
            if isinstance(each, Text)
            else from_numpy(each)
            for each in chunk.columns.values()
        ]
        batch = pa.RecordBatch.from_arrays(arrays, names=["", *chunk.columns])
        start = self.file.seek(self.file.tell() + -self.file.tell() % mmap.ALLOCATIONGRANULARITY)
        with pa.ipc.new_stream(self.file, batch.schema) as writer:
            writer.write_batch(batch)
        self.file.flush()
        return _Spilled(self, self.file.fileno(), start, self.file.tell() - start)


@dataclass(frozen=True)
class _Spilled:
    store: Store  # keeps the file open
    descriptor: int
    start: int
    size: int

    def load(self) -> list[Chunk]:
        """Mapped, so that a pass reads only the columns that it touches."""
        view = mmap.mmap(self.descriptor, self.size, offset=self.start, access=mmap.ACCESS_READ)
        batch = pa.ipc.open_stream(pa.py_buffer(view)).read_next_batch()
        places, *arrays = batch.columns
        columns = {
            name: Text(to_numpy(array.indices), Vocabulary(array.dictionary))
            if pa.types.is_dictionary(array.type)
            else to_numpy(array)
            for name, array in zip(batch.schema.names[1:], arrays, strict=True)
        }
        return [Chunk(to_numpy(places), columns)]
