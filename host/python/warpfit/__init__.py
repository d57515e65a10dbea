"""Embeddings, linear SVMs and regressions on a GPU or a CPU.

The estimators, which need scikit-learn, are warpfit.svm.SVM and warpfit.regress.Regressor.
"""

from ._embed import glove, graph, kglove, word2vec
from ._evaluate import eval_classify, eval_link
from ._library import lib as _lib
from ._library import text_of as _text_of
from ._progress import Progress
from ._report import Report
from ._team import rank, ranks
from ._vectors import Vectors

__all__ = [
    "Progress",
    "Report",
    "Vectors",
    "eval_classify",
    "eval_link",
    "glove",
    "graph",
    "kglove",
    "rank",
    "ranks",
    "word2vec",
]
__version__: str = _text_of(_lib.wf_version())
