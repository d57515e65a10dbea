"""graph and kglove beside RDF2Vec (random walks into gensim), and graph as its input grows."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import WARPFIT, Cost, Targets, data_folder, measure, print_table, run_parts

RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
N_WALKS, DEPTH = 100, 4
THREADS = 2

# Each graph's file, its label files, and a predicate that would give the labels away.
LABELLED = {
    "AIFB": ("aifb/aifb.nt.gz", "aifb/labels.*.tsv", None),
    "MUTAG": ("mutag/mutag.nt.gz", "mutag/labels.*.tsv", None),
    "ESBM": ("dbpedia/esbm.nt", "dbpedia/esbm.labels.tsv", RDF_TYPE),
}


def rdf2vec(graph: Path, excluded: str | None, vectors: Path) -> None:
    """Walks are made by NumPy and read by gensim from a file, which is its fastest way."""
    from gensim.models import Word2Vec

    with (gzip.open if graph.suffix == ".gz" else open)(graph, "rt") as lines:
        terms = ([term.strip("<>") for term in line.split()[:3]] for line in lines)
        triples = [t for t in terms if len(t) == 3 and t[1] != excluded and t[2][0] != '"']
    names, ids = np.unique(np.array(triples, object).ravel(), return_inverse=True)
    subjects, predicates, objects = np.unique(ids.reshape(-1, 3), axis=0).T
    firsts = np.searchsorted(subjects, np.arange(len(names) + 1))
    degrees = np.append(np.diff(firsts), 0)  # The last id stands for a walk that has ended.

    rng = np.random.default_rng(1)
    walks = [rng.permutation(np.repeat(np.union1d(subjects, objects), N_WALKS))]
    for _ in range(DEPTH):
        degree = degrees[walks[-1]]
        edge = np.where(degree, firsts[walks[-1]] + rng.integers(np.maximum(degree, 1)), 0)
        walks += [np.where(degree, column[edge], len(names)) for column in (predicates, objects)]
    corpus = vectors.with_suffix(".walks")
    with corpus.open("w") as out:
        out.writelines(
            " ".join(walk) + "\n" for walk in np.append(names, "")[np.stack(walks, 1)].tolist()
        )
    model = Word2Vec(
        corpus_file=str(corpus),
        sg=1,
        vector_size=100,
        window=5,
        epochs=5,
        min_count=1,
        workers=THREADS,
    )
    model.wv.save_word2vec_format(str(vectors), binary=True)


def embed(method: str, graph: Path, excluded: str | None, vectors: Path) -> Cost:
    flags = [f"--threads={THREADS}", *([f"--exclude-predicate={excluded}"] if excluded else [])]
    if method == "RDF2Vec":
        return measure([sys.executable, __file__, "--rdf2vec", graph, excluded or "", vectors])
    return measure([WARPFIT, method, graph, "-o", vectors, "--device=cpu", "--json", "-q", *flags])


def accuracy(vectors: Path, labels: Path) -> float:
    result = json.loads(
        subprocess.check_output([WARPFIT, "eval", "classify", vectors, labels, "--json", "-q"])
    )
    assert result["coverage"] == 1
    return float(max(result["measures"][f"svm_{cost}"] for cost in (1, 10, 100)))


def quality(work: Path) -> Targets:
    folder, vectors, labels = data_folder() / "graph", work / "v.bin", work / "labels.tsv"
    rows, scores = [], {}
    for method in ("graph", "kglove", "RDF2Vec"):
        rows.append([method])
        for name, (graph, pattern, excluded) in LABELLED.items():
            labels.write_text("".join(path.read_text() for path in folder.glob(pattern)))
            cost = embed(method, folder / graph, excluded, vectors)
            scores[method, name] = accuracy(vectors, labels)
            rows[-1] += [f"{scores[method, name]:.3f}", f"{cost.seconds:.2f}"]
    print_table(["", *(cell for name in LABELLED for cell in (name, "seconds"))], rows)
    return {
        "at least 0.90 on AIFB": scores["graph", "AIFB"] >= 0.90,
        "at least 0.78 on MUTAG": scores["graph", "MUTAG"] >= 0.78,
        "kglove: at least 0.70 on each": min(scores["kglove", name] for name in LABELLED) >= 0.70,
    }


def speed(work: Path) -> Targets:
    graph = data_folder() / "graph/fb15k237/train.tsv.gz"
    costs = {method: embed(method, graph, None, work / "v.bin") for method in ("graph", "RDF2Vec")}
    print_table(
        ["FB15k-237", "seconds", "peak MB"],
        [[method, f"{cost.seconds:.2f}", f"{cost.peak_mb:.0f}"] for method, cost in costs.items()],
    )
    ratio = costs["RDF2Vec"].seconds / costs["graph"].seconds
    return {
        f"at least 10x faster than RDF2Vec: {ratio:.0f}x": ratio >= 10,
        "under 500 MB": costs["graph"].peak_mb < 500,
    }


def generate(path: Path, n_triples: int) -> None:
    """Ten triples to a node. Objects and the 200 predicates follow Zipf's law, so the largest hub
    ends about one edge in twenty."""
    rng = np.random.default_rng(1)
    n_nodes, n_at_once = n_triples // 10, min(n_triples, 100_000)
    with path.open("w") as out:
        for _ in range(n_triples // n_at_once):
            subjects = rng.integers(1, n_nodes, n_at_once).tolist()
            predicates, objects = (
                (n ** rng.random(n_at_once)).astype(int).tolist() for n in (201, n_nodes)
            )
            out.writelines(map("n{}\tp{}\tn{}\n".format, subjects, predicates, objects))


def growth(work: Path) -> Targets:
    stages, rows, costs = ["read", "weigh", "colour", "transpose", "train", "write"], [], []
    for n_triples in (10**6, 10**7):
        generate(work / "generated.tsv", n_triples)
        costs.append(embed("graph", work / "generated.tsv", None, work / "v.bin"))
        report = json.loads(costs[-1].output)
        seconds = [costs[-1].seconds, *(report["seconds"][stage] for stage in stages)]
        rows.append(
            [
                f"{n_triples:,}",
                f"{report['entries']:,}",
                f"{costs[-1].peak_mb:.0f}",
                *(f"{s:.1f}" for s in seconds),
            ]
        )
    print_table(["generated triples", "entries", "peak MB", "seconds", *stages], rows)
    time, memory = costs[1].seconds / costs[0].seconds, costs[1].peak_mb / costs[0].peak_mb
    return {
        f"time grows at most 12x: {time:.1f}x": time <= 12,
        f"memory grows at most 12x: {memory:.1f}x": memory <= 12,
    }


def main() -> int:
    with tempfile.TemporaryDirectory() as work:
        return run_parts([quality, speed, growth], Path(work))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--rdf2vec"]:
        rdf2vec(Path(sys.argv[2]), sys.argv[3] or None, Path(sys.argv[4]))
    else:
        sys.exit(main())
