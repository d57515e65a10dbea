"""gensim reads what we write, we read what it reads, and our scores are its scores."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

SAMPLES = [
    "fasttext-lee.vec",
    "fasttext-russian.vec",
    "glove-50d.txt",
    "word2vec-binary.bin",
    "word2vec-text-300d.txt",
    "word2vec-text.txt",
]


def load(path):
    name = Path(path).name
    return KeyedVectors.load_word2vec_format(path, binary=".bin" in name, no_header="glove" in name)


def assert_same(warpfit, path, expected):
    warpfit.run("convert", path, "ours.npy")
    assert Path("ours.keys.txt").read_text().split("\n")[:-1] == expected.index_to_key
    assert np.load("ours.npy").tobytes() == expected.vectors.tobytes()


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.gz"])
def test_gensim_loads_our_files(warpfit, text, save, name):
    warpfit.train("corpus.txt", save("odd.txt", "<unk> </s> a\0b a\xa0b \xa0 \u2028"), out=name)
    theirs = load(name)
    assert len(theirs) == 16
    assert_same(warpfit, name, theirs)


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_keys_with_spaces_load_in_gensim(warpfit, save, name):
    np.save("in.npy", np.eye(2))
    save("in.keys.txt", '"new york"@en\nplain\n')
    warpfit.run("convert", "in.npy", name)
    assert load(name).index_to_key == ['"new\u2420york"@en', "plain"]
    assert (
        warpfit.json("nearest", name, "plain")["results"][0]["nearest"][0]["word"]
        == '"new york"@en'
    )


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_we_load_gensims_files(warpfit, name):
    theirs = KeyedVectors(7)
    theirs.add_vectors(["a", "é", "1"], np.random.default_rng(1).normal(size=(3, 7)) ** 9)
    theirs.save_word2vec_format(name, binary=".bin" in name)
    assert_same(warpfit, name, theirs)


@pytest.mark.parametrize("name", SAMPLES)
def test_we_load_public_samples(warpfit, data, name):
    assert sorted(path.name for path in (data / "formats/vectors").iterdir()) == SAMPLES
    assert_same(warpfit, data / "formats/vectors" / name, load(data / "formats/vectors" / name))


@pytest.fixture(scope="module")
def wiki_vectors(release, data, tmp_path_factory):
    """Trained on real text, with some words in two cases."""
    with gzip.open(data / "text/wiki17m.txt.gz") as corpus:
        text = corpus.read(20_000_000)
    text = text[:4_000_000].title() + text[4_000_000:]
    path = tmp_path_factory.mktemp("wiki") / "v.bin"
    release.run("word2vec", "-", "-o", path, "--dim=48", "--epochs=3", "--sample=1e-4", input=text)
    return path


def test_our_scores_and_neighbours_are_gensims(release, data, wiki_vectors):
    theirs = load(wiki_vectors)
    for name in ["wordsim353.tsv", "men3000.txt", "simlex999.txt", "rw2034.txt"]:
        ours = release.json("eval", "similarity", wiki_vectors, data / "eval" / name)
        _, spearman, unknown_percent = theirs.evaluate_word_pairs(data / "eval" / name)
        assert ours["score"] == pytest.approx(spearman.statistic, abs=1e-5)
        assert ours["coverage"] == pytest.approx(1 - unknown_percent / 100)

    questions = data / "eval/questions-words.txt"
    ours = release.json("eval", "analogy", wiki_vectors, questions, "--restrict=15000")
    accuracy, sections = theirs.evaluate_word_analogies(questions, restrict_vocab=15000)
    assert ours["known"] == len(sections[-1]["correct"]) + len(sections[-1]["incorrect"])
    assert ours["score"] == pytest.approx(accuracy, abs=1.5 / ours["known"])  # One near tie.
    assert accuracy > 0.02

    nearest = release.json("nearest", wiki_vectors, "king")["results"][0]["nearest"]
    expected = dict(theirs.most_similar("king"))
    assert {hit["word"]: hit["cosine"] for hit in nearest} == pytest.approx(expected, abs=1e-5)
