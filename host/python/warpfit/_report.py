"""What a training run says of itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._library import Handle, lib, read_items, text_of


@dataclass(frozen=True)
class Report:
    device: str
    losses: list[float]
    seconds: dict[str, float]
    figures: dict[str, float]


def read_report(report: Handle) -> Report:
    def figures(getter: Callable[..., Any]) -> dict[str, float]:
        return {text_of(figure.name): figure.value for figure in read_items(getter, report)}

    return Report(
        text_of(lib.wf_report_device(report)),
        read_items(lib.wf_report_losses, report),
        figures(lib.wf_report_seconds),
        figures(lib.wf_report_figures),
    )
