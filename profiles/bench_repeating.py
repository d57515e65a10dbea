"""What --deterministic costs, and what --init gains."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import (
    WARPFIT,
    measure,
    print_table,
    print_targets,
    score,
    unpack_corpus,
)

RUNS = {
    "word2vec": ["--dim=100", "--window=8", "--sample=1e-4", "--epochs=3"],
    "glove": ["--dim=50", "--window=15", "--x-max=10", "--epochs=5"],
}
MOST_SLOWDOWN = {"word2vec": 3, "glove": 2.5}
SHARED = ["--device=cpu", "--threads=2", "--json", "-q"]


def determinism(corpus: Path, vectors: Path) -> dict[str, bool]:
    rows, targets = [], {}
    for command, settings in RUNS.items():
        costs = [
            measure([WARPFIT, command, corpus, "-o", vectors, *settings, *SHARED, *flags])
            for flags in ([], ["--deterministic"])
        ]
        free, ordered = (json.loads(cost.output)["seconds"]["train"] for cost in costs)
        rows.append([command, f"{free:.1f}", f"{ordered:.1f}", f"{ordered / free:.1f}x"])
        most = MOST_SLOWDOWN[command]
        targets[f"deterministic {command} takes at most {most}x the lock-free time"] = (
            ordered <= most * free
        )
    print_table(["seconds of training", "lock-free", "deterministic", "ratio"], rows)
    return targets


def halves(corpus: Path, work: Path) -> dict[str, bool]:
    text = corpus.read_text()
    middle = text.index(" ", len(text) // 2)
    rows, scores, words = [], [], []
    for name, half, flag in (
        ("first half", text[:middle], "--checkpoint"),
        ("then the second", text[middle:], "--init"),
    ):
        (work / "half.txt").write_text(half)
        measure(
            [
                WARPFIT,
                "word2vec",
                work / "half.txt",
                "-o",
                work / "v.txt",
                *RUNS["word2vec"],
                *SHARED,
                flag,
                work / "run",
            ]
        )
        scores.append(score(work / "v.txt"))
        words.append([line.split()[0] for line in (work / "v.txt").read_text().splitlines()[1:]])
        rows.append([name, f"{len(words[-1]):,}", *scores[-1].cells()])
    print("word2vec on the first half of the corpus, and then with `--init` on the second:\n")
    print_table(["", "words", "analogy", "MEN", "WordSim"], rows)

    known = set(words[0])
    newest = [word for word in words[1] if word not in known][:8]
    results = json.loads(
        subprocess.check_output(
            [WARPFIT, "nearest", work / "v.txt", "-k5", "--json", "-q", *newest]
        )
    )["results"]
    print_table(
        ["commonest new words", "nearest"],
        [[r["word"], ", ".join(hit["word"] for hit in r["nearest"])] for r in results],
    )
    return {"MEN rises": scores[1].men > scores[0].men}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        corpus = unpack_corpus(Path(folder))
        return print_targets(
            determinism(corpus, Path(folder) / "v.bin") | halves(corpus, Path(folder))
        )


if __name__ == "__main__":
    sys.exit(main())
