"""Prints what the compiler made of every CUDA kernel in a release build, as Markdown tables.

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

import sass
from harness import WARPFIT, print_table, print_targets

OUR_NAMESPACE = "_ZN2wf"  # The other kernels are Thrust's.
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

# A default tile has 12 words and 34 columns of 25 quads: 4 slabs, 5 groups of columns, and 3 sets.
# Each kernel has its warps, and the trips of its loops in the order that nvcc 13.0 lays them out.
# A loop that a tile passes over, or a copy of one for other settings, has 0.
DEFAULT_TILE = {
    "list_tiles": (1, [1, 0, 1, 2, 2]),
    "scale_tiles": (1, [1, 2, 0, 0]),
    "score_staged<tf32_products>": (4, [2, 4, 4, 4, 4, 0, 0, 0, 5, 20, 4, 20, 4]),
    "apply_staged<tf32_products, false>": (4, [4, 3, 12]),
}
STAGE_CLOCK = "I2F.F64.U32"  # Only the first tile of a round reads it.
MOST_INSTRUCTIONS = 6000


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
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return ((symbol, text) for symbol, text in pairs if symbol.startswith(OUR_NAMESPACE))


@cache
def name_of(symbol: str) -> str:
    """The file's stem is in the name that nvcc gives an unnamed namespace."""
    file = re.search(r"_GLOBAL__N__[0-9a-f]+_\d+_(\w+?)_cu_", symbol)
    name = subprocess.check_output(["c++filt", "--no-params", symbol], text=True).strip()
    name = re.sub(r"(?<=\d)u|\w+::|\(anonymous namespace\)::", "", name)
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


def read_code(program: Path) -> dict[str, str]:
    listings = dump(program, "sm_90", "--dump-sass", r"Function : (\w+)$")
    return {name_of(symbol): listing for symbol, listing in listings}


def count_default_tile(listings: dict[str, str]) -> dict[str, tuple[int, int]]:
    """The warp instructions that each kernel issues for it, and how many of them are HMMA."""
    counts = {}
    for name, (n_warps, trips) in DEFAULT_TILE.items():
        code = sass.read_instructions(listings[f"word2vec_train_tiles: `{name}`"])
        if len(sass.find_loops(code)) != len(trips):
            sys.exit(f"{name} has other loops than DEFAULT_TILE lists; read its SASS again")
        issues = sass.count_issues(code, n_warps, trips, sass.find_guarded(code, STAGE_CLOCK))
        of_cores = (n for n, line in zip(issues, code, strict=True) if "HMMA" in line)
        counts[f"`{name}`"] = sum(issues), sum(of_cores)
    return counts | {
        "All": (sum(n for n, _ in counts.values()), sum(n for _, n in counts.values()))
    }


def row_of(name: str, builds: dict[str, dict[str, Kernel]], listing: str) -> list[str]:
    accesses = re.findall(r" (?:LDG?|STG?|ATOMG?|REDG?)\.E\S*", listing)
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
        listing.count("HMMA"),
    )
    return [name, *map(str, cells)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", type=Path, default=WARPFIT)
    program = parser.parse_args().program
    for tool in ("cuobjdump", "nvdisasm", "c++filt"):
        if not shutil.which(tool):
            sys.exit(f"{tool} is not on the PATH")
    if not program.is_file():
        sys.exit(f"there is no {program}; run ./dev build")

    builds = {arch: read_kernels(program, arch) for arch in MULTIPROCESSORS}
    listings = read_code(program)
    header = ["Threads", "Registers", "Shared B", "Spilt B", "Warps", "16-byte", "Narrower", "HMMA"]
    print_table(
        ["Kernel", *header], [row_of(name, builds, listings[name]) for name in sorted(listings)]
    )
    counts = count_default_tile(listings)
    print_table(
        ["A default tile", "Warp instructions", "HMMA"],
        [[name, f"{n:,}", str(n_hmma)] for name, (n, n_hmma) in counts.items()],
    )
    is_short = counts["All"][0] <= MOST_INSTRUCTIONS
    return print_targets({f"at most {MOST_INSTRUCTIONS:,} instructions for a tile": is_short})


if __name__ == "__main__":
    sys.exit(main())
