"""What the default threads cost beside two busy loops, against one thread beside them."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import WARPFIT, data_folder, measure, print_table, print_targets, unpack_corpus

TURNS = 3


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        corpus, output = unpack_corpus(Path(name)), Path(name, "output.bin")
        corpus.write_bytes(corpus.read_bytes()[:20_000_000])
        jobs: dict[str, list[str | Path]] = {
            "SVMs, Reuters": ["svm", "train", data_folder() / "classify/reuters90.train.txt.gz"],
            "Graph, AIFB": ["graph", data_folder() / "graph/aifb/aifb.nt.gz"],
            "word2vec, deterministic": ["word2vec", corpus, "--epochs=1", "--deterministic"],
            "GloVe, deterministic": ["glove", corpus, "--epochs=1", "--deterministic"],
        }
        loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(2)]
        try:
            times = {}
            for job, args in jobs.items():
                command = [WARPFIT, *args, "-o", output, "--device=cpu", "-q"]
                turns = [
                    (measure([*command, "--threads=1"]).seconds, measure(command).seconds)
                    for _ in range(TURNS)
                ]
                times[job] = [median(seconds) for seconds in zip(*turns, strict=True)]
        finally:
            for loop in loops:
                loop.kill()
    print_table(
        ["Seconds", "one thread", "default threads", "ratio"],
        [[job, f"{a:.2f}", f"{b:.2f}", f"{b / a:.2f}"] for job, (a, b) in times.items()],
    )
    return print_targets({f"{job}: at most 1.3x": b <= 1.3 * a for job, (a, b) in times.items()})


if __name__ == "__main__":
    sys.exit(main())
