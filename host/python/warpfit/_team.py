"""The ranks that mpirun started together."""

import atexit
from functools import cache
from typing import Any

from ._library import call, ffi, lib


@cache
def join_team() -> Any:
    """NULL in a process that was started alone."""
    (team,) = call(lib.wf_team_join)
    atexit.register(ffi.release, team)
    return team


def rank() -> int:
    """This process's number among those that mpirun started, from 0."""
    return int(lib.wf_team_rank(join_team()))


def ranks() -> int:
    """How many processes mpirun started, or 1."""
    return int(lib.wf_team_size(join_team()))
