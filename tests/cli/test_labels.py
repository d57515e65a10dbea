"""Label files, as people save them."""

import csv
import re
from pathlib import Path

import pytest

ROWS = [(f"x:n{i}", ["red", "blue"][i % 2], i / 4) for i in range(12)]
CLASSES = "".join(f"{name}\t{colour}\n" for name, colour, _ in ROWS)
NUMBERS = "".join(f"{name}\t{number}\n" for name, _, number in ROWS)
QUICK = ["--folds=3", "--repeats=1"]


@pytest.fixture(autouse=True)
def vectors(in_empty_folder, save):
    save(
        "v", "".join(f"x:n{i} {i % 2 + i / 9} {i * 7 % 5} 1\n" for i in range(12)) + "=1+1 1 2 3\n"
    )


@pytest.mark.parametrize(
    ("task", "content", "flags"),
    [
        ("classify", "\ufeffNode\tClass\r\n" + CLASSES.replace("\n", "\r\n") + "\t\r\n", []),
        ("classify", "".join(reversed(CLASSES.splitlines(True))).encode("utf-16"), []),
        ("classify", "My labels\n\nnode,class\n" + CLASSES.replace("\t", ", "), []),
        ("classify", CLASSES.replace("\t", " "), []),
        ("regress", NUMBERS.replace("\n", "\t\n"), []),
        ("regress", ",0\n" + NUMBERS.replace("\t", ","), []),
        (
            "classify",
            CLASSES.replace("blue", "0").replace("red", "10.0", 3).replace("red", "10"),
            [],
        ),
        ("classify", re.sub(r"x:\w+", r"<\g<0>>", CLASSES + CLASSES), []),
        (
            "classify",
            "n;Node;Class\n" + re.sub(r"x:", "1;x:", CLASSES.replace("\t", ";")),
            ["--id=node", "--label=3"],
        ),
        ("regress", "node;size\n" + NUMBERS.replace("\t", ";").replace(".", ","), []),
    ],
)
def test_the_same_labels_however_saved(warpfit, save, task, content, flags):
    save("clean", CLASSES if task == "classify" else NUMBERS)
    expected = warpfit.json("eval", task, "v", "clean", *QUICK)
    assert (expected["known"], expected["items"]) == (12, 12)
    result = warpfit.json("eval", task, "v", save("saved", content), *QUICK, *flags)
    assert result == expected | {"dialect": result["dialect"]}


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("classify", "x:z\tred\n" + CLASSES + "=1+1\t\n"),
        ("classify", "x:z\t1\n" + CLASSES.replace("red", "1").replace("blue", "0") + "=1+1\tNA\n"),
        ("regress", "x:z\t1\n" + NUMBERS + "=1+1\tNA\n"),
    ],
)
def test_names_without_a_vector_or_value_lower_the_coverage(warpfit, save, task, text):
    result = warpfit.run("eval", task, "v", save("l", text), *QUICK)
    assert "(12 of 14)" in result.stdout and "l: left out 2 of its 14 names" in result.stderr


@pytest.mark.parametrize(
    ("task", "content", "message"),
    [
        ("classify", "", "empty"),
        (
            "classify",
            CLASSES.replace("blue", "red"),
            'l: nothing to learn from: there is only one class, "red"',
        ),
        ("classify", CLASSES.replace("x:", "y:"), "l: too few to score: 0 of its 12"),
        ("classify", CLASSES.replace("\n", "\t1\n"), "l:1: over two columns; say which"),
        ("classify", CLASSES.encode() + b"caf\xe9\tred\n", "l:13: "),
        ("regress", NUMBERS + "=1+1\tmany\n", 'l:13: "many" is not a number'),
    ],
)
def test_bad_labels_are_explained(warpfit, save, task, content, message):
    warpfit.fails("eval", task, "v", save("l", content), "--predictions=p", says=message)


def test_predictions_keep_text_as_text(warpfit, save):
    save("train", CLASSES.replace("red", "-1").replace("blue", '"a""b,c"'))
    save("test", "=1+1\t-1\nx:n1\t-1\n")
    result = warpfit.run("eval", "classify", "v", "train", "--test=test", "--predictions=p", *QUICK)
    assert "test: 1 of its names are also trained on" in result.stderr
    rows = list(csv.DictReader(Path("p").read_text().splitlines()))
    assert [(row["name"], row["label"]) for row in rows] == [("x:n1", "-1"), ("'=1+1", "-1")]
    assert rows[0]["tree"] == 'a"b,c'
    warpfit.fails("eval", "classify", "v", "train", "--predictions=train", says="would replace")


def test_a_test_set_with_other_classes_is_pointed_out(warpfit, save):
    files = [save("train", CLASSES), "--test", save("test", "=1+1\tRed\n")]
    result = warpfit.run("eval", "classify", "v", *files, *QUICK)
    assert "test: 1 of its names have a class that is not trained on" in result.stderr


@pytest.mark.parametrize(("task", "labels"), [("classify", CLASSES), ("regress", NUMBERS)])
def test_other_names_get_the_best_learners_answer(warpfit, save, task, labels):
    lines = labels.splitlines(True)
    save("test", "".join(lines[:3]))
    args = ["eval", task, "v", save("train", "".join(lines[3:])), *QUICK]
    chosen = warpfit.json(*args, "--test=test", "--predictions=p")["chosen"]
    expected = {r["name"]: r[chosen] for r in csv.DictReader(Path("p").read_text().splitlines())}

    warpfit.run(*args, "-o", "out.csv")
    header, *rows = csv.reader(Path("out.csv").read_text().splitlines())
    assert header == ["name", "label"]
    assert [name for name, _ in rows] == ["x:n0", "x:n1", "x:n2", "'=1+1"]
    assert dict(rows[:3]) == expected
    warpfit.fails(*args, "-o", "train", says="would replace")


@pytest.mark.parametrize(
    ("header", "says"), [("name,class", "more cells than the header"), ("who,kind", "two columns")]
)
def test_a_row_longer_than_the_header_is_refused(warpfit, save, header, says):
    save("v.txt", "a 1\nb 2\n")
    save("l.csv", f"{header}\na,1,y,z,z,z,z,z,z,z,z,z,z,z,z,z,z,z,z,z\nb,2\n")
    assert "l.csv:2: " in warpfit.fails("eval", "classify", "v.txt", "l.csv", says=says).stderr
