"""An SVM's y, in each of its forms, as the library's labels."""

from collections.abc import Set
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import validate_data

from ._strings import c_strings


class Targets(NamedTuple):
    form: str  # "classes", "lists", "matrix" or "sparse"
    classes: NDArray[Any]
    places: NDArray[Any]  # In classes, of each row's labels.
    starts: NDArray[Any] | None  # None where each row has one.

    def describe(self, n_rows: int) -> dict[str, Any]:
        """Its fields of a wf_documents."""
        n_own = len(self.places) if self.starts is None else len(self.starts) - 1
        if n_own != n_rows:
            raise ValueError(f"X has {n_rows} rows, but y has {n_own}")
        return {
            "labels": c_strings(label_names(self.classes))[self.places],
            "label_starts": None if self.starts is None else self.starts.astype(np.uint64),
        }


def label_name(label: object) -> str:
    """The library's labels hold no white space."""
    return "_".join(str(label).split())


def label_names(classes: NDArray[Any]) -> list[str]:
    names = list(map(label_name, classes))
    if "" in names or len(set(names)) < len(names):
        raise ValueError("classes must not be blank, or differ only in white space and _")
    return names


def classes_of(names: list[str]) -> NDArray[Any]:
    """Labels that are all spelt as Python spells bools, whole numbers or floats become those."""
    for kind in ("True".__eq__, int, float):
        with suppress(ValueError):
            if [str(kind(name)) for name in names] == names:
                return np.array(list(map(kind, names)))
    return np.array(names)


def _lists_labels(y: Any) -> bool:
    """Lists of numbers that are all as long as each other are a matrix."""
    if not (isinstance(y, list | tuple) or (getattr(y, "ndim", 0) == 1 and not issparse(y))):
        return False
    if not all(isinstance(row, list | tuple | Set | np.ndarray) for row in y):
        return False
    return len(set(map(len, y))) > 1 or any(
        isinstance(row, Set) or isinstance(next(iter(row), None), str) for row in y
    )


def read_targets(estimator: object, y: Any) -> Targets:
    if _lists_labels(y):
        classes, places = np.unique(list(chain.from_iterable(y)), return_inverse=True)
        return Targets("lists", classes, places, np.cumsum([0, *map(len, y)]))
    if y is not None and is_multilabel(y):
        marks = csr_array(y) > 0
        form = "sparse" if issparse(y) else "matrix"
        return Targets(form, np.arange(marks.shape[1]), marks.indices, marks.indptr)
    y = validate_data(estimator, y=y, reset=False)
    check_classification_targets(y)
    classes, places = np.unique(y, return_inverse=True)
    return Targets("classes", classes, places, None)
