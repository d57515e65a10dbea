"""The project as a whole: its layering, its demo's corpus, and its bundle."""

import gzip
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

BELOW_JOBS = {"core", "backend", "io", "train"}
MAY_INCLUDE = {
    "core": set(),
    "backend": {"core"},
    "io": {"core"},
    "train": BELOW_JOBS,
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


def gpu_check(bundle, **environment):
    result = subprocess.run(
        [bundle / "gpu-check"],
        capture_output=True,
        text=True,
        env={"PATH": "/usr/bin:/bin", **environment},
    )
    with tarfile.open("gpu-check-results.tar.gz") as archive:
        summary = archive.extractfile("gpu-check-results/summary.txt").read().decode()
    return result.returncode, {line.split()[1]: line.split()[0] for line in summary.splitlines()}


def test_the_bundle_runs_elsewhere_and_says_what_it_skipped(root):
    make = [root / "profiles/make-bundle", root / "build/release", "bundle.tar.xz", DEMO_CORPUS]
    subprocess.run(make, check=True)
    subprocess.run(["tar", "xf", "bundle.tar.xz"], check=True)
    status, steps = gpu_check(Path("warpfit-bundle").resolve(), CUDA_VISIBLE_DEVICES="")
    assert (status, steps.pop("cpu-kernels"), steps.pop("cpu-verify")) == (3, "PASS", "PASS")
    assert "gpu-kernels" in steps and set(steps.values()) == {"SKIP"}


def test_gpu_check_goes_on_after_a_failure(root, warpfit, save, communities):
    """Its GPU is the emulator, and one of its kernel tests fails."""
    words = "cat dog cow red blue green " * 100
    save("bundle/data/corpus.gz", gzip.compress(words.encode()))
    save("bundle/data/men3000.txt", "cat dog 3\ncat red 1\nred blue 2\n")
    save("bundle/data/questions-words.txt", "cat dog red blue\n")
    save(
        "bundle/data/graph.nt.gz",
        gzip.compress(
            re.sub(r"(.*)\t(.*)\t(.*)", r"<x:\1> <x:\2> <x:\3> .", communities.read_text()).encode()
        ),
    )
    save("bundle/data/labels.tsv", Path("labels.tsv").read_text().replace("n", "x:n"))
    save("bundle/data/documents.gz", (root / "data/topics.txt").read_text())
    save("bundle/tests/test_broken", "#!/bin/sh\nexit 1\n").chmod(0o755)
    Path("bundle/bin").mkdir()
    Path("bundle/bin/warpfit").symlink_to(warpfit.path)
    shutil.copy(root / "profiles/gpu-check", "bundle")
    status, steps = gpu_check(
        Path("bundle").resolve(), GPU_CHECK_VERIFY_SCALE="1", GPU_CHECK_BENCH_SCALE="1e-6"
    )
    assert (status, steps["gpu-kernels"]) == (1, "FAIL")
    trainers = [f"{name}-{what}" for name in ("word2vec", "glove") for what in ("speed", "quality")]
    others = ["cublas-scores", "gpu-verify", "bench", "graph-quality", "svm", "deterministic"]
    assert {steps[name] for name in [*trainers, *others]} == {"PASS"}
