"""word2vec on wiki17m, beside gensim in the same run. Prints the tables of docs/performance.md."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import harness

DIM, WINDOW, SAMPLE, EPOCHS = 100, 8, 1e-4, 5
STAGES = (
    "read",
    "index",
    "gather_in",
    "gather_out",
    "products",
    "update_in",
    "update_out",
    "write",
)


def train_gensim(corpus: str, vectors: str, threads: int) -> None:
    """Runs in a process of its own. gensim's corpus_file mode learns nothing from one long line."""
    from gensim.models.word2vec import Text8Corpus, Word2Vec

    model = Word2Vec(
        Text8Corpus(corpus),
        sg=1,
        vector_size=DIM,
        window=WINDOW,
        sample=SAMPLE,
        epochs=EPOCHS,
        workers=threads,
    )
    model.wv.save_word2vec_format(vectors, binary=True)


def compare(folder: Path, threads: int) -> int:
    corpus, vectors = harness.unpack_corpus(folder), folder / "vectors.bin"
    settings = f"--dim {DIM} --window {WINDOW} --sample {SAMPLE} --threads {threads} --device cpu"
    ours: list[str | Path] = [harness.WARPFIT, "word2vec", corpus, "-o", vectors, "--json", "-q"]
    ours += settings.split()

    def run(*command: str | Path) -> tuple[harness.Cost, harness.Scores]:
        return harness.measure(command), harness.score(vectors)

    runs = {
        "gensim": run(sys.executable, __file__, f"--threads={threads}", "--gensim", corpus, vectors)
    }
    for method in ("combined", "shared", "original"):
        runs[method] = run(*ours, f"--method={method}", f"--epochs={EPOCHS}")
    short = {
        "lock-free": run(*ours, "--epochs=3"),
        "`--in-flight 512`": run(*ours, "--epochs=3", "--in-flight=512"),
    }

    peer_cost, peer = runs["gensim"]
    harness.print_machine()
    harness.print_table(
        ["", "seconds", "speed-up", "peak MB", "analogy", "MEN", "WordSim"],
        [
            [
                name,
                f"{cost.seconds:.1f}",
                f"{peer_cost.seconds / cost.seconds:.1f}x",
                f"{cost.peak_mb:.0f}",
                *scores.cells(),
            ]
            for name, (cost, scores) in runs.items()
        ],
    )
    reports = {name: json.loads(cost.output) for name, (cost, _) in runs.items() if cost.output}
    harness.print_table(
        ["seconds", *STAGES, "windows per group"],
        [
            [
                name,
                *(f"{report['seconds'][stage]:.1f}" for stage in STAGES),
                f"{report['windows_per_group']:.2f}",
            ]
            for name, report in reports.items()
        ],
    )
    harness.print_table(
        ["3 epochs", "seconds", "analogy", "MEN", "WordSim"],
        [[name, f"{cost.seconds:.1f}", *scores.cells()] for name, (cost, scores) in short.items()],
    )

    cost, scores = runs["combined"]
    free, rounds = (scores.analogy for _, scores in short.values())
    return harness.print_targets(
        {
            "at least 8x faster than gensim": peer_cost.seconds >= 8 * cost.seconds,
            "under 300 MB": cost.peak_mb < 300,
            "analogy at most 0.01 below gensim's": scores.analogy >= peer.analogy - 0.01,
            "MEN at most 0.01 below gensim's": scores.men >= peer.men - 0.01,
            "rounds within 0.025 of lock-free, on analogy": abs(free - rounds) <= 0.025,
        }
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--gensim", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.gensim:
        train_gensim(args.gensim[0], args.gensim[1], args.threads)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        return compare(Path(folder), args.threads)


if __name__ == "__main__":
    sys.exit(main())
