"""The shared library: its result structs, handles and functions, as warpfit.h declares them."""

from collections.abc import Callable
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

lib = CDLL(str(Path(__file__).with_name("libwarpfit.so.0")))

NO_ROW = 2**32 - 1
WARNING = 1
EXCEPTIONS = {1: ValueError, 2: OSError, 3: ValueError, 4: MemoryError, 6: FloatingPointError}


class wf_error(Structure):
    _fields_ = (("status", c_uint32), ("message", c_char * 1020))


class wf_progress(Structure):
    _fields_ = (
        ("stage", c_char_p),
        ("unit", c_char_p),
        ("done", c_uint64),
        ("total", c_uint64),
        ("seconds", c_double),
        ("epoch", c_uint32),
        ("epochs", c_uint32),
        ("loss", c_double),
        ("epoch_done", c_bool),
    )


class wf_figure(Structure):
    _fields_ = (("name", c_char_p), ("value", c_double))


class wf_hit(Structure):
    _fields_ = (("row", c_uint32), ("cosine", c_float))


class wf_svm_tag(Structure):
    _fields_ = (("label", c_uint32), ("score", c_float))


wf_progress_fn = CFUNCTYPE(c_bool, c_void_p, POINTER(wf_progress))
wf_message_fn = CFUNCTYPE(None, c_void_p, c_uint32, c_char_p)
wf_piece_fn = CFUNCTYPE(c_bool, c_void_p, POINTER(c_char_p), POINTER(c_size_t))


class Handle(c_void_p):
    """A pointer that a call fills in, and that is freed with this object."""

    _free: ClassVar[Any]

    def __init_subclass__(cls, free: str) -> None:
        cls._free = lib[free]
        cls._free.restype = None

    def __del__(self) -> None:
        self._free(self)


class Context(Handle, free="wf_context_free"): ...


class Corpus(Handle, free="wf_corpus_free"): ...


class Records(Handle, free="wf_records_free"): ...


class Graph(Handle, free="wf_graph_free"): ...


class Labels(Handle, free="wf_labels_free"): ...


class Points(Handle, free="wf_points_free"): ...


class Vectors(Handle, free="wf_vectors_free"): ...


class Report(Handle, free="wf_report_free"): ...


class Memory(Handle, free="free"): ...


def view(owner: Handle, address: int | None, count: int, dtype: DTypeLike) -> NDArray[Any]:
    """The library's memory as a read-only array, which keeps its owner alive."""
    memory: Any = (c_char * (count * np.dtype(dtype).itemsize)).from_address(address or 0)
    memory.owner = owner
    return np.frombuffer(memoryview(memory).toreadonly(), dtype)


def call(function: Callable[..., int], *args: object) -> None:
    """Adds the last argument of a function that can fail, and raises what it says."""
    err = wf_error()
    if status := function(*args, err):
        raise EXCEPTIONS.get(status, RuntimeError)(err.message.decode(errors="replace"))


# Each function's result, and then its parameters.
_U32, _SIZE, _TEXT, _P = c_uint32, c_size_t, c_char_p, c_void_p
_STATUS, _OUT, _N, _ERR = c_uint32, POINTER(c_void_p), POINTER(c_size_t), POINTER(wf_error)
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "wf_version": (_TEXT,),
    "wf_context_create": (_STATUS, _P, _OUT, _ERR),
    "wf_corpus_read": (_STATUS, _P, _P, _SIZE, _P, _OUT, _ERR),
    "wf_corpus_from_pieces": (_STATUS, _P, _P, _P, _P, _OUT, _ERR),
    "wf_vectors_create": (_STATUS, _P, _P, _P, _U32, _U32, _OUT, _ERR),
    "wf_vectors_load": (_STATUS, _P, _TEXT, _OUT, _ERR),
    "wf_vectors_save": (_STATUS, _P, _P, _TEXT, _ERR),
    "wf_vectors_count": (_U32, _P),
    "wf_vectors_dim": (_U32, _P),
    "wf_vectors_values": (_P, _P),
    "wf_vectors_key": (_P, _P, _U32, _N),
    "wf_vectors_find": (_U32, _P, _TEXT, _SIZE),
    "wf_vectors_nearest": (_STATUS, _P, _P, _P, _SIZE, _U32, _P, _ERR),
    "wf_vectors_analogy": (_STATUS, _P, _P, _U32, _U32, _U32, _U32, _P, _ERR),
    "wf_report_device": (_TEXT, _P),
    "wf_report_losses": (POINTER(c_double), _P, _N),
    "wf_report_seconds": (POINTER(wf_figure), _P, _N),
    "wf_report_figures": (POINTER(wf_figure), _P, _N),
    "wf_word2vec_options_check": (_STATUS, _P, _ERR),
    "wf_word2vec_train": (_STATUS, _P, _P, _P, _OUT, _OUT, _ERR),
    "wf_cooccur_options_check": (_STATUS, _P, _ERR),
    "wf_records_from_corpus": (_STATUS, _P, _P, _P, _OUT, _ERR),
    "wf_records_create": (_STATUS, _P, _P, _U32, _P, _P, _P, _SIZE, _OUT, _ERR),
    "wf_glove_options_check": (_STATUS, _P, _ERR),
    "wf_glove_train": (_STATUS, _P, _P, _P, _OUT, _OUT, _ERR),
    "wf_labels_create": (_STATUS, _P, _P, _SIZE, _OUT, _ERR),
    "wf_graph_read": (_STATUS, _P, _P, _SIZE, _P, _OUT, _ERR),
    "wf_graph_create": (_STATUS, _P, _P, _P, _P, _SIZE, _P, _OUT, _ERR),
    "wf_graph_options_check": (_STATUS, _P, _ERR),
    "wf_graph_train": (_STATUS, _P, _P, _P, _OUT, _OUT, _ERR),
    "wf_points_create": (_STATUS, _P, _P, _SIZE, _U32, _OUT, _ERR),
    "wf_regress_train": (_STATUS, _P, _P, _P, _OUT, _OUT, _ERR),
    "wf_regressor_coefficients": (POINTER(wf_figure), _P, c_bool, _N),
    "wf_regressor_predict": (_STATUS, _P, _P, _SIZE, _U32, _P, _ERR),
    "wf_regressor_save": (_STATUS, _P, _TEXT, _ERR),
    "wf_regressor_load": (_STATUS, _TEXT, _OUT, _ERR),
    "wf_svm_train": (_STATUS, _P, _P, _P, _OUT, _OUT, _ERR),
    "wf_svm_load": (_STATUS, _TEXT, _OUT, _ERR),
    "wf_svm_save": (_STATUS, _P, _TEXT, _U32, _ERR),
    "wf_svm_label_count": (_U32, _P),
    "wf_svm_label": (_TEXT, _P, _U32),
    "wf_svm_index_weight": (c_float, _P, _U32, _U32),
    "wf_svm_bias": (c_float, _P, _U32),
    "wf_svm_predict_all": (_STATUS, _P, _P, _P, _P, _OUT, _OUT, _N, _ERR),
}
for _name, (_result, *_parameters) in PROTOTYPES.items():
    getattr(lib, _name).restype = _result
    getattr(lib, _name).argtypes = _parameters
