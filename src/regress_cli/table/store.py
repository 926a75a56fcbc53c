"""Chunks between passes: in memory within a budget, and in a temporary Arrow file beyond it."""

import mmap
import tempfile
import weakref
from dataclasses import dataclass
from typing import IO, Protocol

import pyarrow as pa

from regress_cli.errors import DataError
from regress_cli.read.arrow import from_numpy, to_numpy
from regress_cli.table.chunk import Chunk, Text, Vocabulary

# The split, fingerprint and held-out errors take this much for each row, wherever it is kept.
_WORKING_BYTES_A_ROW = 40


class Kept(Protocol):
    def load(self) -> list[Chunk]: ...


class SpillFile:
    """It has no name, so it is gone however the process ends."""

    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def write(self, chunk: Chunk) -> "Spilled":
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
        return Spilled(self, start, self.file.tell() - start)


@dataclass(frozen=True)
class Spilled:
    spill: SpillFile
    start: int
    size: int

    def read(self) -> Chunk:
        """Mapped, so that a pass reads only the columns that it touches."""
        descriptor = self.spill.file.fileno()
        view = mmap.mmap(descriptor, self.size, offset=self.start, access=mmap.ACCESS_READ)
        batch = pa.ipc.open_stream(pa.py_buffer(view)).read_next_batch()
        places, *arrays = batch.columns
        columns = {
            name: Text(to_numpy(array.indices), Vocabulary(array.dictionary))
            if pa.types.is_dictionary(array.type)
            else to_numpy(array)
            for name, array in zip(batch.schema.names[1:], arrays, strict=True)
        }
        return Chunk(to_numpy(places), columns)


@dataclass
class Slot:
    content: Chunk | Spilled

    def load(self) -> list[Chunk]:
        return [self.content.read() if isinstance(self.content, Spilled) else self.content]


class Store:
    def __init__(self, budget: float) -> None:
        self.room = budget
        self.in_memory: list[Slot] = []
        self.spill: SpillFile | None = None

    def keep(self, chunk: Chunk) -> Kept:
        self.in_memory.append(slot := Slot(chunk))
        self.room -= chunk.nbytes + _WORKING_BYTES_A_ROW * len(chunk)
        try:
            while self.room < 0 and self.in_memory:
                self.spill = self.spill or SpillFile()
                (evicted,) = (latest := self.in_memory.pop()).load()
                latest.content = self.spill.write(evicted)
                self.room += evicted.nbytes
        except OSError as error:
            raise DataError(
                f"Cannot write rows to {tempfile.gettempdir()}: {error.strerror or error}.",
                "Raise --memory, or point TMPDIR at a folder with room.",
            ) from error
        return slot
