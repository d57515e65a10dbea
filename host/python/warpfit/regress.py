"""Least squares by gradient descent, as a scikit-learn estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _library
from ._layout import CONTEXT, REGRESS
from ._library import Points, call, lib
from ._model import RegressorModel
from ._options import Design, Path
from ._progress import Progress
from ._report import read_items, read_report
from ._run import Run

__all__ = ["Regressor"]

_DEFAULTS = CONTEXT.defaults() | REGRESS.defaults()


def _dense(X: Any) -> NDArray[np.float64]:
    return np.ascontiguousarray(X.toarray() if issparse(X) else X, np.float64)


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """y as a constant plus a polynomial in each column of X.

    The parameters are those of wf_regress_options and wf_context_options. Fitting sets intercept_,
    report_ and coef_, which has the first power of each column, then the second, and so on.
    """

    degree: int = _DEFAULTS["degree"]
    design: Design = _DEFAULTS["design"]
    workers: int = _DEFAULTS["workers"]
    samples: int = _DEFAULTS["samples"]
    epochs: int = _DEFAULTS["epochs"]
    lr: float = _DEFAULTS["lr"]
    seed: int = _DEFAULTS["seed"]
    device: str = _DEFAULTS["device"]
    threads: int = _DEFAULTS["threads"]
    deterministic: bool = _DEFAULTS["deterministic"]
    progress: bool | Callable[[Progress], object] = True

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """X is an array or a sparse matrix, which is made dense."""
        parameters = self.get_params()
        opts, run = REGRESS.fill(parameters), Run(parameters)
        x, target = map(_dense, validate_data(self, X, y, accept_sparse="csr", y_numeric=True))
        points, model, report = Points(), RegressorModel(), _library.Report()
        call(lib.wf_points_create, x.ctypes, target.ctypes, *x.shape, points)
        run.call(lib.wf_regress_train, points, opts, model, report)
        self._adopt(model)
        self.report_ = read_report(report)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self, "_model")
        X = _dense(validate_data(self, X, accept_sparse="csr", reset=False))
        y = np.empty(len(X))
        call(lib.wf_regressor_predict, self._model, X.ctypes, *X.shape, y.ctypes)
        return y

    def save(self, path: Path) -> None:
        """Writes the model for `warpfit regress predict`, which needs --x to find the columns."""
        check_is_fitted(self, "_model")
        self._model.save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a saved model. X needs its columns in the order that they were fitted in."""
        regressor, model = cls(), RegressorModel()
        model.load(path)
        regressor._adopt(model)
        return regressor

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _adopt(self, model: RegressorModel) -> None:
        terms = [term.value for term in read_items(lib.wf_regressor_coefficients, model, False)]
        self._model, self.intercept_, self.coef_ = model, terms[0], np.array(terms[1:])
