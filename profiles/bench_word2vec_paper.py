"""The tables of Rengasamy et al. (2017), measured on wiki17m, with the successive method added."""

import json
import sys
from typing import Any

import harness
from skipgram import SETTINGS, Lab, Options, open_lab

METHODS = ("original", "shared", "combined", "successive")
STAGES = ("index", "gather_in", "gather_out", "products", "update_in", "update_out")
ONE_EPOCH: Options = SETTINGS | {"epochs": 1}
SHORT_BYTES = 15_000_000


def count_flops(report: Any, options: Options) -> float:
    """Three products for each pair that is worked out, at two operations a dimension."""
    pairs = report["pairs"]
    if options["method"] == "successive":  # Its pairs are reported by weight.
        pairs = report["kept_words"] * (2 * int(options["window"]) + int(options["pool"]))
    return float(6 * int(options["dim"]) * pairs)


def methods(lab: Lab) -> None:
    rows, stages, times = [], [], {}
    for method in METHODS:
        cost = lab.run(SETTINGS | {"method": method})
        scores, report = harness.score(lab.vectors), json.loads(cost.output)
        two = times[method] = report["seconds"]["train"] / len(report["loss"])
        one = lab.report(ONE_EPOCH | {"method": method, "threads": 1})["seconds"]["train"]
        speed = f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x", f"{times['original'] / two:.1f}x"
        rows.append([method, *speed, *scores.cells()])
        shares = (report["seconds"][stage] / len(report["loss"]) for stage in STAGES)
        stages.append([method, *(f"{seconds:.2f}" for seconds in shares)])
    header = ["Seconds an epoch", "one thread", "two", "gain", "over original"]
    harness.print_table([*header, "analogy", "MEN", "WordSim"], rows)
    harness.print_table(["Seconds an epoch, two threads", *STAGES], stages)


def combining(lab: Lab) -> None:
    choices = [(segment, 8) for segment in (100_000, 500_000, 1_000_000, 2_000_000)]
    rows = []
    for segment, combine in choices + [(500_000, combine) for combine in (1, 4, 16)]:
        options: Options = ONE_EPOCH | {
            "method": "combined",
            "segment": segment,
            "combine": combine,
        }
        report = lab.report(options)
        seconds = (f"{report['seconds'][stage]:.2f}" for stage in ("train", "index", "products"))
        rows.append([f"{segment:,}", str(combine), *seconds, f"{report['windows_per_group']:.2f}"])
    header = ["`--segment`", "`--combine`", "epoch, s", "index", "products", "windows in a group"]
    harness.print_table(header, rows)


def arithmetic(lab: Lab) -> None:
    short = lab.folder / "short.txt"
    short.write_bytes(lab.corpus.read_bytes()[:SHORT_BYTES])
    lab.corpus = short
    changes = {"negative": (5, 10, 20), "window": (2, 4, 16), "dim": (50, 200, 300)}
    rows = []
    for name, values in changes.items():
        for value in values:
            rows.append([f"`--{name} {value}`"])
            for method in METHODS:
                options: Options = ONE_EPOCH | {"method": method, "pool": 12, name: value}
                report = lab.report(options)
                rate = count_flops(report, options) / report["seconds"]["train"]
                rows[-1].append(f"{rate / 1e9:.0f}")
    harness.print_table([f"GFLOP/s, first {SHORT_BYTES // 10**6} MB", *METHODS], rows)


def main() -> int:
    with open_lab() as lab:
        methods(lab)
        combining(lab)
        arithmetic(lab)
    return 0


if __name__ == "__main__":
    sys.exit(main())
