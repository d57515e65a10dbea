"""warpfit svm against LIBLINEAR and SciPy: quality, training, scoring and memory.

Usage: [DEVICE=cuda] build/venv/bin/python profiles/bench_svm.py [PART...]

It needs liblinear-train and liblinear-predict. Times are the best of a few runs.
"""

import gzip
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from harness import WARPFIT, Targets, data_folder, measure, measure_apart, print_table, run_parts
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

DEVICE = os.environ.get("DEVICE", "cpu")
OPTIONS = ["--threads=2", f"--device={DEVICE}", "--quiet"]
KERNELS = ["tiles", "per-label", *(["per-pair", "cusparse"] if DEVICE != "cpu" else [])]

# The shape of Sasaki and Hasegawa's experiment. Its documents and weights here are generated.
N_DOCUMENTS, N_LABELS, N_FEATURES, N_PER_DOCUMENT = 8252, 63, 11496, 300

Floats = NDArray[np.floating[Any]]


def svm(*args: str | Path) -> Any:
    return json.loads(measure([WARPFIT, "svm", *args, *OPTIONS, "--json"]).output)


def best_time(command: Sequence[str | Path], n_runs: int = 5) -> float:
    return min(measure(command).seconds for _ in range(n_runs))


def timed(work: Callable[..., object], *args: object) -> float:
    began = time.perf_counter()
    work(*args)
    return time.perf_counter() - began


def quality(folder: Path) -> Targets:
    rows = []
    f1: dict[str, float] = {}
    for name, kind in [("reuters90", "txt"), ("ohsumed23-single", "txt"), ("bibtex", "libsvm")]:
        train, test = (data_folder() / f"classify/{name}.{n}.{kind}.gz" for n in ("train", "test"))
        for flags in ([], ["--tune-thresholds"]):
            seconds = svm("train", train, "-o", folder / "model", *flags)["seconds"]["total"]
            result = svm("test", folder / "model", test)
            f1.setdefault(name, result["micro_f1"])
            scores = [f"{result[key]:.4f}" for key in ("micro_f1", "macro_f1", "precision_at_1")]
            rows.append([name, " ".join(flags) or "defaults", *scores, f"{seconds:.2f}"])
    print_table(["Data", "Options", "Micro-F1", "Macro-F1", "P@1", "File to model, s"], rows)
    return {
        "Reuters-90 micro-F1 at least 0.875": f1["reuters90"] >= 0.875,
        "OHSUMED micro-F1 at least 0.68": f1["ohsumed23-single"] >= 0.68,
    }


def reuters_features() -> tuple[Any, Any]:
    with gzip.open(data_folder() / "classify/reuters90.train.txt.gz", "rt") as file:
        lines = [line.split() for line in file]
    labels = [[word for word in line if word.startswith("__label__")] for line in lines]
    texts = [" ".join(line[len(own) :]) for line, own in zip(lines, labels, strict=True)]
    x = TfidfVectorizer(sublinear_tf=True, token_pattern=r"[^\W_]+").fit_transform(texts)
    x.data = x.data.round(7)
    return x.sorted_indices(), MultiLabelBinarizer().fit_transform(labels)


def as_fields(x: Any) -> list[str]:
    pairs = (zip(row.indices + 1, row.data, strict=True) for row in x)
    return [" ".join(f"{index}:{value:.7g}" for index, value in row) for row in pairs]


def write_rows(path: Path, labels: Sequence[object], fields: Sequence[str]) -> Path:
    path.write_text("".join(f"{a} {b}\n" for a, b in zip(labels, fields, strict=True)))
    return path


def read_weights(path: Path) -> Floats:
    """Of a LIBLINEAR model: a column for each score, with the bias last."""
    return np.loadtxt(path, skiprows=6, ndmin=2)


def objectives(x: Any, y: Any, weights: Floats, loss: str) -> Floats:
    margins = (2 * y - 1) * (x @ weights[:-1] + weights[-1])
    slack = np.maximum(0, 1 - margins)
    losses = {"squared-hinge": slack**2, "hinge": slack, "logistic": np.logaddexp(0, -margins)}
    return np.asarray((weights**2).sum(axis=0) / 2 + losses[loss].sum(axis=0))


def peers_for(loss: str) -> list[Any]:
    """LIBLINEAR's solvers, each with its command's default tolerance. The fastest counts."""
    if loss != "logistic":
        return [LinearSVC(loss=loss.replace("-", "_"), dual=True, tol=0.1)]
    return [
        LogisticRegression(solver="liblinear", dual=is_dual, tol=tolerance)
        for is_dual, tolerance in ((True, 0.1), (False, 0.01))
    ]


def training(folder: Path) -> Targets:
    x, y = reuters_features()
    fields = as_fields(x)
    labels = [",".join(map(str, np.flatnonzero(row))) for row in y]
    multi, ours, theirs = write_rows(folder / "all", labels, fields), folder / "a", folder / "b"
    rows, targets = [], {}
    for loss, solver, excess in [
        ("squared-hinge", "1", 1),
        ("hinge", "3", 1),
        ("logistic", "7", 0.5),
    ]:
        runs = [svm("train", multi, "-o", ours, "--loss", loss)["seconds"] for _ in range(5)]
        train, total = (min(run[stage] for run in runs) for stage in ("train", "total"))
        measure([WARPFIT, "svm", "convert", ours, theirs, "--to=liblinear"])
        our_objectives = objectives(x, y, read_weights(theirs), loss)

        peer_train = min(sum(timed(peer.fit, x, own) for own in y.T) for peer in peers_for(loss))
        columns, peer_total = [], 0.0
        for own in y.T:
            one = write_rows(folder / "one", 2 * own - 1, fields)
            command: list[str | Path] = ["liblinear-train", "-q", "-s", solver, "-B", "1"]
            peer_total += measure([*command, one, theirs]).seconds
            columns.append(read_weights(theirs))
        ratios = our_objectives / objectives(x, y, np.hstack(columns), loss)

        times = [f"{seconds:.2f}" for seconds in (train, peer_train, total, peer_total)]
        rows.append(
            [
                loss,
                *times,
                f"{peer_train / train:.1f}x",
                f"{ratios.min():.4f} to {ratios.max():.4f}",
            ]
        )
        targets[f"{loss}: no objective is {excess}% above LIBLINEAR's"] = (
            ratios.max() <= 1 + excess / 100
        )
        targets[f"{loss}: 4x LIBLINEAR, without reading"] = peer_train >= 4 * train
    print(
        "Reuters-90 as tf-idf. LIBLINEAR has one thread; without reading, it is scikit-learn's.\n"
    )
    header = ["Loss", "Train, s", "LIBLINEAR", "With files, s", "LIBLINEAR", "Speed-up of training"]
    print_table([*header, "Objective / LIBLINEAR's, by label"], rows)
    return targets


def generate_documents(folder: Path) -> tuple[Any, Path]:
    rng = np.random.default_rng(1)
    rows = [np.sort(rng.choice(N_FEATURES, N_PER_DOCUMENT, False)) for _ in range(N_DOCUMENTS)]
    starts = np.arange(N_DOCUMENTS + 1) * N_PER_DOCUMENT
    x = scipy.sparse.csr_matrix((np.ones(starts[-1], "f4"), np.concatenate(rows), starts))
    fields = [":1 ".join(map(str, row + 1)) + ":1" for row in rows]
    return x, write_rows(folder / "documents", [1] * N_DOCUMENTS, fields)


def write_model(path: Path, lines: Sequence[str], n_labels: int) -> Path:
    """Writes LIBLINEAR's format, and ours beside it. Returns ours."""
    labels = " ".join(map(str, range(n_labels)))
    with path.open("w") as file:
        print("solver_type L2R_L2LOSS_SVC_DUAL", f"nr_class {n_labels}", sep="\n", file=file)
        print(f"label {labels}", f"nr_feature {N_FEATURES}", "bias 1", "w", sep="\n", file=file)
        print(*lines, sep=" \n", end=" \n", file=file)
    measure([WARPFIT, "svm", "convert", path, path.with_suffix(".svm")])
    return path.with_suffix(".svm")


def stages(model: Path, documents: Path, kernel: str, n_runs: int) -> dict[str, float]:
    runs = [svm("predict", model, documents, "--kernel", kernel)["seconds"] for _ in range(n_runs)]
    return {stage: min(run[stage] for run in runs) for stage in runs[0]}


def report_scoring(folder: Path, x: Any, documents: Path) -> Targets:
    weights = np.random.default_rng(2).normal(0, 0.1, (N_FEATURES + 1, N_LABELS))
    theirs = folder / "paper.txt"
    ours = write_model(theirs, [" ".join(f"{w:.17g}" for w in row) for row in weights], N_LABELS)
    by_kernel = {kernel: stages(ours, documents, kernel, 5) for kernel in KERNELS}
    names = ["score", "read", "load_model", "upload_model", "copy", "start", "total"]
    print("The paper's shape, generated; milliseconds.\n")
    print_table(
        ["Kernel", "Classify", "Load inputs", "Load weights", "Upload", "Copy", "Start", "Total"],
        [[kernel, *(f"{1e3 * run[n]:.1f}" for n in names)] for kernel, run in by_kernel.items()],
    )

    dense = weights[:-1].astype("f4")
    product = min(timed(x.dot, dense) for _ in range(5))
    peer = best_time(["liblinear-predict", "-q", documents, theirs, folder / "labels"], 3)
    predict: list[str | Path] = [WARPFIT, "svm", "predict", *OPTIONS]
    pairs = {
        "Scoring, against SciPy in float32": (by_kernel["tiles"]["score"], product),
        "File to labels, against LIBLINEAR": (best_time([*predict, ours, documents], 9), peer),
        "The same, from LIBLINEAR's own model": (best_time([*predict, theirs, documents]), peer),
    }
    print_table(
        ["Work", "warpfit, ms", "Peer, ms", "Speed-up"],
        [[k, f"{1e3 * a:.1f}", f"{1e3 * b:.1f}", f"{b / a:.1f}x"] for k, (a, b) in pairs.items()],
    )
    speedups = [b / a for a, b in pairs.values()]
    labels = measure([*predict, theirs, documents]).output
    return {
        "scoring is at least 3x SciPy's": speedups[0] >= 3,
        "file to labels is at least 10x LIBLINEAR's": speedups[1] >= 10,
        "an imported model gives LIBLINEAR's labels": labels == (folder / "labels").read_text(),
    }


def report_label_counts(folder: Path, x: Any, documents: Path) -> None:
    rows = []
    for n_labels in (1, 16, 63, 256, 1000, 4000, 11443):
        weights = np.random.default_rng(3).integers(-4, 5, (64, n_labels))  # Rows repeat.
        lines = [" ".join(map(str, row)) for row in weights]
        model = write_model(
            folder / "many.txt", [lines[i % 64] for i in range(N_FEATURES + 1)], n_labels
        )
        is_quick = n_labels <= 1000
        ours = [
            f"{1e3 * stages(model, documents, kernel, 3 if is_quick else 1)['score']:.1f}"
            for kernel in KERNELS
            if is_quick or kernel == "tiles" or DEVICE != "cpu"
        ]
        dense = np.resize(weights.astype("f4"), (N_FEATURES, n_labels))
        peer = timed(x.dot, dense)
        rows.append(
            [f"{n_labels:,}", f"{1e3 * peer:.1f}", *ours, *["not run"] * (len(KERNELS) - len(ours))]
        )
    print("Scoring against the number of labels, generated; milliseconds.\n")
    print_table(["Labels", "SciPy", *KERNELS], rows)


def report_memory(folder: Path) -> Targets:
    """The documents are the starts of 1,000 of Reuters', over and over."""
    train, test = (data_folder() / f"classify/reuters90.{n}.txt.gz" for n in ("train", "test"))
    svm("train", train, "-o", folder / "model")
    with gzip.open(test, "rt") as file:
        thousand = "".join(file.readline()[:200].rstrip() + "\n" for _ in range(1000))
    peaks = {}
    for n_thousands in (100, 1000):
        (folder / "many").write_text(thousand * n_thousands)
        command: list[str | Path] = [WARPFIT, "svm", "predict", folder / "model", folder / "many"]
        peaks[n_thousands] = measure_apart([*command, *OPTIONS]).peak_mb
    print_table(
        ["Documents", "Peak, MB"], [[f"{1000 * n:,}", f"{mb:.1f}"] for n, mb in peaks.items()]
    )
    return {"1M documents peak within 10% of 100,000": peaks[1000] <= 1.1 * peaks[100]}


def paper(folder: Path) -> Targets:
    x, documents = generate_documents(folder)
    targets = report_scoring(folder, x, documents)
    report_label_counts(folder, x, documents)
    return targets | report_memory(folder)


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        return run_parts([training, quality, paper], Path(name))


if __name__ == "__main__":
    sys.exit(main())
