"""The successive method's tile, pool and rate, on the scores that settings may be chosen by."""

import sys

import harness
from skipgram import SETTINGS, open_lab

# The defaults come first.
CHOICES = [
    (12, 12, 0.025),
    (6, 12, 0.025),
    (24, 12, 0.025),
    (12, 6, 0.025),
    (12, 24, 0.025),
    (24, 24, 0.025),
    (12, 12, 0.0125),
    (12, 12, 0.05),
]


def main() -> int:
    rows = []
    with open_lab() as lab:
        for tile, pool, lr in CHOICES:
            run = lab.warpfit(SETTINGS | {"epochs": 3, "tile": tile, "pool": pool, "lr": lr})
            scores = f"{run.scores.tuning:.3f}", f"{run.scores.wordsim:.3f}"
            rows.append([str(tile), str(pool), str(lr), f"{run.seconds:.1f}", *scores])
    harness.print_table(["tile", "pool", "lr", "seconds", "analogy, tuning", "WordSim"], rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
