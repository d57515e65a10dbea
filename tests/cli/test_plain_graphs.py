"""Directions, weights, walks and the joined solver."""

import random
from pathlib import Path

import numpy as np
import pytest

EDGES = [(f"n{i}", f"n{(i * step + 1) % 12}", 0.5 + i % 5) for i in range(12) for step in (1, 5)]
EDGES = list({frozenset(edge[:2]): edge for edge in EDGES if edge[0] != edge[1]}.values())


def matrix(program, save, text, *flags, name="in"):
    """The paint between each two named nodes."""
    save(name, text)
    program.run("graph", name, "--records-out=r", "--vocab-out=v", *flags)
    keys = [line.split()[0] for line in Path("v").read_text().splitlines()]
    records = np.fromfile("r", "i4,i4,f8").tolist()
    return {(keys[row - 1], keys[column - 1]): value for row, column, value in records}


def lines(form, edges=EDGES):
    return "".join(form.format(*edge) + "\n" for edge in edges)


def load(path):
    rows = map(str.split, Path(path).read_text().splitlines()[1:])
    return {key: np.array(values, float) for key, *values in rows}


def test_an_edge_list_is_undirected_and_triples_are_not(warpfit, save):
    both = lines("{0} {1}\n{1} {0}")
    plain = matrix(warpfit, save, lines("{} {}"))
    assert plain == matrix(warpfit, save, both) == matrix(warpfit, save, both, "--directed")
    one_way = matrix(warpfit, save, lines("{} {}"), "--directed")
    assert one_way != plain
    assert one_way == matrix(warpfit, save, lines("{} to {}"), "--no-predicates")
    assert plain == matrix(warpfit, save, lines("{} to {}"), "--no-predicates", "--undirected")
    assert warpfit.json("graph", save("in", both), "--dim=2", "-o", "o")["edges"] == len(EDGES)
    warpfit.fails("graph", "in", "--directed", "--undirected", "-o", "o", says="not both", status=2)


def test_weights_divide_the_paint(warpfit, save):
    text = "source,target,weight\na,b,1\na,c,2\na,c,1\na,d,0\n"
    paint = matrix(warpfit, save, text, "--directed")
    assert (paint["a", "b"], paint["a", "c"]) == pytest.approx((0.25, 0.75))
    assert ("a", "d") not in paint


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (lines("{} {} {}"), ["--weighted"]),
        (lines("{}\t{}\t{}\t1700000000"), ["--weighted", "--format=edges"]),
        (lines("{} to {} {}"), ["--weighted", "--no-predicates", "--undirected"]),
        ("Weight,Target,Source\n" + lines("{2},{1},{0}"), []),
        ("rating,source,target,weight\n" + lines("1,{},{},{}"), []),
        ("gene1\tgene2\tscore\n" + lines("{}\t{}\t{}"), []),
        ("source,target,km\n" + lines("{},{},{}"), ["--weighted"]),
        ("source;target;weight\n" + lines("{};{};{}").replace(".", ","), []),
        (lines("{} {} {{'weight': {}}}"), []),
        (lines("{} {} {{'kind': 'x', 'weight': np.float64({})}}"), []),
        ("source target weight\n" + lines("{0} {1} {2}\n{1} {0} {2}"), []),
    ],
)
def test_weights_however_they_are_written(warpfit, save, text, flags):
    expected = matrix(warpfit, save, "source,target,weight\n" + lines("{},{},{}"))
    assert matrix(warpfit, save, text, *flags) == expected
    unweighted = [flag for flag in flags if flag != "--weighted"] + ["--unweighted"]
    assert (
        matrix(warpfit, save, text, *unweighted)
        == matrix(warpfit, save, lines("{} {}"))
        != expected
    )


def test_an_undirected_graph_that_is_painted_once_has_the_rows_of_twice(warpfit, save):
    once = matrix(warpfit, save, lines("{} {}"), "--reverse=uniform")
    arcs = lines("{0} {1}\n{1} {0}")
    assert once == matrix(warpfit, save, arcs, "--directed", "--reverse=uniform")


@pytest.mark.parametrize("flags", [[], ["--directed"]])
def test_a_symmetric_matrix_has_weights_both_ways(warpfit, save, flags):
    text = "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n1 1 2\n2 1 1\n3 1 5\n"
    expected = matrix(warpfit, save, "from to weight\n1 1 2\n2 1 1\n3 1 5\n")
    assert matrix(warpfit, save, text, *flags) == expected


@pytest.mark.parametrize(
    ("weight", "cause"),
    [("-1", "negative"), ("inf", "finite"), ("nan", "finite"), ("", "finite"), ("1e31", "large")],
)
@pytest.mark.parametrize("n_before", [1, 5000])
def test_a_bad_weight_is_refused_with_its_line(warpfit, save, weight, cause, n_before):
    save("in", "source,target,weight\n" + "a,b,1\n" * n_before + f"b,c,{weight}\nc,a,1\n")
    assert cause in warpfit.fails("graph", "in", "-o", "o", says=f"in:{n_before + 2}: ").stderr
    warpfit.run("graph", "in", "--unweighted", "--dim=2", "-o", "o")


def test_unnamed_weights_are_not_guessed(warpfit, save):
    result = warpfit.run("graph", save("in", lines("{} {} {}")), "--dim=2", "-o", "o")
    assert "the option weighted" in result.stderr
    warpfit.fails("graph", save("in", lines("{} {}")), "--weighted", "-o", "o", says="no edge has")


@pytest.mark.parametrize("solver", ["svd", "walks", "joined"])
def test_a_node_without_edges_gets_zeros(warpfit, save, solver):
    save("g.adjlist", "a b c\nlone\nb c d\n")
    result = warpfit.run("graph", "g.adjlist", "--dim=3", f"--solver={solver}", "-o", "o")
    assert "warning" not in result.stderr
    assert [key for key, row in load("o").items() if not row.any()] == ["lone"]


@pytest.fixture
def cliques(save):
    """Four groups of 25 nodes, with many edges within each and few between."""
    rng = random.Random(1)
    pairs = [(a, b) for a in range(100) for b in range(a)]
    kept = [
        pair for pair in pairs if rng.random() < (0.3 if pair[0] // 25 == pair[1] // 25 else 0.005)
    ]
    return save("cliques.txt", lines("{} {}", kept))


@pytest.mark.parametrize("flags", ["", "--solver=walks", "--solver=walks --p=4 --q=0.25"])
def test_neighbours_are_of_the_same_group(cpu_only, cliques, flags):
    report = cpu_only.json("graph", cliques, "--dim=9", "-o", "o", *flags.split())
    assert ("join" in report["seconds"]) == (not flags) and "walk" in report["seconds"]
    assert {len(row) for row in load("o").values()} == {9}
    hits = cpu_only.run("nearest", "o", "--all", "-k3").stdout.splitlines()
    assert np.mean([int(a) // 25 == int(b) // 25 for a, b, _ in map(str.split, hits)]) > 0.97


def test_the_default_does_not_depend_on_the_threads(cpu_only, cliques):
    run = ["graph", cliques, "--dim=8", "-o", "-"]
    assert cpu_only.run(*run, "--threads=1").stdout == cpu_only.run(*run, "--threads=3").stdout


def test_joining_takes_directions_weights_predicates_and_entities(cpu_only, communities, save):
    cpu_only.run("graph", communities, "--solver=joined", "--dim=4", "-o", "o")
    assert np.linalg.norm(list(load("o").values()), axis=1) == pytest.approx([1] * 62, abs=1e-4)
    some = ["--entities", save("entities", "n1\nn2\n")]
    cpu_only.run("graph", communities, "--solver=joined", "--dim=4", "-o", "o", *some)
    assert list(load("o")) == ["n1", "n2", "knows", "likes"]

    def vectors(scale):
        ring = [(i, (i + step) % 30, scale * (1 + i % 7)) for i in range(30) for step in (1, 4)]
        run = ["graph", save("in", lines("{} {} {}", ring)), "--weighted", "--directed", "--dim=4"]
        return cpu_only.run(*run, "-o", "-").stdout

    assert vectors(1) == vectors(2.0**90)


def test_a_gpu_gives_the_cpus_joined_vectors(warpfit, cliques):
    def cosines(device):
        flags = "--dim=4 --walks=2 --length=10 --epsilon=0.01 --epochs=2"
        warpfit.run("graph", cliques, *flags.split(), f"--device={device}", "-o", "o")
        rows = np.array(list(load("o").values()))
        return rows @ rows.T

    assert cosines("cuda") == pytest.approx(cosines("cpu"), abs=0.02)


def test_walks_give_predicates_vectors_and_may_keep_to_entities(cpu_only, communities, save):
    run = ["graph", communities, "--solver=walks", "--dim=4", "--length=5", "-o", "o"]
    cpu_only.run(*run, "--entities", save("entities", "n1\nn2\n"))
    assert list(load("o")) == ["n1", "n2", "knows", "likes"] and all(
        map(np.any, load("o").values())
    )
    result = cpu_only.run(*run, "--no-predicates", "--alpha=0.3")
    assert len(load("o")) == 60 and "alpha is ignored" in result.stderr
    assert "p is ignored" in cpu_only.run("graph", communities, "--p=2", "-o", "o").stderr


def test_walks_resume(cpu_only, cliques):
    run = ["graph", cliques, "--solver=walks", "--dim=4", "--deterministic", "-o", "-"]
    first = cpu_only.run(*run, "--checkpoint=c").stdout
    assert cpu_only.run(*run, "--checkpoint=c", "--resume").stdout == first
    cpu_only.fails(*run, "--checkpoint=c", "--resume", "--q=2", says="c: ")


@pytest.mark.parametrize(
    ("graph", "flags", "least"),
    [
        ("cora/edges.tsv", [], 0.815),
        ("wikipedia-pos/edges.tsv.gz", [], 0.525),
        ("wikipedia-pos/edges.tsv.gz", ["--weighted"], 0.55),
    ],
)
def test_real_graphs(release, data, graph, flags, least):
    path = data / "graph" / graph
    release.run("graph", path, "--dim=128", "-o", "o.bin", *flags)
    labels = path.with_name("labels.tsv")
    result = release.json("eval", "classify", "o.bin", labels, "--folds=2", "--repeats=1")
    assert result["micro_f1"] > least
