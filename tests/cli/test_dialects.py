"""Every command that reads tables says how it read them, and can be told."""

import csv
import io
import json
import random
import subprocess
from pathlib import Path

import pytest
import warpfit as wf

N_DIALECTS = 150
VECTORS = "".join(f"n{i} {i % 2 + i / 9} {i * 7 % 5} 1\n" for i in range(12))

# The command, its header and rows, and the key of its result.
COMMANDS = {
    "regress": (
        "regress t --x=1 --y=2",
        ["dose", "effect"],
        [[i + 0.5, 3 * i + i % 2] for i in range(12)],
        "coefficients",
    ),
    "svm": (
        "svm train t --text=1 --labels=2 -o m",
        ["story", "topic"],
        [[f"word{i} kind{i % 3}", f"c{i % 3}"] for i in range(12)],
        "loss",
    ),
    "graph": (
        "graph t --dim=2 -o out",
        ["buyer", "thing"],
        [[f"n{i}", f"n{i * i % 7}"] for i in range(12)],
        "nodes",
    ),
    "classify": (
        "eval classify v t --folds=3 --repeats=1",
        ["who", "colour"],
        [[f"n{i}", f"c{i % 2}"] for i in range(12)],
        "measures",
    ),
    "similarity": (
        "eval similarity v t",
        ["left", "right", "mark"],
        [[f"n{i}", f"n{i * 5 % 12}", i + 0.5] for i in range(12)],
        "score",
    ),
}


def lines(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_flags_settle_what_no_guess_could(warpfit, save, name):
    command, header, rows, key = COMMANDS[name]
    save("v", VECTORS)
    save("t", lines(rows, "\t"))
    clean = warpfit.json(*command.split())
    assert clean["dialect"] | {"format": "table"} == {
        "format": "table",
        "separator": "\t",
        "decimal": ".",
        "header": False,
        "skip_rows": 0,
    }

    save("t", lines([rows[3], rows[4], header, *rows], ":").replace(".", ","))
    flags = ["--separator=:", "--skip-rows=2", "--header=yes", "--decimal=,"]
    told = warpfit.json(*command.split(), *flags)
    assert told[key] == clean[key]
    assert list(told["dialect"].values())[1:] == [":", ",", True, 2]
    said = warpfit.run(*command.split(), *flags).stderr
    assert 't: a table with the separator ":", decimal commas, and a header on line 3' in said


@pytest.mark.parametrize("name", ["svm", "graph"])
def test_a_first_row_that_may_be_a_header_is_refused(warpfit, save, name):
    command, header, rows, key = COMMANDS[name]
    save("t", lines(rows, ","))
    clean = warpfit.json(*command.split())[key]
    save("t", lines([header, *rows], ","))
    said = warpfit.fails(*command.split(), says="t:1: ").stderr
    assert "say which with the option header" in said
    assert warpfit.json(*command.split(), "--header=yes")[key] == clean
    assert warpfit.json(*command.split(), "--header=no")[key] != clean

    save("t", lines([["user", "item"], *rows], ","))
    assert warpfit.json(*command.split())[key] == clean


def test_a_format_overrides_the_name(warpfit, save):
    save("docs.csv", "__label__a,b one\n__label__c two\n")
    assert warpfit.json("svm", "train", "docs.csv", "--format=text", "-o", "m")["labels"] == 2
    save("g.nt", "@prefix : <x:> . :a :p :b .")
    assert warpfit.json("graph", "g.nt", "--format=turtle", "--dim=1", "-o", "v")["nodes"] == 2
    for command in ("graph g.nt -o v", "regress g.nt --x=1 --y=2"):
        warpfit.fails(*command.split(), "--format=jsonl", says="format", status=2)
    warpfit.fails("svm", "train", "docs.csv", "--format=turtle", "-o", "m", says="format", status=2)
    warpfit.fails("graph", "g.nt", "-o", "v", "--separator=ab", says="one character", status=2)


def test_python_takes_the_dialect_too():
    Path("g").write_text("buyer:thing\na:b\nb:c\n")
    assert wf.graph("g", dim=1, separator=":", header="yes").keys == ["a", "b", "c"]


def in_a_random_dialect(rng, header, rows):
    separator = rng.choice(",;\t|")
    comma = rng.random() < 0.4
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    padding = [""] * rng.choice([0, len(header) - 1])
    for title in rng.sample(["Survey", "Made in May", "Draft, second"], rng.choice([0, 0, 1, 2])):
        writer.writerow([title, *padding])
    for row in [header, *rows] if rng.random() < 0.8 else rows:
        if rng.random() < 0.1:
            text.write(rng.choice(["", separator * (len(header) - 1)]) + "\n")
        writer.writerow(
            str(x).replace(".", ",") if comma and isinstance(x, float) else x for x in row
        )
    saved = text.getvalue().replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    saved = saved.rstrip("\r\n") if rng.random() < 0.2 else saved
    return saved.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("is_usual", [False, True])
def test_any_dialect_gives_the_clean_result_or_a_refusal(release, save, name, is_usual):
    command, header, rows, key = COMMANDS[name]
    header = ["name", "label", "score"][: len(header)] if is_usual else header
    command = [release.path, *command.split(), "--json", "--threads=1"]
    save("v", VECTORS)

    def result_of(content):
        save("t", content)
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0 or (result.returncode == 1 and "warpfit: t" in result.stderr)
        if result.returncode:
            return None
        report = json.loads(result.stdout)
        return [report.get(figure) for figure in (key, "rows", "documents", "edges", "known")]

    clean = result_of(lines(rows, "\t"))
    rng, n_read = random.Random(name), 0
    for _ in range(N_DIALECTS):
        content = in_a_random_dialect(rng, header, rows)
        result = result_of(content)
        assert result in (clean, None), content
        n_read += result is not None
    assert n_read > (0.7 if is_usual else 0.1) * N_DIALECTS
