"""How far a call has come, and a line that shows it in a terminal or a notebook."""

import sys
import time
from typing import NamedTuple

REDRAW_SECONDS = 0.25


class Progress(NamedTuple):
    """As wf_progress. total is 0 while unknown, and epoch outside training."""

    stage: str
    unit: str
    done: int
    total: int
    seconds: float
    epoch: int
    epochs: int
    loss: float
    epoch_done: bool

    def __str__(self) -> str:
        parts = [f"epoch {self.epoch}/{self.epochs}" if self.epoch else self.stage]
        parts.append(
            f"{self.done / self.total:.0%}" if self.total else f"{self.done:,} {self.unit}"
        )
        if self.epoch:
            parts.append(f"loss {self.loss:.4f}")
        if 0 < self.done < self.total:
            left = round(self.seconds * (self.total - self.done) / self.done)
            parts.append(f"{left // 60}:{left % 60:02} left")
        return "  ".join(parts)


class ProgressLine:
    """Redraws one line of sys.stderr. A call that ends soon shows nothing."""

    def __init__(self) -> None:
        self._drawn_at = time.monotonic()
        self._width = 0

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() - self._drawn_at >= REDRAW_SECONDS:
            self._draw(str(progress))

    def clear(self) -> None:
        if self._width:
            self._draw("", end="\r")

    def _draw(self, text: str, end: str = "") -> None:
        print(f"\r{text:{self._width}}", end=end, file=sys.stderr, flush=True)
        self._drawn_at, self._width = time.monotonic(), len(text)
