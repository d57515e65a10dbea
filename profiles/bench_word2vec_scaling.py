"""How word2vec's time follows threads and the corpus's size, and how fast it reads."""

import json
import sys
from statistics import median

import harness
from skipgram import SETTINGS, Lab, Options, open_lab

TURNS = 3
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
    turns = [
        [lab.run(SETTINGS | {"epochs": 4, "threads": n}).seconds for n in (1, 2)]
        for _ in range(TURNS)
    ]
    ratios = [one / two for one, two in turns]
    harness.print_table(
        ["Seconds, four epochs", "one thread", "two", "ratio"],
        [
            [f"turn {number}", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x"]
            for number, (one, two) in enumerate(turns, 1)
        ],
    )
    return {"two threads at least 1.8x faster than one, in the median turn": median(ratios) >= 1.8}


def growth(lab: Lab) -> dict[str, bool]:
    """The corpus is repeated, and min-count raised with it, so that the model stays the same."""
    once, tenfold = lab.corpus, lab.folder / "tenfold.txt"
    with tenfold.open("wb") as out:
        for _ in range(10):
            out.write(once.read_bytes() + b"\n")
    options: Options = SETTINGS | {"epochs": 1, "memory": f"{MEMORY_MB}M"}

    def run(times: int) -> harness.Cost:
        lab.corpus = once if times == 1 else tenfold
        return lab.run(options | {"min-count": 5 * times})

    before, large, after = run(1), run(10), run(1)
    ratio = 2 * large.seconds / (before.seconds + after.seconds)
    harness.print_table(
        [f"Words, one epoch, `--memory {MEMORY_MB}M`", "seconds", "peak MB"],
        [
            [f"{json.loads(cost.output)['words']:,}", f"{cost.seconds:.1f}", f"{cost.peak_mb:.0f}"]
            for cost in (before, large, after)
        ],
    )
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
