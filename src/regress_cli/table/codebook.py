"""One code for each label in all of a table's chunks, so that it is tidied and looked up once."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.linalg import Ints
from regress_cli.read.arrow import strings, to_numpy
from regress_cli.read.evidence import Evidence
from regress_cli.spec import limits
from regress_cli.table.chunk import Chunk, RawVocabulary, Text, Vocabulary


class Codebook:
    def __init__(self, used: frozenset[str]) -> None:
        self.used = used
        self.columns: dict[str, _Column] = defaultdict(_Column)

    def recoded(self, chunk: Chunk, evidence: Mapping[str, Evidence]) -> Chunk:
        """A column of very many labels is left as it is, unless it is sure to be used."""
        texts = dict(chunk.texts)
        for name, text in texts.items():
            column = self.columns[name]
            has_few = evidence[name].labels is not None and len(column.by_label) <= limits.LABELS
            if isinstance(text.vocabulary, RawVocabulary) and (has_few or name in self.used):
                texts[name] = Text(column.codes_of(text.vocabulary)[text.codes], column.vocabulary)
        return chunk.replace(texts=texts)


class _Column:
    def __init__(self) -> None:
        self.vocabulary = Vocabulary([])
        self.by_label: dict[str, int] = {}
        # Each cell as it was written, and its label's code.
        self.cells, self.codes = strings([]), np.empty(0, np.int32)

    def codes_of(self, raw: RawVocabulary) -> Ints:
        found = pc.index_in(raw.cells, value_set=self.cells)
        positions, new = to_numpy(found), np.flatnonzero(to_numpy(found.is_null()))
        if len(new):
            cells = raw.only(new)
            codes = [self.by_label.setdefault(each, len(self.by_label)) for each in cells.labels]
            labels = dict(zip(codes, cells.labels, strict=True))
            known = len(self.vocabulary.labels)
            self.vocabulary.labels.extend(labels[code] for code in range(known, len(self.by_label)))
            positions[new] = len(self.codes) + np.arange(len(new))
            self.cells = pa.concat_arrays([self.cells, cells.cells])
            self.codes = np.append(self.codes, np.array(codes, np.int32))
        return self.codes[positions.astype(np.intp)]
