"""What is installed, by way of the release build's .deb, unpacked to a root of its own."""

import os
import re
import subprocess
from pathlib import Path

import pytest

# One worker runs them all, and so packs once.
pytestmark = pytest.mark.xdist_group("deb")


def run(*command, **environment):
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def deb(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", release.path.with_name("CPackConfig.cmake"), "-B", folder)
    (path,) = folder.glob("warpfit_*.deb")
    return path


@pytest.fixture(scope="module")
def usr(deb):
    run("dpkg-deb", "--extract", deb, deb.with_name("root"))
    return deb.with_name("root") / "usr"


@pytest.fixture(scope="module")
def library(usr):
    (path,) = usr.rglob("libwarpfit.so.1")
    return path


def test_the_command_trains_without_a_gpu(usr, text):
    run(usr / "bin/warpfit", "word2vec", "corpus.txt", "-o", "v.txt", CUDA_VISIBLE_DEVICES="")
    assert Path("v.txt").read_text().startswith("10 100\n")


def test_it_depends_on_each_library_that_it_loads_and_on_no_driver(deb, usr, library):
    depends = {item.split()[0] for item in run("dpkg-deb", "--field", deb, "Depends").split(",")}
    assert "libopenblas0-openmp" in depends and not any("mpi" in name for name in depends)
    own = run("dpkg", "--print-architecture").strip()
    filled = (f"{name}:{own}" for name in depends - {"libopenblas0"})  # That one is empty.
    provided = run("dpkg", "--listfiles", *filled)
    for path in (usr / "bin/warpfit", library):
        dynamic = run("readelf", "--dynamic", path)
        assert "openblas-openmp" in re.search(r"RUNPATH.*", dynamic)[0]
        needed = re.findall(r"NEEDED.*\[(.*)\]", dynamic)
        assert needed and not any(name.startswith(("libcu", "libnv")) for name in needed)
        assert [name for name in needed if f"/{name}\n" not in provided] == []


def test_the_library_exports_just_what_the_headers_declare(usr, library):
    run("gcc", "-fsyntax-only", "-aux-info", "declared", "-xc", usr / "include/warpfit.h")
    declared = set(re.findall(r"extern [^(]*\b(wf_\w+) \(", Path("declared").read_text()))
    headers = "".join(path.read_text() for path in usr.glob("include/warpfit/*.h"))
    declared |= set(re.findall(r"^extern const wf_option_table (\w+);", headers, re.M))
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert set(exported) == declared
    assert "soname: [libwarpfit.so.1]" in run("readelf", "--dynamic", library)


def test_no_installed_file_names_the_tree_that_built_it(root, release):
    run("cmake", "--install", release.path.parent, "--prefix", "unstripped")
    files = [path for path in Path("unstripped").rglob("*") if path.is_file()]
    assert files and [path for path in files if bytes(root) in path.read_bytes()] == []


@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
@pytest.mark.parametrize("page", ["docs/library.md", "tests/fixtures/released.md"])
def test_the_c_example_builds_and_trains(page, tool, usr, library, examples, save, text):
    save("example.c", *examples(page, "c"))
    if tool == "pkg-config":
        (command,) = (block for block in examples(page, "sh") if block.startswith("cc "))
        run("sh", "-ec", command, PKG_CONFIG_PATH=library.with_name("pkgconfig"))
        run("./example", "corpus.txt", LD_LIBRARY_PATH=library.parent)
    else:
        save("CMakeLists.txt", *examples(page, "cmake"))
        run("cmake", "-G", "Ninja", "-B", "build", CMAKE_PREFIX_PATH=usr)
        run("cmake", "--build", "build")
        run("build/example", "corpus.txt")
    assert Path("vectors.txt").read_text().startswith("10 50\n")


def test_the_manual_has_every_word_of_every_help(usr, release):
    render = "zcat $0 | groff -man -Tascii -ww -P-cbou -rLL=300n 2>&1"
    manual = run("bash", "-o", "pipefail", "-c", render, usr / "share/man/man1/warpfit.1.gz")
    assert "warning:" not in manual
    sections = dict(re.findall(r"^([A-Z][A-Z2 ]*)\n((?: .*\n|\n)*)", manual, re.M))
    commands = re.findall(r"^  (\w+)", release.run("--help").stdout, re.M)
    inner = re.search(r"svm (\S+)", release.run("svm", "--help").stdout)[1].split("|")
    for command in [*commands, *(f"svm {name}" for name in inner), "regress predict"]:
        words = re.sub(r"\|\n +", "|", release.run(*command.split(), "--help").stdout).split()
        assert sections[command.upper()].split() == words[1:]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gl", "glove"),
        ("--v", "--version"),
        ("svm t", "train test"),
        ("eval ", "similarity analogy classify regress link"),
        ("regress p", "predict"),
        ("regress predict --d", "--device --decimal --device-memory --deterministic"),
        ("svm train --lo", "--loss --log"),
        ("word2vec corpus --tok", "--tokenize"),
        ("word2vec --tokenize ", "whitespace words letters"),
        ("word2vec --tokenize =", "whitespace words letters"),
        ("word2vec --tokenize = wo", "words"),
        ("word2vec --resume --ep", "--epochs"),
        ("word2vec --outp", "--output"),
        ("word2vec -o ", ""),  # With no answer, Bash completes file names.
        ("regress ", ""),
        ("nonsense ", ""),
    ],
)
def test_completion(line, expected, usr):
    script = """exec 2>&1
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _warpfit "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    """
    completion = usr / "share/bash-completion/completions/warpfit"
    reply = run("bash", "-c", script, completion, usr / "bin/warpfit", *line.split(" "))
    assert reply == expected + "\n"
