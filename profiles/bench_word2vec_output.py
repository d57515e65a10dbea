"""How much sooner the sum of a word's rows reaches what its own row does in six epochs."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

import harness
from skipgram import SCORE_NAMES, SETTINGS, Options, Result, mean_of, open_lab

SEEDS = range(1, 6)
OTHER = "the other build"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--against", type=Path, metavar="WARPFIT", help="another build's command, to set the goal"
    )
    other = parser.parse_args().against
    kinds: dict[tuple[str, int], tuple[Path, Options]] = {}
    if other:
        kinds |= {(OTHER, epochs): (other.resolve(), {}) for epochs in (6, 5)}
    kinds["word", 6] = harness.WARPFIT, {"output": "word"}
    kinds |= {("sum", epochs): (harness.WARPFIT, {"output": "sum"}) for epochs in (3, 4, 5)}

    # They take turns, so that a slow spell of the machine falls on them all.
    runs: dict[tuple[str, int], list[Result]] = defaultdict(list)
    with open_lab() as lab:
        for seed in SEEDS:
            for (name, epochs), (program, options) in kinds.items():
                cost = lab.run_program(
                    program, SETTINGS | options | {"epochs": epochs, "seed": seed}
                )
                runs[name, epochs].append(lab.result(cost))

    scores = {kind: mean_of(own).scores for kind, own in runs.items()}
    seconds = {kind: median(run.seconds for run in own) for kind, own in runs.items()}
    goal = next(iter(kinds))
    harness.print_table(
        ["`--output`", "epochs", "seconds", "speed-up", *SCORE_NAMES],
        [
            [*map(str, kind), f"{time:.1f}", f"{seconds[goal] / time:.2f}x", *scores[kind].cells()]
            for kind, time in seconds.items()
        ],
    )
    reached = {kind: time for kind, time in seconds.items() if scores[kind].holds(scores[goal], 0)}
    ours = min((time for kind, time in reached.items() if kind[0] == "sum"), default=None)
    theirs = min(time for kind, time in reached.items() if kind[0] == goal[0])
    targets = {"the sum reaches that quality in fewer epochs": ours is not None}
    if other:
        targets["1.5x sooner than the other build"] = ours is not None and theirs >= 1.5 * ours
    return harness.print_targets(targets)


if __name__ == "__main__":
    sys.exit(main())
