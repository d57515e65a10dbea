"""The command on the emulated GPU, and proof that the kernel tests notice a missing wait."""

import functools
import gzip
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BARRIERS = [
    f"{path.name}:{number}"
    for path in sorted((ROOT / "cuda").glob("*.cu*"))
    for number, line in enumerate(path.read_text().splitlines(), 1)
    if re.search(r"__sync(threads|warp)\(", line)
]
TRAIN = ["word2vec", "corpus.txt", "--dim=4", "--epochs=1", "--sample=0", "--segment=100"]


def run_kernel_test(program, **settings):
    environment = {**os.environ, "WARPFIT_TEST_DEVICE": "cuda", **settings}
    return subprocess.run(
        ROOT / "build/emulated/tests" / program,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


@functools.cache
def passes_with_every_barrier(program, test):
    run = run_kernel_test(program, WARPFIT_TEST_NAME=test, EMU_SEED="3")
    return run.returncode == 0 and "[  PASSED  ] 1 test" in run.stderr


def run_rig(*args, **settings):
    return subprocess.run(
        [ROOT / "build/emulated/tests/rig", *args],
        env={**os.environ, **settings},
        capture_output=True,
        text=True,
        timeout=120,
    )


def failing_launches():
    """The first, the last and two between, of the run that wrote counts.json."""
    n_launches = json.loads(Path("counts.json").read_text())["launches"]
    return [str(nth) for nth in np.unique(np.linspace(1, n_launches, 4, dtype=int))]


@pytest.mark.parametrize("barrier", BARRIERS)
def test_removing_any_barrier_fails_a_test(barrier):
    family = re.split(r"[_.]", barrier)[0]
    programs = sorted(path.stem for path in (ROOT / "tests/kernels").glob(f"test_{family}*.c"))
    for program in (f"{name}_race" for name in programs):
        run = run_kernel_test(program, EMU_DROP=barrier, EMU_SEED="3")
        if run.returncode != 0:
            # It ended in the first test that did not pass.
            outcomes = re.findall(r"\[ RUN +\] (.*)\n(?!\[ +OK \])", run.stdout)
            assert passes_with_every_barrier(program, outcomes[0])
            return
    pytest.fail("every test passed")


@pytest.mark.parametrize("memory", ["heap", "stack", "static", "pinned"])
def test_a_kernel_cannot_touch_host_memory(memory):
    assert run_rig("touch", "device").returncode == 0
    assert "emulator: a kernel touches host memory" in run_rig("touch", memory).stderr


@pytest.mark.parametrize(
    ("call", "test"),
    [
        ("cudaStreamWaitEvent", "split_streams"),
        ("cudaStreamWaitEvent", "ping_pong_streams"),
        ("cudaEventSynchronize", "serial_streams"),
        ("cudaStreamSynchronize", "input_that_fits"),
    ],
)
def test_removing_a_wait_fails_a_test(call, test):
    def run(**settings):
        return run_kernel_test("test_pipeline", WARPFIT_TEST_NAME=f"{test}*on_cuda", **settings)

    assert "[  PASSED  ] 1 test" in run().stderr
    assert any(run(EMU_DROP=call, EMU_SEED=seed).returncode != 0 for seed in "0123")


def test_the_command_agrees_with_the_cpu(warpfit, text):
    report = warpfit.json(*TRAIN, "-o", "gpu.npy", "--device=cuda", "--precise")
    assert (report["device"], report["in_flight"]) == ("cuda:0", 1)  # Lowered for a small input.
    assert all(seconds >= 0 for seconds in report["seconds"].values())
    assert report["seconds"]["products"] > 0
    warpfit.run(*TRAIN, "-o", "cpu.npy", "--device=cpu", "--in-flight=1")
    np.testing.assert_allclose(np.load("gpu.npy"), np.load("cpu.npy"), atol=1e-5, equal_nan=False)


def test_real_text_trains_on_tensor_cores_as_on_the_cpu(warpfit, save):
    with gzip.open("/usr/share/dictd/gcide.dict.dz") as dictionary:
        part = save("part.txt", dictionary.read(1_100_000)[-100_000:])
    args = ["word2vec", part, "--tokenize=words", "--epochs=2", "--in-flight=4"]
    report = warpfit.json(*args, "-o", "gpu.npy", "--device=cuda", env={"EMU_COUNTS": "counts"})
    n_tiles = report["kept_words"] / report["tile"]
    assert 150 < json.loads(Path("counts").read_text())["tensor_products"] / n_tiles < 260
    warpfit.run(*args, "-o", "cpu.npy", "--device=cpu")
    gpu, cpu = np.load("gpu.npy"), np.load("cpu.npy")
    assert 0 < abs(gpu - cpu).max() < 1e-3 * abs(cpu).max()


def test_auto_takes_the_gpu_for_a_large_job(warpfit, text):
    large = ["--dim=10000", "--epochs=1000", "--threads=1", "--device-memory=1K"]
    result = warpfit.fails(*TRAIN, "-o", "v", *large, says="cuda:0: needs at least")
    assert "large enough to repay its start-up" in result.stderr


def test_auto_falls_back_if_the_gpu_is_too_small(warpfit):
    np.save("v.npy", np.random.default_rng(1).random((4000, 400), "f4"))
    Path("v.keys.txt").write_text("\n".join(map(str, range(4000))))
    args = ["nearest", "v.npy", "--all", "-k1", "--threads=1"]
    result = warpfit.run(*args, env={"EMU_MEMORY": str(257 * 2**20)})
    assert "warning: cuda:0: needs at least" in result.stderr
    assert result.stdout == warpfit.run(*args, "--device=cpu").stdout


@pytest.mark.parametrize("job", ["word2vec", "glove", "graph", "search", "regress", "svm"])
def test_auto_falls_back_if_a_kernel_fails(job):
    expected = np.array(run_rig(job, "cpu").stdout.split(), float)
    assert expected.size > 0
    assert "warning: cuda" not in run_rig(job, "auto", EMU_COUNTS="counts.json").stderr
    for nth in failing_launches():
        run = run_rig(job, "auto", EMU_FAIL_LAUNCH=nth)
        assert run.returncode == 0, run.stderr
        assert "warning: cuda:0: " in run.stderr and "the GPU cannot do this job" in run.stderr
        got = np.array(run.stdout.split(), float)
        np.testing.assert_allclose(got, expected, atol=1e-5, equal_nan=False)


@pytest.mark.parametrize(("driver", "n_warnings"), [("11080", 1), ("0", 0)])
def test_auto_warns_once_of_an_old_driver_and_not_of_none(driver, n_warnings):
    run = run_rig("graph", "auto", EMU_DRIVER=driver)  # Its two stages each choose.
    assert (run.returncode, run.stdout) == (0, run_rig("graph", "cpu").stdout)
    assert run.stderr.count("warning: ") == n_warnings
    says = "warning: the NVIDIA driver supports CUDA 11.8" if n_warnings else "no NVIDIA driver"
    assert says in run.stderr


@pytest.mark.parametrize("folder", ["cu13", "cublas"])
def test_cublas_is_found_in_a_virtual_environment(warpfit, save, folder):
    save("v.txt", "a 1 0\nb 0 1\n")
    args = ["nearest", "v.txt", "a", "--device=cuda"]
    env = {"EMU_MISSING": "libcublas", "VIRTUAL_ENV": str(Path("venv").resolve())}
    result = warpfit.fails(*args, env=env, says="cannot load cuBLAS")
    name = re.search(r"libcublas\.so\.\d+", result.stderr)[0]
    save(f"venv/lib/python3.12/site-packages/nvidia/{folder}/lib/{name}", "")
    assert warpfit.run(*args, env=env).stdout.startswith("a\tb\t")


def test_the_gpu_starts_while_a_pipe_is_read_and_ctrl_c_still_ends_the_run(warpfit, text):
    ranges = Path("ranges")
    ranges.touch()
    with subprocess.Popen(
        [warpfit.path, "word2vec", "-", "-o", "v", "--threads=1", "--checkpoint=run", "-q"],
        env={**os.environ, "EMU_RANGES": str(ranges)},
        stdin=subprocess.PIPE,
        bufsize=0,
    ) as run:
        run.stdin.write((text.encode() * 2000)[: 5 * 2**20])
        deadline = time.monotonic() + 60
        while "start GPU" not in ranges.read_text():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
    assert run.returncode == -signal.SIGINT and not Path("v").exists()


def test_verify_passes_on_a_large_gpu(warpfit):
    """tests/cli/test_verify.py runs it on the usual two multiprocessors."""
    checks = warpfit.json("verify", env={"EMU_SMS": "132", "EMU_SHARED": "232448"})["checks"]
    assert {(check["device"], check["passed"]) for check in checks} == {("cuda:0", True)}


def test_the_gpu_has_the_size_that_is_set_and_counts_its_work(warpfit):
    gpu = warpfit.json("devices", env={"EMU_SMS": "132"})["devices"][1]
    assert "132 multiprocessors" in gpu["description"]
    run_rig("touch", "device", EMU_COUNTS="counts.json")
    counts = json.loads(Path("counts.json").read_text())
    assert {name: count for name, count in counts.items() if count} == {"launches": 1, "waits": 1}

    np.save("v.npy", np.eye(40, dtype="f4"))
    Path("v.keys.txt").write_text("\n".join(map(str, range(40))))
    warpfit.run("nearest", "v.npy", "0", "-k3", "--device=cuda", env={"EMU_COUNTS": "counts.json"})
    counts = json.loads(Path("counts.json").read_text())
    assert counts["upload_bytes"] >= 40 * 40 * 4 and counts["download_bytes"] == 3 * 8


def test_devices_are_listed_and_checked(warpfit, text):
    assert [device["id"] for device in warpfit.json("devices")["devices"]] == ["cpu", "cuda:0"]
    warpfit.fails(*TRAIN, "-o", "v", "--device=cuda:1", says="there is no cuda:1")


def test_divergence_on_the_gpu_saves_nothing(warpfit):
    args = ["regress", "--generate=50", "--epochs=1", "--workers=2", "-o", "v", "--device=cuda"]
    warpfit.fails(*args, "--lr=1e9", says="training diverged")
    assert not Path("v").exists()
    warpfit.run(*args)


@pytest.mark.parametrize(
    "args",
    [
        [*TRAIN, "--memory=1K"],
        ["glove", "corpus.txt", "--dim=4", "--epochs=1", "--deterministic", "--timeline=t"],
        ["graph", "graph.tsv", "--dim=2", "--epochs=1", "--epsilon=0.2", "--memory=8K"],
        ["regress", "--generate=50", "--design=epoch", "--epochs=1", "--workers=2"],
        ["svm", "train", ROOT / "data/topics.txt", "--epochs=1"],
    ],
    ids=lambda args: args[0],
)
def test_each_failed_allocation_is_an_error_and_no_leak(warpfit, text, communities, args):
    args = [warpfit.path, *args, "-o", "v", "--device=cuda", "-q"]
    for nth in range(1, 100):
        environment = {**os.environ, "EMU_FAIL_ALLOCATION": str(nth)}
        result = subprocess.run(args, env=environment, capture_output=True, text=True)
        if result.returncode == 0:
            break
        assert re.fullmatch(
            r"warpfit: cuda:0: out of memory \(cuda/device.cu:.*\)\n", result.stderr
        )
        assert result.returncode == 1 and not Path("v").exists()
    assert 3 < nth < 99


@pytest.mark.parametrize(
    "args",
    [
        ["word2vec", "corpus.txt", "--dim=4", "--epochs=1", "--memory=1K", "-o", "v"],
        [
            "glove",
            "corpus.txt",
            "--dim=4",
            "--epochs=1",
            "--checkpoint=v",
            "--overwrite",
            "-o",
            "v.txt",
        ],
        ["graph", "graph.tsv", "--dim=2", "--epochs=1", "--epsilon=0.2", "-o", "v"],
        ["regress", "--generate=50", "--design=epoch", "--epochs=1", "--workers=2", "-o", "v"],
        ["svm", "train", ROOT / "data/topics.txt", "--epochs=1", "-o", "v"],
        ["svm", "predict", "model", ROOT / "data/topics.txt"],
        ["nearest", "vectors.txt", "--all"],
    ],
    ids=["word2vec", "glove", "graph", "regress", "svm-train", "svm-predict", "nearest"],
)
def test_a_failed_kernel_is_an_error_and_no_leak(warpfit, text, communities, save, args):
    save("vectors.txt", "a 1 0\nb 0 1\n")
    if "model" in args:
        warpfit.run("svm", "train", ROOT / "data/topics.txt", "-o", "model")
    args = [*args, "--device=cuda", "-q"]
    warpfit.run(*args, env={"EMU_COUNTS": "counts.json"})
    with Path("v").open("ab") as file:  # Only a checkpoint may be replaced by one.
        file.write(b"old")
    old = Path("v").read_bytes()
    for nth in failing_launches():
        result = warpfit.run(*args, env={"EMU_FAIL_LAUNCH": nth}, status=1)
        assert re.search(r"warpfit: cuda:0: .*(launch failure|failed with).*\n\Z", result.stderr)
        assert Path("v").read_bytes() == old


def test_verify_fails_a_check_whose_kernel_fails(warpfit):
    result = warpfit.run("verify", "--only=init", env={"EMU_FAIL_LAUNCH": "1"}, status=1)
    assert "did not finish: cuda:0: unspecified launch failure" in result.stderr


def test_every_stage_has_a_profiler_range(warpfit, text):
    warpfit.run(
        *TRAIN,
        "-o",
        "v",
        "--method=combined",
        "--device=cuda",
        "--memory=1K",
        env={"EMU_RANGES": "ranges"},
    )
    assert set(Path("ranges").read_text().splitlines()) == {
        *("read corpus", "initialize", "train", "read batch", "copy batch", "prepare batch"),
        *("subsample", "index and group", "train batch", "fetch model", "write vectors"),
    }
