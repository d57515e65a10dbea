"""Least squares by gradient descent, as a scikit-learn estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._keywords import RegressParameters
from ._library import call, lib, read_items, text_of
from ._model import RegressorModel
from ._options import fill
from ._progress import Progress
from ._report import read_report
from ._run import Run
from ._strings import Path, c_strings

__all__ = ["Regressor"]


def _dense(X: Any) -> NDArray[np.float64]:
    return np.ascontiguousarray(X.toarray() if issparse(X) else X, np.float64)


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressParameters, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """y as a constant plus a polynomial in each column of X.

    The parameters are those of wf_regress_options and wf_context_options. Fitting sets intercept_,
    report_ and coef_, which has the first power of each column, then the second, and so on.
    """

    device: str = "auto"
    threads: int = 0
    deterministic: bool = False
    progress: bool | Callable[[Progress], object] = True

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """X is an array or a sparse matrix, which is made dense."""
        parameters = self.get_params()
        opts, run = fill("regress", parameters), Run(parameters)
        x, target = map(_dense, validate_data(self, X, y, accept_sparse="csr", y_numeric=True))
        (points,) = call(lib.wf_points_create, x, target, *x.shape)
        if hasattr(self, "feature_names_in_"):
            call(lib.wf_points_name_columns, points, c_strings(self.feature_names_in_))
        model, report = run.call(lib.wf_regress_train, points, opts)
        self._adopt(RegressorModel(model))
        self.report_ = read_report(report)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self, "_model")
        X = _dense(validate_data(self, X, accept_sparse="csr", reset=False))
        y = np.empty(len(X))
        call(lib.wf_regressor_predict, self._model.handle, X, *X.shape, y)
        return y

    def save(self, path: Path) -> None:
        """Writes the model for `warpfit regress predict`, with the names of its columns."""
        check_is_fitted(self, "_model")
        self._model.save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a saved model. X needs its columns in the order that they were fitted in."""
        regressor, model = cls(), RegressorModel.load(path)
        regressor._adopt(model)
        pointers = map(partial(lib.wf_regressor_column, model.handle), count())
        names = list(map(text_of, takewhile(bool, pointers)))
        regressor.n_features_in_, regressor.degree = len(names), len(regressor.coef_) // len(names)
        if not all(name.isdigit() and int(name) < 1000 for name in names):  # Years are names.
            regressor.feature_names_in_ = np.array(names, object)
        return regressor

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _adopt(self, model: RegressorModel) -> None:
        terms = [
            term.value for term in read_items(lib.wf_regressor_coefficients, model.handle, False)
        ]
        self._model, self.intercept_, self.coef_ = model, terms[0], np.array(terms[1:])
