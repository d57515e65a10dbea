"""Each command's results, messages and exit status."""

import gzip
import os
import pty
import subprocess

import pytest

ROYALS = "man 1 0 0.1\nwoman 1 1 0.1\nking 3 0 3\nqueen 2 2 2\nKING 1 1 1.1\napple -1 0 0\n"


@pytest.mark.parametrize("method", ["original", "shared", "combined", "successive"])
@pytest.mark.parametrize("rounds", [[], ["--in-flight=4"]])
def test_words_of_a_topic_become_neighbours(warpfit, text, method, rounds):
    args = ["--method", method, "--dim=8", "--sample=0", "--epochs=10", "--device=cpu", *rounds]
    report = warpfit.json("word2vec", "corpus.txt", "-o", "v.bin", *args)
    assert report["loss"][-1] < report["loss"][0]
    lines = warpfit.run("nearest", "v.bin", "cat", "-k", 4).stdout.splitlines()
    assert {line.split("\t")[1] for line in lines} == {"dog", "cow", "été", "猫"}


def test_the_report_has_its_keys(warpfit, text):
    result = warpfit.run("word2vec", "corpus.txt", "-o", "v.bin", "--sample=0")
    assert result.stdout == ""
    assert "device cpu" in result.stderr and "too small to repay" in result.stderr
    assert "epoch 5/5 100%" in result.stderr and "\r" not in result.stderr

    report = warpfit.json("word2vec", "corpus.txt", "-o", "v.bin", "--sample=0")
    assert (report["device"], report["vocabulary"], report["words"]) == ("cpu", 10, 800)
    assert len(report["loss"]) == 5
    assert 11 < report["windows_per_group"] <= 12 and report["kept_words"] == 5 * 800
    stages = {"index", "gather_in", "gather_out", "products", "update_in", "update_out"}
    assert set(report["seconds"]) == stages | {"total", "read", "train", "copy", "write"}
    assert all(report["seconds"][stage] > 0 for stage in stages)


def test_rounds_ignore_threads_but_not_the_seed(warpfit, text):
    one, two, three = (
        warpfit.train("corpus.txt", "--segment=99", "--threads", n) for n in (1, 2, 3)
    )
    assert one == two == three != warpfit.train("corpus.txt", "--segment=99", "--seed=2")


def test_wide_windows_at_a_high_rate_stay_stable(release):
    args = "--tokenize words --window 15 --negative 20 --lr 0.05 --sample 0 --dim 32 --epochs 1"
    with gzip.open("/usr/share/dictd/gcide.dict.dz") as dictionary:
        text = dictionary.read(3_000_000).replace(b"\n", b" ")
    report = release.json("word2vec", "-", "-o", "v.bin", "--device=cpu", *args.split(), input=text)
    assert report["loss"][0] < 0.3


def test_a_terminal_gets_a_bar(release, text, save):
    ours, theirs = pty.openpty()
    args = ["word2vec", save("long.txt", text * 1000), "-o", "v.bin", "--sample=0", "--epochs=9999"]
    with subprocess.Popen([release.path, *args, "--device=cpu"], stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b" left" not in shown.partition(b"\repoch")[2]:
            shown += os.read(ours, 1000)
        process.kill()
    assert b"/9999 [#" in shown and b" words/s  loss " in shown


def test_quiet_is_quiet(warpfit, text):
    args = ["corpus.txt", "-o", "v.bin", "--sample=0", "--quiet"]
    assert warpfit.run("word2vec", *args).stderr == ""


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_queries(warpfit, save, device):
    vectors = save("v.txt", "a 1 0\nb 3 4\nc 0 2\n-d -1 0\n")
    nearest = warpfit.run("nearest", vectors, "-k2", "--device", device, "--", "a", "-d")
    assert nearest.stdout == "a\tb\t0.6000\na\tc\t0.0000\n-d\tc\t0.0000\n-d\tb\t-0.6000\n"
    answers = warpfit.json("analogy", vectors, "a", "b", "c", "--device", device)["answers"]
    assert answers == [{"word": "-d", "cosine": pytest.approx(0.4 / 3.4**0.5, abs=1e-6)}]


def test_an_unknown_word_is_named(warpfit, save):
    save("v.txt", ROYALS)
    warpfit.fails("nearest", "v.txt", "man", "pear", says='v.txt has no "pear"')
    warpfit.fails("analogy", "v.txt", "man", "king", "Woman", says='but has "woman"')


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("paris", ', but has "Paris"'),
        ("rome", ', but has "http://x/Rome"'),
        ("<http://x/Rome>", ', but has "http://x/Rome"'),
        ("ome", ""),
        ("", ""),
    ],
)
def test_a_key_that_may_be_meant_is_named(warpfit, save, typed, hint):
    save("v", "Paris 1 0\nhttp://x/Rome 0 1\nhttp://x/ 1 1\n")
    warpfit.fails("nearest", "v", typed, says=f'v has no "{typed}"{hint}\n')


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_analogies_ignore_case_and_unknown_words(warpfit, save, device):
    questions = ": royal\nMan King Woman Queen\nman king woman apple\nman king boy prince\n"
    args = ["eval", "analogy", save("v.txt", ROYALS), save("q.txt", questions), "--device", device]
    result = warpfit.json(*args)
    assert [result[key] for key in ("score", "coverage", "known", "items")] == [0.5, 2 / 3, 2, 3]
    assert (
        warpfit.run(*args, "--restrict=5").stdout == "accuracy 1.0000, coverage 0.3333 (1 of 3)\n"
    )


PAIRS = "man\tWoman\t8.5\nking\tqueen\t8.5\nman\tapple\t1\nman\tqueen\t9\nman\tpear\t2\n"


@pytest.mark.parametrize(
    "content",
    [
        PAIRS,
        "# a comment\nWord 1\tWord 2\tHuman (mean)\n\n" + PAIRS.replace("\n", "\r\n"),
        PAIRS.replace("\t", " "),
        PAIRS.replace("\t", ", ").replace("\n", ",,\n"),
        PAIRS.replace("\t", ";").replace(".", ",").encode("utf-16"),
        "".join('"' + line.replace("\t", '","') + '"\n' for line in PAIRS.splitlines()),
    ],
)
def test_similarity_is_spearman_with_ties(warpfit, save, content):
    result = warpfit.json("eval", "similarity", save("v.txt", ROYALS), save("pairs", content))
    assert result["score"] == pytest.approx(1.5 / (4.5 * 5) ** 0.5)  # Ranks 2.5 2.5 1 4; 3 4 1 2.
    assert result["coverage"] == 0.8


def test_skipped_pairs_are_counted_aloud(warpfit, save):
    pairs = save("pairs", "a\tb\tn/a\n" + PAIRS + "a\tb\t\n")
    messages = warpfit.run("eval", "similarity", save("v.txt", ROYALS), pairs).stderr
    assert "pairs: lines taken as a header, before the first pair: 1" in messages
    assert "pairs:7: not two words and a rating (1 skipped)" in messages


@pytest.mark.parametrize(
    ("task", "content", "says"),
    [
        ("similarity", "", "q: empty: no questions"),
        ("similarity", "a b c d\n", "q: no line is two words and a rating"),
        ("similarity", "x y 1\nman king 2\n", "q: too few to score: 1 of its 2"),
        ("similarity", "man queen 1\nman king 1\n", "all ratings, or all cosines, are equal"),
        ("similarity", b"man caf\xe9 1\n", 'q:1: "caf?" is not UTF-8'),
        ("analogy", ": s\na b c\n", "q:2: 3 words, but a question has 4"),
        ("analogy", "a b c d\n", "q: too few to score: 0 of its 1"),
    ],
)
def test_unusable_questions_are_named(warpfit, save, task, content, says):
    warpfit.fails("eval", task, save("v.txt", ROYALS), save("q", content), says=says)


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ("", "Usage: warpfit COMMAND"),
        ("train", 'there is no command "train"'),
        ("word2vec", "an argument is missing"),
        ("word2vec in", "name the output with -o"),
        ("word2vec in -o", "-o needs a value"),
        ("word2vec in -o out --size 5", "there is no option --size"),
        ("word2vec in -o out --epoch 5", "there is no option --epoch, but there is --epochs"),
        ("svm train in --label tags", "there is no option --label, but there is --labels\n"),
        ("word2vec in -o out --quiet=1", "--quiet takes no value"),
        ("word2vec in -o out --json=1", "--json takes no value"),
        ("word2vec in -o out -x", "there is no option -x"),
        ("word2vec in -o out --dim 2000000000", "dim is 2000000000, but its limits are 1 to 65536"),
        ("word2vec in -o out --window 0", "window is 0"),
        ("word2vec in -o out --epochs -1", "--epochs takes a whole number"),
        ("word2vec in -o out --lr 0,5", '--lr takes a number such as 0.5 or 1e-4, not "0,5"'),
        ("word2vec in -o out --sample nan", "--sample takes a number"),
        ("word2vec in -o out --memory lots", "--memory takes a size"),
        ("word2vec in -o out --method cbow", "--method takes original|shared|combined"),
        ("word2vec in -o out --device gpu", 'the device "gpu" is not auto, cpu, cuda or cuda:N'),
        ("word2vec in -o - --json", "cannot share standard output"),
        ("convert v - --json", "cannot share standard output"),
        ("tune g --labels l --grid --checkpoint -", "a checkpoint must be a file"),
        ("nearest v", "give either words or --all"),
        ("analogy v a b c d", '"d" is one argument too many'),
        ("eval quality v q", 'there is no evaluation "quality"'),
    ],
)
def test_wrong_usage_exits_with_2_before_any_work(warpfit, args, says):
    warpfit.fails(*args.split(), says=says, status=2)


def test_every_command_has_help(warpfit):
    listed = [
        line.split()[0] for line in warpfit.run("--help").stdout.splitlines() if line[:2] == "  "
    ]
    assert "word2vec" in listed
    for command in listed:
        assert warpfit.run(command, "--help").stdout.startswith(f"Usage: warpfit {command}")


def test_a_build_without_cuda_trains_and_never_pretends(cpu_only, text):
    assert cpu_only.train("corpus.txt").startswith(b"10 4\n")
    assert [device["id"] for device in cpu_only.json("devices")["devices"]] == ["cpu"]
    cpu_only.fails("word2vec", "corpus.txt", "-o", "v", "--device=cuda", says="built without CUDA")


def test_a_cuda_build_runs_without_a_gpu(release, text):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    why = release.json("devices", env=hidden)["why_no_gpu"]
    assert "built without" not in why
    release.fails("word2vec", "corpus.txt", "-o", "v", "--device=cuda", env=hidden, says=why)
