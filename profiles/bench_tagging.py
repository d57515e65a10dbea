"""warpfit svm on many labels beside Omikuji, on word pairs beside two peers, and as a server."""

import gzip
import json
import pickle
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from harness import WARPFIT, Targets, data_folder, measure, measure_apart, print_table, run_parts
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

OPTIONS = ["--threads=2", "--device=cpu", "--quiet"]
WORDS: dict[str, Any] = {"sublinear_tf": True, "token_pattern": r"[^\W_]+"}
RANKS = (1, 3, 5)
N_LABELS, N_FEATURES, N_ROWS = 100_000, 500_000, 100_000


def unpack(folder: Path, name: str) -> tuple[Path, Path]:
    for part in ("train", "test"):
        packed = data_folder() / f"classify/{name}.{part}.txt.gz"
        (folder / part).write_bytes(gzip.decompress(packed.read_bytes()))
    return folder / "train", folder / "test"


def read_documents(path: Path) -> tuple[list[list[str]], list[str]]:
    lines = [line.split() for line in path.read_text().split("\n") if line]
    labels = [[word for word in line if word.startswith("__label__")] for line in lines]
    return labels, [" ".join(line[len(own) :]) for line, own in zip(lines, labels, strict=True)]


def run_warpfit(train: Path, test: Path, *flags: str) -> dict[str, float]:
    model = train.with_name("model")
    cost = measure_apart([WARPFIT, "svm", "train", train, "-o", model, *flags, *OPTIONS])
    tested = measure([WARPFIT, "svm", "test", model, test, "--json", *OPTIONS])
    return {
        "train": cost.seconds,
        "peak": cost.peak_mb,
        "size": model.stat().st_size / 1e6,
        "predict": tested.seconds,
        **{f"P@{k}": json.loads(tested.output)[f"precision_at_{k}"] for k in RANKS},
    }


def run_omikuji(train: Path, test: Path) -> dict[str, float]:
    """It is given the features ready made, so its time leaves out what ours spends on text."""
    (labels, texts), (truth, tests) = read_documents(train), read_documents(test)
    words, marks = TfidfVectorizer(**WORDS), MultiLabelBinarizer(sparse_output=True)
    x, y = words.fit_transform(texts).sorted_indices(), marks.fit_transform(labels)
    features, saved = train.with_name("features"), train.with_name("omikuji")
    with features.open("w") as file:
        print(*x.shape, y.shape[1], file=file)
        for row, own in zip(x, y, strict=True):
            fields = (f"{i}:{value:.6g}" for i, value in zip(row.indices, row.data, strict=True))
            print(",".join(map(str, sorted(own.indices))), *fields, file=file)
    script = "import omikuji, sys; omikuji.Model.train_on_data(sys.argv[1], n_threads=2)"
    cost = measure_apart([sys.executable, "-c", f"{script}.save(sys.argv[2])", features, saved])

    predicting = (
        "import omikuji, pickle, sys; model = omikuji.Model.load(sys.argv[1]);"
        "rows = pickle.load(open(sys.argv[2], 'rb'));"
        "pickle.dump([model.predict(row, top_k=5) for row in rows], open(sys.argv[2], 'wb'))"
    )
    rows = [
        list(zip(r.indices.tolist(), r.data.tolist(), strict=True)) for r in words.transform(tests)
    ]
    features.write_bytes(pickle.dumps(rows))
    seconds = measure([sys.executable, "-c", predicting, saved, features]).seconds
    hits = [
        [marks.classes_[label] in own for label, _ in best]
        for best, own in zip(pickle.loads(features.read_bytes()), truth, strict=True)
    ]
    return {
        "train": cost.seconds,
        "peak": cost.peak_mb,
        "size": sum(path.stat().st_size for path in saved.iterdir()) / 1e6,
        "predict": seconds,
        **{f"P@{k}": statistics.mean(sum(row[:k]) / k for row in hits) for k in RANKS},
    }


def print_runs(title: str, runs: dict[str, dict[str, float]]) -> None:
    formats = {"train": ".1f", "peak": ".0f", "size": ".0f", "predict": ".1f"}
    print_table(
        [title, "train, s", "peak MB", "model, MB", "predict, s", *(f"P@{k}" for k in RANKS)],
        [
            [name, *(format(value, formats.get(key, ".4f")) for key, value in run.items())]
            for name, run in runs.items()
        ],
    )


def mesh(folder: Path) -> Targets:
    files = unpack(folder, "medline-mesh")
    ours, theirs = run_warpfit(*files), run_omikuji(*files)
    whole = run_warpfit(*files, "--no-prune")
    print_runs("MeSH", {"warpfit": ours, "`--no-prune`": whole, "Omikuji": theirs})
    print(f"warpfit trains {theirs['train'] / ours['train']:.1f}x as fast as Omikuji.\n")
    least = {"P@1": 0.890, "P@3": 0.746, "P@5": 0.641}
    return {
        "MeSH: P@1, P@3, P@5 at least 0.890, 0.746, 0.641": all(ours[k] >= least[k] for k in least),
        "MeSH: a model of 80 MB, made in 600 MB": ours["size"] <= 80 and ours["peak"] <= 600,
        "MeSH: 3x Omikuji": theirs["train"] >= 3 * ours["train"],
    }


def generate(path: Path, n_rows: int, seed: int) -> Path:
    """A row has three labels, three of the five features of each, and 20 of Zipf's noise."""
    rng = np.random.default_rng(seed)
    labels = np.c_[
        rng.permutation(N_LABELS)[:n_rows], (N_LABELS ** rng.random((n_rows, 2))).astype(int)
    ]
    own = 5 * labels.repeat(3, axis=1) + rng.integers(5, size=(n_rows, 9))
    noise = (N_FEATURES ** rng.random((n_rows, 20))).astype(int) * 7919 % N_FEATURES
    with path.open("w") as file:
        for tags, columns in zip(labels.tolist(), np.c_[own, noise].tolist(), strict=True):
            print(",".join(map(str, set(tags))), *(f"{i + 1}:1" for i in set(columns)), file=file)
    return path


def generated(folder: Path) -> Targets:
    files = generate(folder / "train", N_ROWS, 1), generate(folder / "test", N_ROWS // 10, 2)
    print_runs("100,000 labels", {"warpfit": run_warpfit(*files, "--features=tfidf")})
    return {}


def run_scikit_learn(train: Path, test: Path) -> tuple[float, float]:
    began = time.perf_counter()
    labels, texts = read_documents(train)
    words = TfidfVectorizer(ngram_range=(1, 2), **WORDS)
    model = LinearSVC(tol=0.1, dual=True).fit(words.fit_transform(texts), np.ravel(labels))
    seconds = time.perf_counter() - began
    labels, texts = read_documents(test)
    return seconds, model.score(words.transform(texts), np.ravel(labels))


def run_fasttext(train: Path, test: Path, epochs: int, rate: float) -> tuple[float, float]:
    """It only splits at spaces, so it is given the words in lower case and without punctuation."""
    split = TfidfVectorizer(**WORDS).build_analyzer()
    for path in (train, test):
        documents = zip(*read_documents(path), strict=True)
        lines = [" ".join([*labels, *split(text)]) + "\n" for labels, text in documents]
        random.Random(1).shuffle(lines)
        path.with_suffix(".words").write_text("".join(lines))
    model = train.with_name("fasttext")
    flags = f"-wordNgrams 2 -thread 2 -verbose 0 -epoch {epochs} -lr {rate}".split()
    files: list[str | Path] = ["-input", train.with_suffix(".words"), "-output", model]
    seconds = measure(["fasttext", "supervised", *files, *flags]).seconds
    said = measure(["fasttext", "test", model.with_suffix(".bin"), test.with_suffix(".words")])
    return seconds, float(said.output.split()[3])


def pairs(folder: Path) -> Targets:
    files = unpack(folder, "20news")
    run = run_warpfit(*files, "--ngrams=2")
    ours, theirs = (run["train"], run["P@1"]), run_scikit_learn(*files)
    runs = {
        "warpfit": ours,
        "scikit-learn": theirs,
        "fastText": run_fasttext(*files, 5, 0.1),
        "fastText, `-epoch 25 -lr 1`": run_fasttext(*files, 25, 1),
    }
    print_table(
        ["20 Newsgroups, word pairs", "train, s", "against warpfit's", "accuracy"],
        [[name, f"{s:.1f}", f"{s / ours[0]:.1f}x", f"{a:.4f}"] for name, (s, a) in runs.items()],
    )
    return {
        "word pairs: within 0.003 of scikit-learn": ours[1] >= theirs[1] - 0.003,
        "word pairs: the soonest": ours == min(runs.values()),
    }


def pipe(folder: Path) -> Targets:
    train, test = unpack(folder, "reuters90")
    measure([WARPFIT, "svm", "train", train, "-o", folder / "model", *OPTIONS])
    command: list[str | Path] = [WARPFIT, "svm", "predict", folder / "model", "-", *OPTIONS]
    times = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        for text in read_documents(test)[1]:
            began = time.perf_counter()
            server.stdin.write(f"{text}\n".encode())
            server.stdin.flush()
            server.stdout.readline()
            times.append(1e3 * (time.perf_counter() - began))
    figures = np.median(times), np.mean(times[1:]), np.percentile(times, 99)
    print_table(
        ["Through an open pipe", "median, ms", "mean", "99th percentile"],
        [["A document of Reuters", *(f"{ms:.3f}" for ms in figures)]],
    )
    return {"a document through a pipe in 0.2 ms": bool(figures[1] <= 0.2)}


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        return run_parts([mesh, pairs, generated, pipe], Path(name))


if __name__ == "__main__":
    sys.exit(main())
