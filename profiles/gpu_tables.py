"""Writes docs/gpu.md from the results of gpu-check."""

import argparse
import io
import json
import re
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from harness import ROOT, print_table

OPENING = """\
# Performance on a GPU

`profiles/gpu_tables.py` writes this page from the results of
[`gpu-check`](verifying.md#checking-a-gpu). The CPU's figures beside other programs are in
[performance](performance.md).
"""
READING = re.compile(r"^(\S+) +(\S+?)([kMGT ]) (\S+/s|of the additions)(?:.* (\d+%))?", re.M)
STEP = re.compile(r"^(PASS|FAIL|SKIP) +(\S+)", re.MULTILINE)
PREFIXES = " kMGT"
NOT_MEASURED = "not measured"

RUNS = {
    "word2vec-gpu": "word2vec, GPU",
    "word2vec-cpu": "word2vec, all the CPU's cores",
    "word2vec-pytorch": "Skip-gram in PyTorch, GPU",
    "glove-gpu": "GloVe, GPU",
    "glove-cpu": "GloVe, all the CPU's cores",
}
Rows = list[list[str]]


def amount(value: float, unit: str) -> str:
    for prefix in PREFIXES:
        if value < 999.5 or prefix == PREFIXES[-1]:
            break
        value /= 1000
    return f"{value:.3g}{prefix.strip()} {unit}".strip()


def rate_of(report: Any) -> tuple[float, str]:
    unit = "words" if "words_per_second" in report else "records"
    return float(report[f"{unit}_per_second"]), f"{unit}/s"


def read_archive(path: Path) -> dict[str, str]:
    try:
        with tarfile.open(path, "r:gz") as archive:
            return {
                PurePosixPath(member.name).name: file.read().decode(errors="replace")
                for member in archive
                if (file := archive.extractfile(member))
            }
    except (tarfile.TarError, EOFError) as error:
        sys.exit(f"{path}: not an archive of gpu-check's: {error}")


class Results:
    """What some runs of gpu-check on one machine left. A later run's steps replace an earlier's."""

    def __init__(self, archives: Sequence[Path]) -> None:
        self.texts: dict[str, list[str]] = {}
        for path in archives:
            for name, text in read_archive(path).items():
                self.texts.setdefault(name, []).append(text)
        self.steps = {name: verdict for verdict, name in STEP.findall(self.joined("summary.txt"))}

    def last(self, name: str) -> str:
        return self.texts.get(name, [""])[-1]

    def joined(self, name: str) -> str:
        return "".join(self.texts.get(name, []))

    def device(self, name: str) -> str:
        found = re.findall(rf"^{name} +(.*)", self.joined("devices.txt"), re.MULTILINE)
        if len(set(found)) > 1:
            sys.exit(f"these results are from different machines: {'; '.join(found)}")
        return str(found[0]) if found else ""

    def report(self, run: str) -> Any:
        """None unless its step passed."""
        return json.loads(self.last(f"{run}.json")) if self.steps.get(run) == "PASS" else None

    def rate(self, run: str) -> float | None:
        return rate_of(report)[0] if (report := self.report(run)) else None


def aims(results: Results) -> Rows:
    words, peer = results.rate("word2vec-gpu"), results.rate("word2vec-pytorch")
    rows = []
    for name, aim, measured, unit in (
        ("word2vec", 600e6, words, "corpus words/s"),
        ("GloVe", 2e9, results.rate("glove-gpu"), "records/s"),
        ("word2vec against PyTorch", 20, words / peer if words and peer else None, "times"),
    ):
        if measured is None or "H100" not in results.device("cuda:0"):
            outcome = NOT_MEASURED
        else:
            outcome = f"{amount(measured, unit)}: {'met' if measured >= aim else '**missed**'}"
        rows.append([name, amount(aim, unit), outcome])
    return rows


def runs(results: Results) -> Rows:
    rows = []
    for run, name in RUNS.items():
        if report := results.report(run):
            seconds = report["seconds"]
            whole = f"{seconds['total']:.2f}" if "total" in seconds else ""
            scores = [f"{float(score):.3f}" for score in results.last(f"{run}.scores").split()]
            figures = [amount(*rate_of(report)), f"{seconds['train']:.2f}", whole]
            rows.append([name, *figures, *(scores or ["", ""])])
        else:
            rows.append([name, NOT_MEASURED, "", "", "", ""])
    return rows


def other_options(results: Results) -> Rows:
    rates = {}
    for trainer in ("word2vec", "glove"):
        for line in results.joined(f"{trainer}-speed.tsv").splitlines():
            options, report = line.split("\t")
            rates[f"`{trainer} {options}`"] = amount(*rate_of(json.loads(report)))
    return [list(row) for row in rates.items()]


def readings(results: Results) -> Rows:
    rows = {
        name: [f"`{name}`", f"{value}{prefix.strip()} {unit}", share]
        for name, value, prefix, unit, share in READING.findall(results.joined("readings.txt"))
    }
    return list(rows.values())


def describe(results: Results) -> str:
    if not results.device("cuda:0"):
        return "**`gpu-check` has not run on a GPU.**"
    model = re.findall(r"^model name\s*: (.*)", results.last("machine.txt"), re.MULTILINE)
    host = ", ".join([*model, results.device("cpu")])
    sentences = [f"Measured on {results.device('cuda:0')}, beside {host}."]
    settings = " and ".join(f"`{line}`" for line in results.last("settings.txt").splitlines())
    if report := results.report("word2vec-gpu"):
        sentences.append(f"The runs are {settings}, on {amount(report['words'], 'words')}.")
    for verdict, word in (("FAIL", "**Failed:**"), ("SKIP", "Skipped:")):
        if names := [name for name, found in results.steps.items() if found == verdict]:
            sentences.append(f"{word} {', '.join(names)}.")
    return "\n".join(sentences)


def render(results: Results) -> str:
    page = io.StringIO()
    print(OPENING, describe(results), sep="\n", end="\n\n", file=page)
    of_runs = ["Run", "Training", "Seconds training", "Seconds in all", "Analogy", "MEN"]
    for title, header, rows in (
        ("Aims on an H100", ["What", "Aim", "Result"], aims(results)),
        ("Beside the peers", of_runs, runs(results)),
        ("With other options", ["Run", "Training"], other_options(results)),
        ("`warpfit bench`", ["Reading", "Rate", "Share of bandwidth"], readings(results)),
    ):
        if rows:
            print(f"## {title}\n", file=page)
            print_table(header, rows, page)
    return page.getvalue().removesuffix("\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "archives",
        nargs="*",
        type=Path,
        help=f'each a gpu-check-results.tar.gz; with none, every figure is "{NOT_MEASURED}"',
    )
    parser.add_argument("--page", type=Path, default=ROOT / "docs/gpu.md")
    args = parser.parse_args()
    try:
        results = Results(args.archives)
        if args.archives and not results.device("cuda:0"):
            sys.exit("these results name no GPU")
        args.page.write_text(render(results))
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
