"""The bundle, gpu-check and its tables, rehearsed on the emulator and with stand-in programs."""

import gzip
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

FAMILIES = {"word2vec", "glove", "pipeline", "graph", "regress", "svm", "vectors"}
PROBES = {"memory", "copy", "init", "arithmetic", "add", "round"}
STAND_IN = """
case $1 in
devices) printf 'cpu     AVX-512, 16 threads\\ncuda:0  NVIDIA H100 80GB HBM3\\n' ;;
verify) echo "$LD_LIBRARY_PATH" ;;
word2vec) echo '{"words": 17e6, "words_per_second": 7e8, "seconds": {"train": 0.12}}' ;;
glove) echo '{"records_per_second": 1.5e9, "seconds": {"train": 0.6, "total": 2}}' ;;
esac"""


class Bundle:
    """Its warpfit has an H100 and does nothing. Programs in tools/ are on its PATH."""

    def __init__(self, root, save):
        self.save = save
        save("bundle/data/corpus.xz", lzma.compress(b"cat dog cow red blue green " * 50))
        for name in ("gpu-check", "nsight"):
            shutil.copy(root / "profiles" / name, "bundle")
        self.add_program("bundle/bin/warpfit", STAND_IN)
        self.add_program("tools/python3", "exit 1")

    def add_program(self, path, script):
        self.save(path, f"#!/bin/bash\n{script}\n").chmod(0o755)

    def add_fault(self, arguments, script):
        """What warpfit does instead, when its arguments match the pattern."""
        self.add_program("bundle/bin/warpfit", f'[[ "$*" == {arguments} ]] && {script}\n{STAND_IN}')


@pytest.fixture
def bundle(root, save):
    return Bundle(root, save)


def start(*steps, bundle="bundle", folder="out", **settings):
    environment = {"PATH": f"{Path('tools').resolve()}:/usr/bin:/bin", "OMP_WAIT_POLICY": "passive"}
    return subprocess.Popen([f"{bundle}/gpu-check", folder, *steps], env=environment | settings)


def result(name):
    with tarfile.open("out/gpu-check-results.tar.gz") as archive:
        return archive.extractfile(f"gpu-check-results/{name}").read().decode()


def verdicts():
    summary = Path("out/gpu-check-summary.txt").read_text()
    assert summary == result("summary.txt")
    return {line.split()[1]: line.split()[0] for line in summary.splitlines()}


def gpu_check(*steps, **settings):
    return start(*steps, **settings).wait(), verdicts()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid_file):
    try:
        return " Z " in Path(f"/proc/{int(pid_file.read_text())}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def write_tables(root, *folders):
    """Returns the page, or the complaint if there is none."""
    archives = [f"{folder}/gpu-check-results.tar.gz" for folder in folders]
    command = [sys.executable, root / "profiles/gpu_tables.py", *archives, "--page=page.md"]
    run = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    assert Path("page.md").exists() == (run.returncode == 0)
    return run.stderr or Path("page.md").read_text()


def test_the_bundle_runs_elsewhere_and_says_what_it_skipped(root, text):
    make = [root / "profiles/make-bundle", root / "build/release", "bundle.tar.xz", "corpus.txt"]
    subprocess.run(make, check=True, env={**os.environ, "WARPFIT_DATA": ""})
    assert Path("bundle.tar.xz").stat().st_size < 23e6  # The public data takes 27 MB of the 50.
    subprocess.run(["tar", "xf", "bundle.tar.xz"], check=True)
    assert lzma.decompress(Path("warpfit-bundle/data/corpus.xz").read_bytes()).decode() == text

    status, steps = gpu_check(bundle="warpfit-bundle", CUDA_VISIBLE_DEVICES="")
    assert (status, steps.pop("cpu-kernels"), steps.pop("cpu-verify")) == (3, "PASS", "PASS")
    assert "gpu-kernels" in steps and set(steps.values()) == {"SKIP"}
    assert write_tables(root, "out") == "these results name no GPU\n"


def test_every_step_on_the_emulator_and_its_tables(root, bundle, warpfit, save, communities):
    """One of its kernel tests fails. verify has tests of its own, and is cut short."""
    triples = re.sub(r"(.*)\t(.*)\t(.*)", r"<x:\1> <x:\2> <x:\3> .", communities.read_text())
    save("bundle/data/men3000.txt", "cat dog 3\ncat red 1\nred blue 2\n")
    save("bundle/data/questions-words.txt", "cat dog red blue\n")
    save("bundle/data/graph.nt.gz", gzip.compress(triples.encode()))
    save("bundle/data/labels.tsv", Path("labels.tsv").read_text().replace("n", "x:n"))
    save("bundle/data/documents.gz", (root / "data/topics.txt").read_text())
    bundle.add_program("bundle/tests/test_broken", "exit 1")
    shorten = '[[ $1 == verify ]] && set -- "$@" --only=init'
    bundle.add_program("bundle/bin/warpfit", f'{shorten}\nexec "{warpfit.path}" "$@"')
    for tool in ("compute-sanitizer", "ncu", "nsys"):
        bundle.add_program(f"tools/{tool}", "exit 1")

    status, steps = gpu_check(
        GPU_CHECK_SECONDS="3000", GPU_CHECK_VERIFY_SCALE="1", GPU_CHECK_BENCH_SCALE="1e-6"
    )
    assert status == 1
    for name, verdict in steps.items():
        needs_a_tool = re.search("sanitizer|kernels-|nsight|pytorch", name)
        expected = "SKIP" if needs_a_tool else "FAIL" if "-kernels" in name else "PASS"
        assert verdict == expected, result(f"{name}.log")

    tables = write_tables(root, "out")
    seconds = json.loads(result("word2vec-gpu.json"))["seconds"]["train"]
    assert re.search(rf"word2vec, GPU \| \S+ words/s \| {seconds:.2f} \|( \S+ \|){{3}}", tables)
    assert tables.count("not measured") == 4  # It is no H100, and there is no PyTorch.
    assert "| `glove --optimizer adam` |" in tables
    names = re.findall(r"^\| `(\w+)\.", tables, re.M)
    assert set(names) == FAMILIES | PROBES and len(names) == result("readings.txt").count("\n")
    assert "Measured on emulator" in tables and "**Failed:** gpu-kernels, cpu-kernels." in tables


def test_the_tables_judge_an_h100_by_the_aims(root, bundle):
    report = '{"words_per_second": 5e7, "seconds": {"train": 1.7}}'
    assert gpu_check("word2vec-gpu", "glove-gpu", "word2vec-pytorch")[0] == 0
    bundle.add_program("tools/python3", f"[[ $1 == -c ]] || echo '{report}'")
    assert start("word2vec-pytorch", folder="again").wait() == 0
    tables = write_tables(root, "out", "again")
    assert "| 600M corpus words/s | 700M corpus words/s: met |" in tables
    assert "| 2G records/s | 1.5G records/s: **missed** |" in tables
    assert "| 20 times | 14 times: **missed** |" in tables
    assert "on 17M words." in tables and "Skipped" not in tables


def test_the_tables_need_whole_archives_and_without_any_claim_nothing(root, save):
    assert "No such file" in write_tables(root, "absent")
    save("cut/gpu-check-results.tar.gz", gzip.compress(bytes(range(256)) * 9)[:100])
    assert write_tables(root, "cut").startswith("cut/gpu-check-results.tar.gz: not an archive")
    page = write_tables(root)
    assert page.count("not measured") == 8 and "has not run on a GPU" in page


def test_a_hang_a_crash_and_a_refused_profiler_leave_the_other_steps_their_time(bundle):
    """The hang is a step's grandchild, and ignores SIGTERM."""
    child, seconds = Path("child").resolve(), 12
    hang = f"(trap '' TERM; exec sleep 100) & echo $! >{child}; echo half; wait"
    bundle.add_fault("bench*", f"{{ [[ $5 == graph. ]] || kill -SEGV $$; {hang}; }}")
    bundle.add_program("tools/ncu", "echo '==ERROR== ERR_NVGPUCTRPERM'; exit 1")
    expected = {
        "gpu-verify": "PASS",
        "bench-graph": "FAIL",
        "bench-svm": "FAIL",
        "nsight-word2vec": "SKIP",
        "glove-gpu": "PASS",
    }
    assert start(*expected, GPU_CHECK_SECONDS=str(seconds)).wait(timeout=seconds) == 1
    assert verdicts() == expected
    assert re.search("bench-graph .* timed out\n.*bench-svm .* status 1\n", result("summary.txt"))
    assert result("readings.txt") == "half\n"
    wait_until(lambda: has_ended(child))


def test_a_hang_alone_fails_the_check(bundle):
    bundle.add_fault("verify*", "exec sleep 100")
    assert gpu_check("gpu-verify", GPU_CHECK_SECONDS="3") == (1, {"gpu-verify": "FAIL"})
    assert "timed out" in result("summary.txt")


@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_results_are_saved_after_each_step(bundle, signal):
    child = Path("child").resolve()
    bundle.add_fault(
        "bench*", f"echo $$ >{child}.part && mv {child}.part {child} && exec sleep 100"
    )
    check = start("gpu-verify", "bench-svm", TMPDIR=str(Path.cwd()))
    wait_until(child.exists)
    pids = [str(check.pid), *([child.read_text().strip()] if signal == "KILL" else [])]
    subprocess.run(["bash", "-c", f"kill -{signal} {' '.join(pids)}"], check=True)
    assert check.wait() != 0
    assert verdicts() == {"gpu-verify": "PASS"}
    wait_until(lambda: has_ended(child))


def test_a_crash_spoils_only_its_own_family(bundle):
    bundle.add_fault("bench*", '{ echo "$5"; [[ $5 != copy. ]] || kill -SEGV $$; }')
    status, steps = gpu_check("bench-device", "gpu-verify")
    assert (status, steps) == (1, {"bench-device": "FAIL", "gpu-verify": "PASS"})
    assert set(result("readings.txt").split()) == {f"{family}." for family in PROBES}


def test_a_crash_while_looking_for_the_gpu_is_no_skip(bundle):
    bundle.add_fault("devices", "kill -SEGV $$")
    assert gpu_check("gpu-verify", "cpu-verify") == (
        1,
        {"gpu-verify": "FAIL", "cpu-verify": "PASS"},
    )


def test_a_step_with_no_time_fails(bundle):
    assert gpu_check("gpu-verify", GPU_CHECK_SECONDS="1") == (1, {"gpu-verify": "FAIL"})
    assert "out of time" in result("summary.txt")


def test_tools_that_are_refused_are_skipped(bundle):
    bundle.add_program("tools/ncu", "echo '==ERROR== ERR_NVGPUCTRPERM'; exit 1")
    bundle.add_program("tools/compute-sanitizer", "echo '=== Error: Device not supported'; exit 1")
    tools = ["nsight-word2vec", "nsight-compute", "sanitizer-memcheck", "kernels-memcheck"]
    status, steps = gpu_check(*tools, "gpu-verify")
    assert (status, steps) == (0, dict.fromkeys(tools, "SKIP") | {"gpu-verify": "PASS"})
    assert result("summary.txt").count("ncu was refused: ==ERROR== ERR_NVGPUCTRPERM") == 2


def test_a_fault_is_not_taken_for_a_refusal(bundle):
    failed = 1, {"sanitizer-memcheck": "FAIL"}
    bundle.add_program("tools/compute-sanitizer", "echo '=== Invalid __global__ write'; exit 1")
    assert gpu_check("sanitizer-memcheck") == failed
    bundle.add_program("tools/compute-sanitizer", "exit 1")
    bundle.add_fault("verify*", "exit 1")
    assert gpu_check("sanitizer-memcheck") == failed


def test_the_kernel_tests_are_sanitized_and_a_flood_is_cut_short(bundle):
    bundle.add_program("tools/compute-sanitizer", 'echo "$*"; seq 100000; echo last')
    bundle.add_program("bundle/tests/test_regress", "exit 1")
    assert gpu_check("kernels-memcheck") == (0, {"kernels-memcheck": "PASS"})
    log = result("kernels-memcheck.log")
    assert re.search("--tool memcheck .*/test_regress\n", log) and log.endswith("last\n")
    assert len(log) < 300_000


@pytest.mark.parametrize("size", ["1K", "17M"])
def test_a_profile_is_kept_apart_if_it_is_small_enough(bundle, size):
    bundle.add_program(
        "tools/ncu",
        f"""echo "$*"
        [[ "$*" =~ --export\\ ([^ ]*word2vec) ]] || exit 0
        head -c {size} /dev/urandom >"${{BASH_REMATCH[1]}}.ncu-rep" """,
    )
    status, steps = gpu_check("nsight-word2vec")
    assert (status, steps.pop("nsight-word2vec")) == (0, "PASS")
    assert "--clock-control none" in result("nsight-word2vec.log")
    reports = [path.name for path in Path("out").glob("*rep*")]
    if size == "1K":
        assert (reports, steps) == (["gpu-check-nsight-word2vec.ncu-rep.gz"], {})
    else:
        assert (reports, steps) == ([], {"nsight-word2vec:report": "SKIP"})


def test_it_finds_the_cublas_that_pip_installed(bundle):
    Path("site/nvidia/cu13/lib").mkdir(parents=True)
    bundle.add_program("tools/python3", f'exec "{sys.executable}" "$@"')
    gpu_check("gpu-verify", PYTHONPATH=str(Path("site").resolve()))
    assert str(Path("site/nvidia/cu13/lib").resolve()) in result("gpu-verify.log").split(":")


def test_the_steps_fit_a_command_of_ten_minutes(root, bundle):
    script = (root / "profiles/gpu-check").read_text()
    weights = re.findall(r"^\S+ +(\d+) ", re.search(r"steps='(.*?)'", script, re.S)[1], re.M)
    assert sum(map(int, weights)) == int(re.search(r"GPU_CHECK_SECONDS:-(\d+)", script)[1]) <= 540
    assert start("no-such-step").wait() == 2 and not Path("out").exists()
