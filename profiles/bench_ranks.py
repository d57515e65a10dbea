"""word2vec and GloVe on several ranks of one machine: quality, time and traffic."""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import WARPFIT, Scores, measure, print_table, print_targets, score, unpack_corpus

JOBS = {
    "word2vec": ["--window=8", "--sample=1e-4"],
    "glove": ["--dim=50", "--window=15", "--x-max=10", "--epochs=15"],
}
N_PAIRS = 15  # The runs are short, so one pair says little.
TCP = ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo", "--mca", "pml", "ob1"]


class Run:
    def __init__(self, job: str, corpus: Path, n_ranks: int, *mpi_flags: str) -> None:
        vectors = corpus.with_name("vectors.bin")
        mpirun = ["mpirun", "--oversubscribe", "-n", str(n_ranks), *mpi_flags] * (n_ranks > 1)
        flags = [*JOBS[job], "--threads=1", "--device=cpu", "--json", "-q"]
        cost = measure([*mpirun, WARPFIT, job, corpus, "-o", vectors, *flags])
        self.seconds = cost.seconds
        self.report: dict[str, Any] = json.loads(cost.output)
        self.n_bytes: float = self.report.get("merged_bytes", 0)
        self.scores: Scores = score(vectors)

    def cells(self) -> list[str]:
        merging = self.report["seconds"].get("merge", 0)
        figures = f"{self.seconds:.1f}", f"{merging:.1f}", f"{self.n_bytes / 1e6:,.0f}"
        return [*figures, *self.scores.cells()]


def efficiency(seconds: float, n_bytes: float, n_machines: int, bits_per_second: float) -> float:
    """In a ring, each machine sends about twice the bytes that are summed."""
    sending = 2 * (n_machines - 1) / n_machines * 8 * n_bytes / bits_per_second
    return seconds / n_machines / (seconds / n_machines + sending)


def main() -> int:
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    with tempfile.TemporaryDirectory() as name:
        corpus = unpack_corpus(Path(name))
        pairs = [[Run("word2vec", corpus, n) for n in (1, 2)] for _ in range(N_PAIRS)]
        gains = [one.seconds / two.seconds for one, two in pairs]
        gain = statistics.median(gains)
        runs = {
            "word2vec, 1": pairs[-1][0],
            "word2vec, 2": pairs[-1][1],
            "word2vec, 2 over TCP": Run("word2vec", corpus, 2, *TCP),
            **{f"word2vec, {n}": Run("word2vec", corpus, n) for n in (8, 32)},
            **{f"glove, {n}": Run("glove", corpus, n) for n in (1, 2, 8)},
        }
    print_table(
        ["Ranks of one thread", "seconds", "merging", "MB summed", "analogy", "MEN", "WordSim"],
        [[name, *run.cells()] for name, run in runs.items()],
    )
    print(
        f"Two ranks of word2vec are {gain:.2f}x as fast as one, in the median of {N_PAIRS} pairs, "
        f"which range from {min(gains):.2f}x to {max(gains):.2f}x.\n"
    )
    alone = statistics.median(one.report["seconds"]["train"] for one, _ in pairs)
    print_table(
        ["Estimated efficiency", "10 Gbit/s", "100 Gbit/s"],
        [
            [
                f"{n} machines of one core",
                *(
                    f"{efficiency(alone, runs[f'word2vec, {n}'].n_bytes, n, b):.0%}"
                    for b in (1e10, 1e11)
                ),
            ]
            for n in (8, 32)
        ],
    )

    def loss(n_ranks: int) -> float:
        one, many = runs["word2vec, 1"].scores, runs[f"word2vec, {n_ranks}"].scores
        return max(one.analogy - many.analogy, one.men - many.men)

    return print_targets(
        {
            "2 ranks are within 0.015 of one": loss(2) <= 0.015,
            "8 ranks are within 0.03": loss(8) <= 0.03,
            "2 ranks are 1.6x as fast": gain >= 1.6,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
