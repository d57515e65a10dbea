"""graph and kglove: their options, their vectors, and their quality on real graphs."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
THING = "http://www.w3.org/2002/07/owl#Thing"


def load(path):
    return KeyedVectors.load_word2vec_format(path)


def dense_matrix(program, *args, command="graph"):
    program.run(command, *args, "--records-out=records")
    records = np.fromfile("records", "i4,i4,f8")
    matrix = np.zeros((max(records["f0"].max(), records["f1"].max()),) * 2)
    matrix[records["f0"] - 1, records["f1"] - 1] = records["f2"]
    return matrix


@pytest.mark.parametrize(("limit", "faint"), [(256, 0.01), (0, 0)])
def test_vectors_are_the_svd_of_the_records(warpfit, communities, limit, faint):
    flags = f"--dim=6 --epochs=30 --max-per-row={limit} -o v.txt"
    x = np.log1p(dense_matrix(warpfit, communities, *flags.split())[:60] / 0.01)
    u, s, vt = np.linalg.svd(x * (x >= faint * x.max(axis=1, keepdims=True)))
    expected = np.vstack([u[:, :6], vt[:6, 60:].T]) * np.sqrt(s[:6])
    vectors = load("v.txt")
    assert set(vectors.index_to_key[60:]) == {"knows", "likes"}
    signs = np.sign((vectors.vectors * expected).sum(axis=0))
    np.testing.assert_allclose(vectors.vectors * signs, expected, atol=1e-3, equal_nan=False)


def test_the_result_depends_on_neither_threads_nor_memory(release, communities):
    def train(*args):
        result = release.run("graph", communities, "-o", "v.bin", "--dim=8", *args)
        return Path("v.bin").read_bytes(), "streams from disk" in result.stderr

    expected = train("--threads=1")[0]
    assert train("--threads=3") == (expected, False)
    assert train("--memory=20K") == (expected, True)
    assert train("--seed=2")[0] != expected


def test_a_gpu_gives_one_result_whoever_transposes(warpfit, communities):
    """As its memory shrinks, first the host transposes, and then the matrix streams."""

    def train(*args):
        job = ["graph", communities, "-o", "v.bin", "--dim=4", "--epsilon=0.05", "--device=cuda"]
        result = warpfit.run(*job, *args, env={"EMU_COUNTS": "counts"})
        n_uploads = json.loads(Path("counts").read_text())["uploads"]
        return Path("v.bin").read_bytes(), n_uploads, "streams" in result.stderr

    expected, n_uploads, streams = train()
    assert not streams
    assert train("--device-memory=64K") == (expected, n_uploads + 3, False)
    assert train("--memory=4K")[::2] == (expected, True)


@pytest.mark.parametrize("solver", [["graph"], ["kglove", "--epochs=1", "--in-flight=8"]])
def test_the_gpu_agrees_with_the_cpu(warpfit, communities, solver):
    args = [*solver, communities, "--dim=4", "--epsilon=0.05"]
    assert warpfit.json(*args, "-o", "gpu.npy", "--device=cuda")["device"] == "cuda:0"
    warpfit.run(*args, "-o", "cpu.npy", "--device=cpu")
    np.testing.assert_allclose(np.load("gpu.npy"), np.load("cpu.npy"), atol=1e-3, equal_nan=False)


def test_too_little_device_memory_says_what_is_needed(warpfit, communities):
    small = ["--device=cuda", "--device-memory=1K"]
    warpfit.fails("graph", communities, "-o", "v", *small, says="but 1024 bytes (1.0 KiB) are free")


def test_kglove_resumes_a_run_with_the_settings_that_it_had(cpu_only, root, communities):
    shutil.copy(root / "tests/fixtures/kglove-v1.checkpoint", "run")
    run = ["kglove", communities, "--dim=4", "--threads=1"]
    report = cpu_only.json(*run, "--checkpoint=run", "--resume", "-o", "resumed")
    thesis = "--lr=0.01 --x-max=0.6 --epochs=250 --init-range=1"
    assert cpu_only.json(*run, *thesis.split(), "-o", "v")["loss"] == pytest.approx(
        report["loss"], rel=1e-3
    )


def test_kglove_is_graph_with_its_own_defaults(warpfit, communities):
    settings = "--solver=glove --alpha=0.7 --epsilon=1e-5 --max-per-row=0 --lr=0.05 --x-max=0.1"
    shared = [communities, "--dim=4", "--threads=1"]
    report = warpfit.json("kglove", *shared, "-o", "k.txt")
    assert len(report["loss"]) == 30 and report["loss"][-1] < report["loss"][0] / 2
    warpfit.run("graph", *shared, *settings.split(), "-o", "g.txt")
    assert Path("k.txt").read_text() == Path("g.txt").read_text()
    likes = load("k.txt")["likes"]
    assert not likes[:2].any() and likes[2:].all()  # A predicate is only ever a column.


def test_records_sum_to_one_and_train_glove(warpfit, communities):
    sums = dense_matrix(warpfit, communities, "--vocab-out=vocab", command="kglove").sum(axis=1)
    np.testing.assert_allclose(sums, [1] * 60 + [0] * 2, atol=1e-6)
    warpfit.run("glove", "--records=records", "--vocab=vocab", "-o", "v.txt", "--epochs=1")
    assert len(load("v.txt")) == 62


@pytest.mark.parametrize("command", ["graph", "kglove"])
def test_only_entities(warpfit, save, command):
    save("g.nt", f"<x:a> <x:p> <x:b> .\n<x:b> <x:p> <x:c,d> .\n<x:b> <{TYPE}> <{THING}> .\n")

    def keys(*args):
        warpfit.last = warpfit.run(command, "g.nt", "-o", "v.txt", "--dim=2", *args)
        return load("v.txt").index_to_key

    assert keys("--only-entities") == ["x:b", "x:p", TYPE]
    assert keys("--only-entities", f"--exclude-predicate=<{TYPE}>", "--no-predicates") == ["x:b"]
    assert keys("--entities", save("e.txt", "x:c,d\r\n<x:a>\r\nx:z")) == [
        "x:a",
        "x:c,d",
        "x:p",
        TYPE,
    ]
    assert "e.txt: 1 of its 3 names are not nodes" in warpfit.last.stderr


def test_options_that_match_nothing_are_reported(warpfit, communities, save):
    graph = ["graph", communities, "-o", "v", "--dim=2"]
    warpfit.fails(*graph, "--only-entities", says="no node has the type owl:Thing")
    warpfit.fails(*graph, "--entities", save("e", "x\ny\n"), says="e: names no node")
    result = warpfit.run(*graph, "--exclude-predicate=like", "--exclude-predicate=knows", "-q")
    assert result.stderr.count("warning") == 1 and "excluded predicate like;" in result.stderr


def test_pagerank_from_a_file(warpfit, save):
    args = [save("g.tsv", "a\tb\na\tc\n"), "--directed", "--forward=pagerank", "--pagerank=ranks"]
    for ranks in ("b\t0.6\n", "node;score\nb;0,6\n", "b 6e-1\na 1\n"):
        save("ranks", ranks)
        np.testing.assert_allclose(dense_matrix(warpfit, *args)[0], [0, 0.75, 0.25])  # c has 0.2.
    for bad, message in (("0", "a PageRank must be"), ("high", '"high" is not a number')):
        save("ranks", f"a\t1\nb\t{bad}\n")
        warpfit.fails("graph", *args, "-o", "v", says=f"ranks:2: {message}")


def test_keys_load_in_gensim(warpfit, save):
    save("g.nt", '<x:a> <x:p> "new york"@en .\n<x:p> <x:p> <x:a> .\n')
    warpfit.run("graph", "g.nt", "--literals", "-o", "v.txt")
    vectors = load("v.txt")
    assert vectors.index_to_key == ["x:a", '"new␠york"@en', "x:p", "x:p#predicate"]
    assert vectors.vector_size == 100 and not vectors.vectors[:, 3:].any()  # Its rank is 3.
    assert warpfit.json("nearest", "v.txt", '"new york"@en')["results"]


@pytest.mark.parametrize("edges", ["hub\tp\t{0}\n", "{0}\tp\thub\n", "hub\t{0}\n{0}\thub\n"])
def test_a_star_ends_in_bounded_memory(release, save, edges):
    save("star.tsv", "".join(edges.format(f"leaf{i}") for i in range(100_000)))
    command = ["/usr/bin/time", "-f%M", release.path, "graph", "star.tsv", "-o", "v.npy", "--dim=4"]
    result = subprocess.run(
        [*command, "--memory=256M", "-q"], capture_output=True, check=True, timeout=200
    )
    assert int(result.stderr) < 256 * 1024
    assert np.load("v.npy")[:100_001].any(axis=1).all()


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("--alpha=1", 2, "alpha"),
        ("--epsilon=0", 2, "epsilon"),
        ("--dim=2000000000", 2, "2000"),
        ("--forward=heavy", 2, "inverse-pagerank-split"),
        ("--solver=glove --dim=3", 2, "two equal halves"),
        ("--solver=glove --lr=1e30", 1, "diverges"),
        ("--vocab-out=w", 2, "needs --records-out"),
        ("--records-out=v", 2, "two outputs are both v"),
        ("--records-out=graph.tsv", 1, "would replace the input"),
        ("--entities=labels.tsv --plot=labels.tsv", 1, "would replace the input"),
    ],
)
def test_options_are_checked_first(warpfit, communities, args, status, message):
    warpfit.fails("graph", communities, "-o", "v", *args.split(), says=message, status=status)


@pytest.mark.parametrize(("name", "least"), [("aifb", 0.90), ("mutag", 0.78)])
def test_real_graphs_classify_well(release, data, save, name, least):
    folder = data / "graph" / name
    save("labels.tsv", "".join(path.read_text() for path in folder.glob("labels.*.tsv")))
    release.run("graph", folder / f"{name}.nt.gz", "-o", "v.bin")
    result = release.json("eval", "classify", "v.bin", "labels.tsv")
    assert result["coverage"] == 1
    assert max(result["measures"][f"svm_{c}"] for c in (1, 10, 100)) >= least
