"""Columns of categories, as the numbers that the library takes for them."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Categories: TypeAlias = dict[int, list[str]]  # By the place of their column.

BLANK = "(blank)"
WORD = re.compile(r"[A-Za-z]|\D*$")  # As in a table: "Q1" is one, and "4 kg" is not.


def _name_of(value: object) -> str:
    if isinstance(value, float) and value.is_integer():  # One NaN makes a whole column floats.
        return str(int(value))
    is_missing = not isinstance(value, str) and str(value) in ("nan", "None", "<NA>", "NaT")
    return BLANK if is_missing else str(value).strip() or BLANK


def _naturally(name: str) -> tuple[float, str]:
    return (float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else np.inf), name


def _holds_words(cells: NDArray[Any]) -> bool:
    known = [cell for cell in cells if _name_of(cell) != BLANK]
    return bool(known) and all(isinstance(cell, str) and WORD.match(cell) for cell in known)


def _place_of(column: int | str, names: list[Any], n_columns: int) -> int:
    if isinstance(column, str) and column in names:
        return names.index(column)
    if isinstance(column, str) or not 0 <= column < n_columns:
        raise ValueError(f"X has no column {column!r}, which categories names")
    return column


def find_categories(X: Any, named: Iterable[int | str] | None) -> Categories:
    """Those of the named columns, and of a data frame's columns of words or of categories."""
    dtypes = list(X.dtypes) if hasattr(X, "columns") else []
    if not named and all(dtype.kind != "O" for dtype in dtypes):
        return {}
    cells = np.asarray(X, object)
    names = list(getattr(X, "columns", []))
    places = {_place_of(column, names, cells.shape[-1]) for column in named or ()}
    for place, dtype in enumerate(dtypes):
        if dtype.name == "category" or (dtype.kind == "O" and _holds_words(cells[:, place])):
            places.add(place)
    return {i: sorted(set(map(_name_of, cells[:, i])), key=_naturally) for i in sorted(places)}


def encode(X: Any, categories: Categories) -> NDArray[Any]:
    cells = np.array(X, object)
    for place, names in categories.items():
        codes = {name: code for code, name in enumerate(names)}
        try:
            cells[:, place] = [codes[_name_of(cell)] for cell in cells[:, place]]
        except KeyError as name:
            raise ValueError(f"the model lacks the category {name} of column {place}") from None
    return cells
