"""warpfit svm: probabilities, n-grams, weights, choosing the cost, explaining, and pipes."""

import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ndcg_score
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from test_svm import all_scores, as_matrix, generate, predict, save_documents

TRAIN, TEST = list(generate(150, 6, seed=1)), list(generate(60, 6, seed=2))
Y = MultiLabelBinarizer().fit_transform(labels for labels, _ in TRAIN)


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    save_documents("train", TRAIN)
    save_documents("test", TEST)


def features(**options):
    words = TfidfVectorizer(sublinear_tf=True, **options).fit(text for _, text in TRAIN)
    return (words.transform(text for _, text in part) for part in (TRAIN, TEST))


def probabilities(program, *args):
    rows = program.json("svm", "predict", *args, "--probabilities", "--top=99")["predictions"]
    return as_matrix(dict(zip(row["labels"], row["probabilities"], strict=True)) for row in rows)


def test_probabilities_are_liblinears(warpfit):
    warpfit.run("svm", "train", "train", "-om", "--loss=logistic", "-c10")
    x, tests = features()
    peer = LogisticRegression(C=10, solver="liblinear", tol=1e-8)
    expected = np.transpose([peer.fit(x, own).predict_proba(tests)[:, 1] for own in Y.T])
    got = probabilities(warpfit, "m", "test")
    np.testing.assert_allclose(got, expected, atol=0.02)
    likely = predict(warpfit, "m", "test", "--probabilities", "--threshold=0.8")
    assert list(map(len, likely)) == (got > 0.8).sum(axis=1).tolist()


def test_probabilities_of_classes_sum_to_1_and_need_the_logistic_loss(warpfit):
    save_documents("train", [(labels[:1], text) for labels, text in TRAIN])
    warpfit.run("svm", "train", "train", "-om", "--loss=logistic")
    assert probabilities(warpfit, "m", "test").sum(axis=1) == pytest.approx(1, abs=1e-5)
    warpfit.run("svm", "train", "train", "-om")
    warpfit.fails("svm", "predict", "m", "test", "--probabilities", status=2, says="loss logistic")


def test_word_pairs_match_scikit_learn(warpfit):
    report = warpfit.json("svm", "train", "train", "-om", "--ngrams=3")
    x, tests = features(ngram_range=(1, 3))
    assert report["features"] == x.shape[1]
    expected = [LinearSVC(tol=1e-6).fit(x, own).decision_function(tests) for own in Y.T]
    np.testing.assert_allclose(as_matrix(all_scores(warpfit, "m", "test")).T, expected, atol=0.05)


def test_pieces_of_words_reach_words_that_training_lacked(warpfit, save):
    save("train", "__label__verb walking singing\n__label__noun größe blöße\n" * 3)
    warpfit.run("svm", "train", "train", "-om", "--char-ngrams=4")
    assert predict(warpfit, "m", save("test", "jumping\nSTÖßE\n")) == [["verb"], ["noun"]]
    assert "verb\t*ing\t" in warpfit.run("svm", "explain", "m", "--top=99").stdout
    numbers = save("numbers", "1 1:1\n2 2:1\n")
    assert "are for text" in warpfit.run("svm", "train", numbers, "-ox", "--ngrams=2").stderr


def test_weights_match_scikit_learn(warpfit, save):
    weights = np.arange(len(TRAIN)) % 4
    rows = (f"{text},{';'.join(own)},{x}\n" for (own, text), x in zip(TRAIN, weights, strict=True))
    save("train.csv", "text,labels,n\n" + "".join(rows))
    warpfit.run("svm", "train", "train.csv", "-om", "--weights=n", "--label-weight=l01=5", "-c.1")
    words = TfidfVectorizer(sublinear_tf=True).fit(
        text for _, text in np.array(TRAIN, object)[weights > 0]
    )
    x, tests = (words.transform(text for _, text in part) for part in (TRAIN, TEST))
    expected = [
        LinearSVC(C=0.1, tol=1e-6, class_weight={1: 5 if label == 1 else 1})
        .fit(x, own, weights)
        .decision_function(tests)
        for label, own in enumerate(Y.T)
    ]
    np.testing.assert_allclose(as_matrix(all_scores(warpfit, "m", "test")).T, expected, atol=0.05)
    warpfit.fails("svm", "train", "train", "-ox", "--label-weight=l9=2", status=2, says="no label")
    save("bad.csv", "text,labels,n\na,x,1\nb,y,-1\n")
    warpfit.fails("svm", "train", "bad.csv", "-ox", "--weights=n", says="bad.csv:3: ")


def test_cross_validation_picks_a_cost_and_trains_with_it(warpfit):
    report = warpfit.json("svm", "train", "train", "-om", "-c", "0.0001,1,0.001")
    assert report["cost"] == 1 and 0.5 < report["validation_f1"] < 1
    warpfit.run("svm", "train", "train", "-oplain")
    assert Path("m").read_bytes() == Path("plain").read_bytes()
    warpfit.fails("svm", "train", "train", "-ox", "-c1,,2", status=2, says="--cost takes")


def test_ranking_figures_match_scikit_learn_and_the_plot_names_the_labels(warpfit):
    warpfit.run("svm", "train", "train", "-om")
    figures = warpfit.json("svm", "test", "m", "test", "--plot=p.svg")
    scores = as_matrix(all_scores(warpfit, "m", "test"))
    truth = MultiLabelBinarizer().fit_transform(labels for labels, _ in TEST)
    for k in (3, 5):
        hits = np.take_along_axis(truth, np.argsort(-scores)[:, :k], axis=1)
        assert figures[f"precision_at_{k}"] == pytest.approx(hits.mean())
        assert figures[f"ndcg_at_{k}"] == pytest.approx(ndcg_score(truth, scores, k=k))
    texts = [text.text for text in ET.parse("p.svg").findall(".//{*}text")]
    assert all(texts.count(f"l{label:02}") == 2 for label in range(6))


def test_explanations_add_up_to_the_scores(warpfit):
    warpfit.run("svm", "train", "train", "-om")
    (label,) = warpfit.json("svm", "explain", "m", "--label=l02", "--top=4")["explanations"]
    assert {each["feature"] for each in label["features"][:4]} == {f"w2x{i}" for i in range(4)}
    assert all(each["weight"] < 0 for each in label["features"][4:])
    scores, tags = all_scores(warpfit, "m", "test"), predict(warpfit, "m", "test")
    explanations = warpfit.json("svm", "explain", "m", "test", "--top=99")["explanations"]
    assert len(explanations) == sum(map(len, tags))
    for each in explanations:
        total = each["bias"] + sum(own["weight"] * own["value"] for own in each["features"])
        assert total == pytest.approx(scores[each["document"] - 1][each["label"]], abs=1e-5)
    warpfit.fails("svm", "explain", "m", "--label=l9", status=2, says='there is no label "l9"')


def test_predictions_go_to_a_file_whole_or_not_at_all(warpfit, save):
    warpfit.run("svm", "train", "train", "-om")
    assert warpfit.run("svm", "predict", "m", "test", "-o", "out").stdout == ""
    assert Path("out").read_text() == warpfit.run("svm", "predict", "m", "test").stdout
    save("bad.jsonl", '{"text": "w1x1"}\n{"text": \n')
    warpfit.fails("svm", "predict", "m", "bad.jsonl", "-o", "out", says="bad.jsonl:2")
    warpfit.fails("svm", "predict", "m", "test", "-o", "test", says="would replace the input")


@pytest.mark.parametrize("line", ["w{0}x1 w{0}x2\n", '{{"text": "w{0}x1 w{0}x2"}}\r\n'])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_an_open_pipe_is_answered_line_by_line(warpfit, line, device):
    warpfit.run("svm", "train", "train", "-om")
    command = ["timeout", "60", warpfit.path, "svm", "predict", "m", "-", "--device", device]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for label in range(6):
            server.stdin.write(line.format(label).encode())
            server.stdin.flush()
            assert server.stdout.readline() == f"l{label:02}\n".encode()
    assert server.returncode == 0
