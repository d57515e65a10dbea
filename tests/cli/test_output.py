"""When the output cannot be written, the user hears early, and nothing is lost."""

import csv
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

TRAIN = ["word2vec", "corpus.txt", "--dim=20", "--device=cpu", "--sample=0"]


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["-o", "nope/out.txt"], "nope/out.txt: cannot write: its folder does not exist"),
        (["-o", "."], ".: cannot write: Is a directory"),
        (["-o", "corpus.txt"], "would replace the input corpus.txt"),
        (["-o", "link"], "would replace the input corpus.txt"),
        (["more", "-o", "more/a.keys.txt"], "would replace the input more/a.keys.txt"),
        (["more", "-o", "more/a.npy"], "would replace the input more/a.keys.txt"),
        (["-o", "out.txt", "--log", "corpus.txt"], "would replace the input corpus.txt"),
        (["-o", "out.txt", "--log", "nope/log.csv"], "its folder does not exist"),
    ],
)
def test_a_bad_output_is_known_before_training(warpfit, text, save, args, says):
    Path("link").symlink_to("corpus.txt")
    save("more/a.keys.txt", text)
    assert "epoch" not in warpfit.fails(*TRAIN, *args, says=says).stderr


@pytest.mark.parametrize(
    "args",
    [
        [*TRAIN, "-o", "w.npy", "--checkpoint=w.keys.txt"],
        [*TRAIN, "-o", "w.NPY.gz", "--log=./w.NPY.gz.keys.txt"],
        ["graph", "corpus.txt", "-o", "w.npy", "--records-out=r", "--vocab-out=w.keys.txt"],
    ],
)
def test_the_keys_of_an_array_are_an_output(warpfit, text, args):
    warpfit.fails(*args, says="two outputs are both", status=2)


def test_the_keys_of_an_array_are_an_input(warpfit, save):
    warpfit.run("convert", save("v.txt", "a 1 2\n"), "w.npy")
    warpfit.fails("convert", "w.npy", "w.keys.txt", says="would replace the input w.keys.txt")


def test_redirected_input_is_not_replaced(warpfit, text):
    with Path("corpus.txt").open() as corpus:
        warpfit.fails("word2vec", "-", "-o", "corpus.txt", stdin=corpus, says="would replace")


def test_too_small_a_disk_is_known_before_training(release, save):
    n_words = shutil.disk_usage(".").free // (11 * 65536) * 2
    if n_words > 5_000_000:
        pytest.skip("this disk is too large to outgrow")
    save("words.txt", " ".join(map(str, range(n_words))))
    args = ["word2vec", "words.txt", "-o", "out.txt", "--min-count=1", "--dim=65536"]
    release.fails(*args, says="but its disk has")


@pytest.mark.parametrize("name", ["out.txt", "out.npy"])
def test_a_failed_write_leaves_the_old_file(warpfit, text, save, name):
    save(name, "old")
    save("out.keys.txt", "old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    warpfit.fails(
        *TRAIN, "-o", name, preexec_fn=limit_files, says=f"{name}: cannot write: File too"
    )


def test_a_full_device_is_an_error(warpfit, text):
    warpfit.fails(*TRAIN, "-o", "/dev/full", says="No space left on device")
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([warpfit.path, "devices"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"standard output: cannot write" in result.stderr


def test_ctrl_c_while_writing_leaves_the_old_file(warpfit, save):
    np.save("in.npy", np.random.default_rng(1).random((100_000, 100), "f4"))
    save("in.keys.txt", "\n".join(map(str, range(100_000))))
    save("out.txt", "old")
    # A background job inherits an order to ignore Ctrl-C, which the command would obey.
    command = ["env", "--default-signal=INT", warpfit.path, "convert", "in.npy", "out.txt"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(map(has_bytes, Path().glob("*.tmp"))):
            pass
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert Path("out.txt").read_text() == "old"
    assert not list(Path().glob("*.tmp"))


def has_bytes(path):
    try:
        return path.stat().st_size > 0
    except FileNotFoundError:
        return False


@pytest.mark.parametrize(
    ("how", "says"),
    [
        ("--lr=1e30", "diverges at a rate above 2.5"),
        ("--lr=2 --method=combined --epochs=20", "diverged in epoch"),
        ("--lr=2 --method=original --epochs=20", "diverged in epoch"),
        ("--lr=0.45 --method=combined --epochs=1 --threads=1", "the loss rose from 0.69"),
    ],
)
def test_divergence_gives_advice_and_saves_nothing(warpfit, text, save, how, says):
    save("out.txt", "old")
    result = warpfit.fails(*TRAIN, "-o", "out.txt", *how.split(), says=says)
    assert "try a lower learning rate" in result.stderr


def test_damping_holds_a_high_rate_in_the_default_method(warpfit, text):
    assert warpfit.json(*TRAIN, "-o", "out.txt", "--lr=2", "--threads=1")["loss"][-1] < 0.5


def test_replacing_a_file_keeps_its_link_and_mode(warpfit, text, save):
    save("real.txt", "old").chmod(0o600)
    Path("link").symlink_to("real.txt")
    warpfit.run(*TRAIN, "-o", "link")
    assert Path("link").is_symlink()
    assert Path("real.txt").read_text().startswith("10 20\n")
    assert Path("real.txt").stat().st_mode & 0o777 == 0o600


def test_the_log_has_a_row_for_each_epoch(warpfit, text):
    report = warpfit.json(*TRAIN, "-o", "out.txt", "--epochs=3", "--log=log.csv")
    rows = list(csv.DictReader(Path("log.csv").read_text().splitlines()))
    assert [row["epoch"] for row in rows] == ["1", "2", "3"]
    assert [float(row["loss"]) for row in rows] == pytest.approx(report["loss"])


@pytest.mark.parametrize("flag", ["--plot", "--timeline"])
def test_a_picture_under_the_name_of_another_format_is_pointed_out(warpfit, text, flag):
    assert "p.PNG will hold SVG" in warpfit.run(*TRAIN, "-o", "v", flag, "p.PNG").stderr
    assert "will hold SVG" not in warpfit.run(*TRAIN, "-o", "v", flag, "p.svg").stderr


def test_any_word_stays_text_in_json(warpfit, save):
    words = ["<b>&", "=1+1", 'a"b', "a\\b", "\0", "a\0b", "\x01", "é😀", "1e5"]
    save("v.txt", "".join(f"{word} 1 {i}\n" for i, word in enumerate(words)))
    results = warpfit.json("nearest", "v.txt", "--all")["results"]
    assert [result["word"] for result in results] == words
    assert {hit["word"] for hit in results[0]["nearest"]} == set(words[1:])
