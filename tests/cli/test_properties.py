"""Laws that hold for any input, tried on some that is drawn from fixed seeds."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.parametrize("seed", range(4))

PICTURES = {" ": "␠", "\t": "␉", "\n": "␊", "\r": "␍"}
LETTERS = [*PICTURES, *PICTURES.values(), *'␛\x1b\0\ufeff\xa0"\\%#,.-1eaé猫😀']
ESCAPES = str.maketrans(PICTURES | {c: "␛" + c for c in [*PICTURES.values(), "␛"]})


def odd_keys(rng, n):
    """In no order. Some start with what a reader might take for a byte-order mark."""
    keys = ["".join(rng.choices(LETTERS, k=rng.randint(1, 6))) for _ in range(n)]
    return list(dict.fromkeys([rng.choice(["\ufeffa", "1"]), *keys]))


def zipf_lines(rng, n_lines):
    def line():
        return " ".join(f"w{int(300 ** rng.random())}" for _ in range(rng.randint(2, 30)))

    return [line() for _ in range(n_lines)]


def printed(program, *args):
    program.last = program.run(*args, "-o", "out")
    return Path("out").read_bytes()


def test_vectors_survive_any_chain_of_formats(cpu_only, save, seed):
    rng = random.Random(seed)
    keys = odd_keys(rng, rng.randint(20, 200))
    bits = np.random.default_rng(seed).integers(0, 2**32, (len(keys), [1, 2, 7, 65][seed]), "u4")
    values = np.nan_to_num(bits.view("f4"))
    rows = (
        key.translate(ESCAPES).encode() + b" " + row.tobytes() + b"\n"
        for key, row in zip(keys, values, strict=True)
    )
    first = name = save("first", b"%d %d\n" % values.shape + b"".join(rows))
    for ending in rng.sample(["txt", "bin", "npy", "txt.gz", "bin.gz", "npy.gz"], 6):
        cpu_only.run("convert", name, name := f"v.{ending}")
    cpu_only.run("convert", name, "last.bin")
    assert Path("last.bin").read_bytes() == first.read_bytes()


def test_an_escaped_key_is_the_key(cpu_only, save, seed):
    keys = odd_keys(random.Random(seed), 100)
    save("v", f"{len(keys)} 1\n" + "".join(f"{key.translate(ESCAPES)} 1\n" for key in keys))
    results = cpu_only.json("nearest", "v", "--all", "-k1")["results"]
    assert [result["word"] for result in results] == keys


def test_records_in_files_train_as_they_do_in_memory(cpu_only, save, seed):
    rng = random.Random(seed)
    words = [key for key in odd_keys(rng, 80) if not set(key) & set(PICTURES)]
    save("text", "a " + " ".join(rng.choices(words, k=600) + words[:1] * 99))
    counting = ["text", "--min-count=1", f"--window={rng.randint(1, 9)}"]
    training = ["--dim=3", "--epochs=2", "--threads=1"]
    cpu_only.run("cooccur", *counting, "-o", "r", "--vocab-out=w")
    from_files = printed(cpu_only, "glove", "--records=r", "--vocab=w", *training)
    assert from_files == printed(cpu_only, "glove", *counting, *training)


def test_a_graphs_keys_survive_its_vocabulary(cpu_only, save, seed):
    keys = odd_keys(random.Random(seed), 30)
    literals = [json.dumps(key, ensure_ascii=False) for key in keys]
    save("g.nt", "".join(f"<x:s> <x:p> {literal} .\n" for literal in literals))
    cpu_only.run("graph", "g.nt", "--literals", "--records-out=r", "--vocab-out=w")
    printed(cpu_only, "glove", "--records=r", "--vocab=w", "--dim=2", "--epochs=1")
    results = cpu_only.json("nearest", "out", "--all", "-k1")["results"]
    assert {result["word"] for result in results} == {"x:s", "x:p", *(f'"{key}"' for key in keys)}


def test_an_svm_survives_both_formats(cpu_only, save, seed):
    rng = random.Random(seed)
    indices = rng.sample(range(1, [20, 20, 9000, 9000][seed]), 15)

    def row(label):
        return f"{label} " + " ".join(f"{i}:{rng.gauss(0, 1)}" for i in rng.sample(indices, 5))

    save("data", "".join(row(i % [2, 3, 5, 17][seed] - 1) + "\n" for i in range(60)))
    model = printed(cpu_only, "svm", "train", "data")
    cpu_only.run("svm", "convert", "out", "copy.gz")
    cpu_only.run("svm", "convert", "copy.gz", "copy")
    assert Path("copy").read_bytes() == model
    cpu_only.run("svm", "convert", "out", "theirs", "--to=liblinear")
    ours, theirs = (
        cpu_only.run("svm", "predict", name, "data", "--top=1", "--scores").stdout
        for name in ("out", "theirs")
    )
    assert ours == theirs and ours.count("\n") == 60


def test_a_stored_regression_predicts_what_was_fitted(cpu_only, seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(rng.normal(0, 10, seed + 2), 10 ** rng.uniform(-1, 2), (50, seed + 2))
    np.savetxt("t", table, delimiter=",")
    columns = ["--y=1", f"--x=2-{seed + 2}", f"--degree={4 - seed}"]
    fit = cpu_only.json("regress", "t", *columns, "-o", "m")
    y = cpu_only.json("regress", "predict", "m", "t")["predictions"]
    assert np.mean((y - table[:, 0]) ** 2) == pytest.approx(fit["mse"], rel=1e-4)


@pytest.mark.parametrize("command", [["word2vec", "--segment=500", "--sample=0"], ["glove"]])
def test_vectors_ignore_batches_and_memory(cpu_only, save, seed, command):
    rng = random.Random(seed)
    save("text", "\n".join(zipf_lines(rng, 1500)))
    run = [*command, "text", "--dim=4", "--epochs=2", "--deterministic", "--in-flight=16"]
    limits = [
        f"--memory={rng.randint(1, 64)}K",
        f"--device-memory={rng.randint(200, 260)}K",
        f"--pipeline={rng.choice(['split', 'ping-pong', 'serial'])}",
        f"--threads={rng.randint(1, 3)}",
    ]
    assert printed(cpu_only, *run) == printed(cpu_only, *run, *limits), limits
    assert "spilling" in cpu_only.last.stderr and "input streams" in cpu_only.last.stderr


def test_an_svm_ignores_how_its_documents_are_cut_up(cpu_only, save, seed):
    rng = random.Random(seed)
    lines = [f"__label__{len(line) % 3} {line}\n" for line in zipf_lines(rng, 1200)]
    cuts = [0, *sorted(rng.sample(range(1, len(lines)), 5)), len(lines)]
    for i in range(6):
        save(f"parts/{i}", "".join(lines[cuts[i] : cuts[i + 1]]))
    train = ["svm", "train", "--epochs=5"]
    model = printed(cpu_only, *train, save("whole", "".join(lines)), "--threads=1")
    assert printed(cpu_only, *train, "parts", "--threads=3") == model

    predict = ["svm", "predict", "out", "--scores"]
    limit = f"--device-memory={rng.randint(100, 300)}K"
    assert cpu_only.run(*predict, "parts", limit).stdout == cpu_only.run(*predict, "whole").stdout
