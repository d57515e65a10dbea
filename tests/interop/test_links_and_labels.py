"""eval link, and eval classify with several labels, beside scikit-learn and NumPy."""

import csv
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

RNG = np.random.default_rng(1)
VALUES = RNG.normal(size=(400, 6)).astype(np.float32) + 0.5
UNITS = VALUES / np.linalg.norm(VALUES, axis=1, keepdims=True)
MARKS = UNITS @ RNG.normal(size=(6, 70)) + RNG.normal(size=(400, 70)) / 3 > 1.2
MARKS[:, 0] |= ~MARKS.any(axis=1)
MARKS = MARKS[:, MARKS[:300].any(axis=0)]
COSINES = UNITS @ UNITS.T
LINKS = RNG.permutation(np.argwhere(np.triu(COSINES + RNG.normal(size=(400, 400)) / 5 > 1.1, 1)))


@pytest.fixture(autouse=True)
def vectors(in_empty_folder, save):
    save("v", "".join(f"n{i} {' '.join(map(str, row))}\n" for i, row in enumerate(VALUES)))


def labels(first, end):
    return "".join(f"n{i + first},c{j}\n" for i, j in np.argwhere(MARKS[first:end]))


def edges(links):
    return "source target\n" + "".join(f"n{a} n{b}\n" for a, b in links)


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize(("flags", "x"), [([], UNITS), (["--no-normalize"], VALUES)])
def test_several_labels_are_scored_as_by_scikit_learn(warpfit, save, flags, x):
    run = ["eval", "classify", "v", save("train", labels(0, 300)), "--folds=2", "--repeats=1"]
    test = save("test", labels(300, 400))
    result = warpfit.json(*run, "--test", test, "--predictions=p", "-o", "o", *flags)

    model = OneVsRestClassifier(LogisticRegression(tol=1e-8, max_iter=999))
    odds = model.fit(x[:300], MARKS[:300]).decision_function(x[300:])
    guesses = (-odds).argsort().argsort() < MARKS[300:].sum(axis=1, keepdims=True)
    named = np.flatnonzero((guesses | MARKS[300:]).any(axis=0))
    for kind in ("micro", "macro"):
        expected = f1_score(MARKS[300:], guesses, average=kind, labels=named)
        assert result[f"{kind}_f1"] == pytest.approx(expected, abs=0.004)
    assert result["score"] == result["micro_f1"] and "chosen" not in result

    def differences(found, marks):
        return len(found ^ {(f"n{i + 300}", f"c{j}") for i, j in np.argwhere(marks)})

    likely = (odds > 0) | (odds == odds.max(axis=1, keepdims=True))
    assert differences({(row["name"], row["label"]) for row in rows_of("o")}, likely) <= 2
    assert differences({(row["name"], row["logistic"]) for row in rows_of("p")}, guesses) <= 2
    assert differences({(row["name"], row["label"]) for row in rows_of("p")}, MARKS[300:]) == 0


def test_labels_on_one_line_or_in_any_order_give_the_same(warpfit, save):
    def scores(text):
        result = warpfit.json("eval", "classify", "v", save("l", text), "--folds=2", "--repeats=1")
        return result["micro_f1"], result["macro_f1"], result["known"]

    rows = [[f"n{i}", *(f"c{j}" for j in np.flatnonzero(own))] for i, own in enumerate(MARKS)]
    clean = scores(labels(0, 400))
    assert scores("".join(reversed(labels(0, 400).splitlines(keepends=True))) * 2) == clean
    for separator in " ,\t":
        assert scores("".join(separator.join(row) + "\n" for row in rows)) == clean


def test_other_jobs_refuse_several_labels(warpfit, save, communities):
    save("l", "n1,1\nn2,2\nn1,3\n")
    says = 'l:3: "n1" has another value on line 1'
    warpfit.fails("eval", "regress", "v", "l", says=says)
    warpfit.fails("plot", "v", "--labels=l", "-o", "o.svg", says=says)
    warpfit.fails("tune", communities, "--labels=l", "--random=1", says=says)


def test_svms_learn_from_a_sample_of_many_names(cpu_only, save):
    save("l", "".join(f"n{i},{row[0] > 0.3}\n" for i, row in enumerate(UNITS)))
    run = ["eval", "classify", "v", "l", "--repeats=1"]
    whole, part = (cpu_only.json(*run, *flags)["measures"] for flags in ([], ["--svm-examples=60"]))
    assert 0.85 < part["svm_10"] < whole["svm_10"] and part["knn"] == whole["knn"]


@pytest.mark.parametrize("knows_graph", [False, True])
def test_links_are_scored_as_by_numpy(warpfit, save, knows_graph):
    test, train = LINKS[:500], LINKS[500:]
    run = ["eval", "link", "v", save("test", edges(test) + "n1 n1\nn2 other\n"), "-k5"]
    result = warpfit.json(*run, *(["--train", save("train", edges(train))] * knows_graph))
    assert (result["known"], result["items"], result["k"]) == (500, 501, 5)

    is_linked, known = np.eye(400, dtype=bool), LINKS if knows_graph else test
    is_linked[*known.T] = is_linked[*known.T[::-1]] = True
    is_node = is_linked.sum(axis=0) > knows_graph
    rivals = np.where(
        (is_linked if knows_graph else np.eye(400, dtype=bool)) | ~is_node, -2, COSINES
    )
    ranks = [(rivals[a] > COSINES[a, b] + 1e-6).sum() for a, b in [*test, *test[:, ::-1]]]
    assert result["hits"] == pytest.approx(np.mean(np.array(ranks) < 5), abs=0.002)

    others = COSINES[~is_linked & is_node & is_node[:, None]]
    exact = roc_auc_score([1] * 500 + [0] * len(others), [*COSINES[*test.T], *others])
    assert result["auc"] == pytest.approx(exact, abs=0.02)
    assert result.get("learnt_auc") == (pytest.approx(exact, abs=0.03) if knows_graph else None)


def test_held_out_edges_are_not_trained_on(cpu_only, save):
    """In a random graph they cannot be found, where those that were trained on easily are."""
    save("random", edges(np.random.default_rng(2).integers(400, size=(1600, 2))))
    result = cpu_only.json("eval", "link", "random", "--hold-out=0.25")
    assert 0.4 < result["auc"] < 0.6 and 380 < result["items"] <= 400 and result["coverage"] == 1
    cpu_only.run("graph", "random", "-o", "o")
    assert cpu_only.json("eval", "link", "o", "random")["auc"] > 0.95
    assert cpu_only.json("eval", "link", save("near", edges(LINKS)), "--dim=8")["auc"] > 0.6


def test_holding_out_keeps_the_graph_connected(warpfit, save):
    ring = [(i, (i + 1) % 30) for i in range(30)]
    result = warpfit.run("eval", "link", save("ring", edges(ring)), "--hold-out=0.5", "--dim=2")
    assert "held out 1 of 30" in result.stderr and "cut the graph apart" in result.stderr
    warpfit.fails("eval", "link", save("path", edges(ring[1:])), says="no edge can be held out")


def test_tests_that_say_nothing_are_refused_or_warned_of(warpfit, save):
    warpfit.fails("eval", "link", "v", save("t", "a b\nc d\n"), says="nothing to score")
    save("t", "n1 n2\nn2 n3\nn3 n1\n")
    warpfit.fails("eval", "link", "v", "t", "--train=t", says="all the nodes are linked")
    save("t", "n1 n2\nn2 n3\n")
    assert "2 of its 2 pairs" in warpfit.run("eval", "link", "v", "t", "--train=t").stderr
