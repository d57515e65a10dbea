"""Deterministic runs, checkpoints, and going on from an earlier run."""

import random
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from readers import sealed

VERSION_1 = ["--min-count=2", "--dim=3", "--epochs=2"]  # The options of the checkpoint fixtures.
RUNS = {
    "word2vec": ["word2vec", "long.txt", "--dim=16", "--epochs=6", "--segment=5000", "--sample=0"],
    "glove": ["glove", "long.txt", "--dim=16", "--epochs=30", "--window=5"],
}
SMALL = ["corpus.txt", "--dim=4", "--epochs=2"]


@pytest.fixture
def long_text(save):
    words = (2000 ** np.random.default_rng(1).random((5000, 20))).astype(int)
    save("long.txt", "".join(" ".join(map(str, line)) + "\n" for line in words.tolist()))


def output_of(program, *args, **options):
    program.last = program.run(*args, "-o", "v.bin", **options)
    return Path("v.bin").read_bytes()


def start(program, *args):
    command = [program.path, *args, "-o", "v.bin"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore)


@pytest.mark.parametrize("name", RUNS)
def test_the_same_bytes_whatever_the_threads_memory_and_stops(release, long_text, name):
    run = [*RUNS[name], "--deterministic"]
    expected = output_of(release, *run, "--threads=1")
    assert output_of(release, *run, "--threads=2") == expected
    assert output_of(release, *run, "--threads=3", "--memory=300K") == expected
    assert "spilling" in release.last.stderr

    for how in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        with start(release, *run, "--checkpoint=run", "--overwrite", "--threads=1") as process:
            next(line for line in process.stderr if line.startswith("epoch"))
            process.send_signal(how)
        assert process.returncode == -how
        assert output_of(release, *run, "--checkpoint=run", "--resume") == expected
        assert "resuming after" in release.last.stderr and "epoch" in release.last.stderr


@pytest.mark.parametrize("command", ["word2vec", "glove"])
def test_the_gpus_bytes_ignore_the_order_of_its_threads(warpfit, text, command):
    run = [command, *SMALL, "--device=cuda", "--in-flight=16"]
    run += ["--optimizer=adagrad-textbook"] if command == "glove" else []
    outputs = {
        flag: {output_of(warpfit, *run, flag, env={"EMU_SEED": seed}) for seed in "12"}
        for flag in ("--deterministic", "-q")
    }
    assert [len(each) for each in outputs.values()] == [1, 2]


def test_every_other_trainer(release, root, communities):
    runs = [
        ["kglove", communities, "--dim=4", "--epochs=5"],
        ["graph", communities, "--dim=4"],
        ["regress", root / "data/braking.csv", "--x=speed", "--y=distance", "--design=samples"],
        ["svm", "train", root / "data/topics.txt"],
    ]
    for run in runs:
        assert (
            len({output_of(release, *run, "--deterministic", f"--threads={n}") for n in (1, 3)})
            == 1
        )


def test_killed_at_random_moments_it_leaves_nothing_damaged(release, long_text):
    """A fast run with a large model, so that much of its time goes on writing."""
    run = [
        *RUNS["glove"][:2],
        "--dim=100",
        "--epochs=3",
        "--window=1",
        "--deterministic",
        "--threads=1",
        "--checkpoint=run",
    ]
    began = time.monotonic()
    expected = output_of(release, *run)
    seconds, rng, n_resumed = time.monotonic() - began, random.Random(1), 0
    for _ in range(50):
        for name in ("run", "v.bin"):
            Path(name).unlink(missing_ok=True)
        with start(release, *run) as process:
            time.sleep(rng.uniform(0, seconds))
            process.kill()
        assert not Path("v.bin").exists() or Path("v.bin").read_bytes() == expected
        if Path("run").exists():
            assert output_of(release, *run, "--resume") == expected
            n_resumed += 1
    assert n_resumed > 0


@pytest.mark.parametrize(
    ("command", "change", "message"),
    [
        ("word2vec", "--dim=6", "run: its run had dim 4, not 6"),
        ("word2vec", "--epochs=3", "its run had epochs 2, not 3"),
        ("word2vec", "--method=shared", "its run had method successive, not shared"),
        ("word2vec", "--pool=6", "its run had pool 12, not 6"),
        ("word2vec", "--seed=2", "its run had seed 1, not 2"),
        ("word2vec", "--deterministic", "its run had deterministic off, not on"),
        ("word2vec", "corpus.txt", "its run had other input"),
        ("glove", "--x-max=10", "its run had x-max 100, not 10"),
        ("glove", "--window=2", "other options for reading or counting"),
    ],
)
def test_another_run_is_refused(warpfit, text, command, change, message):
    run = [command, *SMALL, "-o", "v", "--checkpoint=run"]
    warpfit.run(*run)
    warpfit.fails(*run, "--resume", change, says=message)


def test_a_run_that_diverges_leaves_the_last_good_checkpoint(warpfit, text):
    run = ["word2vec", *SMALL, "-o", "v", "--checkpoint=run", "--sample=0", "--threads=1"]
    run.append("--method=combined")
    warpfit.run(*run)
    warpfit.fails(*run, "--lr=2", "--overwrite", says="diverged")


def test_what_cannot_be_resumed(warpfit, text, save, communities):
    run = ["word2vec", *SMALL, "-o", "v", "--resume"]
    warpfit.fails(*run, says="resume needs a checkpoint", status=2)
    warpfit.run("glove", *SMALL, "-o", "v", "--checkpoint=run")
    warpfit.fails(*run, "--checkpoint=run", says="this is a warpfit GloVe run, not")
    warpfit.run(*run[:-1], "--checkpoint=run", "--overwrite")
    whole = Path("run").read_bytes()
    warpfit.fails(*run, "--checkpoint", save("cut", whole[:-1]), says="cut off")
    warpfit.fails(
        *run, "--checkpoint", save("bad", whole[:-99] + b"?" + whole[-98:]), says="damaged"
    )
    warpfit.fails(*run[:-1], "--checkpoint=corpus.txt", says="would replace the input")
    warpfit.fails(
        "glove", *SMALL, "-o", "v", "--deterministic", "--schedule=plain", says="race", status=2
    )
    warpfit.fails(
        "graph", communities, "-o", "v", "--checkpoint=c", says="solvers glove and", status=2
    )


@pytest.mark.parametrize("command", ["word2vec", "glove"])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_checkpoint_of_version_1_opens_on_either_backend(warpfit, root, command, device):
    """Each holds a finished run on data/topics.txt, beside which lie the vectors that it wrote."""
    shutil.copy(root / f"tests/fixtures/{command}-v1.checkpoint", "run")
    args = [root / "data/topics.txt", *VERSION_1, "--device", device]
    report = warpfit.json(command, *args, "--checkpoint=run", "--resume", "-o", "v.txt")
    assert Path("v.txt").read_text() == (root / f"tests/fixtures/{command}-v1.txt").read_text()
    assert len(report["loss"]) == 2 and all(report["loss"])


@pytest.mark.parametrize("n_elements", [1, 2**64 - 2])
def test_a_checkpoint_past_the_end_of_its_run_is_refused(warpfit, root, save, n_elements):
    whole = (root / "tests/fixtures/word2vec-v1.checkpoint").read_bytes()
    save("run", sealed(whole[:264] + struct.pack("<Q", n_elements) + whole[272:]))
    args = [root / "data/topics.txt", *VERSION_1, "-o", "v.txt"]
    warpfit.fails("word2vec", *args, "--checkpoint=run", "--resume", says="had come further")


def test_auto_is_successive_unless_the_run_was_or_looks_combined(release, text):
    run = ["word2vec", *SMALL, "--threads=1"]
    successive = output_of(release, *run, "--method=successive", "--checkpoint=successive")
    combined = output_of(release, *run, "--method=combined", "--checkpoint=combined")
    assert output_of(release, *run) == successive != combined
    assert output_of(release, *run, "--checkpoint=combined", "--resume") == combined
    for method, flag in [
        ("combined", "--combine=3"),
        ("combined", "--init=combined"),
        ("successive", "--init=successive"),
    ]:
        assert output_of(release, *run, flag) == output_of(
            release, *run, flag, f"--method={method}"
        )


def test_init_keeps_what_was_learnt_and_adds_new_words(warpfit, text, save):
    first = ["word2vec", "--dim=8", "--sample=0", "--threads=1", "--epochs=30"]
    warpfit.run(*first, "corpus.txt", "-o", "old.txt", "--checkpoint=old")
    save("new.txt", "fox cat dog cow fox\n" * 30 + "red rare\n")
    later = [*first, "new.txt", "-o", "new.vec", "--init=old"]
    assert warpfit.json(*later, "--lr=1e-30")["words"] == 151  # red is old, and so is kept.
    old, new = map(KeyedVectors.load_word2vec_format, ("old.txt", "new.vec"))
    assert set(new.index_to_key) == {*old.index_to_key, "fox"}
    assert all((new[word] == old[word]).all() for word in old.index_to_key)
    counts = [
        f"{text} {Path('new.txt').read_text()}".split().count(word) for word in new.index_to_key
    ]
    assert counts == sorted(counts, reverse=True)

    fresh = warpfit.json(*first, "corpus.txt", "-o", "v", "--lr=1e-30")["loss"][0]
    assert (
        warpfit.json(*first, "corpus.txt", "-o", "v", "--lr=1e-30", "--init=old")["loss"][0]
        < 0.8 * fresh
    )

    warpfit.run(*later)
    new = KeyedVectors.load_word2vec_format("new.vec")
    assert new.most_similar("fox")[0][0] in {"cat", "dog", "cow", "été", "猫"}  # Its topic.
    assert (new["blue"] == old["blue"]).all()  # The new text lacks it.
    assert (new["cat"] != old["cat"]).any()
    warpfit.fails(*later, "--dim=4", says="old: its run had dim 8, not 4")
    warpfit.fails(*later, "--checkpoint=old", says="would replace the input old")
