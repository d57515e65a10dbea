"""Keyword arguments as the library's structs of options, by way of its tables."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count, takewhile
from numbers import Integral, Real
from typing import Any

from ._library import ffi, lib, text_of, to_c
from ._strings import c_string, c_strings

# The keywords of gensim and fastText, and what to write instead.
OURS = {
    "vector_size": "dim",
    "size": "dim",
    "ws": "window",
    "iter": "epochs",
    "epoch": "epochs",
    "workers": "threads",
    "thread": "threads",
    "alpha": "lr",
    "t": "sample",
    "neg": "negative",
    "minCount": "min_count",
    "max_final_vocab": "max_vocab",
    "max_vocab_size": "max_vocab",
    "minn": "min_n, with subwords=True",
    "maxn": "max_n, with subwords=True",
    "bucket": "buckets, with subwords=True",
    "sg": 'model="skip-gram" or model="cbow"',
    "shrink_windows": "fixed_window, which is its opposite",
    "sentences": "the first argument",
    "corpus_file": "the first argument",
    "topn": "k",
}


def _until_null(items: Any, key: str = "") -> Iterator[Any]:
    return takewhile(lambda item: getattr(item, key, item), (items[i] for i in count()))


@cache
def _options_of(job: str) -> dict[str, Any]:
    rows = _until_null(getattr(lib, f"wf_{job}_table").options, "name")
    return {text_of(row.field).rpartition(".")[2]: row for row in rows}


def check_keywords(given: Mapping[str, object], *jobs: str, more: tuple[str, ...] = ()) -> None:
    known = {
        "progress",
        "mpi",
        *more,
        *(key for job in ("context", *jobs) for key in _options_of(job)),
    }
    for key in given.keys() - known:
        if key in OURS and (OURS[key] in known or "word2vec" in jobs or key == "topn"):
            raise TypeError(f"there is no option {key}; use {OURS[key]}")
        raise TypeError(f"there is no option {key}; there are {', '.join(sorted(known))}")


def unsigned(name: str, value: object, bits: int = 32) -> int:
    if not isinstance(value, Integral):
        raise TypeError(f"{name} takes a whole number, not {value!r}")
    if not 0 <= int(value) < 2**bits:
        raise ValueError(f"{name} must be from 0 to {2**bits - 1}, not {value}")
    return int(value)


def _number(name: str, option: Any, value: Any) -> float:
    if option.choices:
        if value not in (choices := list(map(text_of, _until_null(option.choices)))):
            raise ValueError(f"{name} takes one of {', '.join(choices)}, not {value!r}")
        return choices.index(value)
    if option.type == lib.WF_OPTION_CHARACTER:
        if not (isinstance(value, str) and len(value.encode()) == 1):
            raise TypeError(f"{name} takes one character, not {value!r}")
        return ord(value)
    if option.type == lib.WF_OPTION_SWITCH and value not in (False, True):
        raise TypeError(f"{name} takes True or False, not {value!r}")
    if option.type == lib.WF_OPTION_REAL and not isinstance(value, Real):
        raise TypeError(f"{name} takes a number, not {value!r}")
    return unsigned(name, value) if option.type == lib.WF_OPTION_COUNT else float(value)


def fill(job: str, given: Mapping[str, Any], init: Any = None, **fields: Any) -> Any:
    """A job's struct, with its keywords of those given, and other fields. None leaves a default."""
    init = init or getattr(lib, f"wf_{job}_options_init")
    opts = ffi.new(ffi.typeof(init).args[0])
    init(opts, ffi.sizeof(opts[0]))
    for name, option in _options_of(job).items():
        if (value := given.get(name)) is None:
            continue
        if option.type == lib.WF_OPTION_TEXT:
            fields[name] = ffi.new("char[]", c_string(value))
        elif option.type == lib.WF_OPTION_TEXTS:
            fields[name] = c_strings(list(value))
            fields[f"n_{name}"] = len(fields[name])
        elif option.type == lib.WF_OPTION_LARGE:
            fields[name] = unsigned(name, value, 64)
        else:
            lib.wf_option_set(ffi.addressof(option), opts, _number(name, option, value))
    for name, field in ffi.typeof(opts).item.fields:
        if name in fields:
            setattr(opts, name, to_c(fields[name], field.type))
    return ffi.gc(opts, lambda _: fields)  # It keeps alive what it points to.
