"""Python's strings as C's."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

Path: TypeAlias = str | os.PathLike[str]


class Strings(np.ndarray[Any, np.dtype[np.uintp]]):
    """An array of char pointers. It, and any array taken from it, keeps their text alive."""

    text: object

    def __array_finalize__(self, source: object) -> None:
        self.text = getattr(source, "text", None)


def c_strings(items: Collection[str], errors: str = "strict") -> Strings:
    """Encodes them all at once, and so runs no Python for each."""
    text = np.frombuffer("\0".join(["", *items, ""]).encode(errors=errors), np.uint8)
    ends = np.flatnonzero(text == 0)
    if len(ends) != len(items) + 1:
        raise ValueError("a name or a text holds a NUL character")
    strings = (ends[:-1].astype(np.uintp) + (text.ctypes.data + 1)).view(Strings)
    strings.text = text
    return strings


def c_paths(paths: Collection[Path]) -> Strings:
    return c_strings([os.fspath(path) for path in paths], "surrogateescape")


def c_string(path: Path) -> bytes:
    if b"\0" in (encoded := os.fsencode(path)):
        raise ValueError(f"{path!r} holds a NUL character")
    return encoded


def in_row_order(keys: Iterable[str]) -> list[str]:
    """A dict gives each key's row, as a vectoriser's vocabulary_ does."""
    if isinstance(keys, set | frozenset):
        raise TypeError("the keys are a set, which has no order; give a list")
    if not isinstance(keys, Mapping):
        return list(keys)
    if set(keys.values()) != set(range(len(keys))):
        raise TypeError("the keys are a dict, so its values must be the rows, from 0")
    return sorted(keys, key=keys.__getitem__)
