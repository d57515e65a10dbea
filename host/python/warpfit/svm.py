"""Linear SVMs, as a scikit-learn estimator."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ._keywords import SvmParameters
from ._library import call, lib, text_of, view
from ._model import SvmModel
from ._options import fill, unsigned
from ._progress import Progress
from ._report import read_report
from ._run import Run
from ._strings import Path, c_string, c_strings
from ._targets import classes_of, label_name, label_names, read_targets

__all__ = ["SVM", "Explanation"]

TAG = np.dtype([("label", np.uint32), ("score", np.float32)])
WEIGHT = np.dtype([("feature", np.uint32), ("label", np.uint32), ("value", np.float32)])
MAX_COLUMNS = 2**20  # Larger labels are codes, not the columns of a matrix.
UNSEEN_SCORE = -1  # Of a label that no training row had: every row lies on its margin.


class Explanation(NamedTuple):
    """A label's score is its bias and the effects of all the features. These are the strongest."""

    row: int | None
    label: Any
    score: float | None
    bias: float
    effects: dict[str | int, float]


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

    X is an array, a sparse matrix, or a list of texts. y has a class for each row, or a list of
    labels for each, or is a matrix of 0 and 1 with a column for each label. The parameters are
    those of wf_svm_options, with C for its cost or costs, and of wf_context_options. Fitting sets
    classes_, C_, coef_, intercept_ and report_.
    """

    C: float | Sequence[float] = 1.0  # type: ignore[assignment]
    class_weight: Literal["none", "balanced"] | Mapping[Any, float] | None = "none"  # type: ignore[assignment]
    device: str = "auto"
    threads: int = 0
    mpi: bool = False
    progress: bool | Callable[[Progress], object] = True

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        opts, run = self._options(), Run(self.get_params())
        targets, documents = read_targets(self, y), self._describe(X, reset=True)
        documents |= targets.describe(documents["n_rows"])
        if sample_weight is not None:
            documents["weights"] = np.ascontiguousarray(sample_weight, np.float32)
            if documents["weights"].shape != (documents["n_rows"],):
                raise ValueError("sample_weight must have one number for each row of X")

        handle, report = run.call(lib.wf_svm_train, _documents(documents), opts)
        self._model, self.report_ = SvmModel(handle), read_report(report)
        self.classes_, self._form = targets.classes, targets.form
        self.C_, self._may_be_tuned = self.report_.figures["cost"], self.tune_thresholds
        self._find_places()
        self._write_note()
        return self

    def predict(self, X: Any) -> Any:
        """What y would be, in the form that it had."""
        check_is_fitted(self, "_model")
        if self._form == "classes":
            # The best of those that pass their thresholds is, untuned, simply the best.
            rule = {"scores": True, "min_labels": 1} if self._may_be_tuned else {"top": 1}
            starts, places, _ = self._tag(X, rule)
            return self.classes_[places[starts[:-1]]]
        starts, places, _ = self._tag(X, {})
        if self._form == "lists":
            labels = self.classes_[places].tolist()
            return [labels[start:end] for start, end in pairwise(starts)]
        shape = len(starts) - 1, len(self.classes_)
        marks = csr_array((np.ones(len(places), int), places, starts), shape)
        return marks if self._form == "sparse" else marks.toarray()

    def predict_top(
        self, X: Any, k: int = 5, *, probabilities: bool = False
    ) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """Each row's k best labels, the best first, and their scores or probabilities."""
        check_is_fitted(self, "_model")
        if unsigned("k", k) == 0:
            raise ValueError("k must be at least 1")
        _, places, scores = self._tag(X, {"top": k, "scores": True, "probabilities": probabilities})
        shape = -1, min(k, len(self._places))
        return self.classes_[places].reshape(shape), scores.reshape(shape).copy()

    def decision_function(self, X: Any) -> NDArray[np.float32]:
        """Each row's score for each class. Of two classes, only that for the second."""
        scores = self._score_all(X, "scores", UNSEEN_SCORE)
        return scores[:, 1] if self._is_binary() else scores

    @available_if(lambda self: self.loss == "logistic")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Each row's probability of each label. Those of classes sum to 1."""
        return self._score_all(X, "probabilities", 0)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows that get just their own labels."""
        if getattr(self, "_form", None) != "lists":
            return float(super().score(X, y, sample_weight))
        hits = [set(got) == set(own) for got, own in zip(self.predict(X), y, strict=True)]
        return float(np.average(hits, weights=cast(Any, sample_weight)))

    def test(self, X: Any, y: Any, *, plot: Path | None = None) -> dict[str, float]:
        """The figures of `warpfit svm test`. It can also draw which labels are taken for which."""
        check_is_fitted(self, "_model")
        documents = self._describe(X, reset=False)
        documents |= read_targets(self, y).describe(documents["n_rows"])
        opts = fill("svm_predict", {"plot_path": plot})
        (report,) = Run(self.get_params()).call(
            lib.wf_svm_test, self._model.handle, _documents(documents), opts, None
        )
        return read_report(report).figures

    def explain(
        self, X: Any = None, *, labels: Iterable[Any] | None = None, top: int = 10
    ) -> list[Explanation]:
        """The top features for and against each label; or with X, each label that a row gets."""
        check_is_fitted(self, "_model")
        documents = None if X is None else _documents(self._describe(X, reset=False))
        named = [labels] if isinstance(labels, str) else [] if labels is None else labels
        opts = fill("svm_explain", {"labels": map(label_name, named), "top": top})
        reasons, n_reasons = Run(self.get_params()).call(
            lib.wf_svm_explain, self._model.handle, documents, opts
        )
        found: list[Explanation] = []
        for reason in reasons[0:n_reasons] if n_reasons else ():
            if reason.feature != lib.WF_SVM_BIAS:
                found[-1].effects[self._name_of(reason.feature)] = reason.weight * reason.value
                continue
            row, score = (None, None) if X is None else (reason.document, reason.score)
            label = self.classes_.item(self._places[reason.label])
            found.append(Explanation(row, label, score, reason.weight, {}))
        return found

    @property
    def intercept_(self) -> NDArray[np.float32]:
        check_is_fitted(self, "_model")
        biases = np.full(len(self.classes_), UNSEEN_SCORE, np.float32)
        for label, place in enumerate(self._places):
            biases[place] = lib.wf_svm_bias(self._model.handle, label)
        return biases[1:] if self._is_binary() else biases

    @property
    def sparse_coef_(self) -> Any:
        """A row for each label, and a column for each column of X or each of words_."""
        check_is_fitted(self, "_model")
        memory, n_weights = call(lib.wf_svm_weights, self._model.handle)
        weights = view(memory, memory, n_weights, WEIGHT)
        n_columns = lib.wf_svm_word_count(self._model.handle) or getattr(
            self, "n_features_in_", int(weights["feature"].max(initial=0)) + 1
        )
        cells = self._places[weights["label"]], weights["feature"]
        matrix = csr_array((weights["value"], cells), (len(self.classes_), n_columns))
        return matrix[1:] if self._is_binary() else matrix

    @property
    def coef_(self) -> NDArray[np.float32]:
        return np.asarray(self.sparse_coef_.toarray())

    @property
    def words_(self) -> list[str]:
        """The words and n-grams of a model of texts."""
        check_is_fitted(self, "_model")
        return [str(self._name_of(i)) for i in range(lib.wf_svm_word_count(self._model.handle))]

    def save(self, path: Path) -> None:
        """Writes the model for `warpfit svm`. A feature's index is its column of X."""
        check_is_fitted(self, "_model")
        self._model.save(path)

    @classmethod
    def load(cls, path: Path, *, multilabel: bool = False) -> Self:
        """Reads any model that `warpfit svm predict` reads. One saved here comes back as it was."""
        svm = cls()
        svm._model = SvmModel.load(path)
        svm._form, svm._may_be_tuned = "matrix" if multilabel else "classes", True
        if lib.wf_svm_loss_of(svm._model.handle) == lib.WF_SVM_LOGISTIC:
            svm.loss = "logistic"
        if not svm._read_note():
            classes = classes_of(_model_labels(svm._model))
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
        place_of = {name: place for place, name in enumerate(label_names(self.classes_))}
        self._places = np.array([place_of[name] for name in _model_labels(self._model)])

    def _write_note(self) -> None:
        """Keeps in the model what only Python knows of X and y."""
        note = {
            "classes": self.classes_.tolist(),
            "dtype": self.classes_.dtype.str,
            "form": self._form,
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
        if note["form"] != "classes":
            self._form = note["form"]
        if note["n_features"]:
            self.n_features_in_ = note["n_features"]
        if note["feature_names"]:
            self.feature_names_in_ = np.array(note["feature_names"], object)
        return True

    def _is_binary(self) -> bool:
        return len(self.classes_) == 2 and self._form == "classes"

    def _options(self) -> Any:
        given = self.get_params()
        if isinstance(self.class_weight, Mapping):
            pairs = given.pop("class_weight").items()
            weights = [f"{label_name(label)}={float(x)}" for label, x in pairs]
            given["label_weights"] = [*(self.label_weights or ()), *weights]
        if np.ndim(self.C) == 0:
            return fill("svm", {**given, "cost": self.C})
        costs = np.array(self.C, np.float64)
        if costs.ndim > 1 or costs.size == 0:
            raise ValueError("C takes a number, or a list of them")
        return fill("svm", given, costs=costs, n_costs=len(costs))

    def _name_of(self, feature: int) -> str | int:
        if lib.wf_svm_word_count(self._model.handle):
            return text_of(lib.wf_svm_word(self._model.handle, feature))
        return self.feature_names_in_[feature] if hasattr(self, "feature_names_in_") else feature

    def _score_all(self, X: Any, kind: str, unseen: float) -> NDArray[np.float32]:
        check_is_fitted(self, "_model")
        _, places, ranked = self._tag(X, {kind: True, "threshold": -np.inf})
        shape = -1, len(self._places)
        scores = np.full((len(ranked) // shape[1], len(self.classes_)), unseen, np.float32)
        np.put_along_axis(scores, places.reshape(shape), ranked.reshape(shape), axis=1)
        return scores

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
