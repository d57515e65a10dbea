"""Several ranks under mpirun: their results, their files, and how they fail."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from test_svm import generate, save_documents

MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",  # Shared memory, and no network.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI leaks.
    "OMP_WAIT_POLICY": "passive",
}
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]
WORD2VEC = ["word2vec", "--dim=16", "--sample=0", "--epochs=3"]
GLOVE = ["glove", "--dim=16", "--x-max=2", "--epochs=15"]


def launch(n_ranks, program, *args, env=None, **options):
    env = {**os.environ, **MPI, "LD_LIBRARY_PATH": str(program.path.parent), **(env or {})}
    command = [*MPIRUN, "-n", str(n_ranks), program.path, *map(str, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(command, env=env, text=True, **pipes, **options)


def run(n_ranks, program, *args, status=0, **options):
    with launch(n_ranks, program, *args, **options) as process:
        printed, said = process.communicate(timeout=200)
    assert process.returncode == status, said
    return printed, said


def report(n_ranks, program, *args, **options):
    return json.loads(run(n_ranks, program, *args, "--json", **options)[0])


def fails(n_ranks, program, *args, says, status=1):
    before = set(Path().iterdir())
    printed, said = run(n_ranks, program, *args, "-q", status=status)
    assert [says in line for line in said.splitlines() if "warpfit: " in line] == [True], said
    assert printed == "" and set(Path().iterdir()) == before


@pytest.fixture
def topics(save):
    """Each of ten topics has its own 30 words, and its own part of the file. Some words stray."""
    rng = np.random.default_rng(1)
    kinds = np.repeat(np.arange(10), 600 * 12)
    kinds[::7] = rng.integers(10, size=len(kinds[::7]))
    words = [
        f"t{kind}w{word}" for kind, word in zip(kinds, rng.integers(30, size=72000), strict=True)
    ]
    lines = [" ".join(words[i : i + 12]) for i in range(0, 72000, 12)]
    save("topics.txt", "\n".join(lines) + "\n")
    return lines


def purity(path):
    vectors = KeyedVectors.load_word2vec_format(path)
    words = vectors.index_to_key[::3]
    return np.mean([w[:2] == near[:2] for w in words for near, _ in vectors.most_similar(w)])


@pytest.mark.parametrize(
    "command",
    [
        WORD2VEC,
        [*WORD2VEC, "--model=cbow", "--method=successive"],
        [*WORD2VEC, "--subwords", "--buckets=1000"],
        [*WORD2VEC, "--method=combined"],
        GLOVE,
        [*GLOVE, "--optimizer=adam", "--schedule=rounds", "--checkpoint=run"],
        [*GLOVE, "--schedule=rotating"],
    ],
    ids=" ".join,
)
def test_every_rank_s_topics_are_learnt_as_by_one(release, topics, command):
    alone = release.json(*command, "topics.txt", "-o", "alone.txt")
    Path("run").unlink(missing_ok=True)
    shared = report(3, release, *command, "topics.txt", "-o", "v.txt")
    assert shared["ranks"] == 3 and shared["merged_bytes"] > 0 and shared["seconds"]["merge"] > 0
    assert all(shared.get(key) == alone.get(key) for key in ("vocabulary", "words", "records"))
    assert purity("v.txt") > purity("alone.txt") - 0.03 > 0.9


@pytest.mark.parametrize("command", [WORD2VEC, ["glove"]], ids=lambda command: command[0])
def test_two_ranks_on_the_emulator_agree_with_two_on_the_cpu(warpfit, text, command):
    args = [*command, "corpus.txt", "--dim=4", "--epochs=4", "--in-flight=8", "--checkpoint=run"]
    for device in ("cpu", "cuda"):
        said = report(2, warpfit, *args, "--overwrite", "--device", device, "-o", f"{device}.txt")
        assert said["device"].startswith(device)
    cpu, gpu = (
        KeyedVectors.load_word2vec_format(f"{name}.txt").vectors for name in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu, cpu, atol=5e-3 * abs(cpu).max())


def test_the_shares_add_up_to_the_whole_however_it_was_saved(warpfit, release, topics, save):
    text = "\n".join(topics)
    rows = "".join(f"{i},{line}\n" for i, line in enumerate(topics))
    save("in/a.txt", b"\xef\xbb\xbf" + text[:99_999].replace("\n", "\r\n").encode())
    save("in/b.txt", "")
    save("in/c.txt.gz", gzip.compress(text.encode(), compresslevel=0))
    save("in/d.csv", "id,text\n" + rows)
    save("in/e.txt", text[:150_000].encode("utf-16"))
    save("in/f.txt", text.replace("\n", " "))
    glove = ["glove", "in", "--dim=2", "--window=2", "--epochs=1", "--min-count=1"]
    word2vec = ["word2vec", "in", "--dim=2", "--epochs=1", "--min-count=1", "--sample=1e-6"]
    alone = release.json(*word2vec, "-o", "v.txt", "--checkpoint=run")
    n_records = release.json(*glove, "-o", "v.txt")["records"]
    for n_ranks, program in (2, warpfit), (7, release):
        # A checkpoint is refused unless the words and their counts are the same.
        shared = report(n_ranks, program, *word2vec, "-o", "v.txt", "--checkpoint=run", "--resume")
        assert shared["words"] == alone["words"]
        assert report(n_ranks, release, *glove, "-o", "v.txt")["records"] == n_records


@pytest.mark.parametrize("command", ["word2vec", "glove"])
def test_ranks_may_outnumber_the_words(warpfit, save, command):
    args = [command, save("a.txt", "to be\n"), "--min-count=1", "--epochs=2", "--dim=2", "-ov.txt"]
    assert report(4, warpfit, *args, *["--sample=0"] * (command == "word2vec"))["vocabulary"] == 2


def test_phrases_and_records_are_those_of_one_rank(release, topics, save):
    save("more.txt", "new york is in new york\n" * 50)
    args = [*WORD2VEC, "topics.txt", "more.txt", "--phrases", "-o", "v.txt"]
    assert release.json(*args)["words"] == report(2, release, *args)["words"]
    assert "new_york" in Path("v.txt").read_text()
    counted = release.json("cooccur", "topics.txt", "-o", "records", "--vocab-out=vocab")
    args = [*GLOVE, "--records=records", "--vocab=vocab", "-o", "v.txt"]
    assert report(2, release, *args)["records"] == counted["records"] and purity("v.txt") > 0.9


def test_a_deterministic_run_repeats_on_as_many_ranks(release, topics):
    args = [*WORD2VEC, "topics.txt", "--deterministic"]
    run(2, release, *args, "-o", "a.bin", "--threads=1")
    run(2, release, *args, "-o", "b.bin", "--threads=2", "--memory=200K")
    assert Path("a.bin").read_bytes() == Path("b.bin").read_bytes()


@pytest.mark.parametrize("n_labels", [2, 40])
def test_svms_are_the_same_on_any_number_of_ranks(warpfit, release, n_labels):
    save_documents(
        "train", ((own[: n_labels - 1], text) for own, text in generate(200, n_labels, 1))
    )
    args = ["svm", "train", "train", "--tune-thresholds", "-c.1,1"]
    for program, n_ranks in (release, 2), (release, 3), (warpfit, 2):
        alone = program.json(*args, "-o", "alone")
        shared = report(n_ranks, program, *args, "-o", "m")
        assert Path("m").read_bytes() == Path("alone").read_bytes()
        assert shared["objective"] == pytest.approx(alone["objective"])
        assert shared["loss"] == pytest.approx(alone["loss"])


def test_a_search_is_the_same_on_any_number_of_ranks(release, communities):
    def runs(result):
        return [{**run, "seconds": 0, "resumed": 0} for run in result["runs"]], result["ranks"]

    args = ["tune", "graph.tsv", "--dim=4", "--folds=3", "--repeats=1", "--labels", "labels.tsv"]
    alone = runs(release.json(*args, "--random=7", "--checkpoint=alone"))
    assert runs(report(2, release, *args, "--random=7", "--checkpoint=two")) == alone
    report(2, release, *args, "--random=3")
    resumed = report(3, release, *args, "--random=7")
    assert runs(resumed) == alone and sum(run["resumed"] for run in resumed["runs"]) == 3


def test_a_bad_line_in_any_share_is_named_once(warpfit, topics, save):
    rows = [json.dumps({"text": line}) for line in topics]
    rows[5900] = '{"text": '
    args = ["word2vec", save("a.jsonl", "\n".join(rows)), "-o", "v.txt"]
    fails(3, warpfit, *args, says="rank 2: a.jsonl:5901: ")
    text = "\n".join(topics * 2).encode()
    args = [
        "word2vec",
        save("a.txt", text + b"\ncaf\xe9\n"),
        "-ov.txt",
        "--sample=1e-6",
        "--epochs=1",
    ]
    assert run(3, warpfit, *args)[1].count("a.txt:12001: not UTF-8") == 1


def test_other_faults_stop_all_the_ranks_with_one_message(release, text):
    fails(2, release, "word2vec", "absent", "-o", "v.txt", says="absent: cannot open")
    fails(2, release, "word2vec", "corpus.txt", "-o", "no/v.txt", says="folder does not exist")
    fails(2, release, "glove", "-", "-o", "v.txt", says="reaches only one rank", status=2)
    fails(2, release, "word2vec", "corpus.txt", "--dim=x", says="--dim takes", status=2)
    fails(
        2,
        release,
        "word2vec",
        "corpus.txt",
        "-ov",
        "--lr=2",
        "--sample=0",
        "--method=original",
        says="diverged",
    )
    fails(2, release, "graph", "corpus.txt", "-o", "v.txt", says="WARPFIT_MPI=no", status=2)
    other = [":", "-n", "1", release.path, "word2vec", "corpus.txt", "-o", "b.txt"]
    fails(
        1, release, "word2vec", "corpus.txt", "-oa", "-q", *other, says="their arguments", status=2
    )
    run(1, release, "word2vec", "corpus.txt", "-o", "a.txt", *other, env={"WARPFIT_MPI": "no"})
    assert Path("a.txt").exists() and Path("b.txt").exists()


@pytest.mark.parametrize("command", [[*WORD2VEC, "--epochs=40"], [*GLOVE, "--epochs=100"]])
def test_a_killed_rank_ends_the_run_and_its_checkpoint_resumes(release, topics, command):
    args = [*command, "topics.txt", "-o", "v.txt", "--checkpoint=run", "--resume"]
    with launch(2, release, *args) as process:
        next(line for line in process.stderr if line.startswith("epoch"))
        ranks = subprocess.check_output(["pgrep", "-P", str(process.pid)]).split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert "signal 9" in process.communicate(timeout=30)[1]
    assert not Path("v.txt").exists()
    shutil.copy("run", "copy")
    assert re.search(r"resuming after [1-9]", run(3, release, *args)[1]) and purity("v.txt") > 0.9
    shutil.copy("copy", "run")
    assert "resuming after" in release.run(*args).stderr and purity("v.txt") > 0.9
    Path("topics.txt").write_text("\n".join(topics[1:]))
    fails(2, release, *args, says="its run had other input")


def test_without_the_module_a_rank_says_so_and_writes_nothing(release, text):
    alone = Path(shutil.copy(release.path, "warpfit")).resolve()
    assert b"libmpi" not in subprocess.check_output(["ldd", alone])
    hidden = alone.read_bytes().replace(b"libwarpfit-mpi", b"libwarpfit-xxx")
    alone.write_bytes(hidden)
    command = [alone, "word2vec", "corpus.txt", "-o", "v.txt"]
    result = subprocess.run(command, env={"OMPI_COMM_WORLD_SIZE": "4"}, capture_output=True)
    assert (
        result.returncode == 1 and b"one of 4 ranks, but warpfit was built without" in result.stderr
    )
    assert not Path("v.txt").exists()


PYTHON = """
import numpy as np, warpfit
from warpfit.svm import SVM
assert warpfit.ranks() == 2
lines = [line.split() for line in open("topics.txt")]
for name, corpus in ("path", "topics.txt"), ("lists", lines):
    vectors = warpfit.word2vec(corpus, dim=8, mpi=True)
    assert vectors.report.figures["words"] == 72000
    np.save(f"{name}{warpfit.rank()}", vectors.values)
texts, labels = [" ".join(line) for line in lines[::20]], [line[0] for line in lines[::20]]
assert np.array_equal(SVM(mpi=True).fit(texts, labels).coef_, SVM().fit(texts, labels).coef_)
try:
    if warpfit.rank() == 0:
        warpfit.glove("topics.txt", mpi=True)
except ValueError as error:
    print(error)
"""


def test_python_gives_every_rank_the_result_and_outlives_one_that_ends(root, topics):
    class Python:
        path = Path(sys.executable)

    printed, _ = run(2, Python, "-c", PYTHON, env={"PYTHONPATH": str(root / "build/cpu/python")})
    assert "one has ended" in printed
    for name in ("path", "lists"):
        assert np.array_equal(np.load(f"{name}0.npy"), np.load(f"{name}1.npy"))
