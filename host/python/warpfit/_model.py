"""Handles to models. Each pickles as the bytes of its file, under the names in this module."""

import pathlib
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

from ._library import Handle, call, lib
from ._strings import Path, c_string


class Model:
    kind: ClassVar[str]
    format: ClassVar[tuple[int, ...]] = ()

    def __init__(self, handle: Handle) -> None:
        self.handle = handle

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(*call(getattr(lib, f"wf_{cls.kind}_load"), c_string(path)))

    def save(self, path: Path) -> None:
        call(getattr(lib, f"wf_{self.kind}_save"), self.handle, c_string(path), *self.format)

    def __reduce__(self) -> tuple[Any, ...]:
        with TemporaryDirectory() as folder:
            self.save(path := pathlib.Path(folder, "model"))
            return _from_bytes, (type(self), path.read_bytes())


class SvmModel(Model):
    kind, format = "svm", (lib.WF_SVM_WARPFIT,)


class RegressorModel(Model):
    kind = "regressor"


def _from_bytes(kind: type[Model], saved: bytes) -> Model:
    with TemporaryDirectory() as folder:
        (path := pathlib.Path(folder, "model")).write_bytes(saved)
        return kind.load(path)
