"""The trainers and Vectors. With deterministic, each input must give the command's own bytes."""

import gc
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import warpfit as wf
from scipy.sparse import coo_array

FIXED = {"dim": 8, "epochs": 2, "deterministic": True}


@pytest.fixture
def command(cpu_only):
    def train(*args):
        cpu_only.run(*args, "--dim=8", "--epochs=2", "--deterministic", "-o", "command.bin")
        return contents(wf.Vectors.load("command.bin"))

    return train


@pytest.fixture
def triples(communities):
    return [tuple(line.split("\t")) for line in communities.read_text().splitlines()]


@pytest.fixture
def compass():
    return wf.Vectors(["east", "north east", "north", "w\0st"], [[1, 0], [1, 1], [0, 2], [-1, 0]])


def contents(vectors):
    return vectors.keys, vectors.values.tobytes()


@pytest.mark.parametrize("name", ["word2vec", "glove"])
def test_files_and_tokens_give_the_commands_vectors(name, command, text):
    expected = command(name, "corpus.txt", "--window=3")
    sentences = [line.split() for line in text.splitlines()]
    for corpus in ("corpus.txt", [Path("corpus.txt")], sentences, iter([[], *sentences])):
        assert contents(getattr(wf, name)(corpus, window=3, **FIXED)) == expected


def test_options_of_each_kind_arrive(command, text):
    flags = ["--method=shared", "--fixed-window", "--lr=0.05", f"--seed={2**63}", "--max-vocab=7"]
    vectors = wf.word2vec(
        "corpus.txt", method="shared", fixed_window=True, lr=0.05, seed=2**63, max_vocab=7, **FIXED
    )
    assert contents(vectors) == command("word2vec", "corpus.txt", *flags)
    assert (vectors.report.device, len(vectors.report.losses)) == ("cpu", 2)
    assert vectors.report.figures["vocabulary"] == 7 and vectors.report.seconds["train"] > 0


def test_a_matrix_of_counts_gives_what_its_files_do(command, cpu_only, text):
    cpu_only.run("cooccur", "corpus.txt", "-o", "records", "--vocab-out", "vocab")
    keys = [line.split()[0] for line in Path("vocab").read_text().splitlines()]
    records = np.sort(np.fromfile("records", "i4,i4,f8"))
    records.tofile("records")
    counts = coo_array((records["f2"], (records["f0"] - 1, records["f1"] - 1)))
    expected = command("glove", "--records=records", "--vocab=vocab")
    assert contents(wf.glove(counts, keys=keys, **FIXED)) == expected
    with pytest.raises(ValueError, match="9 keys need"):
        wf.glove(counts, keys=keys[1:])
    with pytest.raises(ValueError, match="above 0"):
        wf.glove(-counts, keys=keys)


@pytest.mark.parametrize("name", ["graph", "kglove"])
def test_files_and_triples_give_the_commands_vectors(name, command, triples):
    expected = command(name, "graph.tsv")
    for edges in ("graph.tsv", triples, iter(triples), np.array(triples), pd.DataFrame(triples)):
        assert contents(getattr(wf, name)(edges, **FIXED)) == expected


def test_pairs_of_numbers_are_edges(command, save):
    pairs = [(i, (i * i + 1) % 30) for i in range(30)]
    vectors = wf.graph(np.array(pairs), **FIXED)
    assert contents(vectors) == command("graph", save("g", "".join(f"{a} {b}\n" for a, b in pairs)))
    assert vectors[7].tolist() == vectors["7"].tolist()


def test_lists_in_memory_do_what_their_files_do(command, triples, save):
    scores = {f"n{i}": 1 + i / 8 for i in range(30)}
    save("scores.tsv", "".join(f"{node}\t{score}\n" for node, score in scores.items()))
    flags = ["--entities=scores.tsv", "--pagerank=scores.tsv", "--exclude-predicate=likes"]
    vectors = wf.graph(
        triples, entities=scores, pagerank=scores, excluded=["likes"], forward="pagerank", **FIXED
    )
    assert contents(vectors) == command("graph", "graph.tsv", "--forward=pagerank", *flags)
    assert set(vectors) == {*scores, "knows"}


@pytest.mark.parametrize(
    ("train", "source", "options", "kind", "says"),
    [
        (wf.word2vec, "absent.txt", {}, OSError, "absent.txt: cannot"),
        (wf.word2vec, ["a wet dog", "heavy rain"], {}, OSError, "with the keyword texts"),
        (wf.word2vec, "absent.txt", {"dim": 0}, ValueError, "dim"),
        (wf.word2vec, "corpus.txt", {"dim": -1}, ValueError, "from 0 to 4294967295"),
        (wf.word2vec, "corpus.txt", {"dim": 2**32 + 4}, ValueError, "from 0 to 4294967295"),
        (wf.word2vec, "corpus.txt", {"dim": 2.5}, TypeError, "dim takes a whole number"),
        (wf.word2vec, "corpus.txt", {"lr": "1"}, TypeError, "lr takes a number"),
        (wf.word2vec, "corpus.txt", {"resume": "no"}, TypeError, "True or False"),
        (wf.word2vec, "corpus.txt", {"method": "cbow"}, ValueError, "one of original, shared"),
        (wf.word2vec, "corpus.txt", {"size": 4}, TypeError, "no option size"),
        (wf.word2vec, "corpus.txt", {"user": 4}, TypeError, "no option user"),
        (wf.word2vec, "corpus.txt", {"device": "cuda"}, RuntimeError, "CUDA"),
        (wf.word2vec, "corpus.txt", {"device_memory_bytes": 1}, MemoryError, "needs at least"),
        (wf.word2vec, "corpus.txt\0", {}, ValueError, "NUL"),
        (wf.word2vec, [], {}, ValueError, "empty"),
        (wf.word2vec, [["a"]], {}, ValueError, "no word occurs"),
        (wf.word2vec, [["a", "new york"]], {}, ValueError, "'new york' holds white space"),
        (wf.word2vec, [["a"], "b c"], {}, TypeError, "lists of tokens"),
        (wf.glove, "corpus.txt", {"negative": 5}, TypeError, "no option negative"),
        (wf.graph, [("a", "b"), ("a", "p", "b")], {}, ValueError, "edges must all be"),
        (wf.graph, [("a", "b"), ("a", "")], {}, ValueError, "edges:2: a name is empty"),
        (wf.graph, [("a", "b"), ("a", None)], {}, ValueError, "missing"),
        (wf.graph, pd.DataFrame([("a", "b"), ("a", None)]), {}, ValueError, "missing"),
        (wf.graph, [("a", "p", "b")], {"excluded": "p"}, TypeError, "collection"),
    ],
)
def test_bad_input_raises(train, source, options, kind, says, text):
    with pytest.raises(kind, match=says):
        train(source, **options)


def test_searches_give_keys_and_cosines(compass):
    keys, cosines = zip(*compass.nearest("east"), strict=True)
    assert keys == ("north east", "north", "w\0st")
    assert cosines == pytest.approx([0.5**0.5, 0, -1])
    assert [hits[0][0] for hits in compass.nearest(["w\0st", "east"], 1)] == ["north", "north east"]
    assert [key for key, _ in compass.analogy("east", "north", "north east")] == ["w\0st"]
    assert "north" in compass and "south" not in compass
    with pytest.raises(KeyError, match="south"):
        compass.nearest("south")


@pytest.mark.parametrize("name", ["v.bin", "v.npy", "v.txt.gz"])
def test_vectors_survive_a_file(name, text):
    vectors = wf.word2vec("corpus.txt", **FIXED)
    vectors.save(Path(name))
    assert contents(wf.Vectors.load(name)) == contents(vectors)


def test_vectors_survive_pickle_and_gensim(compass):
    assert contents(pickle.loads(pickle.dumps(compass))) == contents(compass)
    keyed = compass.to_gensim()
    assert (keyed.index_to_key, keyed.vectors.tobytes()) == contents(compass)
    assert keyed.most_similar("east")[0][0] == "north east"


def test_values_are_no_copy_and_outlive_their_vectors():
    values = wf.Vectors(map(str, range(1000)), np.ones((1000, 10000))).values  # Unmapped if freed.
    gc.collect()
    assert values.min() == values.max() == 1
    assert not values.flags.owndata and not values.flags.writeable


def test_vectors_need_a_row_for_each_key():
    with pytest.raises(ValueError, match="2 keys need as many rows"):
        wf.Vectors(["a", "b"], [[1, 2]])
