"""The solvers on plain graphs: labels, links, walks beside PecanPy's, and growth."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from bench_graph import LABELLED as LABELLED_TRIPLES
from harness import ROOT, WARPFIT, Cost, Targets, data_folder, measure, print_table, run_parts

PECANPY = ROOT / "build/pecanpy/bin/pecanpy"
SOLVERS = ("svd", "walks", "joined")
SHARED = ("--dim=128", "--threads=2", "--device=cpu", "-q")

# Each graph's file, its flags, and the micro-F1 that the default should reach.
LABELLED = {
    "PPI": ("ppi/edges.tsv", [], 0.245),
    "Wikipedia": ("wikipedia-pos/edges.tsv.gz", [], 0.53),
    "Wikipedia, weighted": ("wikipedia-pos/edges.tsv.gz", ["--weighted"], 0.53),
    "BlogCatalog": ("blogcatalog/edges.tsv.gz", [], 0.405),
    "Cora": ("cora/edges.tsv", [], 0.825),
}
KEPT_ASIDE = {
    "AIFB": "aifb/aifb.nt.gz",
    "MUTAG": "mutag/mutag.nt.gz",
    "FB15k-237": "fb15k237/train.tsv.gz",
    "DBpedia": "dbpedia/dbp15k-en.nt.gz",
}
# PecanPy's fastest mode for each p and q.
BIASES = {(1, 1): "FirstOrderUnweighted", (0.25, 4): "PreComp", (4, 0.25): "PreComp"}


def embed(graph: Path, vectors: Path, *flags: str) -> Cost:
    return measure([WARPFIT, "graph", graph, "-o", vectors, *SHARED, *flags])


def evaluate(*args: str | Path) -> Any:
    return json.loads(subprocess.check_output([WARPFIT, "eval", *args, "--json", "-q"]))


def micro_f1(vectors: Path, graph: Path) -> float:
    labels = graph.with_name("labels.tsv")
    return float(evaluate("classify", vectors, labels, "--folds=2", "--svm-examples=2")["micro_f1"])


def try_solvers(graph: Path, work: Path, *flags: str) -> tuple[list[str], float]:
    """A row's cells, and the last solver's score."""
    cells = []
    for solver in SOLVERS:
        cost = embed(graph, work / "v.bin", f"--solver={solver}", *flags)
        score = micro_f1(work / "v.bin", graph)
        cells += [f"{score:.3f}", f"{cost.seconds:.1f}"]
    return cells, score


def labels(work: Path) -> Targets:
    rows, targets, folder = [], {}, data_folder() / "graph"
    for name, (file, flags, goal) in LABELLED.items():
        cells, score = try_solvers(folder / file, work, *flags)
        rows.append([name, *cells])
        targets[f"joined, {name}: {score:.4f} for {goal}"] = round(score, 3) >= goal
    for name, (file, pattern, excluded) in LABELLED_TRIPLES.items():
        (work / "labels.tsv").write_text("".join(map(Path.read_text, sorted(folder.glob(pattern)))))
        cells, _ = try_solvers(without_predicates(file, work, excluded), work)
        rows.append([f"{name}, kept aside", *cells])
    print_table(["Micro-F1", *(cell for solver in SOLVERS for cell in (solver, "seconds"))], rows)
    return targets


def without_predicates(file: str, work: Path, excluded: str | None = None) -> Path:
    opener = gzip.open if file.endswith(".gz") else open
    with opener(data_folder() / "graph" / file, "rt") as lines:
        triples = [terms for line in lines if len(terms := line.split()) > 2]
    pairs = (f"{s}\t{o}\n" for s, p, o, *_ in triples if o[0] != '"' and p.strip("<>") != excluded)
    (work / "pairs.tsv").write_text("source\ttarget\n" + "".join(pairs))
    return work / "pairs.tsv"


def links(work: Path) -> Targets:
    rows = []
    for name, file in KEPT_ASIDE.items():
        graph = without_predicates(file, work)
        results = [evaluate("link", graph, f"--solver={solver}", *SHARED) for solver in SOLVERS]
        rows.append([name, *(f"{each['auc']:.3f}, {each['hits']:.3f}" for each in results)])

    folder, results = data_folder() / "graph/wn18rr", []
    for solver in SOLVERS:
        embed(folder / "train.tsv.gz", work / "v.bin", f"--solver={solver}", "--undirected")
        results.append(evaluate("link", work / "v.bin", folder / "test.tsv"))
    rows.append(["WN18RR", *(f"{each['auc']:.3f}, {each['hits']:.3f}" for each in results)])
    print_table(["AUC, hits@10", *SOLVERS], rows)
    hits = results[SOLVERS.index("walks")]["hits"]
    return {f"walks, WN18RR: {hits:.3f} for 0.38": hits >= 0.38}


def pecanpy(work: Path) -> Targets:
    packed = data_folder() / "graph/blogcatalog/edges.tsv.gz"
    graph, vectors, rows, targets = work / "edges.tsv", work / "v.txt", [], {}
    graph.write_bytes(gzip.decompress(packed.read_bytes()))
    for (p, q), mode in BIASES.items():
        bias = [f"--p={p}", f"--q={q}"]
        files = [f"--input={graph}", f"--output={vectors}"]
        theirs = measure([PECANPY, *files, f"--mode={mode}", "--workers=2", *bias])
        goal = micro_f1(vectors, packed)
        ours = embed(graph, vectors, "--solver=walks", *bias)
        score, ratio = micro_f1(vectors, packed), theirs.seconds / ours.seconds
        rows += [
            [f"{p}, {q}", name, f"{cost.seconds:.1f}", speed_up, f"{cost.peak_mb:.0f}", f"{f1:.3f}"]
            for name, cost, speed_up, f1 in (
                (f"PecanPy, {mode}", theirs, "1.0x", goal),
                ("warpfit", ours, f"{ratio:.1f}x", score),
            )
        ]
        targets[f"p {p}, q {q}: PecanPy's score, to within 0.005"] = score >= goal - 0.005
        targets[f"p {p}, q {q}: 25x sooner"] = ratio >= 25
    print_table(["BlogCatalog: p, q", "", "seconds", "speed-up", "peak MB", "micro-F1"], rows)
    return targets


def growth(work: Path) -> Targets:
    """Five edges start at each node, and their other ends follow Zipf's law."""
    costs: dict[str, list[Cost]] = {"svd": [], "walks": []}
    rng, graph = np.random.default_rng(1), work / "generated.tsv"
    for n_nodes in (10**5, 10**6):
        with graph.open("w") as out:
            for _ in range(5):
                ends = (n_nodes ** rng.random(n_nodes)).astype(int).tolist()
                out.writelines(map("{}\t{}\n".format, range(n_nodes), ends))
        for solver, own in costs.items():
            own.append(embed(graph, work / "v.bin", f"--solver={solver}"))
    print_table(
        ["Generated", "100,000 nodes: seconds", "peak MB", "1,000,000: seconds", "peak MB"],
        [
            [solver, *(f"{n:.0f}" for cost in own for n in (cost.seconds, cost.peak_mb))]
            for solver, own in costs.items()
        ],
    )
    ratios = {solver: large.seconds / small.seconds for solver, (small, large) in costs.items()}
    return {f"{solver}: {n:.1f}x the time, for 13x": n <= 13 for solver, n in ratios.items()}


def main() -> int:
    with tempfile.TemporaryDirectory() as work:
        return run_parts([pecanpy, labels, links, growth], Path(work))


if __name__ == "__main__":
    sys.exit(main())
