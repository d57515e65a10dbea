"""How much sooner the sum of a word's rows reaches what its own row does in six epochs."""

import sys

import harness
from skipgram import SCORE_NAMES, SEEDS, SETTINGS, open_lab


def main() -> int:
    with open_lab() as lab:
        goal = lab.warpfit(SETTINGS | {"epochs": 6}, SEEDS)
        runs = [("word", 6, goal)]
        for epochs in range(3, 7):
            run = lab.warpfit(SETTINGS | {"epochs": epochs, "output": "sum"}, SEEDS)
            runs.append(("sum", epochs, run))
            if run.scores.holds(goal.scores, 0):
                break
    harness.print_table(
        ["`--output`", "epochs", "seconds", "speed-up", *SCORE_NAMES],
        [
            [
                name,
                str(n),
                f"{r.seconds:.1f}",
                f"{goal.seconds / r.seconds:.2f}x",
                *r.scores.cells(),
            ]
            for name, n, r in runs
        ],
    )
    is_met = run.scores.holds(goal.scores, 0) and goal.seconds >= 1.5 * run.seconds
    return harness.print_targets({"that quality 1.5x sooner": is_met})


if __name__ == "__main__":
    sys.exit(main())
