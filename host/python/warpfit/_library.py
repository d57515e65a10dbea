"""The shared library, as its own headers declare it."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from cffi import FFI
from numpy.typing import DTypeLike, NDArray

Handle: TypeAlias = Any  # A pointer that frees what it points to when it is collected.


def _declarations(header: Path, seen: set[Path]) -> str:
    """cffi has no preprocessor, so this follows includes, and keeps only numbers of the rest."""
    if header in seen:
        return ""
    seen.add(header)
    text = re.sub(
        r'#include "(.*)"', lambda m: _declarations(header.parent / m[1], seen), header.read_text()
    )
    text = text.replace("extern const", "extern")  # It would want a constant's value.
    return re.sub(r"^#ifdef.*\n.*|^#(?!define \w+ \d+$)(.*\\\n)*.*", "", text, flags=re.M)


def _load(path: Path) -> Any:
    """As libgomp loads, it reads how long a waiting thread spins. Its own choice starves others."""
    if os.environ.keys() & {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}:
        return ffi.dlopen(str(path))
    os.environ["GOMP_SPINCOUNT"] = "1000"
    try:
        return ffi.dlopen(str(path))
    finally:
        del os.environ["GOMP_SPINCOUNT"]


ffi: Any = FFI()
ffi.cdef(
    _declarations(Path(__file__).with_name("include") / "warpfit.h", set()) + "void free(void *);"
)
lib = _load(Path(__file__).with_name("libwarpfit.so.1"))

EXCEPTIONS = {
    lib.WF_ERR_ARGUMENT: ValueError,
    lib.WF_ERR_IO: OSError,
    lib.WF_ERR_FORMAT: ValueError,
    lib.WF_ERR_MEMORY: MemoryError,
    lib.WF_ERR_DIVERGED: FloatingPointError,
}


def text_of(pointer: Any) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def to_c(value: Any, c_type: Any) -> Any:
    """An array becomes a pointer, which does not keep it alive."""
    if isinstance(value, np.ndarray):
        return ffi.cast(c_type, value.ctypes.data)
    return ffi.NULL if value is None else value


def _own(result: Any) -> Any:
    if not isinstance(result, ffi.CData):
        return result
    return ffi.gc(result, getattr(lib, f"{ffi.typeof(result).item.cname}_free", lib.free))


def call(function: Callable[..., int], *args: object) -> list[Any]:
    """Calls a function that can fail. The parameters that are left out return its results."""
    c_types = ffi.typeof(function).args
    *results, err = map(ffi.new, c_types[len(args) :])
    if status := function(*map(to_c, args, c_types), *results, err):
        raise EXCEPTIONS.get(status, RuntimeError)(text_of(err.message))
    return [_own(result[0]) for result in results]


def view(owner: Handle, pointer: Any, count: int, dtype: DTypeLike) -> NDArray[Any]:
    """The library's memory as a read-only array, which keeps its owner alive."""
    memory = ffi.buffer(ffi.gc(pointer, lambda _: owner), count * np.dtype(dtype).itemsize)
    return np.frombuffer(memoryview(memory).toreadonly(), dtype)


def read_items(getter: Callable[..., Any], *args: object) -> list[Any]:
    """Calls a function that returns an array, and writes its length to the last argument."""
    count = ffi.new("size_t *")
    return list(getter(*args, count)[0 : count[0]])
