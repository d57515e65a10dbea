"""Tables as people save them give the same fit as a clean one, or a message that says why not."""

import gzip
import re

import pytest

FIT = ["regress", "t.csv", "--x=speed,load", "--y=distance", "--threads=1"]


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def quoted(line):
    return '"' + line.replace(",", '","') + '"'


def continental(text):
    return text.replace(",", ";").replace(".", ",")


FORMS = {
    "crlf and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "lone cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "utf-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "decimal commas": continental,
    "decimal commas with tabs": lambda text: continental(text).replace(";", "\t"),
    "quoted decimal commas": lambda text: each_line(quoted)(text).replace(".", ","),
    "a hint for Excel": lambda text: "sep=;\n" + continental(text),
    "quotes": each_line(quoted),
    "spaces": each_line(lambda line: " " + line.replace(",", " , ") + " "),
    "aligned by spaces": each_line(lambda line: "".join(f"{cell:>9}" for cell in line.split(","))),
    "quotes and spaces": lambda text: each_line(quoted)(text).replace(",", " "),
    "a title": lambda text: "Braking tests, May, dry\n\n" + text,
    "a padded title": lambda text: "Braking tests,,\n,,\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n"),
    "other case": str.upper,
    "a last separator": each_line(lambda line: line + ","),
    "other columns": each_line(lambda line: f'"a,\n""b""",{line},é'),
    "a quote as text": each_line(lambda line: line + ',5" disk'),
    "latin-1 elsewhere": lambda text: each_line(lambda line: line + ",é")(text).encode("latin-1"),
}


@pytest.fixture(scope="module")
def clean(release, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "t.csv"
    path.write_text((release.path.parents[2] / "data/braking.csv").read_text())
    return path.read_text(), pytest.approx(release.json(*FIT, cwd=path.parent)["coefficients"])


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_fit(warpfit, save, clean, form):
    text, coefficients = clean
    save("t.csv", FORMS[form](text))
    report = warpfit.json(*FIT)
    assert (report["coefficients"], report["skipped_rows"]) == (coefficients, 0)


def test_without_a_header_columns_go_by_number(warpfit, clean):
    text, coefficients = clean
    rows = text.split("\n", 1)[1].encode()
    report = warpfit.json("regress", "-", "--x=1-2", "--y=3", input=rows)
    assert (report["coefficients"], report["terms"]) == (coefficients, ["intercept", "x1", "x2"])


def test_rows_that_lack_a_value_are_counted_aloud(warpfit, save, clean):
    text, coefficients = clean
    save("t.csv", text + "1,,2\nNA,1,2\n1,2,nan\n1,2\n")
    said = warpfit.run(*FIT, "-q").stderr
    assert re.search("t.csv: skipped 4 rows .* line 42", said)
    assert warpfit.json(*FIT)["coefficients"] == coefficients


@pytest.mark.parametrize(
    "totals", ["Total,6,15\n", '"TOTALS:","6","15"', "Grand Total,6,15\n,,\n\n", "total,,15\n"]
)
def test_a_last_row_of_totals_is_skipped_aloud(warpfit, save, totals):
    save("t.csv", "kind,x,y\na,1,3\ntotal,2,5\nc,3,7\n" + totals)
    fit = ["regress", "t.csv", "--x=x", "--y=y", "-o", "m"]
    assert "t.csv:5: skipped the last row, which holds totals" in warpfit.run(*fit).stderr
    report = warpfit.json(*fit)
    assert report["rows"] == 3 and report["coefficients"] == pytest.approx([1, 2])
    assert warpfit.run("regress", "predict", "m", "t.csv").stdout.count("\n") == 4


@pytest.mark.parametrize("last", ["TotalEnergies,3,7,", "Total,3,7,France"])
def test_a_last_row_may_only_start_like_totals(warpfit, save, last):
    save("t.csv", "firm,x,y,seat\na,1,3,\nb,2,5,\n" + last + "\n")
    assert warpfit.json("regress", "t.csv", "--x=x", "--y=y")["rows"] == 3


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("", "t.csv: the table is empty"),
        ("x,y\n", "no rows under the header"),
        ("x,y\n1,NA\n", "every row lacks"),
        ("a, b\n1,2\n", 'no column "x"; the table has 2: "a", "b"'),
        ("x,x,y\n1,2,3\n", '2 columns are named "x"'),
        ("x,y\n1,2\n\n3,4 kg\n", 't.csv:4: "4 kg" in column 2 "y" is not a finite number'),
        ("x,y\n1,2\n3,inf\n", "t.csv:3: "),
        ("x,y\n1,2\n3,4,5\n5,6\n", "t.csv:3: the row has 3 cells"),
        ('x,y\n1,2\n3,"4\n5,6\n', "t.csv:3: a quote"),
        ("x\ty\n1,234\t2\n", 't.csv:2: "1,234" in column 1 "x" may have a decimal mark or'),
        ("x,y\n1,1e200\n2,-1e200\n3,1\n", "overflow"),
    ],
)
def test_a_bad_table_is_explained(warpfit, save, table, says):
    save("t.csv", table)
    warpfit.fails("regress", "t.csv", "--x=x", "--y=y", "-o", "m", says=says)


def test_names_stay_text(warpfit, save):
    save("t.csv", b'<b>&,=1+1,"a""b",\xe9,y\n' + b"1,2,3,4,5\n2,3,5,7,11\n")
    terms = warpfit.json("regress", "t.csv", "--x=1-4", "--y=y", "-o", "m")["terms"]
    assert terms[1:] == ["<b>&", "=1+1", 'a"b', "\ufffd"]
    assert warpfit.json("regress", "predict", "m", "t.csv")["predictions"] == pytest.approx([5, 11])


def test_years_may_name_columns(warpfit, save):
    save("years.csv", "2019,2020\n1,3\n2,5\n4,9\n")
    fit = warpfit.json("regress", "years.csv", "--x=2019", "--y=2020")
    assert fit["rows"] == 3 and fit["coefficients"] == pytest.approx([1, 2])
