"""warpfit regress: the fit, the comparisons and the model file."""

import csv
import gzip
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

DESIGNS = ["batch", "samples", "thread", "epoch", "block", "partition"]
FIT = ["regress", "t.csv", "--x=x", "--y=y", "--threads=1"]
GENERATED = ["regress", "--generate=500", "--degree=3", "--threads=1"]


def save_table(x, y):
    x = np.reshape(x, (len(y), -1))
    names = ["x"] if x.shape[1] == 1 else [f"c{i}" for i in range(x.shape[1])]
    np.savetxt("t.csv", np.c_[x, y], delimiter=",", header=",".join([*names, "y"]), comments="")


def least_squares(x, y, degree):
    x = np.reshape(x, (len(y), -1))
    scaled = (x - x.mean(0)) / x.std(0)
    terms = np.hstack([np.ones((len(y), 1)), *(scaled**k for k in range(1, degree + 1))])
    return np.mean((terms @ np.linalg.lstsq(terms, y, rcond=1e-8)[0] - y) ** 2)


def check_every_design(program, args, least):
    runs = program.json(*args, "--design=all")["runs"]
    assert [run["design"] for run in runs] == DESIGNS
    assert [run["mse"] for run in runs] == pytest.approx([least] * 6, rel=1e-3)
    return runs


def without_times(report):
    return {key: value for key, value in report.items() if "second" not in key}


@pytest.fixture
def parabola():
    x = np.arange(1, 101)
    save_table(x, 3 + 2 * x + 0.5 * x**2)


def test_the_power_plant_gives_the_papers_figures(release, data):
    args = ["regress", data / "tabular/ccpp.csv", "--x=V", "--y=AT", "--degree=3"]
    batch = check_every_design(release, args, 15.09505)[0]
    paper = [19.65123, 615.29824, -91.231, -0.77921]
    assert batch["orthonormal_coefficients"] == pytest.approx(paper, abs=5e-6)
    table = np.loadtxt(args[1], delimiter=",", skiprows=1)
    expected = np.polynomial.polynomial.polyfit(table[:, 1], table[:, 0], 3)
    assert batch["coefficients"] == pytest.approx(expected, rel=1e-8)


def test_the_news_table_reaches_least_squares(release, data):
    path = data / "tabular/online-news-9874.csv.gz"
    with gzip.open(path, "rt") as text:
        names = next(text).strip().split(", ")[1:]
        table = np.loadtxt(text, delimiter=",", usecols=range(1, 61))
    x, y = (table[:, names.index(name)] for name in ("global_subjectivity", "n_tokens_content"))
    args = ["regress", path, "--x=global_subjectivity", "--y=n_tokens_content", "--degree=3"]
    check_every_design(release, args, least_squares(x, y, 3))
    args = ["regress", path, "--x=2-60", "--y=shares"]
    check_every_design(release, args, least_squares(table[:, :-1], table[:, -1], 1))


def test_badly_scaled_x_gives_its_coefficients(warpfit, parabola):
    report = warpfit.json(*FIT, "--degree=2")
    assert report["coefficients"] == pytest.approx([3, 2, 0.5], abs=1e-9)
    assert report["terms"] == ["intercept", "x", "x^2"]
    assert report["loss"] == [report["mse"]] and {"total", "train"} <= set(report["seconds"])
    for run in warpfit.json(*FIT, "--degree=2", "--design=all")["runs"]:
        assert run["coefficients"] == pytest.approx([3, 2, 0.5], rel=1e-2)
    rows = [line.split() for line in warpfit.run(*FIT, "--degree=2").stdout.splitlines()[1:4]]
    assert [(row[0], row[2]) for row in rows] == [("3", "intercept"), ("2", "x"), ("0.5", "x^2")]


@pytest.mark.parametrize("kind", ["heavy tails", "dates", "tiny", "mixed units"])
def test_the_defaults_converge(release, kind):
    rng = np.random.default_rng(1)
    x = {
        "heavy tails": rng.lognormal(0, 2, (3000, 1)),
        "dates": 1.7e9 + rng.uniform(0, 1e5, (3000, 1)),
        "tiny": rng.normal(0, 1e-30, (3000, 1)),
        "mixed units": rng.standard_t(2, (3000, 3)) * [1e-6, 1, 1e6] + [0, 1e4, 0],
    }[kind]
    y = 1e6 + ((x - x.mean(0)) / x.std(0)).sum(1) + rng.standard_t(2, 3000)
    save_table(x, y)
    args = ["regress", "t.csv", f"--x=1-{x.shape[1]}", "--y=y", "--degree=3"]
    least = least_squares(x, y, 3)
    assert check_every_design(release, args, least)[0]["exact_mse"] == pytest.approx(least, 1e-7)
    assert "warning" not in release.run(*args, "--design=all").stderr


def test_coefficients_rise_by_power_and_redundant_terms_are_named(warpfit):
    a, b = np.random.default_rng(1).integers(0, [[9], [2]], (2, 50))
    save_table(np.c_[a, b, np.full(50, 0.1)], 1 + 2 * a + 3 * b + 4 * a**2)
    args = ["regress", "t.csv", "--x=c0,c1,c2", "--y=y", "--degree=2"]
    report = warpfit.json(*args)
    assert report["terms"] == ["intercept", "c0", "c1", "c2", "c0^2", "c1^2", "c2^2"]
    assert report["coefficients"] == pytest.approx([1, 2, 3, 0, 4, 0, 0], abs=1e-9)
    assert warpfit.run(*args, "--design=all").stderr.count(': "c2", "c1^2", "c2^2"') == 1


@pytest.mark.parametrize(("x", "y"), [([5], [7]), ([1, 2, 3], [7, 7, 7]), ([4, 4], [6, 8])])
def test_with_nothing_to_learn_the_fit_is_the_mean(warpfit, x, y):
    save_table(x, y)
    for run in warpfit.json(*FIT, "--design=all")["runs"]:
        assert run["coefficients"] == pytest.approx([7, 0], abs=0.04)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--design=batch --lr=0.01 --epochs=2", "the default learning rate"),
        ("--design=samples --epochs=1", "more epochs"),
        ("--design=partition --workers=250", "fewer workers"),
    ],
)
def test_a_run_that_has_not_converged_says_so(release, flags, advice):
    said = release.run(*GENERATED, *flags.split(), "-q").stderr
    assert "has not converged" in said and advice in said


@pytest.mark.parametrize("design", DESIGNS)
def test_divergence_leaves_the_old_model(warpfit, save, design):
    save("m", "old")
    warpfit.fails(*GENERATED, "--design", design, "--lr=1e30", "-o", "m", says="lower learning")


def test_results_depend_on_seed_and_workers_but_not_on_threads(release):
    def results(*flags):
        args = ["regress", "--generate=70000", "--degree=5", "--design=all", "--epochs=1"]
        return [without_times(run) for run in release.json(*args, "--workers=5", *flags)["runs"]]

    first = results("--threads=1")
    assert results("--threads=2") == results("--threads=3") == first
    for other in results("--workers=6"), results("--seed=2"):
        assert all(a["mse"] != b["mse"] for a, b in zip(first[1:], other[1:], strict=True))


def test_the_emulated_gpu_agrees_and_minds_its_memory(warpfit):
    args = [*GENERATED, "--design=all", "--workers=3", "--epochs=1"]
    gpu, cpu = (warpfit.json(*args, "--device", name)["runs"] for name in ("cuda", "cpu"))
    for a, b in zip(gpu, cpu, strict=True):
        assert a["device"] == "cuda:0"
        assert a["coefficients"] == pytest.approx(b["coefficients"], rel=1e-9)
    small = ["--device=cuda", "--device-memory=1K"]
    refused = warpfit.fails(*args, *small, says="cuda:0: needs at least")
    assert "are free (batch with 3 workers)" in refused.stderr


def test_a_plot_of_one_step_is_explained(warpfit, root):
    table = ["regress", root / "data/braking.csv", "--x=speed", "--plot=p.svg"]
    assert "the plot shows little" in warpfit.run(*table, "--y=distance").stderr
    assert "warning" not in warpfit.run(*table, "--y=distance", "--design=all").stderr
    warpfit.fails(*table, status=2, says="name the column to predict with --y")


def test_a_comparison_has_one_table_and_one_plot(warpfit):
    args = [*GENERATED, "--design=all", "--workers=1,4", "--samples=1,8", "--epochs=3"]
    report = warpfit.json(*args, "-o", "m")
    lines = warpfit.run(*args, "--plot=p.svg").stdout.split("\n\n")[0].splitlines()[1:]
    assert len(lines) == len(report["runs"]) == 16
    for line, run in zip(lines, report["runs"], strict=True):
        assert line.split()[:2] == [run["design"], str(run["workers"])]
        assert len(run["loss"]) == 3
        assert 0 <= run["seconds"]["communication"] <= run["seconds"]["descent"]
    assert report["mse"] == min(run["mse"] for run in report["runs"])

    svg = ET.parse("p.svg").getroot()
    labels = {label.text for label in svg.findall(".//{*}text")}
    assert {"exact least squares", "block (4 workers x 8)", "epoch (1 worker)", *DESIGNS} <= labels
    assert len(svg.findall(".//{*}polyline")) == 7 + 6 + 16


def test_the_log_has_each_epoch(warpfit):
    loss = warpfit.json(*GENERATED, "--design=thread", "--epochs=4", "--log=l.csv")["loss"]
    rows = csv.DictReader(Path("l.csv").read_text().splitlines())
    assert [float(row["loss"]) for row in rows] == pytest.approx(loss) and len(loss) == 4


def test_a_saved_model_predicts_each_row(warpfit, parabola, save):
    warpfit.run(*FIT, "--degree=2", "-o", "m")
    save("new.csv", "id;X\na;0\nb;NA\nc;-2,5\n")
    result = warpfit.run("regress", "predict", "m", "new.csv")
    first, second, third = result.stdout.splitlines()
    assert (float(first), second, float(third)) == (pytest.approx(3), "NA", pytest.approx(1.125))
    assert "no prediction for 1 row" in result.stderr
    assert warpfit.json("regress", "predict", "m", "new.csv")["predictions"][1] is None
    other = warpfit.json("regress", "predict", "m", "-", "--x=1", input=b"2\n4\n")
    assert other["predictions"] == pytest.approx([9, 19])
    warpfit.fails("regress", "predict", "m", "-", input=b"a,b\n1,2\n", says='no column "x"')
    warpfit.fails("regress", "predict", "m", "t.csv", "--x=x,y", status=2, says="fitted to 1")


def test_predictions_far_from_zero_have_the_reported_error(warpfit):
    x = 1.7e9 + np.arange(200.0)
    y = np.sin(x / 50)
    save_table(x, y)
    mse = warpfit.json(*FIT, "--degree=5", "-o", "m")["mse"]
    predicted = warpfit.json("regress", "predict", "m", "t.csv")["predictions"]
    assert np.mean((predicted - y) ** 2) == pytest.approx(mse, rel=1e-6)


def test_a_version_1_model_still_loads_and_damage_is_noticed(warpfit, root, save):
    """It was fitted to y = 1 + 2 a + 3 b + 4 a^2."""
    model = (root / "tests/fixtures/regress-v1.model").read_bytes()
    args = ["regress", "predict", "m", save("t.csv", "b,a\n0,0\n2,10\n")]
    save("m", model)
    assert warpfit.json(*args)["predictions"] == pytest.approx([1, 427])
    for broken in model[:-9], model[:300] + b"\x55" + model[301:], b"a,b\n":
        save("m", broken)
        warpfit.fails(*args, says="warpfit: m: ")


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ("--degree=0", "degree is 0"),
        ("--workers=2,,4", "--workers takes"),
        ("--workers=2000000000", "its limits are"),
        ("--design=partition --workers=101", "100 rows among 101"),
        ("--design=all --log=l.csv", "--log takes one run"),
        ("--generate=5", "either a table"),
        ("-o p --plot=p", "two outputs"),
    ],
)
def test_wrong_usage(warpfit, parabola, flags, says):
    warpfit.fails(*FIT, *flags.split(), status=2, says=says)


def test_outputs_are_checked_first(warpfit, parabola):
    warpfit.fails(*FIT, "-o", "t.csv", says="t.csv")
    warpfit.fails(*FIT, "-o", "m", "--plot=nowhere/p.svg", says="nowhere")
