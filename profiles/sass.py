"""Counts the warp instructions that a kernel issues, from its SASS and the trips of its loops.

Both sides of a branch count unless one is named as skipped, so the result is an upper bound.
"""

import re
from collections.abc import Sequence

INSTRUCTION_BYTES = 16


def read_instructions(listing: str) -> list[str]:
    """What follows the last EXIT is for divergent warps, and for rare operands of a division."""
    code = re.findall(r"/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", listing)
    return code[: max(i for i, line in enumerate(code) if line.endswith("EXIT")) + 1]


def find_branches(code: Sequence[str]) -> dict[int, int]:
    """Where each leads."""
    matches = {i: re.search(r"\bBRA\b.* (0x[0-9a-f]+)$", line) for i, line in enumerate(code)}
    return {i: int(match[1], 16) // INSTRUCTION_BYTES for i, match in matches.items() if match}


def find_loops(code: Sequence[str]) -> list[range]:
    """In the order of their starts. A loop ends with the last branch back to its start."""
    lasts = {to: i for i, to in find_branches(code).items() if to <= i}
    return [range(first, last + 1) for first, last in sorted(lasts.items())]


def find_guarded(code: Sequence[str], opcode: str) -> list[range]:
    """For each use of an opcode, the shortest stretch around it that a branch jumps over."""
    stretches = [range(i + 1, to) for i, to in find_branches(code).items()]
    uses = [i for i, line in enumerate(code) if opcode in line]
    return [min((stretch for stretch in stretches if i in stretch), key=len) for i in uses]


def count_issues(
    code: Sequence[str], n_warps: int, trips: Sequence[int], skipped: Sequence[range] = ()
) -> list[int]:
    """How often each instruction is issued. A loop's trips are summed over the warps."""
    issues = [n_warps] * len(code)
    for stretch, n in [*zip(find_loops(code), trips, strict=True), *((s, 0) for s in skipped)]:
        issues[stretch.start : stretch.stop] = [n] * len(stretch)
    return issues
