"""Regression on generated rows, beside NumPy and pandas in the same run.

Prints tables of docs/performance.md. bench_regress_designs.py compares the designs.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import harness
import numpy as np
from numpy.typing import NDArray

TOLERANCE, REPEATS, CHUNK_ROWS = 1e-6, 3, 100_000
FORMS = {"4 decimals": "{:.4f},{:.4f}\n", "17 digits": "{:.17g},{:.17g}\n"}
Array = NDArray[np.float64]


def chunks(n_rows: int) -> Iterator[Array]:
    """The cubic of --generate, with normal noise."""
    rng = np.random.default_rng(1)
    for first in range(0, n_rows, CHUNK_ROWS):
        x = rng.uniform(0, 10, min(CHUNK_ROWS, n_rows - first))
        yield np.stack([x, 3 + x * (2 + x * (-0.5 + x * 0.04)) + rng.normal(size=len(x))])


def write_table(path: Path, form: str, n_rows: int) -> Path:
    with path.open("w") as table:
        table.write("x,y\n")
        for chunk in chunks(n_rows):
            table.write("".join(map(form.format, *chunk.tolist())))
    return path


def ours(table: Path, degree: int, threads: int) -> dict[str, float]:
    """The least of each time over some runs, and the most memory."""
    flags = f"--x x --y y --degree {degree} --threads {threads} --device cpu --json -q".split()
    costs = [harness.measure([harness.WARPFIT, "regress", table, *flags]) for _ in range(REPEATS)]
    reports = [json.loads(cost.output) for cost in costs]
    return {
        "read": min(report["seconds"]["read"] for report in reports),
        "train": min(report["seconds"]["train"] for report in reports),
        "process": min(cost.seconds for cost in costs),
        "mb": max(cost.peak_mb for cost in costs),
        "mse": reports[0]["mse"],
    }


def time_pandas(table: Path) -> float:
    import pandas as pd

    def once() -> float:
        began = time.perf_counter()
        pd.read_csv(table, dtype="float64")
        return time.perf_counter() - began

    return min(once() for _ in range(REPEATS))


def time_lstsq(x: Array, y: Array, degree: int) -> tuple[float, float]:
    """Its least seconds, and its error. Making the columns of powers is not timed."""
    columns = np.asfortranarray(np.vander(x, degree + 1))
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        squares = np.linalg.lstsq(columns, y)[1][0]
        times.append(time.perf_counter() - began)
    return min(times), float(squares) / len(y)


def cells_for(work: str, peer: float, seconds: float, run: dict[str, float]) -> list[str]:
    times = [f"{peer:.3f}", f"{seconds:.3f}", f"{peer / seconds:.1f}x"]
    return [work, *times, f"{run['process']:.2f}", f"{run['mb']:.0f}"]


def compare_reading(
    tables: dict[str, Path], runs: dict[str, dict[str, float]], rows: list[list[str]]
) -> dict[str, bool]:
    targets = {}
    for form, table in tables.items():
        theirs, run = time_pandas(table), runs[form]
        work = f"Reading {form}, {table.stat().st_size / 1e6:.0f} MB"
        rows.append(cells_for(work, theirs, run["read"], run))
        targets[f"reading {form} is no slower than pandas"] = run["read"] <= theirs
    return targets


def compare_fitting(
    n_rows: int, runs: dict[int, dict[str, float]], rows: list[list[str]]
) -> dict[str, bool]:
    x, y = np.concatenate(list(chunks(n_rows)), axis=1)
    columns_mb = 16 * n_rows / 1e6
    targets: dict[str, bool] = {}
    for degree, run in runs.items():
        seconds, least = time_lstsq(x, y, degree)
        rows.append(cells_for(f"Fitting degree {degree}", seconds, run["train"], run))
        targets |= {
            f"degree {degree}: the error of lstsq": abs(run["mse"] / least - 1) < TOLERANCE,
            f"degree {degree}: sooner than lstsq": seconds >= run["train"],
            f"degree {degree}: under twice the columns' memory": run["mb"] < 2 * columns_mb,
        }
    return targets


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    rows: list[list[str]] = []
    with tempfile.TemporaryDirectory() as folder:
        tables = {
            name: write_table(Path(folder, f"{number}.csv"), form, args.rows)
            for number, (name, form) in enumerate(FORMS.items())
        }
        # A child's peak memory starts at its parent's, so ours run before the peers are loaded.
        cubics = {name: ours(table, 3, args.threads) for name, table in tables.items()}
        line = ours(tables["17 digits"], 1, args.threads)
        targets = compare_reading(tables, cubics, rows)
    targets |= compare_fitting(args.rows, {1: line, 3: cubics["17 digits"]}, rows)
    header = ["peer, s", "warpfit, s", "speed-up", "whole process, s", "peak MB"]
    harness.print_table([f"{args.rows:,} rows", *header], rows)
    return harness.print_targets(targets)


if __name__ == "__main__":
    sys.exit(main())
