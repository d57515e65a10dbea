"""Turns the classes of _options.py into C structs, and keyword arguments into their fields."""

from collections.abc import Mapping
from ctypes import Structure, byref, c_char_p, c_double, c_size_t, c_uint32, c_void_p, sizeof
from numbers import Integral, Real
from typing import Any, Literal, Never, get_args, get_origin, get_type_hints

import numpy as np

from . import _options
from ._library import lib
from ._strings import c_string


def _c_type(hint: Any) -> Any:
    return c_uint32 if get_origin(hint) is Literal else get_args(hint)[1]


def _to_c(name: str, hint: Any, value: Any) -> Any:
    if get_origin(hint) is Literal:
        if value not in get_args(hint):
            raise ValueError(f"{name} takes one of {', '.join(get_args(hint))}, not {value!r}")
        return get_args(hint).index(value)
    python_type, c_type = get_args(hint)
    if c_type is c_void_p:
        return value.ctypes.data if isinstance(value, np.ndarray) else value
    if c_type is c_char_p:
        return c_string(value)
    if python_type is bool:
        if value not in (False, True):
            raise TypeError(f"{name} takes True or False, not {value!r}")
        return bool(value)
    if c_type is c_double:
        if not isinstance(value, Real):
            raise TypeError(f"{name} takes a number, not {value!r}")
        return float(value)
    return unsigned(name, value, c_type)


def _from_c(hint: Any, value: Any) -> Any:
    if get_origin(hint) is Literal:
        return get_args(hint)[value]
    if get_args(hint)[0] is bool:
        return bool(value)
    return value.decode() if isinstance(value, bytes) else value


def unsigned(name: str, value: object, c_type: Any = c_uint32) -> int:
    """ctypes itself would let a number wrap around."""
    if not isinstance(value, Integral):
        raise TypeError(f"{name} takes a whole number, not {value!r}")
    if c_type(int(value)).value != int(value):
        raise ValueError(f"{name} must be from 0 to {c_type(-1).value}, not {value}")
    return int(value)


class Layout:
    """One struct. The library's _init function gives its defaults."""

    def __init__(self, name: str, fields: type, init: str | None = None) -> None:
        self.hints = get_type_hints(fields, include_extras=True)
        c_fields = [("size", c_uint32), *((key, _c_type(hint)) for key, hint in self.hints.items())]
        self.struct = type(name, (Structure,), {"_fields_": c_fields})
        self._init = lib[init or f"{name}_init"]

    def fill(self, given: Mapping[str, Any]) -> Any:
        """Takes its own fields from what is given. None leaves the default."""
        struct = self.struct()
        self._init(byref(struct), c_size_t(sizeof(struct)))
        struct.kept = {key: given[key] for key in self.hints if given.get(key) is not None}
        for key, value in struct.kept.items():
            setattr(struct, key, _to_c(key, self.hints[key], value))
        return byref(struct)

    def defaults(self) -> dict[str, Any]:
        struct = self.fill({})._obj
        return {key: _from_c(hint, getattr(struct, key)) for key, hint in self.hints.items()}


def check_keywords(given: Mapping[str, object], *layouts: Layout) -> None:
    hints = {key: hint for layout in (CONTEXT, *layouts) for key, hint in layout.hints.items()}
    known = sorted(key for key, hint in hints.items() if get_args(hint)[0] is not Never)
    for key in given.keys() - {"progress", *known}:
        raise TypeError(f"there is no option {key}; there are progress, {', '.join(known)}")


CONTEXT = Layout("wf_context_options", _options.ContextOptions)
CORPUS = Layout("wf_corpus_options", _options.CorpusOptions)
WORD2VEC = Layout("wf_word2vec_options", _options.Word2vecOptions)
COOCCUR = Layout("wf_cooccur_options", _options.CooccurOptions)
GLOVE = Layout("wf_glove_options", _options.GloveOptions)
GRAPH_READ = Layout("wf_graph_read_options", _options.GraphReadOptions)
GRAPH = Layout("wf_graph_options", _options.GraphOptions)
KGLOVE = Layout("wf_graph_options", _options.GraphOptions, "wf_kglove_options_init")
REGRESS = Layout("wf_regress_options", _options.RegressOptions)
DOCUMENTS = Layout("wf_documents", _options.Documents)
SVM = Layout("wf_svm_options", _options.SvmOptions)
SVM_PREDICT = Layout("wf_svm_predict_options", _options.SvmPredictOptions)
