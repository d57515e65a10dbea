"""Each hot CPU loop's share of the machine's measured arithmetic or memory ceiling."""

import json
import sys
from typing import Any

import harness
from bench_word2vec_paper import METHODS, ONE_EPOCH, count_flops
from skipgram import Lab, Options, open_lab

ARITHMETIC, MEMORY = "arithmetic", "memory"
Loop = tuple[str, str, float]  # What it is, its ceiling, and its operations or bytes a second.
# The loops that `warpfit bench` times. docs/verifying.md says what bytes it counts for each.
KERNELS = {
    "glove.plain": "GloVe, lock-free",
    "glove.rounds": "GloVe, in rounds",
    "graph.svd": "The SVD's sparse products",
    "regress.batch": "Regression, `batch`",
    "regress.partition": "Regression, `partition`",
    "svm.pass": "An SVM's training pass",
    "svm.score": "An SVM's scoring",
}


def run(*arguments: object) -> Any:
    flags = ["--threads=2", "--json", "-q"]
    return json.loads(harness.measure([harness.WARPFIT, *map(str, arguments), *flags]).output)


def word2vec(lab: Lab) -> list[Loop]:
    loops = []
    for method in METHODS:
        options: Options = ONE_EPOCH | {"method": method, "pool": 12}
        report = lab.report(options)
        seconds = report["seconds"]["train"] - report["seconds"]["index"]
        loops.append((f"word2vec, `{method}`", ARITHMETIC, count_flops(report, options) / seconds))
    return loops


def text(lab: Lab) -> list[Loop]:
    """Each counts what it must read and write, once."""
    vectors, records = lab.folder / "vectors.txt", lab.folder / "records"
    report = run("word2vec", lab.corpus, "-o", vectors, "--epochs=1", "--device=cpu")
    seconds, id_bytes = report["seconds"], 4 * report["words"]
    written = 4 * 100 * report["vocabulary"] + vectors.stat().st_size
    counting = run("cooccur", lab.corpus, "-o", records, "--vocab-out", lab.folder / "words")
    counted = 30 * id_bytes + records.stat().st_size  # Each word reads 15 ids on either side.
    return [
        ("Text to ids", MEMORY, (lab.corpus.stat().st_size + id_bytes) / seconds["read"]),
        ("Sub-sampling", MEMORY, (id_bytes + 8 * report["kept_words"]) / seconds["index"]),
        ("Vectors to text", MEMORY, written / seconds["write"]),
        ("Counting co-occurrences", MEMORY, counted / counting["seconds"]["count"]),
    ]


def colouring(lab: Lab) -> Loop:
    graph = harness.data_folder() / "graph/fb15k237/train.tsv.gz"
    report = run("graph", graph, "-o", lab.vectors, "--device=cpu")
    return (
        "Colouring, by the entries kept",
        MEMORY,
        8 * report["entries"] / report["seconds"]["colour"],
    )


def main() -> int:
    readings = {each["name"]: each for each in run("bench", "--device=cpu")["readings"]}
    peaks = {ARITHMETIC: readings["arithmetic.peak"], MEMORY: readings["memory.bandwidth"]}
    with open_lab() as lab:
        loops = [*word2vec(lab), *text(lab), colouring(lab)]
    loops += [(name, MEMORY, readings[key]["bytes_per_second"]) for key, name in KERNELS.items()]
    loops.append(("Nearest neighbours", ARITHMETIC, 200 * readings["vectors.search"]["value"]))

    def cells(name: str, ceiling: str, rate: float) -> list[str]:
        peak = peaks[ceiling]
        return [
            name,
            f"{rate / 1e9:.3g} G{peak['unit']}",
            f"{rate / peak['value']:.1%} of {ceiling}",
        ]

    rows = [cells(f"**The {name} ceiling**", name, peak["value"]) for name, peak in peaks.items()]
    harness.print_table(["Loop", "Rate", "Share"], rows + [cells(*loop) for loop in loops])
    return 0


if __name__ == "__main__":
    sys.exit(main())
