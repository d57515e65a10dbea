"""warpfit svm with many labels: working sets, pruning and sparse models."""

import gzip
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from test_svm import FIXTURES, all_scores, as_matrix, predict


def make_problem(n_rows, n_labels, n_features, seed=1):
    """A row has two labels, some features of each, and noise in which a few features abound."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(n_labels, size=(n_rows, 2))
    own = (labels.repeat(4, axis=1) * 7919 + rng.integers(12, size=(n_rows, 8))) % n_features
    noise = (n_features * rng.random((n_rows, 24)) ** 3).astype(int)

    def marks(columns, width):
        rows = np.arange(n_rows).repeat(columns.shape[1])
        ones = scipy.sparse.coo_array((np.ones(columns.size), (rows, columns.ravel())))
        ones.resize(n_rows, width)
        return scipy.sparse.csr_matrix(ones.tocsr().sign().toarray() if width < 999 else ones)

    return normalize(marks(np.c_[own, noise], n_features)), marks(labels, n_labels)


def save_problem(name, x, y):
    x.indices, x.indptr = x.indices.astype("i4"), x.indptr.astype("i4")
    dump_svmlight_file(x, y, name, zero_based=False, multilabel=True)


@pytest.mark.parametrize(
    ("loss", "cost"),
    [("squared-hinge", 1), ("squared-hinge", 0.05), ("squared-hinge", 30), ("hinge", 1)],
)
def test_working_sets_end_at_the_whole_problems_optimum(release, loss, cost):
    x, y = make_problem(6000, 300, 3000)
    save_problem("train", x, y)
    release.run("svm", "train", "train", "-om", "--loss", loss, "-c", cost)
    release.run("svm", "convert", "m", "ours", "--to=liblinear")
    ours = np.loadtxt("ours", skiprows=6)

    def objective(weights, signs):
        slack = np.maximum(0, 1 - signs * (x @ weights[:-1] + weights[-1]))
        return weights @ weights / 2 + cost * np.sum(slack if loss == "hinge" else slack**2)

    for label in range(0, 300, 30):
        signs = 2 * y[:, label].toarray().ravel() - 1
        peer = LinearSVC(C=cost, loss=loss.replace("-", "_"), dual=True, max_iter=99999)
        peer.fit(x, signs)
        least = objective(np.append(peer.coef_, peer.intercept_), signs)
        assert objective(ours[:, label], signs) <= 1.01 * least


@pytest.mark.parametrize(("scale", "cost"), [(1, 1), (1, 0.01), (1, 100), (0.3, 10), (100, 1e-4)])
def test_pruning_costs_no_quality_at_any_cost_or_scale(release, scale, cost):
    x, y = make_problem(8000, 400, 12000)
    save_problem("train", x[:6000] * scale, y[:6000])
    save_problem("test", x[6000:] * scale, y[6000:])
    pruned = release.json("svm", "train", "train", "-o", "pruned", "-c", cost)
    whole = release.json("svm", "train", "train", "-o", "whole", "-c", cost, "--no-prune")
    assert pruned["weights"] < 0.7 * whole["weights"]
    pruned, whole = (release.json("svm", "test", name, "test") for name in ("pruned", "whole"))
    for figure in ("precision_at_1", "precision_at_3", "micro_f1"):
        assert pruned[figure] > whole[figure] - 0.004


def test_a_sparse_model_scores_as_its_weights_do_on_both_backends(warpfit, release):
    x, y = make_problem(1500, 400, 12000)
    save_problem("train", x, y)
    save_problem("test", x[:5], y[:5])
    release.run("svm", "train", "train", "-om", "--threads=3")
    release.run("svm", "train", "train", "-oother", "--threads=1", "--device-memory=4M")
    assert Path("m").read_bytes() == Path("other").read_bytes()
    assert Path("m").stat().st_size < 400 * 12000
    release.run("svm", "convert", "m", "dense", "--to=liblinear")
    expected = as_matrix(all_scores(release, "dense", "test"))
    for device in ("cpu", "cuda"):
        got = as_matrix(all_scores(warpfit, "m", "test", "--device", device))
        np.testing.assert_allclose(got, expected, atol=1e-5)
        labels = predict(warpfit, "m", "test", "--device", device)
        assert labels == predict(release, "dense", "test", "--threshold=0", "--min-labels=1")


def test_a_version_2_model_with_sparse_weights_still_loads(warpfit, save):
    """Its weights are 2 and -1 for the features 1 and 3 of label 0, and 0.5 for 3 of label 2."""
    scores = all_scores(warpfit, FIXTURES / "svm-v2-sparse.model", save("a", "0 1:1 2:7 3:4\n"))
    assert scores == [{"0": -2, "1": 0, "2": 2}]


def test_pruning_costs_no_precision_on_mesh(release, data, save):
    with gzip.open(data / "classify/medline-mesh.train.txt.gz") as file:
        lines = file.readlines()
    save("train", b"".join(lines[:2000]))
    save("test", b"".join(lines[-3000:]))
    release.run("svm", "train", "train", "-o", "pruned")
    release.run("svm", "train", "train", "-o", "whole", "--no-prune")
    assert Path("pruned").stat().st_size < Path("whole").stat().st_size / 3
    pruned, whole = (release.json("svm", "test", name, "test") for name in ("pruned", "whole"))
    for k in (1, 3, 5):
        assert pruned[f"precision_at_{k}"] > whole[f"precision_at_{k}"] - 0.003
