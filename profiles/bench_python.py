"""What the Python package adds to a run's time, against the command on the same input."""

import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from harness import WARPFIT, measure, print_table, print_targets, unpack_corpus

RUNS: dict[str, dict[str, float]] = {
    "word2vec": {"dim": 100, "window": 8, "sample": 1e-4, "epochs": 5},
    "glove": {"dim": 50, "window": 15, "x_max": 10, "epochs": 15},
}
SHARED = {"device": "cpu", "threads": 2}
TOKENS_IN_LINE = 1000

# Making and freeing the lists is the caller's work, so it is timed apart and taken off.
PROGRAM = """
import sys, time
sys.path.insert(0, {package!r})
import warpfit

began = time.perf_counter()
corpus = [line.split() for line in open({corpus!r})] if {as_tokens} else {corpus!r}
listing = time.perf_counter() - began
vectors = warpfit.{trainer}(corpus, **{options})
vectors.save({vectors!r})
began = time.perf_counter()
del corpus
print(listing + time.perf_counter() - began, vectors.report.seconds["train"])
"""


@dataclass(frozen=True)
class Seconds:
    training: float
    rest: float


def break_into_lines(corpus: Path) -> None:
    tokens = corpus.read_text().split()
    starts = range(0, len(tokens), TOKENS_IN_LINE)
    corpus.write_text("".join(" ".join(tokens[at : at + TOKENS_IN_LINE]) + "\n" for at in starts))


def time_command(trainer: str, corpus: Path, vectors: Path) -> Seconds:
    options = {**RUNS[trainer], **SHARED}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    cost = measure([WARPFIT, trainer, corpus, "-o", vectors, "-q", "--json", *flags])
    training = json.loads(cost.output)["seconds"]["train"]
    return Seconds(training, cost.seconds - training)


def time_python(trainer: str, corpus: Path, vectors: Path, as_tokens: bool) -> Seconds:
    script = vectors.with_name("train.py")
    script.write_text(
        PROGRAM.format(
            package=str(WARPFIT.with_name("python")),
            corpus=str(corpus),
            as_tokens=as_tokens,
            trainer=trainer,
            options={**RUNS[trainer], **SHARED},
            vectors=str(vectors),
        )
    )
    cost = measure([sys.executable, script])
    listing, training = map(float, cost.output.split())
    return Seconds(training, cost.seconds - listing - training)


def take_turns(ways: dict[str, Callable[[], Seconds]]) -> dict[str, list[Seconds]]:
    """Each way goes first once."""
    names = list(ways)
    runs: dict[str, list[Seconds]] = {name: [] for name in names}
    for turn in range(len(names)):
        for name in names[turn:] + names[:turn]:
            runs[name].append(ways[name]())
    return runs


def compare(trainer: str, corpus: Path, vectors: Path) -> tuple[list[list[str]], float]:
    """The table's rows, and the most that Python adds."""
    runs = take_turns(
        {
            "the command": partial(time_command, trainer, corpus, vectors),
            "Python, a path": partial(time_python, trainer, corpus, vectors, False),
            "Python, tokens": partial(time_python, trainer, corpus, vectors, True),
        }
    )
    rests = {name: median(run.rest for run in turns) for name, turns in runs.items()}
    whole = median(run.training + run.rest for run in runs["the command"])
    added = {name: (rest - rests["the command"]) / whole for name, rest in rests.items()}
    rows = [
        [
            f"{trainer}, {name}",
            f"{median(run.training for run in turns):.1f}",
            f"{rests[name]:.2f}",
            f"{added[name]:+.1%}",
        ]
        for name, turns in runs.items()
    ]
    return rows, max(added.values())


def main() -> int:
    rows, targets = [], {}
    with tempfile.TemporaryDirectory() as folder:
        corpus, vectors = unpack_corpus(Path(folder)), Path(folder) / "v.bin"
        break_into_lines(corpus)
        for trainer in sys.argv[1:] or RUNS:
            own_rows, added = compare(trainer, corpus, vectors)
            rows += own_rows
            targets[f"Python adds under 5% to {trainer}"] = added < 0.05
    print_table(["Median seconds", "training", "all else", "added to the run"], rows)
    return print_targets(targets)


if __name__ == "__main__":
    sys.exit(main())
