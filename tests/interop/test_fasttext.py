"""Models with subwords go both ways between warpfit, fastText and gensim. Phrases are gensim's."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import pytest
import warpfit as wf
from gensim.models.fasttext import load_facebook_model, load_facebook_vectors
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

WORDS = ["cat", "été", "猫", "grün", "😀", "cats", "étés", "猫犬", "Grüße", "x", "</s>"]


def fasttext(*args, words=()):
    text = "\n".join(words) + "\n"
    return subprocess.check_output(["fasttext", *args], input=text, text=True)


def check_with_fasttext(ours, path):
    """It prints five digits, so the vectors are compared with gensim's too, which are whole."""
    theirs = load_facebook_vectors(path)
    for line in fasttext("print-word-vectors", path, words=WORDS).splitlines():
        word, *values = line.split()
        if word in ours or any(map(float, values)):
            assert ours[word] == pytest.approx(np.array(values, float), rel=6e-5, abs=1e-6)
        if word != "</s>" and (word in ours or any(map(float, values))):
            assert ours[word] == pytest.approx(theirs[word], abs=1e-5)


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("sizes", ["-minn 3 -maxn 6", "-minn 1 -maxn 2"])
def test_their_models_give_their_vectors(text, model, sizes):
    flags = f"-input corpus.txt -output m -dim 7 -bucket 900 -thread 1 -t 1 -verbose 0 {sizes}"
    fasttext(model, *flags.split())
    ours = wf.Vectors.load("m.bin")
    check_with_fasttext(ours, "m.bin")
    assert ours.counts["cat"] == text.split().count("cat")


@pytest.mark.parametrize("options", [{}, {"model": "cbow", "min_n": 1, "max_n": 3}])
def test_our_models_give_our_vectors(text, options):
    ours = wf.word2vec("corpus.txt", dim=7, subwords=True, buckets=900, sample=0, **options)
    ours.save_fasttext("m.bin")
    check_with_fasttext(ours, "m.bin")
    assert load_facebook_model("m.bin").wv.index_to_key == ours.keys


def test_vectors_without_subwords_make_a_model_too():
    wf.Vectors(["oak", "new york"], [[1, 2], [3, 4]]).save_fasttext("m.bin")
    assert fasttext("print-word-vectors", "m.bin", words=["oak"]).split() == ["oak", "1", "2"]
    assert wf.Vectors.load("m.bin")["new york"].tolist() == [3, 4]


@pytest.mark.parametrize(
    "name", ["lee_fasttext", "lee_fasttext_new", "crime-and-punishment", "non_ascii_fasttext"]
)
def test_every_version_is_read(data, name):
    path = data / f"formats/fasttext/{name}.bin"
    ours, theirs = wf.Vectors.load(path), load_facebook_vectors(str(path))
    assert ours.keys == theirs.index_to_key
    for word in {*ours.keys, "nights", "хозяйками"} - {"</s>"}:
        assert ours[word] == pytest.approx(theirs[word], abs=1e-5)


@pytest.mark.parametrize(
    ("name", "says"),
    [("pang_lee_polarity_fasttext.bin", "is supervised"), ("lid.176.ftz", "and quantised")],
)
def test_other_kinds_are_refused_by_name(data, warpfit, name, says):
    warpfit.fails("nearest", data / "formats/fasttext" / name, "the", says=says)


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        ("--connectors=english", {"connector_words": ENGLISH_CONNECTOR_WORDS}),
        (
            "--phrase-score=npmi --phrase-threshold=0.4 --phrase-count=3",
            {"scoring": "npmi", "threshold": 0.4, "min_count": 3},
        ),
    ],
)
def test_phrases_are_gensims(data, cpu_only, save, flags, settings):
    with gzip.open(data / "text/wiki17m.txt.gz", "rt") as file:
        words = file.read(1_500_000).split()
    lines = [words[at : at + 30] for at in range(0, len(words), 30)]
    theirs = Phrases(lines, **settings)
    save("c", "\n".join(map(" ".join, lines)))
    ours = cpu_only.train("c", "--phrases", *flags.split(), "--phrases-out=list")
    assert ours == cpu_only.train(save("joined", "\n".join(map(" ".join, theirs[lines]))))
    listed = (line.replace(" ", "_").split("\t") for line in Path("list").read_text().splitlines())
    scores = {phrase: float(score) for phrase, score in listed}
    assert len(scores) > 300 and scores == pytest.approx(theirs.export_phrases(), rel=1e-6)
