"""cooccur and glove: Stanford's files in and out, every pairing, and bad records."""

import gzip
import random
import struct
import xml.etree.ElementTree as ET
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

RECORD = np.dtype([("word", "<i4"), ("context", "<i4"), ("value", "<f8")])
OPTIMIZERS = ["adagrad", "adagrad-textbook", "adam"]
SCHEDULES = ["plain", "atomic", "rounds", "rotating", "alternating"]
COUNT = ["cooccur", "corpus.txt", "-o", "records", "--vocab-out", "vocab.txt"]
FROM_FILES = ["glove", "--records", "records", "--vocab", "vocab.txt", "-o", "out.txt"]
SMALL = ["--dim=6", "--threads=1", "--device=cpu", "--epochs=3"]


def count_naively(text, words, window):
    ids = {word: index for index, word in enumerate(words, 1)}
    sums = defaultdict(float)
    for line in text.splitlines():
        known = [ids[word] for word in line.split() if word in ids]
        for at, word in enumerate(known):
            for distance in range(1, min(window, at) + 1):
                sums[word, known[at - distance]] += 1 / distance
                sums[known[at - distance], word] += 1 / distance
    return sorted(sums.items())


def test_a_worked_example(warpfit, save):
    save("corpus.txt", "b a rare b\né a\né")
    assert warpfit.json(*COUNT, "--min-count=2")["records"] == 5
    assert Path("vocab.txt").read_text() == "é 2\na 2\nb 2\n"  # Ties go by signed bytes.
    expected = [(1, 2, 1), (2, 1, 1), (2, 3, 2), (3, 2, 2), (3, 3, 1)]
    assert np.fromfile("records", RECORD).tolist() == expected


@pytest.mark.parametrize(("window", "n_words"), [(1, 30), (15, 300), (40, 30), (2, 10**9)])
def test_records_are_the_naive_count_at_any_memory(warpfit, save, window, n_words):
    rng = random.Random(1)
    text = "".join(
        f"w{int(n_words ** rng.random())}" + rng.choice(" " * 50 + "\n") for _ in range(20000)
    )
    save("corpus.txt", text)
    options = [*COUNT, "--window", window, "--min-count=1"]
    warpfit.run(*options)
    vocabulary = [line.split() for line in Path("vocab.txt").read_text().splitlines()]
    assert {word: int(count) for word, count in vocabulary} == Counter(text.split())

    records = np.fromfile("records", RECORD)
    expected = count_naively(text, [word for word, _ in vocabulary], window)
    assert records[["word", "context"]].tolist() == [pair for pair, _ in expected]
    np.testing.assert_allclose(records["value"], [value for _, value in expected], rtol=1e-8)
    warpfit.run(*options, "--memory=100K", "--threads=3")
    assert Path("records").read_bytes() == records.tobytes()


@pytest.mark.parametrize("limit", ["--memory=1G", "--memory=100K", "--device-memory=200K"])
def test_a_gpu_counts_the_same_bytes(warpfit, save, limit):
    rng = random.Random(1)
    words = (f"w{int(80 ** rng.random())}" + rng.choice(" " * 9 + "\n") for _ in range(4000))
    save("corpus.txt", "".join(words))
    warpfit.run(*COUNT, "--window=3", "--device=cpu")
    expected = Path("records").read_bytes()
    notes = warpfit.run(*COUNT, "--window=3", "--device=cuda", limit).stderr
    assert "device cuda:0" in notes and "on the CPU" not in notes
    assert Path("records").read_bytes() == expected


def test_a_gpu_with_no_room_to_count_leaves_it_to_the_cpu(warpfit, text):
    warpfit.run(*COUNT, "--device=cpu")
    expected = Path("records").read_bytes()
    notes = warpfit.run(*COUNT, "--device=cuda", "--device-memory=20K").stderr
    assert "too little memory to count in: counting on the CPU" in notes
    assert Path("records").read_bytes() == expected


def test_text_files_and_a_memory_limit_give_the_same_vectors(warpfit, text, save):
    warpfit.run("glove", "corpus.txt", "-o", "direct.txt", *SMALL)
    warpfit.run(*COUNT)
    save("records", gzip.compress(Path("records").read_bytes()))
    save(
        "vocab.txt",
        Path("vocab.txt").read_text().replace("\n", "\r\n").encode("utf-8-sig") + b"\r\n",
    )
    for limit in ([], ["--memory=1K"]):
        warpfit.run(*FROM_FILES, *SMALL, *limit)
        assert Path("out.txt").read_bytes() == Path("direct.txt").read_bytes()


def test_shuffled_records_train_as_well(warpfit, text):
    warpfit.run(*COUNT)
    in_order = warpfit.json(*FROM_FILES, *SMALL, "--epochs=50")
    np.random.default_rng(1).permutation(np.fromfile("records", RECORD)).tofile("records")
    shuffled = warpfit.json(*FROM_FILES, *SMALL, "--epochs=50")
    assert shuffled["records"] == in_order["records"] == 50
    assert shuffled["loss"][-1] < shuffled["loss"][0] / 100


def test_the_three_outputs_are_of_one_model(warpfit, text):
    def train(output, dim):
        warpfit.run("glove", "corpus.txt", "-o", "v.npy", *SMALL, "--output", output, "--dim", dim)
        return np.load("v.npy")

    word, context = np.hsplit(train("concat", 12), 2)
    assert np.array_equal(train("word", 6), word)
    assert np.array_equal(train("sum", 6), word + context)


@pytest.fixture(scope="module")
def real_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("glove") / "dictionary.txt"
    with gzip.open("/usr/share/dictd/gcide.dict.dz") as dictionary:
        path.write_bytes(dictionary.read(3_000_000))
    return path


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_every_pairing_lowers_the_loss_on_real_text(release, real_text, optimizer, schedule):
    args = f"--tokenize=words --x-max=10 --epochs=5 --optimizer={optimizer} --schedule={schedule}"
    loss = release.json("glove", real_text, "-o", "v.bin", "--device=cpu", *args.split())["loss"]
    assert loss == sorted(loss, reverse=True) and loss[-1] < 0.8 * loss[0]


@pytest.mark.parametrize("schedule", ["plain", "atomic"])
def test_a_gpu_refuses_unbounded_steps_in_a_race(warpfit, text, schedule):
    args = [
        "glove",
        "corpus.txt",
        "-o",
        "v",
        "--device=cuda",
        "--in-flight=64",
        "--schedule",
        schedule,
    ]
    warpfit.fails(*args, status=2, says="nothing bounds its steps")
    for kernel in ([], ["--thread-per-record"]):
        loss = warpfit.json(*args, "--optimizer=adagrad-textbook", "--dim=6", *kernel)["loss"]
        assert loss[-1] < loss[0]


def pack(*records):
    return b"".join(struct.pack("<iid", *record) for record in [(1, 2, 1.0), *records])


@pytest.mark.parametrize(
    ("records", "vocabulary", "says"),
    [
        (
            pack((3, 1, 1)),
            "a 2\nb 1\n",
            "records: record 2: the id is 3, but the vocabulary has 1 to 2",
        ),
        (pack((1, 0, 1)), "a 2\nb 1\n", "record 2: the id is 0"),
        (pack((1, -7, 1)), "a 2\nb 1\n", "record 2: the id is -7"),
        (pack((1, 1, 0)), "a 2\nb 1\n", "record 2: the value is 0, but must be positive"),
        (pack((1, 1, -1)), "a 2\nb 1\n", "record 2: the value is -1"),
        (pack((1, 1, float("nan"))), "a 2\nb 1\n", "record 2: the value is nan"),
        (pack((1, 1, float("inf"))), "a 2\nb 1\n", "record 2: the value is inf"),
        (
            pack(*[(1, 1, 1)] * 5000)[:-3],
            "a 2\nb 1\n",
            "record 5001 is cut off: it has 13 of its 16",
        ),
        (b"", "a 2\nb 1\n", "records: empty: no records"),
        (pack(), "", "vocab.txt: empty: no words"),
        (pack(), "a 2\nb\n", "vocab.txt:2: not a word and its count"),
        (pack(), "a 2\n\nb 1\n", "vocab.txt:2: not a word and its count"),
        (pack(), "a 2\na 1\n", 'vocab.txt:2: "a" is also on line 1'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_records_are_named(warpfit, save, records, vocabulary, says):
    save("records", records)
    save("vocab.txt", vocabulary)
    save("out.txt", "old")
    warpfit.fails(*FROM_FILES, says=says)


@pytest.mark.parametrize(
    "how", ["--lr=1e30", "--lr=1e30 --optimizer=adam", "--lr=100", "--lr=100 --optimizer=adam"]
)
def test_divergence_gives_advice_and_saves_nothing(warpfit, text, save, how):
    save("out.txt", "old")
    warpfit.fails(
        "glove", "corpus.txt", "-o", "out.txt", *how.split(), says="try a lower learning rate"
    )


def test_failed_counting_leaves_both_old_files(warpfit, save):
    save("corpus.txt", "a\n" * 9)
    save("records", "old")
    save("vocab.txt", "old")
    warpfit.fails(*COUNT, says="no line keeps two words together")
    warpfit.fails("glove", "corpus.txt", "-o", "v", says="no line keeps two words together")
    warpfit.fails(*COUNT, "--vocab-out", "corpus.txt", says="would replace the input")
    warpfit.fails(*FROM_FILES, "-o", "vocab.txt", says="would replace the input")


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ("glove -o v", "give either a corpus, or both --records and --vocab"),
        ("glove -o v --records r", "give either a corpus"),
        ("glove in -o v --records r --vocab w", "give either a corpus"),
        ("glove in -o v --output concat --dim 7", "concat needs two equal halves"),
        ("glove in -o v --dim 2001", "its limits are 1 to 2000"),
        ("glove in -o v --plot ./v", "two outputs are both ./v"),
        ("cooccur in -o r", "name the vocabulary with --vocab-out"),
        ("cooccur in -o r --vocab-out w --window 0", "window is 0"),
    ],
)
def test_wrong_usage(warpfit, args, says):
    warpfit.fails(*args.split(), says=says, status=2)


@pytest.mark.parametrize("command", ["glove", "word2vec"])
@pytest.mark.parametrize("epochs", [1, 7])
def test_the_plot_draws_each_loss_and_keeps_text_as_text(warpfit, text, command, epochs):
    name = '<b>&a"b.txt'
    loss = warpfit.json(command, "corpus.txt", "-o", name, "--plot=p.svg", "--epochs", epochs)[
        "loss"
    ]
    svg = ET.parse("p.svg").getroot()
    assert any(label.text.endswith(name) for label in svg.findall("{*}text"))
    heights = [-int(point.split(",")[1]) for point in svg.find("{*}polyline").get("points").split()]
    assert len(heights) == epochs
    in_order_of_loss = [height for _, height in sorted(zip(loss, heights, strict=True))]
    assert in_order_of_loss == sorted(heights)
