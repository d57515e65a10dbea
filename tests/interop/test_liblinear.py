"""warpfit svm against LIBLINEAR's own programs, and the models of SVM-light and SVM-perf."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, make_classification


def liblinear(program, *args):
    subprocess.run([f"liblinear-{program}", "-q", *args], check=True, timeout=60)


def their_labels(model):
    liblinear("predict", "test", model, "labels")
    return Path("labels").read_text()


def generate(classes):
    """The test rows have a feature that training lacks, and one has no features."""
    x, y = make_classification(400, 13, n_informative=6, n_classes=len(classes), random_state=1)
    x, y = (x / 4).round(4) * (np.arange(x.size).reshape(x.shape) % 4 > 0), np.array(classes)[y]
    x[-1] = 0
    dump_svmlight_file(x[:200, :-1], y[:200], "train", zero_based=False)
    dump_svmlight_file(x[200:], y[200:], "test", zero_based=False)
    return x[:200, :-1], y[:200]


@pytest.mark.parametrize("classes", [[-1, 1], [7, 3], [5, -2, 0, 11]], ids=str)
@pytest.mark.parametrize("flags", ["-s 1 -B 1", "-s 0", "-s 4 -B 2.5"])
def test_an_imported_model_gives_liblinears_labels(warpfit, classes, flags):
    generate(classes)
    liblinear("train", *flags.split(), "train", "theirs")
    expected = their_labels("theirs")
    assert warpfit.run("svm", "predict", "theirs", "test").stdout == expected
    warpfit.run("svm", "convert", "theirs", "ours")
    warpfit.run("svm", "convert", "ours", "again", "--to=liblinear")
    assert their_labels("again") == expected


@pytest.mark.parametrize(
    ("loss", "solver", "power"), [("squared-hinge", "1", 2), ("hinge", "3", 1)]
)
def test_the_objective_is_within_a_percent_of_liblinears(warpfit, loss, solver, power):
    x, y = generate([-1, 1])

    def objective(model):
        w = np.loadtxt(model, skiprows=6)
        return w @ w / 2 + (np.maximum(0, 1 - y * (x @ w[:-1] + w[-1])) ** power).sum()

    liblinear("train", "-s", solver, "-B", "1", "train", "theirs")
    report = warpfit.json("svm", "train", "train", "-o", "m", "--loss", loss)
    warpfit.run("svm", "convert", "m", "ours", "--to=liblinear")
    assert objective("ours") == pytest.approx(objective("theirs"), rel=0.01)
    assert objective("ours") == pytest.approx(report["objective"], rel=1e-4)


@pytest.mark.parametrize("classes", [[7, 3], [5, -2, 0, 11]], ids=str)
def test_liblinear_reads_our_model(warpfit, classes):
    generate(classes)
    warpfit.run("svm", "train", "train", "-o", "m")
    warpfit.run("svm", "convert", "m", "ours", "--to=liblinear")
    assert their_labels("ours") == warpfit.run("svm", "predict", "m", "test", "--top=1").stdout


def test_models_that_cannot_be_exchanged(warpfit, save):
    generate([1, 2, 3])
    liblinear("train", "train", "theirs")
    whole = Path("theirs").read_text()
    for content, says in [
        (whole[:40], "m:3: the file is cut off"),
        (whole[:-4], "m:18: the file is cut off"),
        (whole[: whole.rindex("\n", 0, -1) + 1], "m:18: the file is cut off"),
        (whole.replace("nr_feature 12", "nr_feature 2000000000"), "cut off"),
        (whole.replace("nr_feature 12", "nr_feature 11"), "m:18: there are too many weights"),
        (whole.replace("w\n", "w\nnan "), "m:7: a weight is missing, or not finite"),
    ]:
        warpfit.fails("svm", "predict", save("m", content), "test", says=says)
    liblinear("train", "-s", "11", "train", "theirs")
    warpfit.fails("svm", "predict", "theirs", "test", says="not a classifier")
    warpfit.run("svm", "train", save("a", "1 0:1\n2 1:1\n"), "-o", "m")
    warpfit.fails("svm", "convert", "m", "x", "--to=liblinear", says="feature 0")


def svmlight_model(version, vectors, kernel=0):
    """Written from the format's description; neither program is packaged."""
    settings = [kernel, 3, 1, 1, 1, "empty", 900, 50, len(vectors) + 1, 0.5]
    header = "".join(f"{value}{'' if value == 'empty' else ' '}# remark\n" for value in settings)
    return f"SVM-light Version {version}\n{header}" + "".join(f"{v} #\n" for v in vectors)


def test_svmlight_and_svmperf_models(warpfit, save):
    save("test", "0 1:1\n0 900:1 5:9\n0 2:1\n")
    light = svmlight_model("V6.02", ["2 1:1 900:0.25", "-0.5 1:1 2:4"])
    for content in (light, svmlight_model("V6.20", ["1 1:1.5 2:-2 900:0.5"])):
        result = warpfit.run("svm", "predict", save("m", content), "test", "--scores")
        assert result.stdout == "1:1\n-1:0\n-1:2.5\n"
    warpfit.fails("svm", "predict", save("m", light[:-4]), "test", says="m:13: the file is cut off")
    rbf = svmlight_model("V6.02", ["1 1:1"], kernel=2)
    warpfit.fails("svm", "predict", save("m", rbf), "test", says="m:2: the kernel is not linear")
