"""The project as a whole: its layering, its demo's corpus, and its page of figures."""

import graphlib
import re
import subprocess

BELOW_JOBS = {"core", "backend", "io", "table", "plot", "team", "train", "sparse"}
MAY_INCLUDE = {
    "core": set(),
    "backend": {"core"},
    "io": {"core"},
    "table": {"core", "io"},
    "plot": {"core", "io"},
    "team": {"core"},
    "train": {"core", "backend", "io", "plot", "team"},
    "sparse": {"core", "backend", "io", "train"},
    "corpus": BELOW_JOBS,
    "vectors": BELOW_JOBS | {"corpus"},
    "eval": BELOW_JOBS | {"vectors"},
    "word2vec": BELOW_JOBS | {"vectors", "corpus"},
    "glove": BELOW_JOBS | {"vectors", "corpus"},
    "graph": BELOW_JOBS | {"vectors", "corpus", "glove"},
    "link": BELOW_JOBS | {"vectors", "graph", "eval"},
    "tune": BELOW_JOBS | {"vectors", "glove", "graph", "eval"},
    "regress": BELOW_JOBS,
    "svm": BELOW_JOBS | {"corpus"},
    "verify": BELOW_JOBS | {"vectors", "corpus", "word2vec", "glove", "graph", "svm"},
    "cli": set(),
    "cuda": {"core", "backend"},
    "cpu_fallback": {"core", "backend"},
}
DEMO_CORPUS = "/usr/share/dictd/gcide.dict.dz"


def test_includes_point_one_way(root):
    folders = [*(root / "host").glob("*/"), root / "cuda", root / "cpu_fallback"]
    folders.remove(root / "host/include")
    for path in (path for folder in folders for path in folder.glob("*.[ch]*")):
        source, own = path.read_text(), path.parent.name
        assert set(re.findall(r'#include "(\w+)/', source)) <= MAY_INCLUDE[own] | {own}, path
        assert own == "cuda" or not re.search(r"#include <(cu|nv)", source), path


def test_no_files_call_each_other_in_a_circle(root):
    """An include cannot show it, as files may share a header. The compiled objects do."""
    sources = [path for path in root.glob("host/*/*.c") if path.parent.name != "cli"]
    built = root / "build/emulated/host/CMakeFiles/warpfit_host.dir"
    homes, needs = {}, {}
    for name in (str(path.relative_to(root / "host")) for path in sources):
        symbols = subprocess.check_output(["nm", "-gP", built / f"{name}.o"], text=True)
        homes |= dict.fromkeys(re.findall(r"^(wf_\w+) [^U]", symbols, re.M), name)
        needs[name] = re.findall(r"^(wf_\w+) U", symbols, re.M)
    callees = {name: {homes[s] for s in symbols if s in homes} for name, symbols in needs.items()}
    assert "core/error.c" in callees["io/input.c"]
    graphlib.TopologicalSorter(callees).prepare()


def test_every_kernel_file_has_a_mirror(root):
    kernels = [path for path in (root / "cuda").glob("*.cu") if "__global__" in path.read_text()]
    assert kernels
    for path in kernels:
        assert (root / "cpu_fallback" / f"{path.stem}.c").exists()


def test_the_demo_corpus_gives_sensible_neighbours(release):
    flags = "--tokenize=words", "--sample=1e-4", "--threads=1"  # Racing threads reorder neighbours.
    release.run("word2vec", DEMO_CORPUS, *flags, "-o", "v.bin")
    expected = {"king": {"queen", "prince"}, "iron": {"steel", "metal"}, "ship": {"vessel", "boat"}}
    for result in release.json("nearest", "v.bin", *expected)["results"]:
        assert expected[result["word"]] & {hit["word"] for hit in result["nearest"]}


def test_the_docs_list_every_benchmark_and_take_its_figures(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "profiles")
    import bench

    page = "".join(path.read_text() for path in bench.PAGES)
    scripts = {path.stem for path in (root / "profiles").glob("bench_*.py")}
    assert {f"bench_{section[1]}" for section in bench.SECTION.finditer(page)} == scripts

    page = "a\n<!-- bench x -->\nold\n<!-- end -->\nb\n<!-- bench x -y -->\nold\n<!-- end -->\n"
    assert bench.rewrite(page, "<!-- bench x -->", "\\1\n") == page.replace("old", "\\1", 1)
