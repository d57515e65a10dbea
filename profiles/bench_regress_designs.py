"""The comparisons of Santos and Ojha (2018), on the power plant table and on generated rows.

Prints a table for each, and draws it as an SVG file. Then says which of their findings hold.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

Run = dict[str, Any]
WORKERS = "--workers 1,2,4,8,16,32,64"
HEADER = ["Design", "Workers", "Samples", "Steps", "Excess"]
HEADER += ["Shuffle ms", "Compute ms", "Communicate ms", "M rows/s"]


def excess(run: Run) -> float:
    return float(run["mse"] / run["exact_mse"] - 1)


def descent(run: Run) -> float:
    return float(run["seconds"]["descent"])


def cells(run: Run) -> list[str]:
    meeting = run["seconds"]["communication"]
    times = run["seconds"]["shuffle"], descent(run) - meeting, meeting
    counts = run["workers"], max(run["samples"], 1), run["steps"]
    return [
        run["design"],
        *(f"{count:,}" for count in counts),
        f"{excess(run):.4%}",
        *(f"{1e3 * seconds:.2f}" for seconds in times),
        f"{run['rows_per_second'] / 1e6:.0f}",
    ]


@dataclass(frozen=True)
class Bench:
    plots: Path
    common: list[str]

    def compare(self, name: str, source: list[str], flags: str) -> list[Run]:
        plot = ["--plot", str(self.plots / f"{name}.svg"), "--degree=3", "--json", "-q"]
        command = ["regress", *source, *flags.split(), *self.common, *plot]
        runs: list[Run] = json.loads(harness.measure([harness.WARPFIT, *command]).output)["runs"]
        print(f"{name}: {runs[0]['rows']:,} rows, `{flags}`\n", file=sys.stderr)
        harness.print_table(HEADER, [cells(run) for run in runs], sys.stderr)
        return runs


def of_design(runs: list[Run], design: str) -> dict[int, Run]:
    return {run["workers"]: run for run in runs if run["design"] == design}


def findings(bench: Bench, plant: list[str], generated: list[str]) -> list[list[str]]:
    batch = bench.compare("batch", generated, f"--design batch {WORKERS} --epochs 10 --lr 0.1")
    gains = ", ".join(f"{descent(batch[0]) / descent(run):.1f}" for run in batch)
    found = [["batch scales from 1 to 64 workers", f"speed-ups of {gains}"]]

    flags = "--design samples --workers 1 --samples 1,2,4,8,16,32 --epochs 10"
    first, *_, last = bench.compare("samples", plant, flags)
    gain = descent(first) / descent(last)
    seen = f"32 run {gain:.1f}x as fast, and end at {excess(last):.4%} against {excess(first):.4%}"
    found.append(["more samples than 1 are no better", seen])

    flags = "--design samples --workers 1,2,4,8,16 --samples 1 --epochs 10"
    first, *_, last = bench.compare("communication", plant, flags)
    share = last["seconds"]["communication"] / descent(last)
    cost = descent(last) / last["steps"] / (descent(first) / first["steps"])
    seen = f"a step takes {cost:.1f}x as long as with 1, and {share:.0%} of it is communication"
    found.append(["samples with 16 workers is 10x slower, from communication", seen])

    runs = bench.compare("workers", plant, f"--design all {WORKERS} --epochs 10")
    large = bench.compare("shuffling", generated, "--design all --workers 2 --epochs 2")
    for name, some in (("power plant", runs), ("generated", large)):
        drawn, swept = of_design(some, "thread")[2], of_design(some, "epoch")[2]
        whole = descent(drawn) / (descent(swept) + swept["seconds"]["shuffle"])
        seen = f"{descent(drawn) / descent(swept):.1f}x, or {whole:.1f}x counting the shuffle"
        found.append([f"shuffling once is up to 40x faster ({name})", seen])

    bench.compare("partition", plant, f"--design partition {WORKERS},128,256 --epochs 10")
    for design in ("thread", "epoch", "partition"):
        seen = ", ".join(f"{excess(run):.4%}" for run in of_design(runs, design).values())
        found.append([f"{design} levels off at 8 to 16 workers", f"excess from 1 to 64: {seen}"])
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plots", type=Path, default=Path("build/plots"), help="a folder")
    parser.add_argument("--rows", type=int, default=10_000_000, help="how many to generate")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    args.plots.mkdir(parents=True, exist_ok=True)

    bench = Bench(args.plots, [f"--threads={args.threads}", f"--device={args.device}"])
    plant = [str(harness.data_folder() / "tabular/ccpp.csv"), "--x=V", "--y=AT"]
    defaults = bench.compare("designs", plant, "--design all")
    harness.print_table(["The paper", "Here"], findings(bench, plant, [f"--generate={args.rows}"]))
    is_near = all(abs(run["mse"] / 15.09505 - 1) < 1e-3 for run in defaults)
    return harness.print_targets({"every design is within 0.1% of the paper's error": is_near})


if __name__ == "__main__":
    sys.exit(main())
