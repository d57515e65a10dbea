"""What the benchmarks share: timing whole processes, scoring vectors, and printing tables."""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO, TypeVar

ROOT = Path(__file__).resolve().parent.parent
WARPFIT = ROOT / "build/release/warpfit"
MISSED = 3  # The exit status of a benchmark that ran to its end, but missed a target.

Place = TypeVar("Place")
Targets = dict[str, bool]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    output: str


@dataclass(frozen=True)
class Scores:
    analogy: float
    men: float
    wordsim: float

    def cells(self) -> list[str]:
        return [f"{score:.3f}" for score in (self.analogy, self.men, self.wordsim)]


def data_folder() -> Path:
    folder = os.environ.get("WARPFIT_DATA")
    if not folder:
        sys.exit("set WARPFIT_DATA to the folder that data/README.md describes")
    return Path(folder)


def unpack_corpus(folder: Path) -> Path:
    """Every program reads plain text, so that none is timed on gzip."""
    plain = folder / "wiki17m.txt"
    with gzip.open(data_folder() / "text/wiki17m.txt.gz") as packed, plain.open("wb") as out:
        shutil.copyfileobj(packed, out)
    return plain


def measure(command: Sequence[str | Path]) -> Cost:
    """Runs a whole process, and returns its wall time and peak resident memory."""
    print("running", *command, file=sys.stderr)
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed with status {process.returncode}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6, output)


def measure_apart(command: Sequence[str | Path]) -> Cost:
    """From a small process, because a child's peak starts at its parent's size. No output."""
    script = (
        "import resource as r, subprocess as s, sys, time; began = time.perf_counter();"
        "s.run(sys.argv[1:], stdout=s.DEVNULL, check=True);"
        "print(time.perf_counter() - began, r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, peak = measure([sys.executable, "-S", "-c", script, *command]).output.split()
    return Cost(float(seconds), int(peak) * 1024 / 1e6, "")


def evaluate(task: str, vectors: Path, file: Path) -> float:
    output = subprocess.check_output([WARPFIT, "eval", task, vectors, file, "--json", "-q"])
    return float(json.loads(output)["score"])


def score(vectors: Path) -> Scores:
    folder = data_folder() / "eval"
    return Scores(
        evaluate("analogy", vectors, folder / "questions-words.txt"),
        evaluate("similarity", vectors, folder / "men3000.txt"),
        evaluate("similarity", vectors, folder / "wordsim353.tsv"),
    )


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], file: TextIO = sys.stdout
) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|", file=file)
    print(file=file)


def print_targets(targets: dict[str, bool]) -> int:
    """Targets are for whoever runs it, and stay out of the page. Returns the exit status."""
    for target, is_met in targets.items():
        print("met:" if is_met else "MISSED:", target, file=sys.stderr)
    return 0 if all(targets.values()) else MISSED


def run_parts(parts: Sequence[Callable[[Place], Targets]], place: Place) -> int:
    """Runs those that the command line names, or else all. Returns the exit status."""
    known = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("names", nargs="*", metavar="PART", help=", ".join(known))
    names = parser.parse_args().names or list(known)
    if unknown := set(names) - set(known):
        parser.error(f"there is no part {min(unknown)}; there are {', '.join(known)}")
    targets: Targets = {}
    for name in names:
        targets |= known[name](place)
    return print_targets(targets)
