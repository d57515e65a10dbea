"""Corpora, records and graphs, from paths or from Python's own objects."""

import os
import string
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from ._library import Handle, call, lib
from ._options import fill
from ._run import Run
from ._strings import Path, c_paths, c_strings, in_row_order

Paths: TypeAlias = Path | Iterable[Path]
Sentences: TypeAlias = Iterable[Collection[str] | Collection[int]]
Edges: TypeAlias = Iterable[Sequence[object]]

SENTENCES_AT_ONCE = 32  # So that their text stays in the cache.
PIECE_BYTES = 2**19


def _peek(source: Any) -> tuple[bool, Iterator[Any]]:
    """Whether it names files, and its items."""
    items = iter([source] if isinstance(source, str | os.PathLike) else source)
    for first in items:
        return isinstance(first, str | os.PathLike), chain([first], items)
    raise ValueError("the input is empty")


def _refuse_white_space(sentences: list[Collection[str]], lines: bytes) -> None:
    """Only text with more spaces and control codes than separators needs a closer look."""
    n_separators = sum(len(sentence) or 1 for sentence in sentences)
    if np.count_nonzero(np.frombuffer(lines, np.uint8) <= ord(" ")) == n_separators:
        return
    for token in chain(*sentences):
        if not set(token).isdisjoint(string.whitespace):
            raise ValueError(f"the token {token!r} holds white space; join its parts with _")


def _as_token(token: object) -> str:
    if not isinstance(token, str | Integral):
        raise TypeError(f"a token must be a string or a whole number, not {token!r}")
    return str(token)


def _join(sentences: Iterator[Any], keeps_tokens: bool) -> Iterator[bytes]:
    """A line for each sentence, in pieces. For strings, all the work for each is done in C."""
    text = bytearray()
    while some := list(islice(sentences, SENTENCES_AT_ONCE)):
        for kind in set(map(type, some)):
            if issubclass(kind, str | bytes | Mapping):
                raise TypeError(f"sentences must be lists of tokens, not a {kind.__name__} each")
        try:
            lines = "\n".join([*map(" ".join, some), ""]).encode()
        except TypeError:
            some = [list(map(_as_token, sentence)) for sentence in some]
            lines = "\n".join([*map(" ".join, some), ""]).encode()
        if keeps_tokens:
            _refuse_white_space(some, lines)
        text += lines
        if len(text) >= PIECE_BYTES:
            yield bytes(text)
            text.clear()
    yield bytes(text)


def _as_sentence(text: object) -> list[str]:
    if not isinstance(text, str):
        raise TypeError(f"each of texts must be a string, not {text!r}")
    return [text.replace("\n", " ").replace("\r", " ")]


def read_corpus(
    run: Run,
    source: Paths | Sentences | None,
    texts: Iterable[str] | None,
    options: Mapping[str, Any],
) -> Handle:
    if (source is None) == (texts is None) or isinstance(texts, str):
        raise TypeError("give either a corpus, or texts=, which is a collection of strings")
    if texts is not None:
        pieces = _join(map(_as_sentence, texts), keeps_tokens=False)
        opts = fill("corpus", {"tokenize": "words", **options})
        return run.call(lib.wf_corpus_from_pieces, run.feed(pieces), None, opts)[0]

    opts = fill("corpus", options)
    are_paths, items = _peek(source)
    if are_paths:
        paths = c_paths(names := list(items))
        try:
            return run.call(lib.wf_corpus_read, paths, len(paths), opts)[0]
        except OSError as error:
            if any(isinstance(name, str) and " " in name for name in names):
                error.add_note("A string is a path. Give raw texts with the keyword texts.")
            raise
    pieces = _join(items, options.get("tokenize") in (None, "whitespace"))
    return run.call(lib.wf_corpus_from_pieces, run.feed(pieces), None, opts)[0]


def read_records(run: Run, counts: Any, keys: Collection[str]) -> Handle:
    """counts is one of SciPy's sparse matrices."""
    if getattr(counts, "shape", None) != (len(keys), len(keys)) or not hasattr(counts, "tocsr"):
        raise ValueError(f"{len(keys)} keys need a sparse matrix of as many rows and columns")
    cells = counts.tocsr().tocoo()  # The first adds up repeated cells.
    is_kept = cells.data != 0
    words, contexts = (ids[is_kept].astype(np.uint32) for ids in (cells.row, cells.col))
    values = cells.data[is_kept].astype(np.float64, copy=False)
    arrays = words, contexts, values
    return run.call(
        lib.wf_records_create, c_strings(in_row_order(keys)), len(keys), *arrays, len(values)
    )[0]


def make_labels(values: Mapping[Any, object]) -> Handle:
    names, texts = (c_strings(list(map(str, part))) for part in (values, values.values()))
    return call(lib.wf_labels_create, names, texts, len(names))[0]


def _graph_read_options(options: Mapping[str, Any]) -> Any:
    for key in ("excluded", "entities", "pagerank"):
        if isinstance(options.get(key), str | os.PathLike):
            raise TypeError(f"{key} takes a collection of names, not one name or a path")
    entities, pagerank = options.get("entities"), options.get("pagerank")
    return fill(
        "graph_read",
        options,
        entities=None if entities is None else make_labels(dict.fromkeys(entities, "")),
        pagerank=None if pagerank is None else make_labels(pagerank),
    )


def _columns(edges: list[Sequence[object]]) -> list[Any]:
    """The subjects, the predicates or None, and the objects."""
    if set(map(len, edges)) not in ({2}, {3}) or str in set(map(type, edges)):
        raise ValueError("edges must all be (subject, predicate, object), or all (from, to)")
    terms = list(chain.from_iterable(edges))
    if not all(issubclass(kind, str | Integral) for kind in set(map(type, terms))):
        raise ValueError("a name in the edges is missing, or neither a string nor a whole number")
    if (
        len(edges[0]) == 3
        and isinstance(terms[0], str)
        and not any(isinstance(o, str) for o in terms[2::3])
    ):
        raise ValueError("the third items are numbers, but weights are not read; leave them out")
    names = c_strings(list(map(str, terms)))
    subjects, *predicates, objects = names.reshape(len(edges), -1).T.copy()
    return [subjects, predicates[0] if predicates else None, objects]


def _rows(table: Any) -> list[Any]:
    """A DataFrame's columns go by their names, if those say which are the ends of an edge."""
    named = {
        lib.wf_graph_column_role(str(name).encode()): name
        for name in reversed(list(getattr(table, "columns", [])))
    }
    if 0 in named and 2 in named:
        if (
            1 not in named
            and list(table.columns)[::2] == [named[0], named[2]]
            and table.dtypes.iloc[1].kind == "O"
        ):
            named[1] = table.columns[1]
        table = table[[named[role] for role in range(3) if role in named]]
    return list(np.asarray(table, object).tolist())


def read_graph(run: Run, source: Paths | Edges, options: Mapping[str, Any]) -> Handle:
    opts = _graph_read_options(options)
    # Iterating over a DataFrame would give the names of its columns.
    are_paths, items = _peek(_rows(source) if hasattr(source, "shape") else source)
    given = list(items)
    if are_paths:
        return run.call(lib.wf_graph_read, c_paths(given), len(given), opts)[0]
    return run.call(lib.wf_graph_create, *_columns(given), len(given), opts)[0]
