"""warpfit svm: training, decisions, figures, label trees and model files."""

import random
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"


def generate(n_documents, n_labels, seed):
    """Each label has words of its own, and every document has noise."""
    rng = random.Random(seed)
    for _ in range(n_documents):
        labels = sorted(set(rng.choices(range(n_labels), k=2)))
        words = [f"w{rng.choice(labels)}x{rng.randrange(4)}" for _ in range(3)]
        words += [f"w{rng.randrange(n_labels)}x{rng.randrange(9)}" for _ in range(4)]
        yield [f"l{label:02}" for label in labels], " ".join(words)


def save_documents(name, documents):
    lines = ("".join(f"__label__{x} " for x in labels) + text + "\n" for labels, text in documents)
    Path(name).write_text("".join(lines))


@pytest.fixture
def trained(warpfit):
    """The model m, and the documents of the file test."""
    documents = list(generate(60, 6, seed=2))
    save_documents("train", generate(150, 6, seed=1))
    save_documents("test", documents)
    warpfit.run("svm", "train", "train", "-o", "m")
    return documents


def predict(program, *args):
    return [line.split() for line in program.run("svm", "predict", *args).stdout.splitlines()]


def all_scores(program, *args):
    rows = program.json("svm", "predict", *args, "--scores", "--top=9999")["predictions"]
    return [dict(zip(row["labels"], row["scores"], strict=True)) for row in rows]


def as_matrix(scores):
    return np.array([[row[label] for label in sorted(row)] for row in scores])


@pytest.mark.parametrize(
    ("flags", "vectorizer", "svc"),
    [
        ([], {"sublinear_tf": True}, {}),
        (
            ["--features=binary", "-c.1"],
            {"binary": True, "use_idf": False, "norm": None},
            {"C": 0.1},
        ),
        (["--class-weight=balanced"], {"sublinear_tf": True}, {"class_weight": "balanced"}),
    ],
)
def test_scores_match_scikit_learn(warpfit, trained, flags, vectorizer, svc):
    report = warpfit.json("svm", "train", "train", "-o", "m", *flags)
    assert report["loss"][-1] < report["loss"][0] and len(report["loss"]) == report["epochs"]
    labels, texts = zip(*generate(150, 6, seed=1), strict=True)
    words = TfidfVectorizer(**vectorizer).fit(texts)
    x, tests = words.transform(texts), words.transform(text for _, text in trained)
    y = MultiLabelBinarizer().fit_transform(labels)
    expected = [LinearSVC(tol=1e-6, **svc).fit(x, own).decision_function(tests) for own in y.T]
    np.testing.assert_allclose(as_matrix(all_scores(warpfit, "m", "test")).T, expected, atol=0.05)


@pytest.mark.parametrize(
    ("flags", "threshold", "least", "most"),
    [
        ([], 0, 1, 6),
        (["--min-labels=0"], 0, 0, 6),
        (["--min-labels=3"], 0, 3, 6),
        (["--top=1"], 9, 1, 1),
        (["--top=2"], 9, 2, 2),
        (["--threshold=0.4"], 0.4, 0, 6),
        (["--threshold=-0.6", "--top=2", "--min-labels=1"], -0.6, 1, 2),
        (["--kernel=per-label"], 0, 1, 6),
    ],
)
def test_decisions_follow_from_the_scores(warpfit, trained, flags, threshold, least, most):
    is_ranked = least > 1 or most < 6
    expected = []
    for row in all_scores(warpfit, "m", "test"):
        n = min(max(sum(score > threshold for score in row.values()), least), most)
        best = sorted(row, key=row.get, reverse=True)[:n]
        expected.append(best if is_ranked else sorted(best))
    assert predict(warpfit, "m", "test", *flags) == expected


def test_figures_match_scikit_learn(warpfit, trained):
    trained[0][0].append("unseen")
    save_documents("test", trained)
    binarizer = MultiLabelBinarizer().fit(labels for labels, _ in trained)
    truth = binarizer.transform(labels for labels, _ in trained)
    tags = binarizer.transform(predict(warpfit, "m", "test"))
    best = binarizer.transform(predict(warpfit, "m", "test", "--top=1"))
    result = warpfit.json("svm", "test", "m", "test", "--per-label")
    assert result["micro_f1"] == pytest.approx(f1_score(truth, tags, average="micro"))
    assert result["macro_f1"] == pytest.approx(f1_score(truth, tags, average="macro"))
    assert result["precision_at_1"] == pytest.approx((best * truth).sum() / len(trained))
    each = f1_score(truth, tags, average=None)[:-1]
    assert [row["f1"] for row in result["per_label"]] == pytest.approx(each)
    plain = warpfit.run("svm", "test", "m", "test", "--per-label")
    assert f"{result['micro_f1']:.4f}" in plain.stdout and f"\t{each[0]:.4f}\t" in plain.stdout
    assert 'lacks 1 of its labels, such as "unseen"' in plain.stderr


def test_a_training_row_without_labels_lets_predictions_have_none(warpfit, save):
    save("train", "__label__a x\n__label__b y\nz\nz\n")
    warpfit.run("svm", "train", "train", "-o", "m")
    assert predict(warpfit, "m", save("test", "z\nx\n")) == [[], ["a"]]


@pytest.mark.parametrize("is_two_class", [False, True])
def test_tuned_thresholds_rescue_a_timid_model(warpfit, is_two_class):
    for seed, name in enumerate(["train", "test"]):
        documents = list(generate(150, 6, seed))
        pairs = [(["rare" if "l00" in labels else "usual"], text) for labels, text in documents]
        save_documents(name, pairs if is_two_class else documents)

    def f1(*flags):
        warpfit.run("svm", "train", "train", "-o", "m", "-c0.02", *flags)
        return warpfit.json("svm", "test", "m", "test")["macro_f1"]

    assert f1("--tune-thresholds") > f1() + 0.1


def test_the_model_depends_on_neither_threads_nor_memory(release):
    save_documents("train", generate(9000, 40, seed=1))  # Several sets of chunks, and waves.

    def model(*flags):
        release.run("svm", "train", "train", "-o", "m", "--tune-thresholds", "--device=cpu", *flags)
        return Path("m").read_bytes()

    assert model("--threads=1") == model("--threads=3") == model("--device-memory=1M")
    assert model("--seed=2") != model()


def test_every_gpu_kernel_agrees_with_the_cpu(warpfit, trained):
    save_documents("few", generate(20, 3, seed=1))
    for device in ("cpu", "cuda"):
        warpfit.run("svm", "train", "few", "-o", device, "--device", device, "--tune-thresholds")
    assert predict(warpfit, "cpu", "test") == predict(warpfit, "cuda", "test", "--device=cuda")
    expected = as_matrix(all_scores(warpfit, "m", "test"))
    for kernel in ("tiles", "per-label", "per-pair", "cusparse"):
        flags = ["--device=cuda", "--device-memory=80K", "--kernel", kernel]
        if kernel == "cusparse" and b"built without cuSPARSE" in warpfit.path.read_bytes():
            pytest.skip("this toolkit has no cuSPARSE; the other kernels agree")
        got = as_matrix(all_scores(warpfit, "m", "test", *flags))
        np.testing.assert_allclose(got, expected, atol=1e-5)
    small = ["--device=cuda", "--device-memory=1K"]
    warpfit.fails("svm", "train", "train", "-o", "x", *small, says="cuda:0: needs at least")


def test_a_label_map_adds_ancestors_and_travels_in_the_model(warpfit, save):
    save(
        "map.tsv",
        "id\tname\ttree\nD1\tInfluenza, Human\tC02.782.620\nD1\tInfluenza, Human\tC08.730\n"
        "D2\tHeart Diseases\tC14.280\nC08.127\tD3\tAsthma\nD4\tFemale\t\n",
    )
    save(
        "a.csv",
        'text,labels\nflu,"Influenza, Human"\nheart,heart diseases;Female\nwheeze,D3\nvein,C14\n',
    )
    result = warpfit.run("svm", "train", "a.csv", "-o", "m", "--label-map=map.tsv", "-c10")
    assert 'left out 1 name that the label map lacks, such as "Female"' in result.stderr
    assert predict(warpfit, "m", "a.csv") == [
        ["C02", "C02.782", "C02.782.620", "C08", "C08.730"],
        ["C14", "C14.280"],
        ["C08", "C08.127"],
        ["C14"],
    ]
    warpfit.fails("svm", "train", "a.csv", "-o", "map.tsv", "--label-map=map.tsv", says="replace")
    warpfit.run("svm", "train", "a.csv", "-o", "m", "--label-map=map.tsv", "--label-depth=1")
    assert predict(warpfit, "m", "a.csv") == [["C02", "C08"], ["C14"], ["C08"], ["C14"]]
    Path("map.tsv").unlink()
    assert warpfit.json("svm", "test", "m", "a.csv")["micro_f1"] == 1


MAPPED = "text,labels\nbark,dog\npurr,cat\nleaf,oak\n"
TREE = [("dog", "a.dog"), ("cat", "a.cat"), ("oak", "b")]
MESH = [("fir", ""), ("dog", "B01.1"), ("cat", "B01.2"), ("oak", "B02")]


def train_mapped(program, save, header, row, pairs):
    """The row's format may use a name, its path, and the row's number."""
    save("map", header + "".join(row.format(*pair, n) + "\n" for n, pair in enumerate(pairs, 1)))
    return program.run("svm", "train", save("a.csv", MAPPED), "--label-map=map", "-om")


@pytest.mark.parametrize(
    ("header", "row", "pairs"),
    [
        ("Path,Name\n", "{1},{0}", TREE),
        ("path,a.way\n", "{0},{1}", TREE),
        ("Our tree,,\nname,path,remarks\n", "{0},{1},see x.y", TREE),
        ("name,path,parent\n", "{0},{1},B01", MESH),
        ("", "{0}\t{1}\tchecked", [*MESH, ("oak", "")]),
        ("", "{1}\t{0}\t0.5", MESH),
    ],
)
def test_a_label_map_may_have_its_columns_in_any_order(warpfit, save, header, row, pairs):
    train_mapped(warpfit, save, "", "{0}\t{1}", pairs)
    expected = all_scores(warpfit, "m", "a.csv")
    assert "warning" not in train_mapped(warpfit, save, header, row, pairs).stderr
    assert all_scores(warpfit, "m", "a.csv") == expected


@pytest.mark.parametrize(
    ("row", "pairs", "says"),
    [
        ("{1},{0}", TREE, 'the path may be "a.dog", but "dog" is taken; add a header'),
        ("{0},{1},note{2}", TREE, 'the path may be "a.dog", but "note1" is taken'),
        ("{0},{1},{2}.5", TREE, 'the path may be "a.dog", but "1.5" is taken'),
        ("{0},{1},B0{2}", MESH[1:], 'the path may be "B01.1", but "B01" is taken'),
        ("{0},{1},{0}s", [("dog", "a"), ("oak", "b")], "no column looks like paths"),
    ],
)
def test_a_label_map_of_doubtful_columns_is_explained(warpfit, save, row, pairs, says):
    assert f"warning: map:1: {says}" in train_mapped(warpfit, save, "", row, pairs).stderr


def test_dotted_names_may_map_to_flat_groups(warpfit, save):
    documents = save("a.csv", "text,labels\nproof,cs.LO\nring,math.RA\n")
    groups = save("map", "cs.LO,computing\nmath.RA,algebra\n")
    warpfit.run("svm", "train", documents, "--label-map", groups, "-om")
    assert predict(warpfit, "m", documents) == [["computing"], ["algebra"]]


def test_a_few_names_may_look_like_paths(warpfit, save):
    pairs = [("dog", "a"), ("cat", "a"), ("B12", "b"), ("oak", "b"), ("node.js", "c")]
    assert "warning" not in train_mapped(warpfit, save, "", "{0}\t{1}", pairs).stderr
    assert predict(warpfit, "m", "a.csv") == [["a"], ["a"], ["b"]]


def test_a_version_1_model_still_loads(warpfit, save):
    documents = save("a", "the cat purrs\nrain and wind\na wet dog\n")
    assert predict(warpfit, FIXTURES / "svm-v1.model", documents) == [
        ["pets"],
        ["weather"],
        ["pets", "weather"],
    ]
    flags = "--scores", "--top=2"
    rows = warpfit.json("svm", "predict", FIXTURES / "svm-v1.model", documents, *flags)
    assert [score for row in rows["predictions"] for score in row["scores"]] == pytest.approx(
        [0.953518, -0.950481, 0.964785, -0.945579, 0.931644, 0.888295], abs=2e-6
    )


def test_a_cut_or_damaged_model_is_an_error(warpfit, save):
    whole = (FIXTURES / "svm-v1.model").read_bytes()

    def fails(content, says):
        warpfit.fails("svm", "predict", save("m", content), save("a", "cat\n"), says=says)

    def resealed(offset, field):
        head = whole[:offset] + field + whole[offset + len(field) : 252]
        return head + struct.pack("<I", zlib.crc32(head)) + whole[256:]

    for size in (3, 255, 256, len(whole) - 1):
        fails(whole[:size], "m: the file is cut off")
    for at in (9, 40, 256, len(whole) // 2, len(whole) - 1):
        fails(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "m: the file is damaged")
    fails(whole + b"x", "something follows its end")
    fails(b"", "not a model of warpfit, LIBLINEAR")
    fails(resealed(24, struct.pack("<I", 99)), "its format is version 99")
    fails(resealed(8, b"regression\0"), "this is a warpfit regression, not a warpfit SVM model")
    fails(resealed(48, struct.pack("<Q", 4)), "its parts disagree")


def test_wrong_usage_and_outputs_are_refused_before_any_work(warpfit, trained):
    warpfit.fails("svm", says="an argument is missing", status=2)
    warpfit.fails("svm", "train", "train", says="-o", status=2)
    warpfit.fails("svm", "train", "absent", "-o", "/dev/null", "-c0", says="cost is 0", status=2)
    warpfit.fails("svm", "train", "train", "-o", "train", says="would replace the input")
    warpfit.fails("svm", "train", "train", "-o", "no/m", says="its folder does not exist")
    warpfit.fails("svm", "predict", "m", "test", "--threshold=x", says="takes a number", status=2)
    warpfit.fails("svm", "convert", "m", "x", "--to=liblinear", says="cannot hold words")


@pytest.mark.parametrize(("name", "least"), [("reuters90", 0.875), ("ohsumed23-single", 0.68)])
def test_quality_on_real_text(release, data, name, least):
    release.run("svm", "train", data / f"classify/{name}.train.txt.gz", "-o", "m")
    assert (
        release.json("svm", "test", "m", data / f"classify/{name}.test.txt.gz")["micro_f1"] >= least
    )


def test_mesh_names_expand_to_their_ancestors(release, data, save):
    save(
        "d.jsonl",
        '{"text": "flu", "labels": ["Influenza, Human"]}\n{"text": "ache", "labels": ["Gout"]}\n',
    )
    mesh = ["--label-map", data / "classify/mesh2015-tree-numbers.tsv.gz"]
    for depth, expected in (
        ([], {"C02", "C02.782", "C08.730.310"}),
        (["--label-depth=1"], {"C02", "C08"}),
    ):
        release.run("svm", "train", "d.jsonl", *mesh, *depth, "-o", "m")
        tags = set(release.run("svm", "predict", "m", "-", input=b"flu\n").stdout.split())
        assert tags == expected if depth else tags > expected


def test_a_table_without_a_header_keeps_its_first_row(warpfit, save):
    save("sms.tsv", "ham\tsee you\nspam\twin cash\nham\tat home\nspam\tfree prize\n")
    assert (
        warpfit.json("svm", "train", "sms.tsv", "--text=2", "--labels=1", "-o", "m")["documents"]
        == 4
    )
    assert warpfit.run("svm", "predict", "m", "sms.tsv").stdout.split() == ["ham", "spam"] * 2
