"""Keyed vectors: looking up, searching, saving and loading."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._inputs import make_labels
from ._keywords import EmbedOptions, MapOptions
from ._library import Handle, call, ffi, lib, to_c, view
from ._options import check_keywords, fill, unsigned
from ._report import Report
from ._run import Run, RunOptions
from ._strings import Path, c_string, c_strings, in_row_order

Key = str | int
Hits = list[tuple[str, float]]
HIT = np.dtype([("row", np.uint32), ("cosine", np.float32)])
NO_ROW = 2**32 - 1
NGRAM_SIZES = "min_n", "max_n", "n_buckets", "n_rows"


class EmbedKeywords(EmbedOptions, RunOptions): ...


class MapKeywords(MapOptions, RunOptions): ...


def _start(options: Mapping[str, Any], *jobs: str) -> Run:
    check_keywords(options, *jobs)
    return Run(options)


class Vectors:
    """A matrix of float32 with a distinct key for each row. Trained ones have a report.

    Those with subwords also give a vector for a word that is not among the keys.
    """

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
        """Reads word2vec text or binary, GloVe text, fastText .vec or .bin, or NumPy."""
        return cls._adopt(*_start(options).call(lib.wf_vectors_load, c_string(path)))

    def save(self, path: Path, **options: Unpack[RunOptions]) -> None:
        """The name picks the format: .bin, .npy, or else text; a further .gz compresses."""
        _start(options).call(lib.wf_vectors_save, self._handle, c_string(path))

    def save_fasttext(self, path: Path, **options: Unpack[RunOptions]) -> None:
        """Writes a model that fastText and gensim load. Only this keeps subwords and counts."""
        _start(options).call(lib.wf_vectors_save_fasttext, self._handle, c_string(path))

    @cached_property
    def counts(self) -> dict[str, int] | None:
        """How often each key occurs in its corpus, if they are from word2vec or fastText."""
        if not (counts := lib.wf_vectors_counts(self._handle)):
            return None
        return dict(zip(self.keys, counts[0 : len(self)], strict=True))

    @cached_property
    def keys(self) -> list[str]:
        return list(map(self._key, range(len(self))))

    @cached_property
    def values(self) -> NDArray[np.float32]:
        """A row for each key: the library's own memory, and so read-only."""
        dim, address = lib.wf_vectors_dim(self._handle), lib.wf_vectors_values(self._handle)
        return view(self._handle, address, len(self) * dim, np.float32).reshape(-1, dim)

    @overload
    def nearest(self, keys: Key, k: int = 10, **options: Unpack[RunOptions]) -> Hits: ...
    @overload
    def nearest(
        self, keys: list[str] | list[int], k: int = 10, **options: Unpack[RunOptions]
    ) -> list[Hits]: ...
    @overload
    def nearest(self, keys: ArrayLike, k: int = 10, **options: Unpack[RunOptions]) -> Any: ...
    def nearest(self, keys: Any, k: int = 10, **options: Unpack[RunOptions]) -> Any:
        """The k nearest other keys with their cosines, best first, to a key or a vector.

        For a list of keys or a matrix, it gives those of each.
        """
        run, k = _start(options), min(unsigned("k", k), len(self))
        if (asked := np.asarray(keys)).dtype.kind == "f" and asked.size:
            hits = self._nearest_to(run, np.atleast_2d(asked), k)
            return hits if asked.ndim > 1 else hits[0]
        if asked.ndim == 0:
            return self.nearest([keys], k, **options)[0]

        rows = np.fromiter(map(self._find, keys), np.uint32)
        guesses = [self[key] for key, row in zip(keys, rows, strict=True) if row == NO_ROW]
        of_guesses = iter(self._nearest_to(run, np.array(guesses), k) if guesses else [])
        found = np.empty((len(rows) - len(guesses), k), HIT)
        run.call(lib.wf_vectors_nearest, self._handle, rows[rows != NO_ROW], *found.shape, found)
        of_rows = map(self._name, found)
        return [next(of_guesses if row == NO_ROW else of_rows) for row in rows]

    def analogy(self, a: Key, b: Key, c: Key, k: int = 10, **options: Unpack[RunOptions]) -> Hits:
        """The k best answers to "a is to b as c is to what?"."""
        for key in (a, b, c):
            self[key]  # For its KeyError.
        hits = np.empty(min(unsigned("k", k), len(self)), HIT)
        keys = (c_string(str(key)) for key in (a, b, c))
        _start(options).call(lib.wf_vectors_analogy_of, self._handle, *keys, len(hits), hits)
        return self._name(hits)

    def similarity(self, a: Key, b: Key) -> float:
        """The cosine between two keys' vectors; 0 if either is all zeros."""
        x, y = (self[key].astype(np.float64) for key in (a, b))
        return float(x @ y / (np.linalg.norm(x) * np.linalg.norm(y) or 1))

    def embed(
        self, texts: str | Iterable[str], **options: Unpack[EmbedKeywords]
    ) -> NDArray[np.float32]:
        """A vector for a text, or a row for each of several. Separate calls are comparable."""
        if isinstance(texts, str):
            return self.embed([texts], **options)[0, :]
        run, strings = _start(options, "embed"), c_strings(list(texts))
        values = np.empty((len(strings), self.values.shape[1]), np.float32)
        run.call(
            lib.wf_embed_texts, self._handle, strings, len(strings), fill("embed", options), values
        )
        return values

    def plot(
        self,
        path: Path,
        keys: Sequence[Key] = (),
        labels: Mapping[Any, object] | None = None,
        **options: Unpack[MapKeywords],
    ) -> None:
        """Draws a map as SVG: of the keys, or else of the labelled, or else of the first rows."""
        run, names = (
            _start(options, "map"),
            c_strings(list(map(str, [keys] if isinstance(keys, str) else keys))),
        )
        classes = None if labels is None else make_labels(labels)
        opts = fill("map", options, keys=names, n_keys=len(names), labels=classes)
        run.call(lib.wf_vectors_plot, self._handle, opts, c_string(path))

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

    def __getitem__(self, key: Key) -> NDArray[np.float32]:
        if (row := self._find(key)) != NO_ROW:
            return self.values[row, :]
        name, values = str(key).encode(), np.empty(self.values.shape[1], np.float32)
        try:
            call(lib.wf_vectors_look_up, self._handle, name, len(name), values)
        except ValueError:
            raise KeyError(key) from None
        return values

    def __repr__(self) -> str:
        return f"<Vectors: {len(self)} keys, {self.values.shape[1]} values each>"

    def __reduce__(self) -> tuple[Any, ...]:
        handle, ngrams = self._handle, lib.wf_vectors_ngrams(self._handle)
        arrays = {
            "counts": (lib.wf_vectors_counts(handle), len(self), np.uint64),
            "rows": (ngrams.rows, ngrams.n_buckets, np.uint32),
            "values": (ngrams.values, ngrams.n_rows * self.values.shape[1], np.float32),
        }
        state = {name: view(handle, *array) for name, array in arrays.items() if array[0]}
        sizes = {name: getattr(ngrams, name) for name in NGRAM_SIZES}
        return type(self), (self.keys, self.values), {"report": self.report, **state, **sizes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.report = state["report"]
        ngrams = ffi.new("wf_ngrams *", {name: state.get(name, 0) for name in NGRAM_SIZES})
        ngrams.rows = to_c(state.get("rows"), "uint32_t *")
        ngrams.values = to_c(state.get("values"), "float *")
        call(lib.wf_vectors_attach, self._handle, ngrams, state.get("counts"))

    def _nearest_to(self, run: Run, queries: NDArray[Any], k: int) -> list[Hits]:
        if queries.shape[1:] != self.values.shape[1:]:
            raise ValueError(
                f"a query needs {self.values.shape[1]} values, not the shape {queries.shape[1:]}"
            )
        hits, values = np.empty((len(queries), k), HIT), np.ascontiguousarray(queries, np.float32)
        run.call(lib.wf_vectors_nearest_to, self._handle, values, *hits.shape, hits)
        return list(map(self._name, hits))

    def _find(self, key: object) -> int:
        name = str(key).encode()
        return int(lib.wf_vectors_find(self._handle, name, len(name)))

    def _key(self, row: int) -> str:
        length = ffi.new("size_t *")
        return str(ffi.unpack(lib.wf_vectors_key(self._handle, row, length), length[0]).decode())

    def _name(self, hits: NDArray[Any]) -> Hits:
        return [(self._key(row), cosine) for row, cosine in hits.tolist() if row != NO_ROW]
