"""eval classify and eval regress, against scikit-learn on the same folds."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

COSTS = ["0.001", "0.01", "0.1", "1", "10", "100", "1000"]
CLASSIFIERS = {
    "knn": KNeighborsClassifier(3),
    "bayes": GaussianNB(),
    **{f"svm_{cost}": SVC(C=float(cost)) for cost in COSTS},
}
REGRESSORS = {"knn_rmse": KNeighborsRegressor(3), "linear_rmse": LinearRegression()}


def make_examples(n, dim, spread=1.0):
    """Saves the vectors, and returns them with a class and a quantity for each."""
    rng = np.random.default_rng(1)
    classes = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    x = (rng.normal(size=(3, dim))[classes] + spread * rng.normal(size=(n, dim))).astype("f4")
    np.save("v.npy", x)
    Path("v.keys.txt").write_text("".join(f"n{i}\n" for i in range(n)))
    quantities = x @ rng.normal(size=dim) + rng.normal(size=n)
    return x.astype(float), np.array(["cat", "dog", "ant"])[classes], quantities


def save_labels(name, y, rows):
    Path(name).write_text("".join(f"n{i}\t{y[i]}\n" for i in rows))
    return name


def evaluate(program, task, y, *args):
    """Returns the result, and each fold's predictions by example."""
    labels = save_labels("labels.tsv", y, range(len(y)))
    result = program.json("eval", task, "v.npy", labels, "--predictions=p.csv", *args)
    folds = {}
    for row in csv.DictReader(Path("p.csv").read_text().splitlines()):
        folds.setdefault((row["repeat"], row["fold"]), {})[int(row["name"][1:])] = row
    return result, list(folds.values())


def predict(model, x, y, fold):
    train = [i for i in range(len(y)) if i not in fold]
    return model.fit(x[train], y[train]).predict(x[list(fold)])


def test_accuracies(warpfit):
    x, y, _ = make_examples(90, 6)
    result, folds = evaluate(warpfit, "classify", y, "--repeats=2")
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    assert len({frozenset(fold) for fold in folds}) == 20
    for fold in folds:
        assert all(abs(list(y[list(fold)]).count(c) - n / 10) < 1 for c, n in Counter(y).items())
    for name, model in CLASSIFIERS.items():
        theirs = [predict(model, x, y, fold) for fold in folds]
        assert [[row[name] for row in fold.values()] for fold in folds] == [list(p) for p in theirs]
        accuracies = [np.mean(p == y[list(fold)]) for p, fold in zip(theirs, folds, strict=True)]
        assert result["measures"][name] == pytest.approx(np.mean(accuracies))
    assert (
        result["score"] == max(result["measures"].values()) == result["measures"][result["chosen"]]
    )


def test_the_tree(warpfit):
    """Equally good cuts are chosen at random, so only in one dimension are the trees the same."""
    x, y, _ = make_examples(80, 1)
    for fold in evaluate(warpfit, "classify", y, "--repeats=1", "--no-normalize")[1]:
        assert [row["tree"] for row in fold.values()] == list(
            predict(DecisionTreeClassifier(), x, y, fold)
        )

    x, y, _ = make_examples(200, 6)
    result, folds = evaluate(warpfit, "classify", y, "--repeats=1", "--no-normalize")
    theirs = [
        np.mean([np.mean(predict(tree, x, y, fold) == y[list(fold)]) for fold in folds])
        for tree in (DecisionTreeClassifier(random_state=seed) for seed in range(20))
    ]
    assert abs(result["measures"]["tree"] - np.mean(theirs)) <= 3 * np.std(theirs)


@pytest.mark.parametrize(("n", "dim"), [(90, 6), (30, 40)])
def test_errors(warpfit, n, dim):
    x, _, y = make_examples(n, dim)
    result, folds = evaluate(warpfit, "regress", y, "--repeats=2", "--no-normalize")
    for name, model in REGRESSORS.items():
        errors = [np.sqrt(np.mean((predict(model, x, y, f) - y[list(f)]) ** 2)) for f in folds]
        assert result["measures"][name] == pytest.approx(np.mean(errors), rel=1e-6)
    assert result["score"] == min(result["measures"].values())


@pytest.mark.parametrize("n", [150, 3100])  # The larger has too many distances to keep.
def test_a_test_set(release, n):
    x, y, _ = make_examples(n, 4, spread=0.7)
    files = [save_labels("train", y, range(100)), "--test", save_labels("test", y, range(100, n))]
    result = release.json(
        "eval", "classify", "v.npy", *files, "--no-normalize", "--predictions=p.csv"
    )
    for name, model in CLASSIFIERS.items():
        accuracy = model.fit(x[:100], y[:100]).score(x[100:], y[100:])
        assert result["measures"][name] == pytest.approx(accuracy, abs=1e-3)
    rows = list(csv.DictReader(Path("p.csv").read_text().splitlines()))
    assert np.mean([row[result["chosen"]] == row["label"] for row in rows]) == pytest.approx(
        result["score"]
    )
    assert result["items"] == len(rows) == n - 100
    assert (
        result["chosen"]
        == release.json("eval", "classify", "v.npy", "train", "--no-normalize")["chosen"]
    )
