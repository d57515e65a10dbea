"""What a training run says of itself."""

from collections.abc import Callable
from ctypes import c_size_t
from dataclasses import dataclass
from typing import Any

from . import _library
from ._library import lib


@dataclass(frozen=True)
class Report:
    device: str
    losses: list[float]
    seconds: dict[str, float]
    figures: dict[str, float]


def read_items(getter: Callable[..., Any], *args: object) -> list[Any]:
    """Calls a function that returns an array, and writes its length to the last argument."""
    count = c_size_t()
    first = getter(*args, count)
    return list(first[: count.value])


def read_report(report: _library.Report) -> Report:
    def figures(getter: Callable[..., Any]) -> dict[str, float]:
        return {figure.name.decode(): figure.value for figure in read_items(getter, report)}

    return Report(
        lib.wf_report_device(report).decode(),
        read_items(lib.wf_report_losses, report),
        figures(lib.wf_report_seconds),
        figures(lib.wf_report_figures),
    )
