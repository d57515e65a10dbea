"""Fixtures for the tests that run the command. ./dev test builds what they need."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


class Program:
    def __init__(self, preset):
        self.path = ROOT / "build" / preset / "warpfit"

    def run(self, *args, status=0, env=None, **options):
        """Checks the exit status, and that the output is UTF-8."""
        result = subprocess.run(
            [self.path, *map(str, args)],
            capture_output=True,
            env={**os.environ, "OMP_WAIT_POLICY": "passive", **(env or {})},
            timeout=280,
            **options,
        )
        result.stderr = result.stderr.decode()
        assert result.returncode == status, result.stderr
        result.stdout = result.stdout.decode()
        return result

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def fails(self, *args, says, status=1, **options):
        """Also checks that the failure changed nothing in the working folder."""

        def snapshot():
            return {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}

        before = snapshot()
        result = self.run(*args, status=status, **options)
        assert says in result.stderr
        assert result.stdout == ""
        assert snapshot() == before
        return result

    def train(self, *args, out="out.txt", **options):
        """A small run whose bytes depend only on the tokens. Returns the vector file."""
        fixed = "--dim 4 --epochs 1 --min-count 1 --sample 0 --in-flight 1 --device cpu"
        self.last = self.run("word2vec", "-o", out, *fixed.split(), *args, **options)
        return Path(out).read_bytes()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def warpfit():
    """Under AddressSanitizer, so that every test of bad input also looks for overruns and leaks.
    Its GPU is the emulator."""
    return Program("emulated")


@pytest.fixture(scope="session")
def release():
    return Program("release")


@pytest.fixture
def cpu_only():
    return Program("cpu")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("WARPFIT_DATA"):
        pytest.skip("WARPFIT_DATA is not set")
    return Path(os.environ["WARPFIT_DATA"])


@pytest.fixture
def text():
    """Each line keeps to one of two topics. It is also saved as corpus.txt."""
    rng = random.Random(1)
    topics = [["cat", "dog", "cow", "été", "猫"], ["red", "blue", "green", "grün", "😀"]]
    lines = "".join(" ".join(rng.choices(rng.choice(topics), k=8)) + "\n" for _ in range(100))
    Path("corpus.txt").write_text(lines)
    return lines


@pytest.fixture
def save():
    def write(name, content):
        path = Path(name)
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def communities(save):
    """A graph of 60 nodes in three loose communities. labels.tsv says who is in which."""
    lines = []
    for i in range(60):
        near = [i // 20 * 20 + (i * step + step) % 20 for step in (1, 3, 7)]
        lines += [f"n{i}\tknows\tn{j}\n" for j in near[: 1 + i % 3]]
        lines.append(f"n{i}\tlikes\tn{(i * i + 11) % 60}\n")
    save("labels.tsv", "".join(f"n{i}\tc{i // 20}\n" for i in range(60)))
    return save("graph.tsv", "".join(lines))


@pytest.fixture
def examples():
    """A page's blocks of code in one language."""

    def find(page, language):
        blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
        assert blocks
        return blocks

    return find
