"""docs/install.md, step by step. pip compiles the library each time, so these are slow."""

import os
import re
import shutil
import subprocess
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

TRAIN = """
import importlib.metadata, pathlib, sys, warpfit
package = pathlib.Path(warpfit.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists()
assert warpfit.__version__ == importlib.metadata.version("warpfit")
print(warpfit.word2vec("corpus.txt").values.shape)
"""


@pytest.fixture
def follow(root, examples):
    def run(start, prelude="", **environment):
        (steps,) = (block for block in examples("docs/install.md", "sh") if block.startswith(start))
        command = ["bash", "-ec", prelude + steps]
        return subprocess.check_output(command, cwd=root, text=True, env=os.environ | environment)

    return run


@pytest.fixture
def scripts(text):
    """Those of an empty virtual environment."""
    venv.create("venv", with_pip=True)
    return Path("venv/bin").resolve()


def check_package(scripts, source):
    assert subprocess.check_output([scripts / "python", "-c", TRAIN]) == b"(10, 100)\n"
    subprocess.run([scripts / "warpfit", "word2vec", "corpus.txt", "-o", "v.txt"], check=True)
    (library,) = scripts.parent.glob("lib/*/site-packages/warpfit/libwarpfit.so.1")
    assert bytes(source) not in library.read_bytes()
    dynamic = subprocess.check_output(["readelf", "--dynamic", library], text=True)
    assert all(f"$ORIGIN/../nvidia/{folder}/lib" in dynamic for folder in ("cu13", "cublas"))


def test_apt_can_install_the_package(follow):
    pretend = 'sudo() { [[ $1 == apt ]] && "$@" --simulate; }\n'
    assert "Inst warpfit" in follow("./dev package", pretend)


def test_cmake_installs_a_command_that_trains(follow, text):
    follow("cmake", HOME=Path.cwd())
    subprocess.run([".local/bin/warpfit", "word2vec", "corpus.txt", "-o", "v.txt"], check=True)
    assert Path("v.txt").read_text().startswith("10 100\n")


def test_a_wheel_trains_with_its_own_libraries(follow, scripts, root):
    follow("./dev wheel", PATH=f"{scripts}:{os.environ['PATH']}")
    check_package(scripts, root)
    (wheel,) = root.glob("build/warpfit-*.whl")
    shown = subprocess.check_output([root / "build/wheel-venv/bin/auditwheel", "show", wheel])
    assert wheel.name.endswith("manylinux_2_28_x86_64.whl")
    assert b'platform tag: "manylinux_2_28_x86_64"' in b" ".join(shown.split())
    (package,) = scripts.parent.glob("lib/*/site-packages/warpfit")
    loaded = subprocess.check_output(["ldd", package / "warpfit"], text=True)
    outside = set(re.findall(r"(\w+)\.so\S* => /(?:usr/)?lib", loaded))
    assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libz", "libgcc_s"}
    assert list(package.parent.glob("warpfit-*.dist-info/licenses/bundled/openblas"))


def test_what_pip_takes_from_git_trains_without_the_checkout(scripts, root):
    """It installs the last commit."""
    checkout = Path("checkout").resolve()
    subprocess.run(["git", "clone", "--quiet", root, checkout], check=True)
    subprocess.run([scripts / "pip", "install", f"git+{checkout.as_uri()}"], check=True)
    shutil.rmtree(checkout)
    check_package(scripts, checkout)
