"""The command on the emulated GPU, and proof that the kernel tests notice a missing wait."""

import os
import re
import subprocess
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


@pytest.mark.parametrize("barrier", BARRIERS)
def test_removing_any_barrier_fails_a_test(barrier):
    family = re.split(r"[_.]", barrier)[0]
    programs = sorted(path.stem for path in (ROOT / "tests/kernels").glob(f"test_{family}*.c"))
    runs = (run_kernel_test(f"{name}_race", EMU_DROP=barrier, EMU_SEED="3") for name in programs)
    assert any(run.returncode != 0 for run in runs)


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
    report = warpfit.json(*TRAIN, "-o", "gpu.npy", "--device=cuda")
    assert (report["device"], report["in_flight"]) == ("cuda:0", 1)  # Lowered for a small input.
    assert all(seconds >= 0 for seconds in report["seconds"].values())
    assert report["seconds"]["products"] > 0
    warpfit.run(*TRAIN, "-o", "cpu.npy", "--device=cpu", "--in-flight=1")
    np.testing.assert_allclose(np.load("gpu.npy"), np.load("cpu.npy"), atol=1e-5, equal_nan=False)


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


def test_devices_are_listed_and_checked(warpfit, text):
    assert [device["id"] for device in warpfit.json("devices")["devices"]] == ["cpu", "cuda:0"]
    warpfit.fails(*TRAIN, "-o", "v", "--device=cuda:1", says="there is no cuda:1")


def test_divergence_on_the_gpu_saves_nothing(warpfit, text):
    warpfit.fails(*TRAIN, "-o", "v", "--device=cuda", "--lr=1e30", says="training diverges")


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
