"""warpfit regress: categories, testing on another table, ids, and the plot of a fit."""

import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

FIT = ["regress", "train.csv", "--x=size,town,floor", "--categories=floor", "--y=price"]


@pytest.fixture
def homes():
    rng = np.random.default_rng(1)
    towns = rng.choice(["Zürich", "Ayr, Scotland", "Q1", "", "None"], 300)
    table = pd.DataFrame({"size": rng.uniform(20, 200, 300), "town": towns})
    table["floor"] = rng.choice([1, 2, 10], 300)
    table["price"] = table["size"] ** 1.5 + 99 * table.town.str.len() + rng.normal(table.floor % 3)
    table[:200].to_csv("train.csv", index=False)
    table[200:].iloc[:, ::-1].to_csv("test.csv", sep=";", decimal=",", index_label="id")
    return table


def by_dummies(table, degree):
    x = pd.get_dummies(table[["town", "floor"]].astype(str)).to_numpy(float)
    x = np.c_[x, np.vander(table["size"] / 100, degree + 1)]
    return x @ np.linalg.lstsq(x[:200], table.price[:200])[0]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_categories_predict_as_least_squares_on_dummies(warpfit, homes, device):
    report = warpfit.json(*FIT, "--degree=2", "--test=test.csv", "-om", "--device", device)
    towns = [f"town={name}" for name in ("Ayr, Scotland", "None", "Q1", "Zürich")]
    assert report["terms"] == ["intercept", "size", *towns, "floor=2", "floor=10", "size^2"]
    expected = by_dummies(homes, 2)
    predicted = warpfit.json("regress", "predict", "m", "test.csv")["predictions"]
    assert predicted == pytest.approx(expected[200:], rel=1e-9)
    assert report["r2"] == pytest.approx(r2_score(homes.price[:200], expected[:200]), abs=1e-9)
    assert report["test"]["r2"] == pytest.approx(r2_score(homes.price[200:], predicted), abs=1e-9)
    assert report["test"]["mse"] == pytest.approx(np.mean((homes.price[200:] - predicted) ** 2))


def test_every_design_takes_categories(release, homes):
    least = np.mean((by_dummies(homes, 1) - homes.price)[:200] ** 2)
    runs = release.json(*FIT, "--design=all")["runs"]
    assert [run["mse"] for run in runs] == pytest.approx([least] * 6, rel=1e-3)


def test_an_unknown_category_gets_no_prediction_and_ids_stay_with_their_rows(warpfit, save):
    save("t.csv", "kind,y\nb,3\na,1\nc,NA\nb,5\n")
    warpfit.run("regress", "t.csv", "--x=kind", "--y=y", "-om")
    args = ["regress", "predict", "m", save("new.csv", 'id,kind\n007,b\n"x\ny",c\n,a\n'), "--id=id"]
    result = warpfit.run(*args)
    assert result.stdout == "007\t4\nx y\tNA\n\t1\n"
    assert 'new.csv:3: the model lacks the category "c" of "kind"' in result.stderr
    assert warpfit.json(*args)["ids"] == ["007", "x y", ""]
    assert (
        warpfit.run("regress", "predict", "m", "-", "--x=1", "--header=no", input=b"a\nb\n").stdout
        == "1\n4\n"
    )


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        (["4 kg", "5 kg"], 't.csv:2: "4 kg" in column 1 "x" is not a finite number'),
        (["$4", "$5"], '"$4" in column 1'),
        (["1", "two", "3"], 't.csv:3: "two" in column 1'),
        ([f"USD {i}" for i in range(30)], "has 30 different texts in 30 rows"),
        ([f"k{i}" for i in range(1100)], 't.csv:1026: the column "x" has over 1024 categories'),
        (["a", "K\udcf6ln"], "t.csv:3: "),
    ],
)
def test_what_only_looks_like_categories_is_refused(warpfit, save, cells, says):
    rows = "".join(f"{cell},{i % 7}\n" for i, cell in enumerate(cells))
    save("t.csv", f"x,y\n{rows}".encode(errors="surrogateescape"))
    warpfit.fails("regress", "t.csv", "--x=x", "--y=y", says=says)


def test_likely_slips_are_named(warpfit, save):
    save("t.csv", "x,n,y\nnorth,1,1\nNorth ,2,2\nsouth,3,7\n")
    args = ["regress", "t.csv", "--x=x", "--y=y"]
    assert '"North" and "north" differ only in case' in warpfit.run(*args).stderr
    warpfit.fails(*args, "--categories=n", status=2, says="in categories, but not in x")
    warpfit.fails(
        *args, "--test", save("u.csv", "x,n\nnorth,1\n"), says='u.csv: there is no column "y"'
    )


@pytest.mark.parametrize(("x", "across"), [("size", "size"), ("size,town", "prediction")])
def test_the_plot_of_a_fit_has_its_rows_and_residuals(warpfit, homes, x, across):
    args = ["regress", "train.csv", "--x", x, "--y=price", "--plot-fit=p.svg"]
    for flags, n_rows in ([], 200), (["--test=test.csv"], 100):
        warpfit.run(*args, *flags)
        svg = ET.parse("p.svg")
        assert len(svg.findall(".//{*}circle")) == 2 * n_rows
        assert len(svg.findall(".//{*}polyline")) == 2
        assert {across, "price", "Residuals"} <= {text.text for text in svg.findall(".//{*}text")}


def test_a_version_2_model_still_loads(warpfit, root, save):
    """It was fitted to y = 1 + 2 a^2, and 10 more where the kind is y."""
    model, table = root / "tests/fixtures/regress-v2.model", save("t.csv", "kind,a\nx,0\ny,3\n")
    assert warpfit.json("regress", "predict", model, table)["predictions"] == pytest.approx([1, 29])
