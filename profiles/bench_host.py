"""The serial part of the host's stages, which neither a GPU nor more cores can shorten.

A stage that takes T1 on one thread and T2 on two has the serial part s = 2 T2 - T1. That difference
magnifies noise, so the machine must be idle, and each time is the best of several runs. A stage
whose s comes out below 0 counts as 0, so that its noise cannot hide another stage.
"""

import argparse
import itertools
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import bench_graph
import harness

HOST, REST = "**the host**", "the rest"


@dataclass(frozen=True)
class Job:
    make_input: Callable[[Path], Path]
    output: str
    stages: tuple[str, ...]
    kernels: tuple[str, ...]  # The stages that are left out of the host's total.


def generate_graph(folder: Path) -> Path:
    bench_graph.generate(folder / "generated.tsv", 10**7)
    return folder / "generated.tsv"


JOBS = {
    "glove": Job(harness.unpack_corpus, "v.txt", ("read", "count", "shuffle", "write"), ("train",)),
    "graph": Job(
        generate_graph, "v.bin", ("read", "weigh", "write"), ("colour", "transpose", "train")
    ),
}


def time_stages(program: Path, name: str, source: Path, threads: int) -> dict[str, float]:
    """Whatever the process spends outside its stages is the host's too."""
    job, output = JOBS[name], source.with_name(JOBS[name].output)
    flags = [f"--threads={threads}", "--epochs=1", "--device=cpu", "--json", "-q"]
    cost = harness.measure([program, name, source, "-o", output, *flags])
    output.unlink()
    seconds = json.loads(cost.output)["seconds"]
    seconds[REST] = cost.seconds - sum(seconds[s] for s in job.stages + job.kernels)
    return {stage: seconds[stage] for stage in (*job.stages, REST, *job.kernels)}


def best_times(runs: list[dict[str, float]], job: Job) -> dict[str, float]:
    best = {stage: min(run[stage] for run in runs) for stage in runs[0]}
    kernels = {stage: best.pop(stage) for stage in job.kernels}
    return {**best, HOST: sum(best.values()), **kernels}


def compare(name: str, programs: list[Path], n_repeats: int, folder: Path) -> list[float]:
    """Returns each program's serial time. They take turns, so that a slow spell spoils none."""
    source = JOBS[name].make_input(folder)
    settings = list(itertools.product(programs, (1, 2)))
    repeats = [[time_stages(p, name, source, n) for p, n in settings] for _ in range(n_repeats)]
    best = [best_times(list(runs), JOBS[name]) for runs in zip(*repeats, strict=True)]

    columns = []
    for one, two in zip(best[::2], best[1::2], strict=True):
        serial = {stage: max(2 * two[stage] - one[stage], 0) for stage in one}
        serial[HOST] = sum(serial[stage] for stage in (*JOBS[name].stages, REST))
        columns += [one, two, serial]
    header = ["T1", "T2", "s", "other's T1", "other's T2", "other's s"][: len(columns)]
    harness.print_table(
        [f"`{name}`, seconds", *header],
        [[stage, *(f"{column[stage]:.2f}" for column in columns)] for stage in columns[0]],
    )
    return [serial[HOST] for serial in columns[2::3]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=JOBS)
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--against", type=Path, metavar="WARPFIT", help="another build's command")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")

    programs = [harness.WARPFIT, *([args.against.resolve()] if args.against else [])]
    targets = {}
    for name in [args.only] if args.only else JOBS:
        with tempfile.TemporaryDirectory() as folder:
            ours, *others = compare(name, programs, args.repeats, Path(folder))
        for other in others:
            targets[f"{name}'s serial time is at most a third of the other's"] = 3 * ours <= other
    return harness.print_targets(targets)


if __name__ == "__main__":
    sys.exit(main())
