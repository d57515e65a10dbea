"""tune: its ranks, and resuming."""

import csv
import math
import re
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import rankdata

QUICK = ["--dim=4", "--folds=3", "--repeats=1"]
TUNE = ["tune", "graph.tsv", *QUICK, "--labels", "labels.tsv"]
PARAMETERS = ["alpha", "epsilon", "forward", "reverse", "normalize", "only_entities"]


def point_of(run):
    return tuple(run[name] for name in PARAMETERS)


def test_runs_are_ranked_on_the_measures_that_apply(warpfit, communities, save):
    save("halves.tsv", "".join(f"n{i}\t{i // 30}\n" for i in range(60)))
    save("sizes.tsv", "".join(f"n{i}\t{i // 20 + i % 2 / 4}\n" for i in range(60)))
    result = warpfit.json(*TUNE, "halves.tsv", "sizes.tsv", "--random=7", "--log=runs.csv")
    runs = result["runs"]
    costs = [
        [v if "rmse" in m else -round(v, 9) for m, v in run["measures"].items()] for run in runs
    ]
    assert np.shape(costs) == (7, 12) and len({point_of(run) for run in runs}) == 7
    ranks = [run["rank"] for run in runs]
    assert ranks == sorted(ranks) == pytest.approx(list(rankdata(costs, axis=0).mean(axis=1)))

    for run in runs:
        run["reach"] = round(math.log(run["epsilon"]) / math.log(1 - run["alpha"]))
    for row in result["ranks"]:
        value = {"yes": 1, "no": 0}.get(row["value"], row["value"])
        value = value if row["parameter"] in ("forward", "reverse") else float(value)
        alike = [run["rank"] for run in runs if run[row["parameter"].replace("-", "_")] == value]
        assert (row["runs"], row["rank"]) == (len(alike), pytest.approx(np.mean(alike)))
    assert sum(row["runs"] for row in result["ranks"]) == 7 * 7

    logged = list(csv.DictReader(Path("runs.csv").read_text().splitlines()))
    assert [float(row["rank"]) for row in logged] == pytest.approx(ranks)
    assert {"reach", "alpha", runs[0]["forward"]} <= set(
        ElementTree.parse("tune.svg").getroot().itertext()
    )


def test_the_printed_options_give_that_run_again(release, communities, save):
    save("halves.tsv", "".join(f"n{i}\t{i // 30}\n" for i in range(60)))
    tune = [*TUNE, "halves.tsv", "--random=3"]
    options = re.search(r"--alpha .*", release.run(*tune).stdout)[0].split()
    release.run("graph", communities, "--dim=4", "-o", "v.bin", *options)
    each = [
        release.json("eval", "classify", "v.bin", file, *QUICK[1:])["measures"]
        for file in ("labels.tsv", "halves.tsv")
    ]
    means = {name: (each[0][name] + each[1][name]) / 2 for name in each[0]}
    assert release.json(*tune)["runs"][0]["measures"] == pytest.approx(means)


def stop_after(program, args, text, how=signal.SIGKILL):
    """Returns what it had said."""
    with subprocess.Popen([program.path, *args], stderr=subprocess.PIPE, text=True) as process:
        said = ""
        while text not in said and (line := process.stderr.readline()):
            said += line
        process.send_signal(how)
        said += process.stderr.read()
    assert process.returncode == -how, said
    return said


@pytest.mark.parametrize(("flags", "n_runs"), [([], 13824), (["--entities=labels.tsv"], 27648)])
def test_the_grid_is_announced_first(release, communities, flags, n_runs):
    said = stop_after(release, [*TUNE, "--grid", *flags], "run 1/", signal.SIGTERM)
    assert re.search(rf"{n_runs} runs, of which 0 are done; estimated time: \d+ \w+\nrun 1/", said)
    assert {path.name for path in Path().iterdir()} == {
        "graph.tsv",
        "labels.tsv",
        "tune.checkpoint",
    }


def test_a_killed_search_repeats_no_finished_run(release, data):
    folder = data / "graph/aifb"
    args = [
        "tune",
        folder / "aifb.nt.gz",
        "--labels",
        folder / "labels.train.tsv",
        "--random=30",
        "--dim=16",
        "--repeats=1",
    ]
    before = re.findall(r"run \d+/30: (.*)", stop_after(release, args, "run 15/30"))
    result = release.run(*args)
    after = re.findall(r"run \d+/30: (.*)", result.stderr)
    n_done = int(re.search(r"30 runs, of which (\d+) are done", result.stderr)[1])
    assert 15 <= len(before) <= n_done == 30 - len(after) < 30
    assert len(set(before + after)) == len(before + after)
    assert release.run(*args).stdout == result.stdout


def test_a_longer_search_goes_on_from_a_shorter_one(release, communities):
    whole = release.json(*TUNE, "--random=6", "--checkpoint=other")["runs"]
    release.run(*TUNE, "--random=2")
    runs = release.json(*TUNE, "--random=6", "--resume")["runs"]
    assert sum(run["resumed"] for run in runs) == 2
    assert [(point_of(r), r["measures"]) for r in runs] == [
        (point_of(r), r["measures"]) for r in whole
    ]


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_of_each_version(warpfit, communities, root, version):
    shutil.copy(root / f"tests/fixtures/search-v{version}.checkpoint", "tune.checkpoint")
    warpfit.fails(*TUNE, "--random=3", "--dim=6", says="name another checkpoint")
    runs = warpfit.json(*TUNE, "--random=3")["runs"]
    fresh = warpfit.json(*TUNE, "--random=3", "--checkpoint=fresh")["runs"]
    assert all(run["resumed"] for run in runs)
    measures = {point_of(run): run["measures"] for run in fresh}
    assert all(run["measures"] == pytest.approx(measures[point_of(run)], abs=0.1) for run in runs)
    for n_resumed in (3, 4):  # The first of these saves it in the newest version.
        assert sum(run["resumed"] for run in warpfit.json(*TUNE, "--random=4")["runs"]) == n_resumed


def test_another_search_leaves_the_checkpoint_alone(warpfit, communities, save):
    assert "starts afresh" in warpfit.run(*TUNE, "--random=1", "--resume").stderr
    for flag, what in (
        ("--dim=6", "dim 4, not 6;"),
        ("--seed=2", "seed 1, not 2;"),
        ("--folds=4", "eval folds 3, not 4;"),
        ("--exclude-predicate=likes", "other edges"),
    ):
        warpfit.fails(*TUNE, "--random=2", flag, says=f"its run had {what}")
    warpfit.fails(*TUNE, "labels.tsv", "--random=2", says="its run had other labels")
    save("tune.checkpoint", Path("tune.checkpoint").read_bytes()[:-5])
    warpfit.fails(*TUNE, "--random=2", says="tune.checkpoint: ")


def test_a_run_that_fails_ranks_last(release, communities, save):
    save("entities", "n0\nn1\n")  # Of one class.
    runs = release.json(*TUNE, "--random=8", "--entities=entities", "--solver=glove", "--epochs=2")[
        "runs"
    ]
    failed = [not run["measures"] for run in runs]
    assert (
        failed == sorted(failed) == [run["only_entities"] for run in runs] and len(set(failed)) == 2
    )


def test_wrong_usage_and_labels_stop_it_before_any_run(warpfit, communities, save):
    warpfit.fails(*TUNE, says="either --grid", status=2)
    warpfit.fails("tune", communities, "--grid", says="--labels", status=2)
    warpfit.fails(*TUNE, save("other", "x\ta\ny\tb\n"), "--grid", says="other: too few to score")
    warpfit.fails(
        *TUNE, "--grid", "--targets=labels.tsv", says='labels.tsv:1: "c0" is not a number'
    )


def test_it_fails_if_every_run_does(release, communities):
    wild = ["--solver=glove", "--optimizer=adam", "--lr=99", "--epochs=30", "--threads=1"]
    assert "every run failed" in release.run(*TUNE, "--random=2", *wild, status=1).stderr
