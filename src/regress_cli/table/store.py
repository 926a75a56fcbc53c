"""Chunks between passes: in memory within a budget, and in a temporary file beyond it."""

import mmap
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Protocol

import numpy as np
import pyarrow as pa

from regress_cli.errors import DataError
from regress_cli.read.arrow import from_numpy, to_numpy
from regress_cli.read.containers import discard
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk, RawVocabulary, Text, Vocabulary

# The split, fingerprint and held-out errors take this much for each row, wherever it is kept.
_WORKING_BYTES_A_ROW = 40


class Kept(Protocol):
    def load(self) -> list[Chunk]: ...


class SpillFile:
    """It has no name, so it is gone however the process ends."""

    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, discard, self.file)

    def write(self, chunk: Chunk) -> "Spilled":
        """The matrix as it is, then the rest as an Arrow stream."""
        arrays, shared = [from_numpy(chunk.places)], {}
        for name, text in chunk.texts.items():
            arrays.append(from_numpy(text.codes))
            if isinstance(text.vocabulary, RawVocabulary):
                arrays[-1] = pa.DictionaryArray.from_arrays(arrays[-1], text.vocabulary.cells)
            else:
                shared[name] = text.vocabulary
        batch = pa.RecordBatch.from_arrays(arrays, names=["", *chunk.texts])
        start = self.file.seek(self.file.tell() + -self.file.tell() % mmap.ALLOCATIONGRANULARITY)
        self.file.write(chunk.matrix.data)
        with pa.ipc.new_stream(self.file, batch.schema) as writer:
            writer.write_batch(batch)
        self.file.flush()
        return Spilled(self, start, self.file.tell() - start, len(chunk), chunk.positions, shared)


class Spilled(Record, frozen=True):
    spill: SpillFile
    start: int
    size: int
    rows: int
    positions: Mapping[str, int]
    shared: Mapping[str, Vocabulary]

    def read(self) -> Chunk:
        """Mapped, so that a pass reads only the columns that it touches."""
        descriptor = self.spill.file.fileno()
        view = mmap.mmap(descriptor, self.size, offset=self.start, access=mmap.ACCESS_READ)
        matrix = np.ndarray((len(self.positions), self.rows), float, view)
        batch = pa.ipc.open_stream(pa.py_buffer(view)[matrix.nbytes :]).read_next_batch()
        places, *arrays = batch.columns
        texts = {
            name: Text(to_numpy(array), self.shared[name])
            if name in self.shared
            else Text(to_numpy(array.indices), RawVocabulary(array.dictionary))
            for name, array in zip(batch.schema.names[1:], arrays, strict=True)
        }
        return Chunk(to_numpy(places), matrix, self.positions, texts)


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
