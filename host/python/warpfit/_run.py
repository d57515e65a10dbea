"""A wf_context whose calls show progress, and stop on Ctrl-C.

The library works on a thread of its own, because cffi drops an exception that is raised in a
callback, as KeyboardInterrupt would be. The caller's thread waits, and handles what is reported.
"""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from threading import Event
from typing import Any

from ._keywords import ContextOptions
from ._library import call, ffi, lib, text_of
from ._options import fill
from ._progress import Progress, ProgressLine
from ._team import join_team, rank

PIECES_AHEAD = 4

_log = logging.getLogger("warpfit")


class RunOptions(ContextOptions, total=False):
    mpi: bool
    progress: bool | Callable[[Progress], object]


class Run:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._line = ProgressLine()
        is_quiet = options.get("mpi") and rank() > 0
        progress = options.get("progress", True)
        progress = False if is_quiet and progress is True else progress
        show = progress if callable(progress) else self._line
        events: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        cancelled = Event()
        self._events, self._cancelled = events, cancelled
        self._pieces: SimpleQueue[bytes] = SimpleQueue()

        # Neither refers to self, which would make a cycle and keep the device until a collection.
        def on_progress(user: None, pointer: Any) -> bool:
            if progress:
                stage, unit, *rest = (getattr(pointer[0], name) for name in Progress._fields)
                events.put(partial(show, Progress(text_of(stage), text_of(unit), *rest)))
            return not cancelled.is_set()

        def on_message(user: None, level: int, text: Any) -> None:
            say = warnings.warn if level == lib.WF_WARNING else _log.info
            if not is_quiet:
                events.put(partial(say, text_of(text)))

        self._callbacks = {
            "on_progress": ffi.callback("wf_progress_fn *", on_progress),
            "on_message": ffi.callback("wf_message_fn *", on_message),
        }
        team = join_team() if options.get("mpi") else None
        opts = fill("context", options, team=team, **self._callbacks)
        (self._context,) = call(lib.wf_context_create, opts)

    def call(self, function: Callable[..., int], *args: object) -> list[Any]:
        """As the library's call, with the context as the first argument."""
        with ThreadPoolExecutor(1) as thread:
            try:
                # The thread holds this object, in case a second Ctrl-C leaves it behind.
                outcome = thread.submit(self._work, function, args)
                while handle := self._events.get():
                    handle()
            except BaseException:
                self._cancelled.set()
                self._pieces.put(b"")  # The library may be waiting for one.
                raise
            finally:
                self._line.clear()
        return outcome.result()

    def feed(self, pieces: Iterator[bytes]) -> object:
        """A wf_piece_fn for the next call. The caller's thread makes each piece when needed."""
        piece = b""

        def make_piece() -> None:
            self._pieces.put(next(pieces, b""))

        def next_piece(user: None, text: Any, n_bytes: Any) -> bool:
            nonlocal piece  # So that it outlives this call.
            piece = self._pieces.get()
            self._events.put(make_piece)
            text[0], n_bytes[0] = ffi.from_buffer(piece), len(piece)
            return not self._cancelled.is_set()

        for _ in range(PIECES_AHEAD):
            self._events.put(make_piece)
        return ffi.callback("wf_piece_fn *", next_piece)

    def _work(self, function: Callable[..., int], args: tuple[object, ...]) -> list[Any]:
        try:
            return call(function, self._context, *args)
        finally:
            self._events.put(None)
