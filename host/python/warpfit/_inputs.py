"""Corpora, records and labels, from paths or from Python's own objects."""

import os
import string
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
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

SENTENCES_AT_ONCE = 32  # So that their text stays in the cache.
PIECE_BYTES = 2**19


def peek(source: Any) -> tuple[bool, Iterator[Any]]:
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
    are_paths, items = peek(source)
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
    """A list, a tuple or a set holds several labels."""
    pairs = [
        (str(name), str(label))
        for name, value in values.items()
        for label in ((value or [""]) if isinstance(value, list | tuple | Set) else [value])
    ]
    names, texts = (c_strings([pair[part] for pair in pairs]) for part in range(2))
    return call(lib.wf_labels_create, names, texts, len(pairs))[0]
