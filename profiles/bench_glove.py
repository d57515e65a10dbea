"""GloVe on wiki17m, beside Stanford's tools in the same run.

With --pairings instead, compares every optimiser and schedule, and with --rounds the CPU's and
the GPU's default schedules.
"""

import argparse
import filecmp
import itertools
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import harness
import numpy as np

DIM, WINDOW, X_MAX, EPOCHS, PAIRING_EPOCHS = 50, 15, 10, 15, 3
OPTIMIZERS = ("adagrad", "adagrad-textbook", "adam")
SCHEDULES = ("plain", "atomic", "rounds", "rotating", "alternating")
RECORD = np.dtype([("word", "<i4"), ("context", "<i4"), ("value", "<f8")])


def run_stanford(tools: Path, folder: Path, corpus: Path, threads: int) -> dict[str, harness.Cost]:
    """Leaves vocab.txt, records and vectors.txt in the folder. The flags are those of its demo."""
    steps = {
        "vocab_count": f'-min-count 5 <"{corpus}" >vocab.txt',
        "cooccur": f'-memory 4 -vocab-file vocab.txt -window-size {WINDOW} <"{corpus}" >records',
        "shuffle": "-memory 4 -seed 1 <records >shuffled",
        "glove": f"-input-file shuffled -vocab-file vocab.txt -save-file vectors -threads {threads}"
        f" -vector-size {DIM} -x-max {X_MAX} -iter {EPOCHS} -seed 1",
    }
    return {
        name: harness.measure(
            ["sh", "-c", f'cd "{folder}" && exec "{tools / name}" -verbose 0 {flags}']
        )
        for name, flags in steps.items()
    }


def largest_difference(ours: Path, theirs: Path) -> float:
    """Relative; infinite unless both files have the same pairs in the same order."""
    a, b = np.memmap(ours, RECORD, "r"), np.memmap(theirs, RECORD, "r")
    if not all(np.array_equal(a[key], b[key]) for key in ("word", "context")):
        return float("inf")
    return float(np.max(np.abs(a["value"] / b["value"] - 1)))


def glove(corpus: Path, threads: int, *flags: str) -> tuple[harness.Cost, harness.Scores]:
    vectors = corpus.with_name("ours.txt")
    settings = (
        f"--dim {DIM} --window {WINDOW} --x-max {X_MAX} --epochs {EPOCHS} --threads {threads}"
    )
    command = ["glove", str(corpus), "-o", str(vectors), "--device=cpu", "--json", "-q"]
    return harness.measure([harness.WARPFIT, *command, *settings.split(), *flags]), harness.score(
        vectors
    )


def compare(tools: Path, folder: Path, threads: int) -> int:
    corpus = harness.unpack_corpus(folder)
    runs = {
        "warpfit": glove(corpus, threads),
        "`--memory 256M`": glove(corpus, threads, "--memory=256M"),
        "`--schedule rounds`": glove(corpus, threads, "--schedule=rounds", "--in-flight=16384"),
    }
    steps = run_stanford(tools, folder, corpus, threads)
    peer_total, peer_train = sum(cost.seconds for cost in steps.values()), steps["glove"].seconds
    peer_peak = max(cost.peak_mb for cost in steps.values())

    count = [
        "cooccur",
        str(corpus),
        f"--threads={threads}",
        f"--vocab-out={folder}/words",
        "-q",
        "-o",
    ]
    harness.measure([harness.WARPFIT, *count, folder / "counted"])
    harness.measure([harness.WARPFIT, *count, folder / "spilled", "--memory=256M"])
    difference = largest_difference(folder / "counted", folder / "records")

    def cells(total: float, train: float, peak: float) -> list[str]:
        speed_ups = [f"{peer_total / total:.1f}x", f"{train:.1f}", f"{peer_train / train:.1f}x"]
        return [f"{total:.1f}", *speed_ups, f"{peak:.0f}"]

    trains = {name: json.loads(cost.output)["seconds"]["train"] for name, (cost, _) in runs.items()}
    rows = [
        [
            "Stanford",
            *cells(peer_total, peer_train, peer_peak),
            *harness.score(folder / "vectors.txt").cells(),
        ]
    ]
    for name, (cost, scores) in runs.items():
        rows.append([name, *cells(cost.seconds, trains[name], cost.peak_mb), *scores.cells()])
    header = [
        "",
        "seconds",
        "speed-up",
        "training",
        "speed-up",
        "peak MB",
        "analogy",
        "MEN",
        "WordSim",
    ]
    harness.print_table(header, rows)
    print(f"The records differ from Stanford's by at most {difference:.1e} of their values.\n")

    cost, small = runs["warpfit"][0], runs["`--memory 256M`"][0]
    return harness.print_targets(
        {
            "analogy 0.24 and MEN 0.465": all(
                s.analogy >= 0.24 and s.men >= 0.465 for _, s in runs.values()
            ),
            "training at least 25x faster": peer_train >= 25 * trains["warpfit"],
            "text to vectors at least 20x faster": peer_total >= 20 * cost.seconds,
            "under 1.5 GB, and 400 MB with a limit": cost.peak_mb < 1500 and small.peak_mb < 400,
            "the same records with a limit": filecmp.cmp(
                folder / "counted", folder / "spilled", False
            ),
            "Stanford's vocabulary": filecmp.cmp(folder / "words", folder / "vocab.txt", False),
            "Stanford's records, to rounding": difference < 1e-9,
        }
    )


def compare_pairings(
    folder: Path, threads: int, pairings: Iterable[tuple[str, str]], epochs: int
) -> int:
    corpus = harness.unpack_corpus(folder)
    rows, falls = [], []
    for optimizer, schedule in pairings:
        flags = [f"--optimizer={optimizer}", f"--schedule={schedule}", f"--epochs={epochs}"]
        cost, scores = glove(corpus, threads, *flags)
        report = json.loads(cost.output)
        losses = [f"{report['loss'][epoch]:.4f}" for epoch in (0, -1)]
        rows.append(
            [
                optimizer,
                schedule,
                *losses,
                *scores.cells(),
                f"{report['records_per_second'] / 1e6:.1f}",
            ]
        )
        falls.append(report["loss"][-1] < report["loss"][0])
    header = [
        "optimiser",
        "schedule",
        "first loss",
        "last loss",
        "analogy",
        "MEN",
        "WordSim",
        "M records/s",
    ]
    harness.print_table(header, rows)
    return harness.print_targets({"every pairing lowers the loss": all(falls)})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--stanford", type=Path, help="the folder with Stanford's four programs")
    what.add_argument("--pairings", action="store_true")
    what.add_argument("--rounds", action="store_true")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.pairings:
            pairings = itertools.product(OPTIMIZERS, SCHEDULES)
            return compare_pairings(Path(folder), args.threads, pairings, PAIRING_EPOCHS)
        if args.rounds:
            defaults = [("adagrad", "plain"), ("adagrad", "rounds"), ("adam", "rounds")]
            return compare_pairings(Path(folder), args.threads, defaults, EPOCHS)
        return compare(args.stanford.resolve(), Path(folder), args.threads)


if __name__ == "__main__":
    sys.exit(main())
