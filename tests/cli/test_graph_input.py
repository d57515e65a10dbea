"""Graph files, as the standards define them and as people save them."""

import gzip
import random
import re
import subprocess
from pathlib import Path

import pytest

TRIPLES = [("a", "p", "b"), ("a", "q", "é"), ("b", "p", "é"), ("é", "q", "a")]
NT = "".join(f"<x:{s}> <x:{p}> <x:{o}> .\n" for s, p, o in TRIPLES)
TSV = "".join(f"x:{s}\tx:{p}\tx:{o}\n" for s, p, o in TRIPLES)
TURTLE = "# A graph.\n@prefix : <x:> .\n:a :p :b ; :q :é .\n:b :p :é .\n:é :q :a .\n"


def matrix(program, *args, **options):
    """The keys and the records."""
    outputs = ["--records-out=records", "--vocab-out=vocabulary"]
    program.last = program.run("graph", *args, *outputs, **options)
    lines = Path("vocabulary").read_text().split("\n")[:-1]
    return [line.split(" ")[0] for line in lines], Path("records").read_bytes()


SAME_GRAPH = {
    "crlf.nt": NT.replace("\n", "\r\n"),
    "cr.nt": NT.replace("\n", "\r"),
    "bom.nt": "\ufeff" + NT.rstrip(),
    "utf16.nt": NT.encode("utf-16"),
    "escaped.nt": NT.replace("é", "\\u00e9", 1).replace("é", "\\U000000E9", 1),
    "nul.nt": NT.replace("\n", "\n\0"),
    "repeated.nt": NT + NT,
    "literal.nt": NT + '<x:a> <x:r> "dropped" .\n',
    "packed.nt.gz": gzip.compress(NT[:30].encode()) + gzip.compress(NT[30:].encode()),
    "unnamed": gzip.compress(NT.encode()),
    "tabbed": NT.replace(" ", "\t"),
    "graph.nq": NT.replace(" .", " <x:g> ."),
    "graph.trig": f"<x:g> {{\n{NT}}}\n",
    "graph.ttl": TURTLE,
    "turtle": TURTLE,
    "sparql": TURTLE.replace("@prefix : <x:> .", "PREFIX : <x:>"),
    "plain.tsv": TSV,
    "title.tsv": "My graph\n" + TSV,
    "saved.tsv": (
        "Head\tRelation\tTail\t\r\n" + TSV.replace("\n", " \t\r\n") + "\t\t\t\r\n"
    ).encode("utf-16"),
    "commented.txt": "# 4 triples\n% of 3 nodes\n\n" + TSV + "# the end",
    "spaced.txt": TSV.replace("\t", "  "),
    "brackets.tsv": NT.replace(" .", "").replace(" ", "\t"),
    "quoted.tsv": re.sub(r"x:\w", r'"\g<0>"', TSV),
    "comma.csv": "My graph\n\nsubject,predicate,object\n"
    + re.sub(r"x:\w", r'"\g<0>"', TSV).replace("\t", ","),
    "reordered.tsv": "relation\ttail\thead\n"
    + "".join(f"x:{p}\tx:{o}\tx:{s}\n" for s, p, o in TRIPLES),
    "sparql.tsv": "?s\t?p\t?o\n"
    + NT.replace(" .", "").replace(" ", "\t")
    + '_:b\t<x:r>\t"a"\n<x:a>\t<x:r>\t42',
    "semicolon.csv": TSV.replace("\t", ";"),
}


@pytest.mark.parametrize("name", SAME_GRAPH)
def test_the_same_graph_however_saved(warpfit, save, name):
    expected = matrix(warpfit, save("clean.nt", NT))
    assert expected[0] == ["x:a", "x:b", "x:é", "x:p", "x:q"]
    assert matrix(warpfit, save(name, SAME_GRAPH[name])) == expected


def test_a_pipe_a_folder_and_several_files(warpfit, save):
    expected = matrix(warpfit, "-", input=NT.encode())
    files = [save("parts/1.nt", NT.splitlines()[0]), save("parts/2.tsv", TSV)]
    assert matrix(warpfit, *files) == matrix(warpfit, "parts") == expected


def test_blank_nodes_belong_to_their_file(warpfit, save):
    files = [save(name, "_:n <x:p> [ <x:p> <x:a> ] .") for name in ("1.ttl", "2.ttl")]
    assert matrix(warpfit, *files)[0] == ["_:n", "_:b1", "x:a", "_:n/2", "_:b1/2", "x:p"]


def test_relative_iris(warpfit, save):
    text = "<a> <p> <> .\n@base <http://x/y/> .\n<a> <p> <../b> .\n"
    keys = ["a", "<>", "http://x/y/a", "http://x/b", "p", "http://x/y/p"]
    assert matrix(warpfit, save("g.ttl", text))[0] == keys


def test_equal_literals_share_a_node(warpfit, save):
    literals = '"a"@EN, "a"@en, "a", "a"^^xsd:string, 1, "1"^^xsd:integer, "", "\\u0000\\n"'
    xsd = "http://www.w3.org/2001/XMLSchema#"
    save("g.ttl", f"@prefix xsd: <{xsd}> . <x:s> <x:p> {literals} .")
    keys = matrix(warpfit, "g.ttl", "--literals")[0]
    assert keys == ["x:s", '"a"@en', '"a"', f'"1"^^<{xsd}integer>', '""', '"\0␊"', "x:p"]


def test_names_between_tabs_are_kept_whole(warpfit, save):
    names = ['"Weird_Al"_Yankovic', "New York, NY", "C#", "x" * 109 + "a", "x" * 109 + "b"]
    save("g.tsv", "".join(f"{a}\t{b}\n" for a, b in zip(names, names[::-1], strict=True)))
    assert set(matrix(warpfit, "g.tsv")[0]) == {name.replace(" ", "␠") for name in names}


def test_bad_bytes_in_a_table_are_counted(warpfit, save):
    assert matrix(warpfit, save("g.tsv", b"a\tb\nb\tcaf\xe9\n"))[0] == ["a", "b", "caf\ufffd"]
    assert "g.tsv:2" in warpfit.last.stderr


@pytest.mark.parametrize("text", ["1 2 0.5\n", "a b 3\n", "a,b,3\nb,a,1e-3\n"])
def test_weights_do_not_pass_for_nodes(warpfit, save, text):
    assert matrix(warpfit, save("g.txt", text))[0] == re.split("[ ,]", text)[:2]


def test_three_columns_of_whole_numbers_need_a_format_or_a_header(warpfit, save):
    warpfit.fails("graph", save("g", "1 7 2\n"), "-o", "v", says="g:1: the third column may hold")
    assert matrix(warpfit, "g", "--format=edges")[0] == ["1", "7"]
    assert matrix(warpfit, "g", "--format=triples")[0] == ["1", "2", "7"]
    assert matrix(warpfit, save("g", "head tail relation\n1 7 2\n"))[0] == ["1", "7", "2"]


def test_a_name_between_two_numbers_is_a_predicate_unless_they_look_like_ratings(warpfit, save):
    assert matrix(warpfit, save("g", "01 is 02\n02 is 03\n"))[0] == ["01", "02", "03", "is"]
    warpfit.fails("graph", save("g", "1 up 5\n1 jaws 5\n"), "-o", "v", says="may hold weights")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("a b {}\nb c {}\n", ""),
        ("a b {'colour': 2}\nb c {}\n", "g: ignored all but"),
        ("Source,Target,Type,Id\na,b,Directed,2\nb,c,Directed,\n", "g: ignored all but"),
        ("a\tb\n#c\td\nb\tc\n", "g:2: skipped as a comment"),
    ],
)
def test_edge_lists_of_other_tools(warpfit, save, text, warning):
    expected = matrix(warpfit, save("clean", "a\tb\nb\tc\n"))
    assert matrix(warpfit, save("g", text), "-q") == expected
    assert warning in warpfit.last.stderr and bool(warning) == bool(warpfit.last.stderr)


def test_labels_in_the_graphs_folder_are_not_edges(warpfit, save):
    save("data/graph.nt", NT)
    save("data/labels.tsv", "x:a\tred\n")
    warpfit.fails("graph", "data", "-o", "v", says="data/labels.tsv has two columns")


BROKEN = {
    "empty.nt": ("", "empty.nt: no edges"),
    "empty": ("", "empty: no edges"),
    "literals.nt": ('<x:a> <x:p> "b" .', "literals.nt: no edges"),
    "loops.tsv": ("a\ta\n", "loops.tsv: nothing to learn from"),
    "cut.nt": (NT + "<x:a> <x:p> <x:", "cut.nt:5: "),
    "stop.nt": (NT + "<x:a> <x:p> <x:b>", "stop.nt:5: "),
    "page.nt": (NT * 500 + "<html>", "page.nt:2001: "),
    "latin.nt": (NT.encode("latin-1"), "latin.nt:2: "),
    "half.nt": (NT + "<x:a> <x:p> <x:\\uD800> .", "half.nt:5: "),
    "joined.nt": (NT + "\ufeff" + NT, "joined.nt:5: "),
    "quad.nt": (NT + "<x:a> <x:p> <x:b> <x:g> .\n", "quad.nt:5: "),
    "clash.ttl": (
        "_:B1 <x:p> _:a .\n_:b1 <x:p> _:a .\n_:B2 <x:p> _:a .\n",
        "clash.ttl:2: found both",
    ),
    "cut.nt.gz": (gzip.compress(NT.encode())[:-9], "the gzip data is cut off"),
    "prefix.ttl": (
        TURTLE + "\n:a foaf:knows :b .\n",
        'prefix.ttl:7: no prefix is defined for "foaf:knows"',
    ),
    "anonymous.ttl": ("<a> <p> " + "[ <p> " * 100_000, "anonymous.ttl:1: brackets nest deeper"),
    "lists.ttl": ("(" * 100_000, "lists.ttl:1: brackets nest deeper"),
    "long.nt": (NT + "<x:" + "a" * 2**20 + "> <x:p> <x:b> .", "long.nt:5: a term is longer than"),
    "endless.nt": ('<x:a> <x:p> "' + "a" * 17 * 2**20, "endless.nt:1: a statement is longer than"),
    "graph.owl": ('<?xml version="1.0"?>\n<rdf:RDF/>', "rapper -o ntriples"),
    "ragged.tsv": (TSV + "a\tb\n", "ragged.tsv:5: 2 cells, but the rows before it have 3"),
    "names.txt": ("a\nb\n", "names.txt:1: too few cells"),
    "graph.json": ('{"@id": "a", "p": "b"}', "JSON is not read"),
    "wide.tsv": ("a\tb\tc\td\te\n", "wide.tsv:1: over 3 cells"),
    "hole.tsv": (TSV + "a\t\tb\n", "hole.tsv:5: cell 2 is empty"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_graph_names_its_line(warpfit, save, name):
    content, message = BROKEN[name]
    warpfit.fails("graph", save(name, content), "-o", "v", says=message)


EVERY_TERM = r"""
_:7 <x:p> _:a.b-_ . # A comment.
	<x:\u00e9\U0001F600><a+1.-:>_:1.
_:b <x:p> "\t\b\n\r\f\"\'\\ \u0000 # €" .
_:c <x:p> "a"@EN-us1 .
_:c <x:p> "\u0061"^^<http://www.w3.org/2001/XMLSchema#string> .
_:b1 <x:p> "" .
_:b2 <x:p> "a"^^<x:\u00e9> .
<x:é> <x:q>
  _:b2 .
"""


@pytest.mark.parametrize("ending", ["nt", "nq", "ttl", "trig"])
def test_threads_make_the_keys_that_one_parser_does(warpfit, save, ending):
    """After a statement of two lines, one parser reads the whole file."""
    text = EVERY_TERM.replace('" .', '" _:g .') if ending == "nq" else EVERY_TERM

    def read(first):
        path = save(f"g.{ending}", first + text)
        return matrix(warpfit, path, path, "--literals")

    assert read("<x:a> <x:p> <x:b> .") == read("<x:a> <x:p>\n<x:b> .")


def many_triples():
    """Enough for several threads' parts, which meet the same new names."""
    rng, start = random.Random(1), "x:" + "long" * 25
    return [
        (f"{start}{rng.randrange(3000)}", f"x:p{i // 700}", f"x:{rng.randrange(3000)}")
        for i in range(14_000)
    ]


# The usual line, and one that only the serial reader takes.
LINES = {
    "g.nt": ("<{}> <{}> <{}> .\n", "<{}>\n<{}> <{}> .\n"),
    "g.nq.gz": ("<{}> <{}> <{}> <x:g> .\n", "<{}> <{}> <{}>\n.\n"),
    "-": ("<{}> <{}> <{}> .\n", "<{}> <{}> <{}> ; .\n"),
    "g.tsv": ("{}\t{}\t{}\n", "#a\tb\n{}\t{}\t{}\n"),
    "g.csv": ('"{}",{},{}\n', '# a,"b\nnot,a,triple\n"\n{}, "{}" ,{}\n'),
}


@pytest.mark.parametrize("name", LINES)
def test_threads_number_keys_in_the_order_of_the_file(warpfit, save, name):
    triples = many_triples()
    text = "".join(LINES[name][i == 9000].format(*t) for i, t in enumerate(triples)).encode()
    if name != "-":
        save(name, gzip.compress(text, 1) if name.endswith(".gz") else text)
    args = [name, "--epsilon=1", "--device=cpu"]
    keys, records = matrix(warpfit, *args, "--threads=3", input=text)

    nodes = dict.fromkeys(node for s, _, o in triples for node in (s, o))
    assert keys == [*nodes, *dict.fromkeys(p for _, p, _ in triples)]
    assert f"{len(set(triples))} edges" in warpfit.last.stderr
    assert matrix(warpfit, *args, "--threads=1", input=text) == (keys, records)


@pytest.mark.parametrize("name", ["g.nt", "g.tsv"])
def test_the_first_fault_of_a_large_file_wins(warpfit, save, name):
    lines = [LINES[name][0].format(*triple) for triple in many_triples()]

    def fails(says):
        cut_off = save(f"{name}.gz", gzip.compress("".join(lines).encode(), 1)[:-9])
        warpfit.fails("graph", cut_off, "-o", "v", "--threads=3", says=says)

    fails("the gzip data is cut off")
    lines[9000] = lines[12_000] = "<broken>\n"
    fails(f"{name}.gz:9001: ")


RDF = "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .\n"
BRACKETS = {
    "nodes": [("[ <p> ", " ]")],
    "lists": [("( ", " )")],
    "both": [("( ", " <b> )"), ("[ <p> ", " ; <q> <b> ]")],
    "after closed ones": [("( [ <p> <b> ] ( 1 ) () ", " )"), ("[ <p> [], ( [] ), ", " ]")],
    "after a list's end in words": [("( rdf:nil ", " )"), ("[ rdf:rest rdf:nil, (), ", " ]")],
}


@pytest.mark.parametrize("statement", ["<a> <p> {} .\n", "{} <p> <a> .\n"])
@pytest.mark.parametrize("kind", BRACKETS)
def test_brackets_nest_exactly_to_the_limit(warpfit, save, kind, statement):
    def nested(depth):
        outer = [BRACKETS[kind][i % len(BRACKETS[kind])] for i in range(depth - 1)]
        opened, closed = zip(*outer, ("[ <p> ", " ]"), strict=True)
        return statement.format("".join(opened) + "<b>" + "".join(reversed(closed)))

    args = ["graph", "g.ttl", "--epsilon=1", "--device=cpu", "--records-out=records"]
    save("g.ttl", RDF + nested(1000) * 2)
    warpfit.run(*args)
    save("g.ttl", RDF + nested(1000) + nested(1001))
    warpfit.fails(*args, says="g.ttl:3: brackets nest deeper than the limit of 1000")


def test_the_w3c_ntriples_suite(warpfit, data):
    folder = data / "formats/ntriples"
    cases = dict(line.split("\t") for line in (folder / "expected.tsv").read_text().splitlines())
    assert len(cases) == 70
    for name, kind in cases.items():
        command = [warpfit.path, "graph", folder / name, "--literals", "--records-out=r"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
        if kind == "positive":
            is_empty = "graph: 0 nodes" in result.stderr and ": no edges" in result.stderr
            assert result.returncode == is_empty, result.stderr
        else:
            lines = (folder / name).read_text().splitlines()
            number = 1 + [line.startswith("#") for line in lines].index(False)
            assert result.returncode == 1 and f"{name}:{number}: " in result.stderr


def test_handwritten_turtle(warpfit, data):
    report = warpfit.json("graph", data / "graph/lv2core.ttl", "--literals", "--dim=4", "-o", "v")
    assert report["edges"] == 476
