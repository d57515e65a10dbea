"""The default method where a word has many negatives, and word2vec's warnings."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

HEAVY = ["--window=50", "--negative=25"]


@pytest.fixture
def stream(save):
    """One line of 20,000 words, in runs of 50 that keep to one of ten topics."""
    random = np.random.default_rng(1)
    words = np.repeat(random.integers(10, size=400), 50) + 10 * random.integers(20, size=20000)
    return save("stream.txt", " ".join(map(str, words)))


def sizes(program, corpus, *args):
    report = program.json("word2vec", corpus, "-o", "v.bin", "--dim=4", "--epochs=1", *args)
    return report["tile"], report["pool"]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ([], (12, 12)),
        (["--window=8"], (12, 12)),
        (["--window=10", "--negative=10"], (12, 32)),
        (["--window=10", "--negative=10", "--fixed-window"], (6, 32)),
        (HEAVY, (6, 160)),
        (["--window=1000", "--negative=127"], (1, 2048)),
        ([*HEAVY, "--tile=12"], (12, 320)),
        ([*HEAVY, "--pool=64"], (2, 64)),
        ([*HEAVY, "--tile=7", "--pool=9"], (7, 9)),
    ],
)
def test_tile_and_pool_follow_from_the_options_unless_given(release, stream, args, expected):
    assert sizes(release, stream, *args) == expected


def test_short_lines_need_no_large_pool_and_both_backends_know(warpfit, save, text):
    corpus = save("few.txt", "".join(text.splitlines(keepends=True)[:20]))
    for device in ("cpu", "cuda"):
        assert sizes(warpfit, corpus, *HEAVY, "--sample=0", "--device", device) == (6, 32)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_checkpoint_resumes_with_its_own_tile_and_pool(warpfit, root, device):
    """The fixture is of version 1, from when both were always 12."""
    shutil.copy(root / "tests/fixtures/word2vec-v1-tiles.checkpoint", "run")
    args = ["word2vec", root / "data/topics.txt", "--min-count=2", "--dim=3", "--epochs=2"]
    args += ["--window=50", "--negative=127", "--device", device, "-o", "v.txt"]
    assert warpfit.json(*args)["pool"] > 12
    report = warpfit.json(*args, "--checkpoint=run", "--resume")
    assert (report["tile"], report["pool"]) == (12, 12)
    assert Path("v.txt").read_text() == (root / "tests/fixtures/word2vec-v1-tiles.txt").read_text()


@pytest.mark.parametrize(
    ("args", "warnings"),
    [
        ([], []),
        (HEAVY, []),
        (["--in-flight=16"], []),
        (["--in-flight=64"], ["in-flight 64 leaves too few rounds to learn from, about 130"]),
        (["--lr=1e-6"], ["the loss did not fall"]),
        (["--lr=1e-6", "--method=combined"], ["the loss did not fall"]),
        (["--window=40", "--tile=12", "--pool=12"], ["a pool of 12 is too small for a tile of 12"]),
    ],
)
def test_a_run_that_will_learn_little_is_warned_of(release, stream, args, warnings):
    result = release.run("word2vec", stream, "-o", "v.bin", "--sample=0", "--quiet", *args)
    lines = result.stderr.splitlines()
    assert len(lines) == len(warnings)
    assert all(f"warning: {text}" in line for text, line in zip(warnings, lines, strict=True))


@pytest.mark.parametrize("args", [[], ["--deterministic"]])
def test_neighbours_in_baskets_share_a_class(release, root, monkeypatch, args):
    """gensim has 0.99, and a pool of 12 has 0.53."""
    monkeypatch.syspath_prepend(root / "profiles")
    from bench_word2vec_heavy import share_of_own_class, write_baskets

    write_baskets(Path("baskets.txt"))
    release.run("word2vec", "baskets.txt", "-o", "v.bin", *HEAVY, *args)
    assert share_of_own_class(Path("v.bin")) > 0.96


@pytest.mark.parametrize("args", [["--negative=25"], ["--window=15", "--negative=15"], HEAVY])
def test_many_negatives_give_good_vectors_of_real_text(release, data, save, args):
    with gzip.open(data / "text/wiki17m.txt.gz") as whole:
        corpus = save("part.txt", whole.read(6_000_000))
    release.run("word2vec", corpus, "-o", "v.bin", *args)
    assert release.json("eval", "similarity", "v.bin", data / "eval/men3000.txt")["score"] >= 0.5


@pytest.mark.parametrize("model", ["skip-gram", "cbow"])
def test_many_threads_with_copies_of_rows_learn_what_one_does(release, data, model):
    """If their changes were simply summed, skip-gram would diverge here."""
    args = ["word2vec", data / "text/wiki17m.txt.gz", "-o", "v.bin", f"--model={model}"]
    args += ["--dim=32", "--window=8", "--sample=1e-4", "--lr=0.05", "--epochs=1"]
    men = ["eval", "similarity", "v.bin", data / "eval/men3000.txt"]
    (loss, score), (loss_of_many, score_of_many) = (
        (release.json(*args, f"--threads={n}")["loss"][-1], release.json(*men)["score"])
        for n in (1, 16)
    )
    assert loss_of_many < 1.03 * loss
    assert score_of_many > score - 0.04


@pytest.mark.parametrize("dim", [1, 2])
def test_the_fewest_dimensions_do_not_diverge(warpfit, save, dim):
    corpus = save("corpus", "a b c a c b\n" * 200)
    report = warpfit.json(
        "word2vec", corpus, "-o", "v", f"--dim={dim}", "--window=10", "--epochs=1"
    )
    assert report["loss"][-1] < 0.7
