"""verify, bench and the timeline."""

import json
import math
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

FAMILIES = {"init", "word2vec", "glove", "graph", "regress", "svm", "vectors"}
VARIANTS = {
    *(f"word2vec.successive_{way}" for way in ("wide_blocks", "unstaged", "serial_launches")),
    "svm.many_labels_narrow_tiles",
}
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def checks_of(result):
    checks = json.loads(result.stdout)["checks"]
    assert {check["name"].split(".")[0] for check in checks} == FAMILIES
    assert all(check["passed"] and check["max_error"] <= check["tolerance"] for check in checks)
    return checks


def test_the_emulated_gpu_passes(warpfit):
    result = warpfit.run("verify", "--json", "-q")
    assert {check["device"] for check in checks_of(result)} == {"cuda:0"}
    assert result.stderr == ""


def test_without_a_gpu_it_says_so_and_checks_the_cpu(release):
    result = release.run("verify", "--json", "--scale=3", "-q", env=NO_GPU)
    assert "no GPU was checked" in result.stderr
    assert all(check["device"].startswith("cpu:") for check in checks_of(result))
    assert release.run("verify", "--device=cuda", status=1, env=NO_GPU).stdout == ""


def test_a_gpu_that_fails_is_no_pass(warpfit):
    result = warpfit.run("verify", "--only=init", env={"EMU_FAIL_ALLOCATION": "1"}, status=1)
    assert "FAILED" in result.stdout and "1 of 1 checks failed" in result.stderr


def test_the_users_own_data(release, root, text, communities):
    release.train("corpus.txt")
    table = ["--table", root / "data/braking.csv", "--x=speed,load", "--y=distance"]
    others = [
        "--corpus=corpus.txt",
        "--graph",
        communities,
        "--vectors=out.txt",
        "--documents",
        root / "data/topics.txt",
    ]
    own = checks_of(release.run("verify", *table, *others, "--json"))
    assert own != checks_of(release.run("verify", "--json"))
    release.fails("verify", "--graph=absent", says="absent: cannot open")
    release.fails("verify", "--only=w2v", says="no check's name starts with", status=2)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_bench_covers_every_family_and_experiment(warpfit, device):
    readings = {
        r["name"]: r
        for r in warpfit.json("bench", "--scale=1e-6", f"--device={device}")["readings"]
    }
    experiments = {"memory", "arithmetic", "add", "collision", "round", "pipeline"} | (
        {"copy"} if device == "cuda" else set()
    )
    assert {name.split(".")[0] for name in readings} == FAMILIES | experiments
    assert all(reading["value"] > 0 for reading in readings.values())
    probes = {"add.scattered_rows", "add.hot_row", "round.overlapped", "round.graph"}
    assert probes < set(readings)
    assert VARIANTS & set(readings) == (VARIANTS if device == "cuda" else set())
    bandwidth = readings["memory.bandwidth"]["value"]
    assert readings["glove.rounds"]["share"] == pytest.approx(
        readings["glove.rounds"]["value"] * 824 / bandwidth
    )
    assert all(
        readings[f"add.{kind}_atomic_kept"]["value"] == 1 for kind in ("int", "float", "double")
    )
    no_collision = math.prod(1 - i / 1e6 for i in range(1024))
    assert readings["collision.1024_workers"]["value"] == pytest.approx(1 - no_collision)


def test_bench_runs_only_what_is_asked_for(warpfit):
    def names(start):
        args = ["bench", "--scale=1e-6", "--device=cuda", "--only", start]
        return [r["name"] for r in warpfit.json(*args, env={"EMU_RANGES": start})["readings"]]

    assert names("gr") == ["graph.colour", "graph.svd"]
    assert names("word2vec.plan") == ["word2vec.plan"]
    assert names("glove.ro") == ["glove.rounds", "glove.rotating"]
    assert Path("glove.ro").read_text().splitlines().count("train") == 4  # Each warms up first.
    says = 'cpu has no reading whose name starts with "copy"'
    warpfit.fails("bench", "--scale=1e-6", "--device=cpu", "--only=copy", says=says, status=2)


@pytest.mark.parametrize("command", [["verify"], ["bench", "--scale=1e-6"]], ids=lambda c: c[0])
def test_a_run_that_is_killed_has_printed_its_results_so_far(warpfit, command):
    args = [warpfit.path, *command, "--device=cuda", "-q"]
    with subprocess.Popen(args, stdout=subprocess.PIPE) as process:
        first = process.stdout.read1()
        process.kill()
    assert first.endswith(b"\n") and b"vectors.search" not in first


@pytest.mark.parametrize(("pipeline", "n_streams"), [("serial", 1), ("split", 1), ("ping-pong", 2)])
def test_the_timeline_shows_where_batches_train(warpfit, text, pipeline, n_streams):
    small = ["--dim=4", "--epochs=1", "--segment=100", "--memory=1K", "--device=cuda"]
    warpfit.run(
        "word2vec", "corpus.txt", "-o", "v", *small, "--timeline=t.svg", "--pipeline", pipeline
    )
    heights = {}
    for path in ElementTree.parse("t.svg").iterfind(".//*[@stroke-width='500']"):
        heights.setdefault(path.get("stroke"), set()).add(path.get("d").split()[1].split("H")[0])
    copying, planning, training = heights.values()
    assert len(training) == n_streams and copying == planning
    assert (copying != training) == (pipeline == "split")
