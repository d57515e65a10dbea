"""Prints what the compiler made of every CUDA kernel in a release build, as a Markdown table.

It needs no GPU, but cuobjdump, nvdisasm and c++filt on the PATH. docs/kernels.md explains it.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import WARPFIT, print_table

WARP_LANES = 32
SCHEDULERS = 4  # Each has its own registers, and its own warps.
SCHEDULER_REGISTERS = 16384
REGISTER_UNIT = 256  # A warp takes whole units.


@dataclass(frozen=True)
class Multiprocessor:
    max_warps: int
    max_blocks: int
    shared_bytes: int
    shared_unit: int
    reserved_bytes: int  # Of shared memory, for each block, beyond what cuobjdump counts.


MULTIPROCESSORS = {
    "sm_75": Multiprocessor(32, 16, 64 * 1024, 256, 0),
    "sm_80": Multiprocessor(64, 32, 164 * 1024, 128, 1024),
    "sm_90": Multiprocessor(64, 32, 228 * 1024, 128, 0),
}


@dataclass(frozen=True)
class Kernel:
    n_threads: int
    n_registers: int
    shared_bytes: int
    local_bytes: int

    def resident_warps(self, chip: Multiprocessor) -> int:
        block_warps = self.n_threads // WARP_LANES
        warp_registers = round_up(self.n_registers * WARP_LANES, REGISTER_UNIT)
        block_bytes = round_up(self.shared_bytes + chip.reserved_bytes, chip.shared_unit)
        return block_warps * min(
            chip.max_blocks,
            chip.max_warps // block_warps,
            SCHEDULER_REGISTERS // warp_registers * SCHEDULERS // block_warps,
            chip.shared_bytes // max(block_bytes, 1),
        )


def round_up(n: int, unit: int) -> int:
    return -(-n // unit) * unit


def dump(program: Path, architecture: str, what: str, heading: str) -> Iterator[tuple[str, str]]:
    """Cuts one of cuobjdump's listings at its headings, each of which captures a symbol."""
    result = subprocess.run(
        ["cuobjdump", "-arch", architecture, what, program], capture_output=True, text=True
    )
    if result.returncode != 0:
        sys.exit(result.stderr.strip())
    parts = re.split(heading, result.stdout, flags=re.MULTILINE)
    return zip(parts[1::2], parts[2::2], strict=True)


@cache
def name_of(symbol: str) -> str:
    """The file's stem is in the name that nvcc gives an unnamed namespace."""
    file = re.search(r"_GLOBAL__N__[0-9a-f]+_\d+_(\w+?)_cu_", symbol)
    name = subprocess.check_output(["c++filt", "--no-params", symbol], text=True).strip()
    name = re.sub(r"(?<=\d)u", "", name.split("::")[-1])
    return f"{file[1]}: `{name}`" if file else f"`{name}`"


def read_kernels(program: Path, architecture: str) -> dict[str, Kernel]:
    usages = dump(program, architecture, "--dump-resource-usage", r"^ Function (\w+):$")
    attributes = dict(dump(program, architecture, "--dump-elf", r"^\.nv\.info\.(\w+)$"))
    kernels = {}
    for symbol, text in usages:
        usage = {key: int(value) for key, value in re.findall(r"\b([A-Z]+):(\d+)", text)}
        bound = re.search(r"EIATTR_MAX_THREADS\n.*\n\s*Value:\s*(\w+)", attributes[symbol])
        if not bound:
            sys.exit(f"{name_of(symbol)} has no __launch_bounds__, so its block is unknown")
        kernels[name_of(symbol)] = Kernel(
            n_threads=int(bound[1], 16),
            n_registers=usage["REG"],
            shared_bytes=usage["SHARED"],
            local_bytes=usage["STACK"] + usage["LOCAL"],
        )
    if not kernels:
        sys.exit(f"{program} has no kernels for {architecture}; build it with CUDA")
    return kernels


def read_accesses(program: Path) -> dict[str, list[str]]:
    """Each kernel's instructions that touch global memory, on sm_90."""
    return {
        name_of(symbol): re.findall(r" (?:LDG?|STG?|ATOMG?|REDG?)\.E\S*", code)
        for symbol, code in dump(program, "sm_90", "--dump-sass", r"Function : (\w+)$")
    }


def row_of(name: str, builds: dict[str, dict[str, Kernel]], accesses: list[str]) -> list[str]:
    newest = builds["sm_90"][name]
    warps = (builds[arch][name].resident_warps(chip) for arch, chip in MULTIPROCESSORS.items())
    n_wide = sum(".128" in access or ".F32x4" in access for access in accesses)
    cells = (
        newest.n_threads,
        newest.n_registers,
        builds["sm_80"][name].shared_bytes,  # sm_90's counts the driver's reserve too.
        max(kernels[name].local_bytes for kernels in builds.values()),
        " / ".join(map(str, warps)),
        n_wide,
        len(accesses) - n_wide,
    )
    return [name, *map(str, cells)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", type=Path, default=WARPFIT)
    program = parser.parse_args().program
    for tool in ("cuobjdump", "nvdisasm", "c++filt"):
        if not shutil.which(tool):
            sys.exit(f"{tool} is not on the PATH")
    if not program.is_file():
        sys.exit(f"there is no {program}; run ./dev build")

    builds = {arch: read_kernels(program, arch) for arch in MULTIPROCESSORS}
    accesses = read_accesses(program)
    print_table(
        ["Kernel", "Threads", "Registers", "Shared B", "Spilt B", "Warps", "16-byte", "Narrower"],
        [row_of(name, builds, accesses[name]) for name in sorted(accesses)],
    )


if __name__ == "__main__":
    main()
