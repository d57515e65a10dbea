"""Handles to models. Each pickles as the bytes of its file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import _options
from ._library import Handle, call, lib
from ._strings import c_string


class SvmModel(Handle, free="wf_svm_free"):
    def load(self, path: _options.Path) -> None:
        call(lib.wf_svm_load, c_string(path), self)

    def save(self, path: _options.Path) -> None:
        call(lib.wf_svm_save, self, c_string(path), 0)  # WF_SVM_WARPFIT

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (SvmModel, _to_bytes(self))


class RegressorModel(Handle, free="wf_regressor_free"):
    def load(self, path: _options.Path) -> None:
        call(lib.wf_regressor_load, c_string(path), self)

    def save(self, path: _options.Path) -> None:
        call(lib.wf_regressor_save, self, c_string(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (RegressorModel, _to_bytes(self))


def _to_bytes(model: SvmModel | RegressorModel) -> bytes:
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        return path.read_bytes()


def _from_bytes(kind: type[SvmModel | RegressorModel], saved: bytes) -> Handle:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "model")).write_bytes(saved)
        (model := kind()).load(path)
        return model
