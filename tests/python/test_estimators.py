"""The SVM and the regressor, against scikit-learn's conventions, its models, and the command."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, issparse
from sklearn.datasets import make_blobs, make_multilabel_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from warpfit.regress import Regressor
from warpfit.svm import SVM


@pytest.fixture
def documents(text):
    texts = text.splitlines()
    return texts, ["an animal" if {"cat", "dog", "cow"} & set(t.split()) else "red" for t in texts]


@pytest.fixture
def parabola():
    x = np.random.default_rng(1).uniform(-2, 2, (200, 2))
    return x, 1 + 2 * x[:, 0] - 3 * x[:, 1] + 4 * x[:, 0] ** 2


@parametrize_with_checks(
    [SVM(threads=1), Regressor(threads=1)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "it wants 1e-7, and the SVM stops at 1%"
        for kind in ("dense", "sparse")
    },
    xfail_strict=True,
)
@pytest.mark.filterwarnings("ignore::UserWarning")  # Of its unscaled and degenerate data.
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 12])
def test_classes_get_liblinears_models(n_classes):
    X, y = make_blobs(300, 5, centers=n_classes, cluster_std=4, random_state=1)
    X, y = StandardScaler().fit_transform(X), y.astype(str)  # "10" sorts before "2" only here.
    ours, theirs = SVM(C=0.1).fit(X, y), LinearSVC(C=0.1).fit(X, y)
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=0.05)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=0.05)
    scores = (X @ ours.coef_.T + ours.intercept_).squeeze()
    assert ours.decision_function(csr_array(X)) == pytest.approx(scores, abs=1e-5)
    assert np.mean(ours.predict(X) == theirs.predict(X)) > 0.97


@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_a_matrix_of_labels_gives_one_like_it(container):
    X, Y = make_multilabel_classification(200, random_state=1)
    X = StandardScaler().fit_transform(X)
    expected = OneVsRestClassifier(LinearSVC(C=0.1)).fit(X, Y).predict(X)
    svm = SVM(C=0.1).fit(X, container(np.insert(Y, 2, 0, axis=1)))  # No row has label 2.
    marks = svm.predict(X)
    assert issparse(marks) == (container is csr_array)
    marks = csr_array(marks).toarray()
    assert np.mean(np.delete(marks, 2, axis=1) == expected) > 0.99 and not marks[:, 2].any()
    assert np.array_equal(svm.decision_function(X) > 0, marks)


def test_rows_may_get_no_label_at_all():
    svm = SVM().fit(["a", "b", "c"], [[1, 0], [0, 1], [0, 0]])
    assert svm.predict(["c", "c"]).tolist() == [[0, 0], [0, 0]]


def test_tuned_thresholds_decide_as_in_the_command(cpu_only, save):
    rng = np.random.default_rng(1)
    y = (rng.random(400) < 0.1).astype(int)
    X = rng.normal(y, 1).round(2).reshape(-1, 1)
    svm = SVM(tune_thresholds=True).fit(X, y)
    svm.save("model")
    rows = save("rows", "".join(f"0 0:{x}\n" for x in X[:, 0]))
    lines = cpu_only.run("svm", "predict", "model", rows, "--scores").stdout.splitlines()
    expected = [int(line.split(":")[0]) for line in lines]
    assert svm.predict(X).tolist() == SVM.load("model").predict(X).tolist() == expected
    assert np.any(svm.predict(X) != (svm.decision_function(X) > 0))


def test_texts_give_the_commands_model(documents, cpu_only, save):
    texts, labels = documents
    pd.DataFrame({"text": texts, "labels": labels}).to_csv("documents.csv")
    cpu_only.run("svm", "train", "documents.csv", "-o", "command.svm")
    for X in (texts, np.array(texts), pd.Series(texts, range(5, 105))):
        svm = SVM().fit(X, labels)
        svm.save("python.svm")
        # The header and the last array differ, as only Python leaves a note there.
        assert (
            Path("python.svm").read_bytes()[256:].startswith(Path("command.svm").read_bytes()[256:])
        )
    assert pickle.loads(pickle.dumps(svm)).predict(["A cow!"]).tolist() == ["an animal"]
    assert SVM.load("command.svm").predict(["A cow!", "blue"]).tolist() == ["an_animal", "red"]
    assert SVM.load("command.svm", multilabel=True).predict(["blue"]).tolist() == [[0, 1]]
    assert svm.coef_[0, svm.words_.index("cow")] < 0 < svm.coef_[0, svm.words_.index("blue")]


def test_lists_of_labels_give_lists():
    texts, tags = ["wet dog", "dog cat", "rain", "wind", "so"], [["pets", "bad weather"], {"pets"}]
    tags += [("bad weather",), ["bad weather"], []]
    svm = pickle.loads(pickle.dumps(SVM(C=9).fit(texts, pd.Series(tags))))
    svm.save("model")
    assert SVM.load("model").predict(texts) == svm.predict(texts) == list(map(sorted, tags))
    assert svm.score(texts, tags) == svm.test(texts, tags, plot="p.svg")["micro_f1"] == 1
    assert "bad_weather" in Path("p.svg").read_text()
    labels, scores = svm.predict_top(["cat", "rain"], 9)
    assert labels.tolist() == [["pets", "bad weather"], ["bad weather", "pets"]]
    assert scores == pytest.approx(-np.sort(-svm.decision_function(["cat", "rain"])))
    (why,) = svm.explain(["cat rain"], labels=["pets"])
    assert why.effects["cat"] > 0 > why.effects["rain"] and (why.row, why.label) == (0, "pets")
    assert why.bias + sum(why.effects.values()) == pytest.approx(why.score, abs=1e-6)
    assert [next(iter(why.effects)) for why in svm.explain(top=1)][1] == "dog"


@pytest.mark.parametrize("n_classes", [2, 4])
def test_probabilities_and_weights_give_liblinears_models(n_classes):
    X, y = make_blobs(300, 5, centers=n_classes, cluster_std=6, random_state=1)
    X, weights = StandardScaler().fit_transform(X), np.arange(300) % 3
    ours = SVM(loss="logistic", class_weight={1: 4}).fit(X, y, weights)
    chances = []
    for label in range(n_classes):
        heavier = {label == 1: 4} if label == 1 or n_classes == 2 else None
        peer = LogisticRegression(solver="liblinear", class_weight=heavier, tol=1e-8)
        chances.append(peer.fit(X, y == label, weights).predict_proba(X)[:, 1])
    expected = (chances / np.sum(chances, axis=0)).T
    assert ours.predict_proba(X) == pytest.approx(expected, abs=0.03)
    best = ours.predict_top(X, 1, probabilities=True)[1]
    assert best[:, 0] == pytest.approx(ours.predict_proba(X).max(axis=1))
    ours.save("model")
    assert hasattr(SVM.load("model"), "predict_proba") and not hasattr(SVM(), "predict_proba")


def test_a_list_of_costs_is_searched():
    X, Y = make_multilabel_classification(200, random_state=1)
    svm = SVM(C=[1e-9, 0.01]).fit(X, Y)
    assert svm.C_ == 0.01 and np.array_equal(
        svm.coef_, SVM(C=0.01).fit(X, Y).sparse_coef_.toarray()
    )


def test_repeated_cells_add_up_and_are_left_alone():
    X = csr_array(([1.0, 2, 3, 1], [1, 0, 1, 0], [0, 3, 4]))
    assert np.array_equal(SVM().fit(X, [0, 1]).coef_, SVM().fit([[2, 4], [1, 0]], [0, 1]).coef_)
    assert X.indices.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("svm", "X", "y", "says"),
    [
        (SVM(), ["a", "b"], [0, 1, 1], "X has 2 rows, but y has 3"),
        (SVM(), ["a", "b"], ["x y", "x_y"], "differ only in white space"),
        (SVM(), ["a", "b\0"], [0, 1], "NUL"),
        (SVM(), ["a", "b"], [0, 0], "only one class"),
        (SVM(), ["a", "b"], [[-1, 0, 2], [0, 1, 2]], "1d array"),
        (SVM(class_weight={7: 2}), ["a", "b"], [0, 1], 'there is no label "7"'),
        (SVM(C=[]), ["a", "b"], [0, 1], "C takes a number, or a list"),
        (SVM(C=0), ["a", "b"], [0, 1], "cost"),
        (SVM(loss="log"), ["a", "b"], [0, 1], "one of squared-hinge, hinge"),
    ],
)
def test_bad_input_raises(svm, X, y, says):
    with pytest.raises(ValueError, match=says):
        svm.fit(X, y)


def test_the_regressor_finds_least_squares(parabola, cpu_only):
    x, y = parabola
    assert Regressor().fit(csr_array(x), y).coef_ == pytest.approx(
        LinearRegression().fit(x, y).coef_, abs=0.05
    )
    model = Regressor(degree=2).fit(x, y)
    assert [model.intercept_, *model.coef_] == pytest.approx([1, 2, -3, 4, 0], abs=1e-3)
    model.save("model")
    pd.DataFrame(x, columns=["a", "b"]).to_csv("x.csv")
    printed = cpu_only.run("regress", "predict", "model", "x.csv", "--x=a,b").stdout
    assert list(map(float, printed.split())) == pytest.approx(model.predict(x), abs=1e-4)


def test_a_data_frames_categories_are_the_commands(parabola, cpu_only):
    x, y = parabola
    frame = pd.DataFrame({"a": x[:, 0], "kind": np.where(x[:, 1] > 0, "up", None)})
    frame["floor"] = np.arange(200) % 3 * 5
    model = Regressor(degree=2, categories=["floor"]).fit(frame, y)
    assert model.terms_ == ["a", "kind=up", "floor=5", "floor=10", "a^2"]
    dummies = pd.get_dummies(frame.assign(squared=frame.a**2), columns=["kind", "floor"])
    expected = LinearRegression().fit(dummies, y).predict(dummies)
    model.save("model")
    loaded = Regressor.load("model")
    assert loaded.degree == 2 and loaded.predict(frame) == pytest.approx(expected)
    frame.to_csv("t.csv")
    assert cpu_only.json("regress", "predict", "model", "t.csv")["predictions"] == pytest.approx(
        expected
    )
    by_place = Regressor(degree=2, categories=[1, 2]).fit(frame.to_numpy(), y)
    assert by_place.coef_ == pytest.approx(model.coef_)
    model.plot(frame, y, "fit.svg")
    assert f"{model.score(frame, y):.4f}" in Path("fit.svg").read_text()
    with pytest.raises(ValueError, match="lacks the category 'down' of column 1"):
        model.predict(frame.assign(kind="down"))


def test_a_regressor_loads_the_commands_model(parabola, cpu_only):
    x, y = parabola
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y}).to_csv("t.csv")
    fit = cpu_only.json("regress", "t.csv", "--x=a,b", "--y=y", "--degree=2", "-o", "model")
    model = Regressor.load("model")
    assert [model.intercept_, *model.coef_] == pytest.approx(fit["coefficients"])
    frame = pd.DataFrame(x, columns=["a", "b"])
    assert model.predict(frame) == pytest.approx(y, abs=1e-3)
    with pytest.raises(ValueError, match="yet now missing:\n- b"):
        model.predict(frame[["a"]])
    with pytest.raises(ValueError, match="not a warpfit regression"):
        Regressor.load("t.csv")


def test_a_search_over_a_pipeline_of_texts(documents):
    texts, labels = documents
    labels = [label if i % 2 else "red" for i, label in enumerate(labels)]
    pipeline = make_pipeline(TfidfVectorizer(), SVM(C=1e-3))
    grid = {"svm__class_weight": [None, "balanced"]}
    search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", error_score="raise")
    assert search.fit(texts, labels).best_params_ == {"svm__class_weight": "balanced"}
    assert search.predict(["cow dog", "green blue"]).tolist() == ["an animal", "red"]


def test_a_search_over_a_pipeline_of_numbers(parabola):
    pipeline = make_pipeline(StandardScaler(), Regressor())
    grid = {"regressor__degree": np.arange(1, 3)}
    search = GridSearchCV(pipeline, grid, cv=2).fit(*parabola)
    assert search.best_params_ == {"regressor__degree": 2} and search.best_score_ > 0.999
