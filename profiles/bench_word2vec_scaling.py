"""How word2vec's time follows threads and the corpus's size, and how fast it reads."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean, median

import harness
from skipgram import SETTINGS, Lab, Options, open_lab

TURNS = 5
MEMORY_MB = 256


def reading(lab: Lab) -> dict[str, bool]:
    untrained = SETTINGS | {"epochs": 1, "sample": 1e-7}
    turns = [
        (lab.report(untrained)["seconds"]["read"], float(lab.run_gensim({"epochs": 0}).output))
        for _ in range(TURNS)
    ]
    ours, theirs = map(median, zip(*turns, strict=True))
    harness.print_table(
        ["Seconds", "warpfit, text to ids", "gensim's `build_vocab`", "ratio"],
        [["wiki17m", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"]],
    )
    return {"text becomes ids at least 10x faster than build_vocab": theirs >= 10 * ours}


def threads(lab: Lab) -> dict[str, bool]:
    """Two runs that share nothing show what the machine's second core is worth at the time."""

    def seconds(n_threads: int) -> float:
        return lab.run(SETTINGS | {"epochs": 4, "threads": n_threads}).seconds

    turns = []
    for _ in range(TURNS):
        one, two = seconds(1), seconds(2)
        with ThreadPoolExecutor(2) as pool:
            apart = sum(one / each for each in pool.map(seconds, (1, 1)))
        turns.append((one, two, one / two, apart))
    one, two, gain, apart = map(median, zip(*turns, strict=True))
    header = ["Seconds, four epochs", "one thread", "two", "gain", "gain of two separate runs"]
    row = ["wiki17m", f"{one:.1f}", f"{two:.1f}", f"{gain:.2f}x", f"{apart:.2f}x"]
    harness.print_table(header, [row])
    return {"two threads at least 1.8x faster than one, in the median": gain >= 1.8}


def growth(lab: Lab) -> dict[str, bool]:
    """The corpus is repeated, and min-count raised with it, so that the model stays the same."""
    once, tenfold = lab.corpus, lab.folder / "tenfold.txt"
    with tenfold.open("wb") as out:
        for _ in range(10):
            with once.open("rb") as text:  # In pieces: a child's peak memory starts at ours.
                shutil.copyfileobj(text, out)
            out.write(b"\n")
    options: Options = SETTINGS | {"epochs": 1, "memory": f"{MEMORY_MB}M"}

    def run(times: int) -> harness.Cost:
        lab.corpus = once if times == 1 else tenfold
        return lab.run(options | {"min-count": 5 * times})

    def row(costs: list[harness.Cost]) -> list[str]:
        return [
            f"{json.loads(costs[0].output)['words']:,}",
            f"{fmean(cost.seconds for cost in costs):.1f}",
            f"{max(cost.peak_mb for cost in costs):.0f}",
        ]

    # The small runs last as long together as the large one, so a fast spell weighs alike on both.
    small = [run(1) for _ in range(5)]
    large = run(10)
    small += [run(1) for _ in range(5)]
    ratio = large.seconds / fmean(cost.seconds for cost in small)
    header = [f"Words, one epoch, `--memory {MEMORY_MB}M`", "seconds", "peak MB"]
    harness.print_table(header, [row(small), row([large])])
    print(f"Ten times the corpus takes {ratio:.1f} times as long.\n")
    return {
        "ten times the corpus in at most 11x the time": ratio <= 11,
        "within --memory": large.peak_mb * 1e6 <= MEMORY_MB * 2**20,
    }


def main() -> int:
    with open_lab() as lab:
        return harness.print_targets(reading(lab) | threads(lab) | growth(lab))


if __name__ == "__main__":
    sys.exit(main())
