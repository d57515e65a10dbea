"""Keyed vectors: looking up, searching, saving and loading."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Handle, call, ffi, lib, view
from ._options import check_keywords, unsigned
from ._report import Report
from ._run import Run, RunOptions
from ._strings import Path, c_string, in_row_order

Hits = list[tuple[str, float]]
HIT = np.dtype([("row", np.uint32), ("cosine", np.float32)])
NO_ROW = 2**32 - 1


def _start(options: RunOptions) -> Run:
    check_keywords(options)
    return Run(options)


class Vectors:
    """A matrix of float32 with a distinct key for each row. Trained ones have a report."""

    report: Report | None = None

    def __init__(self, keys: Iterable[str], values: ArrayLike) -> None:
        names, matrix = (
            list(map(str.encode, in_row_order(keys))),
            np.ascontiguousarray(values, np.float32),
        )
        if matrix.ndim != 2 or len(matrix) != len(names):
            raise ValueError(f"{len(names)} keys need as many rows, not the shape {matrix.shape}")
        lengths, text = (
            np.fromiter(map(len, names), np.uintp),
            np.frombuffer(b"".join(names), np.uint8),
        )
        pointers = text.ctypes.data + lengths.cumsum() - lengths
        (self._handle,) = call(lib.wf_vectors_create, pointers, lengths, matrix, *matrix.shape)

    @classmethod
    def _adopt(cls, handle: Handle, report: Report | None = None) -> Self:
        vectors = cls.__new__(cls)
        vectors._handle, vectors.report = handle, report
        return vectors

    @classmethod
    def load(cls, path: Path, **options: Unpack[RunOptions]) -> Self:
        """Reads word2vec text or binary, GloVe text, fastText .vec or NumPy."""
        return cls._adopt(*_start(options).call(lib.wf_vectors_load, c_string(path)))

    def save(self, path: Path, **options: Unpack[RunOptions]) -> None:
        """The name picks the format: .bin, .npy, or else text; a further .gz compresses."""
        _start(options).call(lib.wf_vectors_save, self._handle, c_string(path))

    @cached_property
    def keys(self) -> list[str]:
        return list(map(self._key, range(len(self))))

    @cached_property
    def values(self) -> NDArray[np.float32]:
        """A row for each key: the library's own memory, and so read-only."""
        dim, address = lib.wf_vectors_dim(self._handle), lib.wf_vectors_values(self._handle)
        return view(self._handle, address, len(self) * dim, np.float32).reshape(-1, dim)

    @overload
    def nearest(self, keys: str, k: int = 10, **options: Unpack[RunOptions]) -> Hits: ...
    @overload
    def nearest(
        self, keys: list[str], k: int = 10, **options: Unpack[RunOptions]
    ) -> list[Hits]: ...
    def nearest(
        self, keys: str | list[str], k: int = 10, **options: Unpack[RunOptions]
    ) -> Hits | list[Hits]:
        """The k nearest other keys with their cosines, best first; for a list, those of each."""
        if isinstance(keys, str):
            return self.nearest([keys], k, **options)[0]
        rows = np.fromiter(map(self._row, keys), np.uint32)
        hits = np.empty((len(rows), min(unsigned("k", k), len(self))), HIT)
        _start(options).call(lib.wf_vectors_nearest, self._handle, rows, *hits.shape, hits)
        return list(map(self._name, hits))

    def analogy(self, a: str, b: str, c: str, k: int = 10, **options: Unpack[RunOptions]) -> Hits:
        """The k best answers to "a is to b as c is to what?"."""
        rows = map(self._row, (a, b, c))
        hits = np.empty(min(unsigned("k", k), len(self)), HIT)
        _start(options).call(lib.wf_vectors_analogy, self._handle, *rows, len(hits), hits)
        return self._name(hits)

    def to_gensim(self) -> Any:
        """A copy, as gensim's KeyedVectors."""
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.values.shape[1])
        keyed.add_vectors(self.keys, self.values)
        return keyed

    def __len__(self) -> int:
        return int(lib.wf_vectors_count(self._handle))

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return self._find(key) != NO_ROW

    def __getitem__(self, key: str) -> NDArray[np.float32]:
        return self.values[self._row(key), :]

    def __repr__(self) -> str:
        return f"<Vectors: {len(self)} keys, {self.values.shape[1]} values each>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.keys, self.values), {"report": self.report}

    def _find(self, key: object) -> int:
        name = str(key).encode()
        return int(lib.wf_vectors_find(self._handle, name, len(name)))

    def _row(self, key: str) -> int:
        if (row := self._find(key)) == NO_ROW:
            raise KeyError(key)
        return row

    def _key(self, row: int) -> str:
        length = ffi.new("size_t *")
        return str(ffi.unpack(lib.wf_vectors_key(self._handle, row, length), length[0]).decode())

    def _name(self, hits: NDArray[Any]) -> Hits:
        return [(self._key(row), cosine) for row, cosine in hits.tolist() if row != NO_ROW]
