"""Linear SVMs, as a scikit-learn estimator."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ._keywords import SvmParameters
from ._library import call, lib, text_of, view
from ._model import SvmModel
from ._options import fill
from ._progress import Progress
from ._report import read_report
from ._run import Run
from ._strings import Path, c_string, c_strings

__all__ = ["SVM"]

TAG = np.dtype([("label", np.uint32), ("score", np.float32)])
MAX_COLUMNS = 2**20  # Larger labels are codes, not the columns of a matrix.
UNSEEN_SCORE = -1  # Of a label that no training row had: every row lies on its margin.


def _label_names(classes: NDArray[Any]) -> list[str]:
    """The library's labels hold no white space."""
    names = ["_".join(str(label).split()) for label in classes]
    if "" in names or len(set(names)) < len(names):
        raise ValueError("classes must not be blank, or differ only in white space and _")
    return names


def _classes_of(names: list[str]) -> NDArray[Any]:
    """Labels that are all spelt as Python spells bools, whole numbers or floats become those."""
    for kind in ("True".__eq__, int, float):
        with suppress(ValueError):
            if [str(kind(name)) for name in names] == names:
                return np.array(list(map(kind, names)))
    return np.array(names)


def _documents(fields: dict[str, Any]) -> Any:
    return fill("documents", {}, lib.wf_documents_init, **fields)


def _model_labels(model: SvmModel) -> list[str]:
    return [
        text_of(lib.wf_svm_label(model.handle, i))
        for i in range(lib.wf_svm_label_count(model.handle))
    ]


@dataclass(kw_only=True, eq=False, repr=False)
class SVM(SvmParameters, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear SVM for each class or label, against the rest.

    X is an array, a sparse matrix, or a list of texts. y has a class for each row, or is a matrix
    of 0 and 1 with a column for each label. The parameters are those of wf_svm_options, with C for
    its cost, and of wf_context_options. Fitting sets classes_, coef_, intercept_ and report_.
    """

    device: str = "auto"
    threads: int = 0
    progress: bool | Callable[[Progress], object] = True

    def fit(self, X: Any, y: Any) -> Self:
        parameters = {**self.get_params(), "cost": self.C}
        opts, run = fill("svm", parameters), Run(parameters)
        if y is not None and is_multilabel(y):
            marks = csr_array(y) > 0
            classes, ids = np.arange(marks.shape[1]), marks.indices
            n_rows, label_starts = marks.shape[0], marks.indptr.astype(np.uint64)
        else:
            y = validate_data(self, y=y)
            check_classification_targets(y)
            classes, ids = np.unique(y, return_inverse=True)
            n_rows, label_starts = len(y), None
        documents = self._describe(X, reset=True)
        if documents["n_rows"] != n_rows:
            raise ValueError(f"X has {documents['n_rows']} rows, but y has {n_rows}")
        names = _label_names(classes)
        documents.update(labels=c_strings(names)[ids], label_starts=label_starts)

        handle, report = run.call(lib.wf_svm_train, _documents(documents), opts)
        self._model, self.classes_, self.report_ = SvmModel(handle), classes, read_report(report)
        self._is_multilabel, self._has_sparse_labels = label_starts is not None, issparse(y)
        self._may_be_tuned = self.tune_thresholds
        self._find_places()
        self._write_note()
        return self

    def predict(self, X: Any) -> Any:
        """A class for each row; or if y was a matrix, one like it."""
        check_is_fitted(self, "_model")
        if not self._is_multilabel:
            # The best of those that pass their thresholds is, untuned, simply the best.
            rule = {"scores": True, "min_labels": 1} if self._may_be_tuned else {"top": 1}
            starts, places, _ = self._tag(X, rule)
            return self.classes_[places[starts[:-1]]]
        starts, places, _ = self._tag(X, {})
        shape = len(starts) - 1, len(self.classes_)
        marks = csr_array((np.ones(len(places), int), places, starts), shape)
        return marks if self._has_sparse_labels else marks.toarray()

    def decision_function(self, X: Any) -> NDArray[np.float32]:
        """Each row's score for each class. Of two classes, only that for the second."""
        check_is_fitted(self, "_model")
        _, places, ranked = self._tag(X, {"scores": True, "threshold": -np.inf})
        shape = -1, len(self._places)
        scores = np.full((len(ranked) // shape[1], len(self.classes_)), UNSEEN_SCORE, np.float32)
        np.put_along_axis(scores, places.reshape(shape), ranked.reshape(shape), axis=1)
        return scores[:, 1] if self._is_binary() else scores

    @property
    def intercept_(self) -> NDArray[np.float32]:
        return self._by_class(
            lambda label: lib.wf_svm_bias(self._model.handle, label), (), UNSEEN_SCORE
        )

    @property
    def coef_(self) -> NDArray[np.float32]:
        """Read weight by weight, at each use. Only a model fitted to a matrix has them."""
        n_features = self.n_features_in_

        def weights(label: int) -> list[float]:
            return list(
                map(partial(lib.wf_svm_index_weight, self._model.handle, label), range(n_features))
            )

        return self._by_class(weights, (n_features,), 0)

    def save(self, path: Path) -> None:
        """Writes the model for `warpfit svm`. A feature's index is its column of X."""
        check_is_fitted(self, "_model")
        self._model.save(path)

    @classmethod
    def load(cls, path: Path, *, multilabel: bool = False) -> Self:
        """Reads any model that `warpfit svm predict` reads. One saved here comes back as it was."""
        svm = cls()
        svm._model = SvmModel.load(path)
        svm._is_multilabel, svm._has_sparse_labels, svm._may_be_tuned = multilabel, False, True
        if not svm._read_note():
            classes = _classes_of(_model_labels(svm._model))
            are_columns = multilabel and classes.dtype.kind == "i" and classes.min() >= 0
            if are_columns and classes.max() < MAX_COLUMNS:
                classes = np.arange(classes.max() + 1)
            svm.classes_ = np.unique(classes)
        svm._find_places()
        return svm

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags

    def _find_places(self) -> None:
        """Where each of the model's labels lies in classes_."""
        place_of = {name: place for place, name in enumerate(_label_names(self.classes_))}
        self._places = np.array([place_of[name] for name in _model_labels(self._model)])

    def _write_note(self) -> None:
        """Keeps in the model what only Python knows of X and y."""
        note = {
            "classes": self.classes_.tolist(),
            "dtype": self.classes_.dtype.str,
            "is_multilabel": self._is_multilabel,
            "has_sparse_labels": self._has_sparse_labels,
            "n_features": getattr(self, "n_features_in_", None),
            "feature_names": list(getattr(self, "feature_names_in_", [])),
        }
        call(lib.wf_svm_set_note, self._model.handle, c_string(json.dumps(note, default=str)))

    def _read_note(self) -> bool:
        text = text_of(lib.wf_svm_note(self._model.handle))
        if not text.startswith('{"classes": '):
            return False
        note = json.loads(text)
        self.classes_ = np.array(note["classes"], note["dtype"])
        self._is_multilabel |= note["is_multilabel"]
        self._has_sparse_labels = note["has_sparse_labels"]
        if note["n_features"]:
            self.n_features_in_ = note["n_features"]
        if note["feature_names"]:
            self.feature_names_in_ = np.array(note["feature_names"], object)
        return True

    def _is_binary(self) -> bool:
        return len(self.classes_) == 2 and not self._is_multilabel

    def _by_class(
        self, read: Callable[[int], Any], shape: tuple[int, ...], unseen: float
    ) -> NDArray[np.float32]:
        check_is_fitted(self, "_model")
        values = np.full((len(self.classes_), *shape), unseen, np.float32)
        for label, place in enumerate(self._places):
            values[place] = read(label)
        return values[1:] if self._is_binary() else values

    def _describe(self, X: Any, reset: bool) -> dict[str, Any]:
        """The fields of a wf_documents."""
        is_flat = isinstance(X, list | tuple) or (getattr(X, "ndim", 0) == 1 and not issparse(X))
        if is_flat and isinstance(next(iter(X), None), str):
            if reset:
                self.__dict__.pop("n_features_in_", None)
                self.__dict__.pop("feature_names_in_", None)
            return {"n_rows": len(X), "texts": c_strings(X)}

        knows_columns = reset or hasattr(self, "n_features_in_")
        check = partial(validate_data, self, reset=reset) if knows_columns else check_array
        rows = csr_array(check(X, accept_sparse="csr"))
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        first = 0 if knows_columns else self._first_index(rows)
        if rows.shape[1] > np.iinfo(np.int32).max:
            raise ValueError(f"X has more columns than the limit of {np.iinfo(np.int32).max}")
        return {
            "n_rows": rows.shape[0],
            "starts": rows.indptr.astype(np.uint64),
            "indices": np.ascontiguousarray(rows.indices + 1 if first else rows.indices, np.int32),
            "values": np.ascontiguousarray(rows.data, np.float32),
        }

    def _first_index(self, rows: Any) -> int:
        """The feature in the first column, for a model that was trained on a file."""
        first_index = partial(lib.wf_svm_first_index, self._model.handle)
        if first_index(rows.shape[1]) and first_index(rows.shape[1] + 1) and 0 not in rows.indices:
            raise ValueError(
                "X is not as wide as the model, so its columns may count from 0 or from 1"
            )
        return int(first_index(rows.shape[1]))

    def _tag(self, X: Any, rule: dict[str, Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Where each row's tags start, and each tag's place in classes_ and its score."""
        documents, opts = _documents(self._describe(X, reset=False)), fill("svm_predict", rule)
        start_memory, tag_memory, n_rows = Run(self.get_params()).call(
            lib.wf_svm_predict_all, self._model.handle, documents, opts
        )
        starts = view(start_memory, start_memory, n_rows + 1, np.int64).copy()
        tags = view(tag_memory, tag_memory, starts[-1], TAG)
        return starts, self._places[tags["label"]], tags["score"]
