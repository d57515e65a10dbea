"""Files as other tools and people save them give the right result, or a refusal with its cause."""

import json
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from readers import LIBLINEAR

# ---- Tables of numbers. In each, cost = 4 + 3 size. ----

SIZES = [2, 3, 5, 8, 13]


def table(head, row, foot=""):
    return head + "".join(row.format(i=i + 1, x=x, y=4 + 3 * x) for i, x in enumerate(SIZES)) + foot


FITS = {
    "NumPy's header": table("# size cost other\n", "{x} {y} {i}\n"),
    "NumPy's header, with commas": table("# size,cost\n", "{x},{y}\n"),
    "a comment that names a column": table("# the cost of things\n#size cost\n", "{x} {y}\n"),
    "a column called #": table("#,size,cost\n", "{i},{x},{y}\n"),
    "R's row names": table('"size" "cost"\n', '"{i}" {x} {y}\n'),
    "R's row names, with tabs": table('"size"\t"cost"\n', '"r{i}"\t{x}\t{y}\n'),
    "pandas' index": table(",size,cost\n", "{i},{x},{y}\n"),
    "joined files": table("size,cost\n", "{x},{y}\nsize,cost\n"),
    "dots in another column": table("size;cost;release\n", "{x},0;{y};2.{i}\n"),
}
TOTALS = ["Sum,31,113", "Gesamt,31,113", ",31,113", "Average,6.2,22.6"]


def fit(program, *flags):
    report = program.json("regress", "t", "--x=size", "--y=cost", *flags)
    return report["rows"], pytest.approx(report["coefficients"])


@pytest.mark.parametrize("name", FITS)
def test_tables_of_numbers(warpfit, save, name):
    save("t", FITS[name])
    assert fit(warpfit) == (5, [4, 3])


@pytest.mark.parametrize("last", TOTALS)
@pytest.mark.parametrize("before", ["", ","])
def test_a_last_row_that_sums_up_is_skipped_aloud(warpfit, save, before, last):
    save("t", table(f"{before}shop,size,cost\n", before + "s{i},{x},{y}\n", f"{before}{last}\n"))
    assert fit(warpfit) == (5, [4, 3])
    assert "t:7: skipped the last" in warpfit.run("regress", "t", "--x=size", "--y=cost").stderr


def test_only_the_chosen_columns_decide_the_decimal_mark(warpfit, save):
    save("t", "size;cost;release\n0,5;2.500;7.1\n1,5;3.500;7.1\n2,5;4.500;7.2\n")
    assert fit(warpfit) == (3, [2000, 1000])
    save("t", "size;cost\n1;2.500\n2;3.500\n")
    warpfit.fails("regress", "t", "--x=size", "--y=cost", says="with the option decimal")
    assert fit(warpfit, "--decimal=.") == (2, [1.5, 1])
    assert fit(warpfit, "--decimal=,") == (2, [1500, 1000])


@pytest.mark.parametrize("words", [("False", "True"), ("FALSE", "TRUE")])
def test_true_and_false_are_1_and_0(warpfit, save, words):
    save("t", "size,cost\n" + "".join(f"{words[x]},{4 + 3 * x}\n" for x in (0, 1, 1)))
    assert fit(warpfit) == (3, [4, 3])


@pytest.mark.parametrize("head", ["0,1\n", "id,2019\n"])
def test_a_header_of_numbers_is_not_fitted(warpfit, save, head):
    args = ["regress", save("t", table(head, "{x},{y}\n")), "--x=1", "--y=2"]
    warpfit.fails(*args, says="t:1: this may be a header")
    counted = warpfit.json(*args, "--header=no", "--skip-rows=1")
    assert counted["coefficients"] == pytest.approx([4, 3])
    if head == "0,1\n":
        warpfit.fails(*args, "--header=yes", says='"1" is the name of column 2 and the number of')
    else:
        assert warpfit.json(*args, "--header=yes")["coefficients"] == counted["coefficients"]


def test_a_short_row_between_spaces_is_refused(warpfit, save):
    save("t", table("n size cost\n", "{i} {x} {y}\n", "6 40\n"))
    warpfit.fails("regress", "t", "--x=n", "--y=size", says="t:7: the row has 2 cells")


# ---- Labelled documents ----

STORIES = [("ripe red apple", "fruit"), ("oak and elm", "tree"), ("small brown wren", "bird")]
CSV = "text,labels\n" + "".join(f"{text},{label}\n" for text, label in STORIES)
TAGS = ["fruit", "tree", "bird"]
BOTH = ["fruit tree", "tree", "bird"]


def cells(*labels):
    rows = zip(STORIES, labels, strict=True)
    return "text,labels\n" + "".join(f'{text},"{label}"\n' for (text, _), label in rows)


def objects(**columns):
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return "".join(json.dumps(row) + "\n" for row in rows)


TEXTS = [text for text, _ in STORIES]
TAGGINGS = {
    "joined files": (CSV.replace("oak", "text,labels\noak"), "", TAGS),
    "stray quotes": (
        'labels\ttext\nfruit\t"ripe red apple\ntree\toak and elm\nbird\tsmall brown wren of 4"\n',
        "",
        TAGS,
    ),
    "a cell of two lines": (
        CSV.replace(",", "\t").replace("oak and elm", '"oak\nand elm"'),
        "",
        TAGS,
    ),
    "tuples": (cells("('fruit', 'tree')", "('tree',)", "('bird',)"), "", BOTH),
    "sets": (cells("{'fruit', 'tree'}", "{'tree'}", "{'bird'}"), "", BOTH),
    "R's vectors": (cells('c(""fruit"", ""tree"")', "tree", "bird"), "", BOTH),
    "a label in parentheses": (cells("(none)", "tree", "bird"), "", ["(none)", "tree", "bird"]),
    "indicators": (
        "text,fruit,tree\nripe red apple,1,TRUE\noak and elm,0,1.0\nsmall brown wren,0,\n",
        "--labels=fruit,tree",
        ["fruit tree", "tree", ""],
    ),
    "indicators in JSON": (
        objects(text=TEXTS, fruit=[1, 0, 0], tree=[True, True, False]),
        "--labels=fruit,tree",
        ["fruit tree", "tree", ""],
    ),
    "codes with decimals": (cells("38.0", "38.00", "41.9"), "", ["38.0", "38.00", "41.9"]),
    "whole numbers": (cells("1.0", "1;+1", "2"), "", ["1", "1", "2"]),
    "composed and not": (cells("p\u00eache", "pe\u0302che", "bird"), "", ["pêche"] * 2 + ["bird"]),
    "no header, but labels that recur": (
        "".join(f"{text},{label}\n" for text, label in STORIES * 2),
        "--text=1 --labels=2",
        TAGS,
    ),
}


@pytest.mark.parametrize("name", TAGGINGS)
def test_documents(warpfit, save, name):
    content, flags, expected = TAGGINGS[name]
    warpfit.run("svm", "train", "-", *flags.split(), "-c10", "-o", "m", input=content.encode())
    assert (
        warpfit.run("svm", "predict", "m", save("new", "\n".join(TEXTS))).stdout.splitlines()
        == expected
    )
    assert warpfit.json("svm", "test", "m", save("again", content))["micro_f1"] == 1


def test_a_table_on_standard_input_is_still_a_table(warpfit, save):
    warpfit.run("svm", "train", save("d.csv", CSV), "-o", "m")
    assert warpfit.run("svm", "predict", "m", "-", input=CSV.encode()).stdout.split() == TAGS


def test_long_ids_are_printed_as_they_are_written(warpfit, save):
    ids = [98765432109876543210, 98765432109876543211, 10**15]
    warpfit.run("svm", "train", save("d.csv", CSV), "-o", "m")
    lines = warpfit.run("svm", "predict", "m", save("n", objects(text=TEXTS, id=ids)), "--id=id")
    assert lines.stdout.split()[::2] == list(map(str, ids))


@pytest.mark.parametrize(
    ("content", "flags", "says"),
    [
        (CSV.split("\n", 1)[1], "--text=1 --labels=2", "d:1: this may be a header"),
        ("w,h,kind\n-2,1,a\n2,1,b\n", "--text=w,h --labels=kind", '"w", holds numbers'),
        ("t,h,kind\nup,1.5,a\nno,2,b\n", "--text=t,h --labels=kind", '"h", holds numbers'),
        ("__label__a,ripe apple\n__label__b,old oak\n", "", "d:1: a comma follows the label"),
        (
            "__label__a apple\n__label__b oak\n__Label__c wren\n",
            "",
            'd:3: "__Label__c" is no label',
        ),
        ("__label__a apple\n_label_b oak\n", "", "must start with __label__"),
        (objects(a=TEXTS, body=TEXTS, labels=TAGS), "--text=a,boyd", 'has the member "boyd"'),
        (json.dumps([{"text": "a", "labels": "b"}], indent=1), "", "JSON array"),
        (json.dumps([{"text": "a", "labels": "b"}]), "", "make JSON Lines of it"),
    ],
)
def test_documents_that_would_be_misread(warpfit, save, content, flags, says):
    warpfit.fails("svm", "train", save("d", content), *flags.split(), "-o", "m", says=says)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (CSV + "a green pear,Fruit\n", 'the labels "fruit" and "Fruit" differ only in case'),
        (CSV + "not yet tagged,\n", "d:5: this document has no label"),
        (
            "__label__a 苹果已经熟透了\n__label__b 橡树长得很高大\n",
            "d: the text is not cut into words",
        ),
    ],
)
def test_documents_that_deserve_a_warning(warpfit, save, content, says):
    assert says in warpfit.run("svm", "train", save("d", content), "-o", "m", "-q").stderr


def test_rows_that_count_from_0_do_not_meet_a_model_that_counts_from_1(warpfit, save):
    warpfit.run("svm", "train", save("d", "1 1:1\n-1 2:1\n"), "-o", "own")
    save("rows", "1 1:1\n-1 0:1\n")
    for model in ("own", save("theirs", LIBLINEAR)):
        warpfit.fails("svm", "test", model, "rows", says="rows:2: this row has the index 0")
        warpfit.run("svm", "test", model, "rows", "--format=libsvm")


# ---- Graphs. Each is the ring u, v, w, unless it says otherwise. ----

RING = [("u", "v"), ("v", "w"), ("w", "u")]


def ring(head, row):
    return head + "".join(row.format(a, b, i=i) for i, (a, b) in enumerate(RING))


MATRIX = "MatrixMarket matrix coordinate {} {}\n% A ring.\n3 3 3\n"
GRAPHS = {
    "weights": ring("", "{} {} {i}.5\n"),
    "attributes": ring("", "{} {} {{'weight': 1{i}, 'by': 'sea'}}\n"),
    "attributes.tsv": ring("", "{}\t{}\t{{}}\n"),
    "other header": ring("gene1 gene2 confidence\n", "{} {} 90{i}\n"),
    "ids.csv": ring("source_id,target_id\n", "{},{}\n"),
    "index.csv": ring(",source,target\n", "{i},{},{}\n"),
    "ratings.csv": ring("user,item,rating,time\n", "{},{},5,{i}\n"),
    "gephi.csv": ring("Source,Target,Type,Id,Label,Weight\n", "{},{},Directed,{i},,1.0\n"),
    "joined.csv": ring("", "from,to\n{},{}\n"),
    "ring.adjlist": "# By NetworkX.\n" + ring("", "{} {}\n"),
}


def graph(program, *args):
    report = program.json("graph", *args, "--dim=1", "-o", "v")
    keys = [line.split()[0] for line in Path("v").read_text().splitlines()[1:]]
    return keys, report["edges"]


@pytest.mark.parametrize("name", GRAPHS)
def test_graphs(warpfit, save, name):
    assert graph(warpfit, save(name, GRAPHS[name])) == (["u", "v", "w"], 3)


def test_adjacency_lists_and_matrices(warpfit, save):
    assert graph(warpfit, save("g.adjlist", "u v w\nv w u\nw\n")) == (["u", "v", "w"], 3)
    assert graph(warpfit, "g.adjlist", "--directed")[1] == 4
    assert graph(warpfit, save("g", "u v w x\nv w\n"), "--format=adjlist")[1] == 4
    general = "%%" + MATRIX.format("pattern", "general") + "1 2\n2 3\n3 1\n"
    assert graph(warpfit, save("g", general)) == (["1", "2", "3"], 3)
    symmetric = "%" + MATRIX.format("real", "symmetric") + "2 1 .5\n3 2 7\n3 1 0\n"
    assert graph(warpfit, save("g.mtx", symmetric)) == (["2", "1", "3"], 2)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("0 1 4\n1 2 6\n", "g:1: the third column may hold weights"),
        ("2\n0 1 0\n1 2 1\n", "g:1: this is a count, not an edge; in OpenKE's files"),
        ("u v w x\nv w\n", "or adjlist"),
        ("%%" + MATRIX.format("pattern", "general") + "1 2\n", "promises 3 entries, but has 1"),
        ("%%MatrixMarket matrix coordinate real general\n2 3 0\n", "g:2: a graph needs the sizes"),
        ("_:B7 <x:p> _:b7 .\n", "g:1: found both"),
        ('<?xml version="1.0"?>\n<graphml>', "read_graphml"),
        (
            f"@prefix : <x:{'a' * 100_000}> .\n:s :p " + ", ".join([":o"] * 1000) + " .",
            "g:2: its terms expand past the limit of 256 times its size",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_graphs_that_would_be_misread(warpfit, save, content, says):
    warpfit.fails("graph", save("g", content), "-o", "v", says=says)


def test_bad_lines_of_a_dump_can_be_skipped(warpfit, save):
    good = ring("", "<x:{}> <x:p> <x:{}> .\n").splitlines(True)
    save("g.nt", good[0] + "<x:a b> <x:p> <x:u> .\n" + good[1] + "<html>\n" + good[2].strip())
    assert "g.nt:2: " in warpfit.fails("graph", "g.nt", "-o", "v", says="skip-bad-lines").stderr
    assert graph(warpfit, "g.nt", "--skip-bad-lines") == (["x:u", "x:v", "x:w", "x:p"], 3)
    said = warpfit.run("graph", "g.nt", "--skip-bad-lines", "-o", "v").stderr
    assert "g.nt:2: skipped 2 bad lines" in said


def test_what_belongs_to_a_file_stays_apart(warpfit, save):
    lists = [save(f"{name}.tsv", f"<x:{name}>\t<x:p>\t_:n\n") for name in "uv"]
    assert graph(warpfit, *lists)[0] == ["x:u", "_:n", "x:v", "_:n/2", "x:p"]
    pages = [save(f"{name}.ttl", f"<#i> <x:p> <x:{name}> .") for name in "uv"]
    assert graph(warpfit, *pages)[0] == ["#i", "x:u", "#i/2", "x:v", "x:p"]


# ---- Corpora ----


def words(program, *args):
    return {line.split()[0] for line in program.train(*args).decode().splitlines()[1:]}


def test_joiners_do_not_cut_words(warpfit, save):
    persian, hindi = "کتاب\u200cها", "श्\u200dरी"
    save("c", f"{persian} {hindi} hy\u00adphen İzmir \u200d 👩\u200d🚀 end\u200c\n")
    assert words(warpfit, "c", "--tokenize=words") == {persian, hindi, "hyphen", "izmir", "end"}
    assert {"کتاب", "hy", "phen", "i\u0307zmir"} < words(warpfit, "c", "--tokenize=letters")


@pytest.mark.parametrize("line", ["苹果已经熟透了，橡树长得很高大。\n", "ต้นไม้ใหญ่อยู่ในสวนหลังบ้าน x\n"])
def test_text_that_is_not_cut_into_words_is_pointed_out(warpfit, save, line):
    warpfit.train(save("c", line), "--tokenize=words")
    assert "c: the text is not cut into words" in warpfit.last.stderr
    warpfit.train(save("c", "苹果 已经 熟透 了\n"), "--tokenize=words")
    assert "not cut" not in warpfit.last.stderr


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("c", objects(body=TEXTS), 'c:1: there is no column "text"'),
        ("c.csv", CSV.replace("text", "name"), 'c.csv: there is no column "text"'),
        ("c", CSV.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("c", "спелое яблоко и дуб\n".encode("utf-16-be"), "UTF-16"),
    ],
)
def test_corpora_that_would_be_misread(warpfit, save, name, content, says):
    warpfit.fails("word2vec", save(name, content), "-o", "v", says=says)
    if isinstance(content, str):
        assert words(warpfit, name, "--format=text")


# ---- Vectors ----


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("key", ["los angeles", "over the moon", "a b"])
def test_a_space_in_a_binary_key(warpfit, save, key, end):
    rows = {"oak": (0.5, -1, 0.3), key: (0.25, 2, -0.7), "elm": (3, 4, 0.1)}
    packed = (f"{word} ".encode() + struct.pack("<3f", *row) + end for word, row in rows.items())
    assert warpfit.run("convert", save("v", b"3 3\n" + b"".join(packed)), "-").stdout == (
        f"3 3\noak 0.5 -1 0.3\n{key.replace(' ', '␠')} 0.25 2 -0.7\nelm 3 4 0.1\n"
    )


def test_a_key_that_is_a_space(warpfit, save):
    assert "\n␠ 5 6\n" in warpfit.run("convert", save("v", "2 2\n  5 6\noak 1 2\n"), "-").stdout


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("0.5\t1.5\t2\n-0.25\t3\t4\n", "v:1: the rows have no keys"),
        ("oak 0.123456 0.654321\nelm 0.111111 0.22", "v:2: the last value looks cut short"),
        ("oak 0.123456 0.654321\nelm 0.111111 2.22222e-0", "v:2: the last value looks cut"),
        (np.linspace(0, 1, 12).tobytes(), "GloVe, use the text output"),
        (pickle.dumps({"oak": [1, 2]}), "save_word2vec_format"),
        (
            Path(__file__).parents[1].joinpath("fixtures/glove-v1.checkpoint").read_bytes(),
            "--resume",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_vectors_that_would_be_misread(warpfit, save, content, says):
    warpfit.fails("nearest", save("v", content), "oak", says=says)


@pytest.mark.parametrize(
    "head", ["word1\tword2\tPOS\tscore\tspread\n", "\tword1\tword2\tPOS\tscore\tspread\n"]
)
def test_ratings_among_other_columns(warpfit, save, head):
    save("v", "oak 1 0\nelm 1 0.2\nfig 1 1\nsun -1 0\n")
    pairs = [("elm", 9, 1), ("fig", 5, 2), ("sun", 1, 3)]
    index = "7\t" if head[0] == "\t" else ""
    save("q", head + "".join(f"{index}oak\t{word}\tN\t{a}\t{b}\n" for word, a, b in pairs))
    result = warpfit.json("eval", "similarity", "v", "q")
    assert (result["score"], result["known"]) == (1, 3)


@pytest.mark.parametrize("columns", ["{1},{0}", "{2},{0},{1}"])
def test_a_header_tells_the_names_from_their_labels(warpfit, save, columns):
    save("v", "oak 1 0\nelm 1 0.1\nwren 0 1\ntit 0.1 1\n")
    rows = ["name class note", "oak t x", "elm t y", "wren b z", "tit b w"]
    save("l", "".join(columns.format(*row.split()) + "\n" for row in rows))
    assert warpfit.json("eval", "classify", "v", "l", "--folds=2")["score"] == 1


def test_a_bad_first_rating_is_not_taken_for_a_header(warpfit, save):
    save("v", "oak 1 0\nelm 1 0.2\nfig 1 1\n")
    save("q", "word1,word2,score\noak,elm,#DIV/0!\noak,fig,3\nelm,fig,4\n")
    assert "q:2: not two words and a rating" in warpfit.run("eval", "similarity", "v", "q").stderr
