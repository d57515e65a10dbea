"""What the Python package adds to a run's time, against the command on the same input."""

import sys
import tempfile
from pathlib import Path

from harness import WARPFIT, measure, print_table, print_targets, unpack_corpus

RUNS: dict[str, dict[str, float]] = {
    "word2vec": {"dim": 100, "window": 8, "sample": 1e-4, "epochs": 5},
    "glove": {"dim": 50, "window": 15, "x_max": 10, "epochs": 15},
}
SHARED = {"device": "cpu", "threads": 2}
REPEATS = 3
TOKENS_IN_LINE = 1000

# Making the lists is the caller's work, so it is timed apart and taken off.
PROGRAM = """
import os, sys, time
sys.path.insert(0, {package!r})
import warpfit

began = time.perf_counter()
corpus = [line.split() for line in open({corpus!r})] if {as_tokens} else {corpus!r}
print(time.perf_counter() - began, flush=True)
warpfit.{trainer}(corpus, **{options}).save({vectors!r})
os._exit(0)  # So is freeing them.
"""


def break_into_lines(corpus: Path) -> None:
    tokens = corpus.read_text().split()
    starts = range(0, len(tokens), TOKENS_IN_LINE)
    corpus.write_text("".join(" ".join(tokens[at : at + TOKENS_IN_LINE]) + "\n" for at in starts))


def time_command(trainer: str, corpus: Path, vectors: Path) -> float:
    options = {**RUNS[trainer], **SHARED}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return measure([WARPFIT, trainer, corpus, "-o", vectors, "-q", *flags]).seconds


def time_python(trainer: str, corpus: Path, vectors: Path, as_tokens: bool) -> float:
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
    return cost.seconds - float(cost.output)


def main() -> int:
    rows, targets = [], {}
    with tempfile.TemporaryDirectory() as folder:
        corpus, vectors = unpack_corpus(Path(folder)), Path(folder) / "v.bin"
        break_into_lines(corpus)
        for trainer in sys.argv[1:] or RUNS:
            job = trainer, corpus, vectors
            turns = [
                (time_command(*job), time_python(*job, False), time_python(*job, True))
                for _ in range(REPEATS)
            ]
            command, *pythons = map(min, zip(*turns, strict=True))
            cells = [f"{seconds:.1f} ({seconds / command - 1:+.1%})" for seconds in pythons]
            rows.append([trainer, f"{command:.1f}", *cells])
            targets[f"Python adds under 5% to {trainer}"] = max(pythons) < 1.05 * command
    print_table(
        [f"seconds, best of {REPEATS}", "command", "Python, a path", "Python, tokens"], rows
    )
    return print_targets(targets)


if __name__ == "__main__":
    sys.exit(main())
