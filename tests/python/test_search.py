"""Raw texts, subwords, searching by a vector, documents and maps."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import warpfit as wf

SMALL = {"dim": 8, "sample": 0, "threads": 1, "min_count": 1}


@pytest.mark.parametrize("train", [wf.word2vec, wf.glove])
def test_raw_texts_are_cut_into_words(train):
    options = {"dim": 4, "threads": 1, "min_count": 1}
    raw = train(texts=iter(["The oak,\nthe elm.", "A wren!"] * 40), **options)
    cut = train([["the", "oak", "the", "elm"], ["a", "wren"]] * 40, **options)
    assert raw.keys == cut.keys and np.array_equal(raw.values, cut.values)
    for wrong in ({"texts": "The oak"}, {"texts": [["oak"]]}, {}):
        with pytest.raises(TypeError, match="texts"):
            train(**wrong)


def test_whole_numbers_are_keys():
    vectors = wf.word2vec(np.array([[1, 2, 3], [7, 8, 7]] * 50), **SMALL)
    assert vectors.nearest(1, k=2) == vectors.nearest("1", k=2) == vectors.nearest([1], k=2)[0]
    assert vectors.counts == {"7": 100, "1": 50, "2": 50, "3": 50, "8": 50}
    assert len(vectors.analogy(1, 2, 7)) == 2


def test_searching_by_a_vector():
    vectors = wf.Vectors(["east", "north", "west"], [[2, 0], [0, 1], [-1, 0]])
    assert vectors.nearest([3.0, 4.0], k=2) == [
        ("north", pytest.approx(0.8)),
        ("east", pytest.approx(0.6)),
    ]
    assert vectors.nearest(np.array([[-1.0, 0], [0, 0]]), k=1) == [[("west", 1)], []]
    assert vectors.similarity("east", "west") == -1 and vectors.counts is None
    with pytest.raises(ValueError, match="needs 2 values"):
        vectors.nearest([1.0, 2, 3])
    with pytest.raises(ValueError, match="not finite"):
        vectors.nearest([1.0, np.nan])
    with pytest.raises(KeyError, match="south"):
        vectors.similarity("east", "south")


def test_subwords_survive_pickling_and_saving(text):
    vectors = wf.word2vec("corpus.txt", subwords=True, buckets=999, epochs=50, **SMALL)
    vectors.save_fasttext("m")
    assert "greens" not in vectors and vectors.similarity("greens", "green") > 0.5
    assert [len(hits) for hits in vectors.nearest(["greens", "green"])] == [10, 9]
    loaded = wf.Vectors.load("m")
    for again in (loaded, *(pickle.loads(pickle.dumps(each)) for each in (vectors, loaded))):
        assert np.array_equal(again["greens"], vectors["greens"])
        assert again.counts == vectors.counts
        assert again.embed("red greens") == pytest.approx(vectors.embed("red greens"), abs=1e-6)


def test_embedding_is_the_commands(text, cpu_only, save):
    vectors = wf.word2vec("corpus.txt", **SMALL)
    vectors.save("v")
    lines = text.splitlines() * 50
    cpu_only.run("embed", "v", save("d", "\n".join(lines)), "-o", "out.npy")
    assert np.array_equal(vectors.embed(lines), np.load("out.npy"))
    assert np.array_equal(vectors.embed(lines[7]), np.load("out.npy")[7])
    assert vectors.embed([]).shape == (0, 8)


def test_maps_are_the_commands(text, cpu_only, save):
    vectors = wf.word2vec("corpus.txt", **SMALL)
    vectors.save("v")
    for given, flags in (
        ({"keys": ["cat", "red"], "neighbours": 2}, ["cat", "red", "-k2"]),
        (
            {"labels": {"cat": 1, "dog": 1, "red": 2}},
            ["--labels", save("l", "cat 1\ndog 1\nred 2\n")],
        ),
    ):
        vectors.plot("python.svg", **given)
        cpu_only.run("plot", "v", *flags)
        assert Path("python.svg").read_text() == Path("map.svg").read_text()


@pytest.mark.parametrize(
    ("key", "ours"), [("vector_size", "dim"), ("sg", "model="), ("minn", "min_n")]
)
def test_their_keywords_name_ours(key, ours):
    with pytest.raises(TypeError, match=f"there is no option {key}; use {ours}"):
        wf.word2vec([["a", "b"]], **{key: 1})
