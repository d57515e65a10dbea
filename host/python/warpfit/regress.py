"""Least squares by gradient descent, as a scikit-learn estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from ._categories import encode, find_categories
from ._keywords import RegressParameters
from ._library import Handle, call, lib, read_items, text_of
from ._model import RegressorModel
from ._options import fill
from ._progress import Progress
from ._report import read_report
from ._run import Run
from ._strings import Path, c_string, c_strings

__all__ = ["Regressor"]


def _dense(X: Any) -> NDArray[np.float64]:
    return np.ascontiguousarray(X.toarray() if issparse(X) else X, np.float64)


def _list_names(getter: Callable[..., Any], *args: object) -> list[str]:
    return list(map(text_of, takewhile(bool, map(partial(getter, *args), count()))))


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressParameters, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """y as a constant plus a polynomial in each column of X.

    A data frame's columns of words or of the type category are categories, and so are those whose
    names or places are in categories. The other parameters are those of wf_regress_options and
    wf_context_options. Fitting sets intercept_, coef_, terms_, categories_ and report_. coef_ has
    the first power of each column, then the second, and so on, and terms_ names them.
    """

    categories: Sequence[int | str] | None = None
    device: str = "auto"
    threads: int = 0
    deterministic: bool = False
    progress: bool | Callable[[Progress], object] = True

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """X is an array or a sparse matrix, which is made dense."""
        parameters = self.get_params()
        opts, run = fill("regress", parameters), Run(parameters)
        self.categories_ = find_categories(X, self.categories)
        points = self._make_points(X, y, reset=True)
        model, report = run.call(lib.wf_regress_train, points, opts)
        self._adopt(RegressorModel(model))
        self.report_ = read_report(report)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self, "_model")
        if self.categories_:
            X = _dense(check_array(self._encode(X, reset=False)))
        else:
            X = _dense(validate_data(self, X, accept_sparse="csr", reset=False))
        y = np.empty(len(X))
        call(lib.wf_regressor_predict, self._model.handle, X, *X.shape, y)
        return y

    def plot(self, X: Any, y: ArrayLike, path: Path) -> None:
        """Draws the fit against these rows, and its residuals, as SVG."""
        check_is_fitted(self, "_model")
        points = self._make_points(X, y, reset=False)
        call(lib.wf_regressor_plot, self._model.handle, points, c_string(path))

    def save(self, path: Path) -> None:
        """Writes the model for `warpfit regress predict`, with the names of its columns."""
        check_is_fitted(self, "_model")
        self._model.save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a saved model. X needs its columns in the order that they were fitted in."""
        regressor, model = cls(), RegressorModel.load(path)
        regressor._adopt(model)
        names = _list_names(lib.wf_regressor_column, model.handle)
        listed = (
            _list_names(lib.wf_regressor_category, model.handle, i) for i in range(len(names))
        )
        regressor.categories_ = {place: own for place, own in enumerate(listed) if own}
        n_powers = len(regressor.coef_) - sum(
            len(own) - 1 for own in regressor.categories_.values()
        )
        regressor.degree = n_powers // (len(names) - len(regressor.categories_)) if n_powers else 1
        regressor.n_features_in_ = len(names)
        if not all(name.isdigit() and int(name) < 1000 for name in names):  # Years are names.
            regressor.feature_names_in_ = np.array(names, object)
        return regressor

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _encode(self, X: Any, reset: bool) -> NDArray[Any]:
        return encode(validate_data(self, X, reset=reset, skip_check_array=True), self.categories_)

    def _make_points(self, X: Any, y: ArrayLike, reset: bool) -> Handle:
        if self.categories_:
            checked = check_X_y(self._encode(X, reset), y, y_numeric=True)
        else:
            checked = validate_data(self, X, y, reset, accept_sparse="csr", y_numeric=True)
        x, target = map(_dense, checked)
        (points,) = call(lib.wf_points_create, x, target, *x.shape)
        if hasattr(self, "feature_names_in_"):
            call(lib.wf_points_name_columns, points, c_strings(self.feature_names_in_))
        for place, names in self.categories_.items():
            call(lib.wf_points_name_categories, points, place, c_strings(names), len(names))
        return points

    def _adopt(self, model: RegressorModel) -> None:
        intercept, *terms = read_items(lib.wf_regressor_coefficients, model.handle, False)
        self._model, self.intercept_ = model, intercept.value
        self.coef_ = np.array([term.value for term in terms])
        self.terms_ = [text_of(term.name) for term in terms]
