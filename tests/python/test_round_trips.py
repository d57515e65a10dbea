"""Saving and loading a model changes no answer, and Python's objects are read as they are meant."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import warpfit as wf
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from warpfit.regress import Regressor
from warpfit.svm import SVM

RNG = np.random.default_rng(1)
X = np.eye(12).repeat(3, axis=0) + RNG.random((36, 12)) / 4
IDS = np.arange(12).repeat(3)
TARGETS = {
    "whole numbers": IDS - 2,
    "floats": IDS * 1.0,
    "bools": IDS > 5,
    "words": np.array([f"c{i}" for i in IDS]),
    "digits": IDS.astype(str).astype(object),
    "phrases": np.array([f"class {i}" for i in IDS]),
    "marks": np.eye(14, dtype=int)[[0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12]][IDS],
}


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("first_column", [0, 1])
def test_an_svm_from_python(kind, first_column, cpu_only):
    rows, y = X * [first_column, *[1] * 11], TARGETS[kind]
    fitted = SVM(C=10).fit(rows, y)
    fitted.save("m")
    loaded = SVM.load("m")
    assert loaded.classes_.dtype == fitted.classes_.dtype
    assert np.array_equal(loaded.classes_, fitted.classes_)
    assert np.array_equal(loaded.coef_, fitted.coef_)
    assert np.array_equal(loaded.predict(X), fitted.predict(X))
    assert np.array_equal(loaded.decision_function(X), fitted.decision_function(X))

    dump_svmlight_file(rows, IDS, "rows")
    expected = fitted.predict(rows)
    printed = cpu_only.run("svm", "predict", "m", "rows").stdout.splitlines()
    labels = [np.flatnonzero(p) if np.ndim(p) else [str(p).replace(" ", "_")] for p in expected]
    assert printed == [" ".join(map(str, row)) for row in labels]


def test_a_version_2_svm_still_loads(root):
    svm = SVM.load(root / "tests/fixtures/svm-v2.model")
    frame = pd.DataFrame({"north": [0, 3], "east": [2, 0]})
    assert svm.predict(frame).tolist() == ["New York", "007"]


@pytest.mark.parametrize("to", ["warpfit", "liblinear"])
def test_an_svm_from_the_command_meets_a_matrix_of_either_base(cpu_only, to):
    dump_svmlight_file(X, IDS, "rows", zero_based=False)
    cpu_only.run("svm", "train", "rows", "-c10", "-o", "trained")
    cpu_only.run("svm", "convert", "trained", "m", f"--to={to}")
    assert cpu_only.run("svm", "predict", "m", "rows").stdout.split() == list(map(str, IDS))
    for zero_based in ("auto", True):
        rows = load_svmlight_file("rows", zero_based=zero_based)[0]
        assert np.array_equal(SVM.load("m").predict(rows), IDS)
    with pytest.raises(ValueError, match="may count from 0 or from 1"):
        SVM.load("m").predict(rows[:, :5])


def test_an_svm_of_texts(cpu_only, root):
    cpu_only.run("svm", "train", root / "data/topics.txt", "-o", "m")
    texts = ["the cat purrs", "rain and wind"]
    printed = cpu_only.run("svm", "predict", "m", "-", "--top=1", input="\n".join(texts).encode())
    SVM.load("m").save("again")
    assert SVM.load("again").predict(texts).tolist() == printed.stdout.split()
    assert Path("again").read_bytes() == Path("m").read_bytes()


@pytest.mark.parametrize("estimator", [Regressor, SVM])
def test_columns_keep_their_names(estimator):
    frame = pd.DataFrame(X[:, :3], columns=["up", "down", "left"])
    fitted = estimator().fit(frame, IDS)
    fitted.save("m")
    assert np.array_equal(estimator.load("m").predict(frame), fitted.predict(frame))
    with pytest.raises(ValueError, match=r"names|columns"):
        estimator.load("m").predict(frame[["down", "up", "left"]])


def test_a_regression_either_way(cpu_only):
    frame = pd.DataFrame(X[:, :2], columns=["up", "down"])
    frame.assign(y=IDS)[["y", "down", "up"]].to_csv("t.csv")
    fitted = Regressor(degree=2).fit(frame, IDS)
    fitted.save("python")
    cpu_only.run("regress", "t.csv", "--x=up,down", "--y=y", "--degree=2", "-o", "command")
    expected = pytest.approx(fitted.predict(frame))
    for model in ("python", "command"):
        assert cpu_only.json("regress", "predict", model, "t.csv")["predictions"] == expected
        assert Regressor.load(model).predict(frame) == expected
        assert Regressor.load(model).degree == 2


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.npy"])
@pytest.mark.parametrize("job", ["word2vec", "glove", "graph"])
def test_vectors_either_way(cpu_only, text, communities, job, name):
    source = communities if job == "graph" else "corpus.txt"
    trained = getattr(wf, job)(source, dim=4, epochs=30, deterministic=True)
    cpu_only.run(job, source, "--dim=4", "--epochs=30", "--deterministic", "-o", name)
    loaded = wf.Vectors.load(name)
    assert loaded.keys == trained.keys and np.array_equal(loaded.values, trained.values)
    trained.save(f"again-{name}")
    assert Path(f"again-{name}").read_bytes() == Path(name).read_bytes()


def test_a_dataframe_of_edges_goes_by_its_columns_names():
    ends = {"target": ["v", "w", "u"], "weight": [4, 5, 6], "source": ["u", "v", "w"]}
    assert wf.graph(pd.DataFrame(ends), dim=1).keys == ["u", "v", "w"]
    triples = pd.DataFrame({"from": ["u", "v"], "kind": ["p", "p"], "to": ["v", "w"]})
    assert wf.graph(triples, dim=1).keys == ["u", "v", "w", "p"]
    assert wf.graph([("u", "v", 4), ("v", "w", 5)], dim=1).keys == ["u", "v", "w"]


def test_tokens_may_be_whole_numbers_but_sentences_not_dicts():
    walks = [[7, 8, 9], [8, 9, 7]] * 50
    for corpus in (walks, np.array(walks)):
        assert sorted(wf.glove(corpus, dim=2).keys) == ["7", "8", "9"]
    with pytest.raises(TypeError, match="lists of tokens, not a dict"):
        wf.word2vec([{"title": "oaks", "text": "an old oak"}])
    with pytest.raises(TypeError, match=r"not 0\.5"):
        wf.word2vec([[0.5, 1]])


def test_keys_in_a_dict_go_by_its_values():
    row_of = {"oak": 1, "elm": 0}
    assert wf.Vectors(row_of, [[3], [5]])["oak"] == 5
    assert wf.glove(csr_array([[1, 2], [2, 1]]), keys=row_of, dim=2).keys == ["elm", "oak"]
    for keys in ({"oak": 5, "elm": 9}, {"oak", "elm"}):
        with pytest.raises(TypeError, match=r"dict|set"):
            wf.Vectors(keys, [[3], [5]])
