"""Documents as users bring them to warpfit svm."""

import gzip
import json
import resource
import subprocess
from pathlib import Path

import pytest

NUMBERS = "1,2 1:1 3:0.5\n2 2:1\n3 3:2 4:-1\n 4:1\n1\n"
TEXT = "__label__a __label__b Red été\n__label__b blue sky\n__label__c green, green\n"
CSV = 'id,title,body,tags\n1,Red,été,a;b\n2,blue,sky,b\n3,"green, green",,c\n'
COLUMNS = ["--text=title,body", "--labels=tags"]


def scores(warpfit, name, content, *flags):
    """Of a model trained on the content, for the same content."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    warpfit.last = warpfit.run("svm", "train", name, "-o", "m", *flags)
    return warpfit.run("svm", "predict", "m", name, "--scores", "--top=9", *flags).stdout


@pytest.mark.parametrize(
    "content",
    [
        "1, 2 1:1 3:0.5\n2 2:1\n3 3:2 4:-1\n4:1\n1",
        "# a: b\n2,1 qid:7 3:.5 1:1.0 # c:d\n\n+2\t2:1e0 3:0\n3.0 4:-1 3:+2#\n  4:1 \n1, \n\n",
        "5 5 4\n" + NUMBERS,
        "\ufeff" + NUMBERS.replace("\n", "\r\n"),
        NUMBERS.encode("utf-16"),
        gzip.compress(NUMBERS.replace("\n", "\r").encode()),
    ],
    ids=["spaces", "svm-light", "header", "windows", "utf-16", "gzip"],
)
def test_numbered_features_in_any_spelling(warpfit, content):
    expected = scores(warpfit, "a", NUMBERS)
    assert expected.count("\n") == 5
    assert scores(warpfit, "b", content) == expected


def json_lines(*objects):
    return "".join(json.dumps(o) + "\n" for o in objects)


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        (
            "a",
            "RED __label__b e\u0301te\u0301\t__label__a\r\n"
            "blue_sky __label__b\n__label__c green green",
            [],
        ),
        ("a", CSV, COLUMNS),
        (
            "a",
            'Export\n\nTitle ;Body;Tags\nRed;"\nété";a|b\n;;\nblue;sky;b\ngreen;green;c\n',
            COLUMNS,
        ),
        ("a.tsv", "labels\ttext\n['a', 'b']\tRed été\n['b']\tblue sky\n['c']\tgreen green\n", []),
        ("a", CSV.replace("a;b", "a b"), [*COLUMNS, "--label-separators= "]),
        (
            "a",
            json_lines(
                {"title": "Red", "body": ["été"], "tags": ["a", "b"]},
                {"title": "blue sky", "tags": "b"},
                {"title": None, "body": "green green", "tags": ["c", "c"]},
            ),
            COLUMNS,
        ),
    ],
    ids=["fasttext", "csv", "spreadsheet", "pandas", "separators", "json"],
)
def test_text_in_any_format(warpfit, name, content, flags):
    assert scores(warpfit, name, content, *flags) == scores(warpfit, "clean", TEXT)


def test_a_whole_number_is_one_label_however_a_column_spells_it(warpfit, save):
    table = "text,labels\nred,{}\nrose,{}\nblue,{}\nsky,7\n"
    expected = scores(warpfit, "a.csv", table.format("1", "1", "-20"))
    assert scores(warpfit, "b.csv", table.format("1.0", "+1;1.00", "-20.0")) == expected
    assert warpfit.json("svm", "test", "m", "b.csv")["micro_f1"] == 1

    warpfit.run("svm", "train", "b.csv", "--label-depth=2", "-o", "tree")
    assert "1.0:" in warpfit.run("svm", "predict", "tree", "b.csv", "--scores", "--top=9").stdout
    assert "1.0:" in scores(warpfit, "a", "__label__1.0 red\n__label__2.0 blue\n")
    assert warpfit.json("svm", "test", "m", save("c.csv", "text,labels\nred,1.0"))["micro_f1"] == 1


def test_columns_are_remembered_and_ids_are_printed(warpfit, save):
    scores(warpfit, "a.csv", CSV, *COLUMNS)
    new = save("new.csv", 'body,title,id\nsky,,"=1+1\t""x"""\n')
    assert warpfit.run("svm", "predict", "m", new, "--id=id").stdout == '=1+1 "x"\tb\n'
    rows = warpfit.json("svm", "predict", "m", new, "--id=id")["predictions"]
    assert rows == [{"id": '=1+1 "x"', "labels": ["b"]}]
    assert warpfit.json("svm", "predict", "m", save("empty", ""))["predictions"] == []


def test_every_line_of_plain_text_gets_a_line(warpfit):
    scores(warpfit, "a", TEXT)
    result = warpfit.run("svm", "predict", "m", "-", input=b"green\n\n# green\n12:30\nunknown")
    assert result.stdout == "c\nb\nc\nb\nb\n"


def test_doubtful_input_is_reported(warpfit):
    scores(warpfit, "a", CSV.replace("a;b", "a b"), *COLUMNS)
    assert "a:2: a label holds a space" in warpfit.last.stderr
    assert "a\ufffd:" in scores(warpfit, "a", b"__label__b x\n__label__a\xe9 y\xe9\n")
    assert "a:2: not UTF-8 (2 bad bytes" in warpfit.last.stderr


def test_rows_of_totals_and_of_units(warpfit):
    header, rows = "text,labels,price\n", "red,1,2\ntotal,2,3\nblue,2,4\n"
    expected = scores(warpfit, "a.csv", header + rows)
    assert "warning" not in warpfit.last.stderr

    assert scores(warpfit, "a.csv", header + rows + "Total,5,9\n").startswith(expected)
    assert "a.csv:5: skipped the last row, which holds totals" in warpfit.last.stderr
    assert warpfit.json("svm", "test", "m", "a.csv")["documents"] == 3
    assert warpfit.run("svm", "predict", "m", "a.csv").stdout.count("\n") == 4

    assert scores(warpfit, "a.csv", header + ",,EUR\n" + rows).endswith(expected)
    scores(warpfit, "a.csv", header + ",stars,EUR\n" + rows)
    assert "a.csv:2: the first row has labels but no text" in warpfit.last.stderr


def test_the_order_of_rows_changes_no_label_or_sign(warpfit, save):
    rows = ["-1 1:1\n", "1 2:1\n", "-1 1:2\n"]
    results = []
    for content in (rows, rows[1:] + rows[:1]):
        warpfit.run("svm", "train", save("a", "".join(content)), "-o", "m")
        results.append(warpfit.json("svm", "predict", "m", save("b", "1:1\n2:1\n"), "--scores"))
    for first, second in zip(*(result["predictions"] for result in results), strict=True):
        assert first["labels"] == second["labels"]
        assert first["scores"] == pytest.approx(second["scores"], abs=0.05)
    assert [row["labels"] for row in results[0]["predictions"]] == [["-1"], ["1"]]


def test_the_model_fixes_the_index_base(warpfit, save):
    warpfit.run("svm", "train", save("a", "1 0:1\n2 1:1\n3 2:1\n"), "-o", "m")
    assert warpfit.run("svm", "predict", "m", save("b", "1:1\n2:1 9:5\n")).stdout == "2\n3\n"
    args = ["svm", "predict", "m", save("b", "1 3 4\n 1:1\n")]
    warpfit.fails(*args, says="only one has the header that counts features from 0")
    assert warpfit.run(*args, "--format=libsvm").stdout == "2\n"


def test_memory_follows_the_data_and_not_its_claims(release, save):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    save("a", "2000000000 2147483648 2000000000\n1 2147483647:1\n1999999999 5:1\n")
    result = release.run(
        "svm",
        "train",
        "a",
        "-o",
        "m",
        "--threads=1",
        preexec_fn=limit,
        env={"OMP_NUM_THREADS": "1"},
    )
    assert "its header says 2000000000 rows, but it has 2" in result.stderr
    assert Path("m").stat().st_size < 2000
    assert release.run("svm", "predict", "m", "a").stdout == "1\n1999999999\n"


def test_prediction_streams(release):
    """The peak is read from a process that is waiting for more input."""
    scores(release, "a", TEXT)
    command = [release.path, "svm", "predict", "m", "-", "--threads=2", "--device=cpu", "-q"]
    peaks = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, env={"OMP_WAIT_POLICY": "passive"}, **pipes) as process:
        for n_lines in (100_000, 900_000):
            process.stdin.write(b"green sky and some unknown words\n" * n_lines)
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks.append(int(status.split("VmHWM:")[1].split()[0]))
    assert process.returncode == 0 and peaks[1] <= 1.1 * peaks[0]


@pytest.mark.parametrize(("scale", "flags"), [(1e6, []), (1, ["-c1e5"]), (1e18, [])])
def test_a_hard_problem_gets_a_warning(warpfit, save, scale, flags):
    rows = (f"{i % 3 % 2} 1:{scale * (1 + i % 7)} 2:{i % 5}\n" for i in range(40))
    result = warpfit.run("svm", "train", save("a", "".join(rows)), "-o", "m", *flags)
    assert "did not converge in 1000 epochs" in result.stderr


@pytest.mark.parametrize(
    ("content", "flags", "says"),
    [
        ("1 1:1\n2 1:nan\n", [], 'a:2: column 3: "1:nan" has no finite value'),
        ("1 1:1\n2 1:1e39\n", [], 'a:2: column 3: "1:1e39" has no finite value'),
        ("1 1:0,5\n", [], 'a:1: column 3: "1:0,5" has no finite value'),
        ("1 1:1\n2 1:1e30\n", [], "a: document 2 has values whose squares overflow"),
        ("1 1:\n", [], 'a:1: column 3: "1:" has no finite value'),
        ("1 1:1 oops 2:1\n", [], 'a:1: column 7: "oops" is not index:value'),
        ("1 -1:1\n", [], 'a:1: column 3: "-1:1" is not index:value'),
        ("1 2:1 1:1 2:3\n", [], "a:1: feature 2 occurs twice"),
        ("1 99999999999999999999999:1\n", [], "past the limit of 4294967294"),
        ("spam buy now\n", [], 'a:1: column 1: "spam" is not a number'),
        ("1 1:0.5\n", ["--features=tfidf"], "a:1: tf-idf needs counts"),
        ("", [], "a: there are no documents"),
        ("1:1\n2:1\n", [], "a: no document has a label"),
        ("1\n2\n", [], "a: no document has a feature"),
        ("__label__a x\n__label__a y\n", [], "a: there is only one class"),
        (CSV, ["--text=abstract"], "title"),
        ('{"text":"x","labels":"a"}\n{"text":\n', [], "a:2: column"),
        ('{"body":"x","tags":"a"}\n', [], 'no column "text"; this object has "body", "tags"'),
        ('[{"text":"x","labels":"a"}]\n', [], "make JSON Lines of it"),
        pytest.param('{"text":' + "[" * 100_000, [], "the limit of 1000", id="nested"),
        pytest.param("1" + " 1:1" * 5_000_000, [], "a:1: the line is longer than", id="long"),
    ],
)
def test_bad_training_data(warpfit, save, content, flags, says):
    warpfit.fails("svm", "train", save("a", content), "-o", "m", *flags, says=says)


def test_data_of_the_wrong_kind_for_the_model(warpfit, save):
    save("numbers", "1 1:1 2:1 3:1\n2 4:1\n")
    scores(warpfit, "text", TEXT)
    warpfit.fails("svm", "predict", "m", "numbers", says="the model was trained on text")
    warpfit.fails("svm", "test", "m", save("plain", "green\n"), says="no document has a label")
    warpfit.fails(
        "svm", "train", "text", "numbers", "-o", "x", says="numbers: its features are not"
    )
    warpfit.run("svm", "train", "numbers", "-o", "m")
    warpfit.fails("svm", "predict", "m", "text", says="the model was trained on numbered features")


@pytest.mark.parametrize(
    "cell", ["""['Signs, Symptoms', "Crohn's", 'x']""", """['Signs, Symptoms' "Crohn's" 'x']"""]
)
@pytest.mark.parametrize("flags", [[], ["--label-separators=;"]])
def test_a_quoted_item_of_a_list_is_one_label(warpfit, save, cell, flags):
    documents = save("a.tsv", f"text\tlabels\nache\t{cell}\nfine\t['y']\n")
    warpfit.run("svm", "train", documents, "-o", "m", *flags)
    first, second = warpfit.run("svm", "predict", "m", documents).stdout.splitlines()
    assert (sorted(first.split()), second) == (["Crohn's", "Signs,_Symptoms", "x"], "y")
