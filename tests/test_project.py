"""The project as a whole: its layering, its demo's corpus, and its page of figures."""

import re

BELOW_JOBS = {"core", "backend", "io", "table", "plot", "train", "sparse"}
MAY_INCLUDE = {
    "core": set(),
    "backend": {"core"},
    "io": {"core"},
    "table": {"core", "io"},
    "plot": {"core", "io"},
    "train": {"core", "backend", "io", "plot"},
    "sparse": {"core", "backend", "io", "train"},
    "corpus": BELOW_JOBS,
    "vectors": BELOW_JOBS,
    "eval": BELOW_JOBS | {"vectors"},
    "word2vec": BELOW_JOBS | {"vectors", "corpus"},
    "glove": BELOW_JOBS | {"vectors", "corpus"},
    "graph": BELOW_JOBS | {"vectors", "glove"},
    "tune": BELOW_JOBS | {"vectors", "glove", "graph", "eval"},
    "regress": BELOW_JOBS,
    "svm": BELOW_JOBS | {"corpus"},
    "verify": BELOW_JOBS | {"vectors", "corpus", "word2vec", "glove", "graph", "svm"},
    "cli": set(),
    "include": set(),
    "cuda": {"core", "backend"},
    "cpu_fallback": {"core", "backend"},
}
DEMO_CORPUS = "/usr/share/dictd/gcide.dict.dz"


def test_includes_point_one_way(root):
    folders = [*(root / "host").glob("*/"), root / "cuda", root / "cpu_fallback"]
    for path in (path for folder in folders for path in folder.glob("*.[ch]*")):
        source, own = path.read_text(), path.parent.name
        assert set(re.findall(r'#include "(\w+)/', source)) <= MAY_INCLUDE[own] | {own}, path
        assert own == "cuda" or not re.search(r"#include <(cu|nv)", source), path


def test_every_kernel_file_has_a_mirror(root):
    kernels = [path for path in (root / "cuda").glob("*.cu") if "__global__" in path.read_text()]
    assert kernels
    for path in kernels:
        assert (root / "cpu_fallback" / f"{path.stem}.c").exists()


def test_the_demo_corpus_gives_sensible_neighbours(release):
    release.run("word2vec", DEMO_CORPUS, "--tokenize=words", "--sample=1e-4", "-o", "v.bin")
    expected = {"king": {"queen", "prince"}, "iron": {"steel", "metal"}, "ship": {"vessel", "boat"}}
    for result in release.json("nearest", "v.bin", *expected)["results"]:
        assert expected[result["word"]] & {hit["word"] for hit in result["nearest"]}


def test_the_performance_page_lists_every_benchmark_and_takes_its_figures(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "profiles")
    import bench

    page = bench.PAGE.read_text()
    scripts = {path.stem for path in (root / "profiles").glob("bench_*.py")}
    assert {f"bench_{section[1]}" for section in bench.SECTION.finditer(page)} == scripts

    page = "a\n<!-- bench x -->\nold\n<!-- end -->\nb\n<!-- bench x -y -->\nold\n<!-- end -->\n"
    assert bench.rewrite(page, "<!-- bench x -->", "\\1\n") == page.replace("old", "\\1", 1)
