"""word2vec's CBOW and subwords, fastText's models, and starting from any vectors."""

import random
import struct
from pathlib import Path

import numpy as np
import pytest
from readers import FASTTEXT

RUN = ["word2vec", "corpus.txt", "--dim=16", "--sample=0", "--threads=1"]
SUBWORDS = ["--subwords", "--buckets=5000"]


@pytest.fixture
def stems(save):
    """A word is a stem and an ending. Only its stem tells the topic."""
    rng = random.Random(1)
    topics = [["walk", "jump", "swim"], ["glow", "shin", "gleam"]]
    words = [[stem + end for stem in topic for end in ("s", "ed", "ing")] for topic in topics]
    save(
        "corpus.txt",
        "".join(" ".join(rng.choices(rng.choice(words), k=8)) + "\n" for _ in range(400)),
    )
    return words


def load(path):
    lines = Path(path).read_text().splitlines()[1:]
    return {key: np.array(values, float) for key, *values in map(str.split, lines)}


def nearest(program, path, word, k):
    return {
        line.split()[1] for line in program.run("nearest", path, word, f"-k{k}").stdout.splitlines()
    }


@pytest.mark.parametrize("flags", ["", "--in-flight=4", "--window=40 --negative=30", "--dim=2"])
def test_cbow_learns_the_topics(cpu_only, stems, flags):
    report = cpu_only.json(*RUN, "--model=cbow", *flags.split(), "-o", "v")
    assert report["loss"][-1] < report["loss"][0]
    assert nearest(cpu_only, "v", "walks", 8) == set(stems[0]) - {"walks"}


@pytest.mark.parametrize("model", ["skip-gram", "cbow"])
def test_an_unknown_word_lies_among_its_kin(cpu_only, stems, model):
    cpu_only.run(*RUN, *SUBWORDS, f"--model={model}", "--fasttext-out=m", "-o", "v")
    assert nearest(cpu_only, "m", "walker", 9) == set(stems[0])
    assert nearest(cpu_only, "m", "gleamy", 9) == set(stems[1])
    assert cpu_only.run("analogy", "m", "walks", "walker", "glows").stdout.split()[0] in stems[1]
    cpu_only.fails("nearest", "v", "walker", says='v has no "walker"')
    cpu_only.fails("nearest", "m", "q", says="nor any of its n-grams")

    cpu_only.run("convert", "m", "again")
    for key, values in load("v").items():
        assert load("again")[key] == pytest.approx(values, abs=1e-5)
    Path("pairs").write_text("walker jumper 9\nwalker glower 1\nglower shiner 8\n")
    assert cpu_only.json("eval", "similarity", "m", "pairs")["coverage"] == 1


@pytest.mark.parametrize("flags", [["--model=cbow"], SUBWORDS, ["--model=cbow", *SUBWORDS]])
def test_the_gpu_agrees_and_threads_change_nothing(warpfit, cpu_only, text, flags):
    run = [*RUN, *flags, "--epochs=2", "--deterministic", "--precise", "--in-flight=4"]
    warpfit.run(*run, "--device=cuda", "-o", "gpu")
    cpu_only.run(*run, "-o", "one")
    cpu_only.run(*run, "--threads=3", "--pipeline=serial", "-o", "three")
    assert Path("one").read_text() == Path("three").read_text()
    for key, values in load("one").items():
        assert load("gpu")[key] == pytest.approx(values, abs=1e-4)


def test_a_checkpoint_keeps_the_subwords(warpfit, stems, save):
    run = [*RUN, *SUBWORDS, "--checkpoint=run", "--resume"]
    warpfit.run(*run, "--fasttext-out=first")
    warpfit.run(*run, "--fasttext-out=resumed")
    assert Path("first").read_bytes() == Path("resumed").read_bytes()
    warpfit.fails(*RUN, "--checkpoint=run", "--resume", "-o", "v", says="had subwords on, not off")
    warpfit.fails(*run, "--model=cbow", "-o", "v", says="had model skip-gram, not cbow")

    save("corpus.txt", "walks jumps walks swims jumps glows\n" * 5)
    for earlier in ("run", "first"):
        warpfit.run(*RUN, *SUBWORDS, f"--init={earlier}", "--lr=1e-6", "--fasttext-out=next")
        assert nearest(warpfit, "next", "walker", 3) <= set(stems[0])


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.npy"])
@pytest.mark.parametrize("flags", [[], SUBWORDS])
def test_a_run_starts_from_any_vectors(warpfit, save, name, flags):
    save("given", "3 2\noak 1 2\nelm -3 0.5\nfir 7 7\n")
    warpfit.run("convert", "given", name)
    save("corpus.txt", "oak elm ash\n" * 9)
    run = [*RUN, *flags, f"--init={name}", "--lr=1e-9", "-o", "out"]
    assert "2 of the corpus's 3 words start from it" in warpfit.run(*run, "--dim=2").stderr
    assert load("out").keys() == {"oak", "elm", "ash"}
    assert [*load("out")["oak"], *load("out")["elm"]] == pytest.approx([1, 2, -3, 0.5], abs=1e-5)
    warpfit.fails(*run, says="its vectors have dim 2, not 16")
    save("corpus.txt", "Oak Elm\n" * 9)
    warpfit.fails(*run, "--dim=2", says="none of the corpus's words")


def test_options_that_do_not_apply(warpfit, text):
    said = warpfit.run(*RUN, "--model=cbow", "--method=shared", "--min-n=2", "-o", "v").stderr
    assert "method is ignored" in said and "min-n is ignored without the option subwords" in said
    warpfit.fails(*RUN, "--subwords", "--min-n=7", "-o", "v", says="max-n only 6", status=2)


def changed(offset, value, form="<i"):
    field = struct.pack(form, value)
    return FASTTEXT[:offset] + field + FASTTEXT[offset + len(field) :]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (changed(4, 13), "of a newer version"),
        (changed(36, 3), "supervised"),
        (changed(84, 0, "<q"), "quantised"),
        (changed(8, 0), "damaged"),
        (changed(40, 2**30), "past the limits"),
        (changed(64, 9), "damaged"),
        (changed(137, float("nan"), "<f"), "not finite"),
        *((FASTTEXT[:size], "cut off") for size in (6, 50, 95, 130, 150)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fasttext_model_that_cannot_be_used(warpfit, save, content, says):
    assert (
        "m: this fastText model is "
        in warpfit.fails("convert", save("m", content), "-", says=says).stderr
    )
