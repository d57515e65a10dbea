"""Corpora as users bring them: the same result as from clean text, or a message with the cause."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines and tabs": lambda text: text.replace("\n", " \n\n").replace(" ", " \t").encode(),
    "utf-16-le": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip by another name": lambda text: gzip.compress(text.encode()),
    "gzip, joined": lambda text: (
        gzip.compress(text.encode()[:99]) + gzip.compress(text.encode()[99:])
    ),
    "gzip, padded": lambda text: gzip.compress(text.encode()) + bytes(512),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


def words_of(vector_file):
    return [line.split(b" ")[0].decode() for line in vector_file.split(b"\n")[1:-1]]


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("tokenize", ["whitespace", "words"])
def test_saved_forms_give_the_same_vectors(warpfit, text, save, form, tokenize):
    clean = warpfit.train("corpus.txt", "--tokenize", tokenize)
    assert warpfit.train(save("other.txt", SAVED_AS[form](text)), "--tokenize", tokenize) == clean
    assert "warning" not in warpfit.last.stderr


@pytest.mark.parametrize("form", ["crlf", "utf-16-le", "gzip, joined"])
def test_forms_survive_the_edges_of_blocks(release, text, save, form):
    long = text * 150
    assert release.train(save("b", SAVED_AS[form](long))) == release.train(save("a", long))


def test_lines_matter(warpfit, text, save):
    assert warpfit.train(save("one", text.replace("\n", " "))) != warpfit.train("corpus.txt")


def test_files_folders_and_pipes_are_one_corpus(warpfit, text, save):
    clean = warpfit.train("corpus.txt")
    lines = text.splitlines(keepends=True)
    first = save("parts/a.txt", "".join(lines[:30]).rstrip())
    save("parts/b/empty.txt", "")
    second = save("parts/b/c.gz", gzip.compress("".join(lines[30:]).encode()))
    save("parts/.DS_Store", b"\0\1junk")
    save("parts/.git/config", "hidden words")
    assert warpfit.train(first, second) == clean
    assert warpfit.train("parts") == clean
    assert warpfit.train("-", input=text.encode()) == clean
    assert warpfit.train(first, "/dev/stdin", input=second.read_bytes()) == clean


def test_a_spilled_corpus_gives_the_same_vectors(warpfit, text):
    Path("spill").mkdir()
    clean = warpfit.train("corpus.txt", "--segment", 100)
    assert warpfit.train("corpus.txt", "--segment=100", "--memory=1K", "--temp-dir=spill") == clean
    assert "spilling to spill" in warpfit.last.stderr
    assert not list(Path("spill").iterdir())


@pytest.mark.parametrize("tokenize", ["whitespace", "words"])
def test_bad_utf8_is_counted_and_kept_out(warpfit, text, save, tokenize):
    mixed = save("mixed.txt", text.encode() + "un café\r\nun café à Paris\n".encode("latin-1"))
    words = words_of(warpfit.train(mixed, "--tokenize", tokenize))
    assert "mixed.txt:101: not UTF-8 (3 bad bytes" in warpfit.last.stderr
    assert ("caf\ufffd" if tokenize == "whitespace" else "caf") in words


def test_long_and_special_words_stay_whole(warpfit, save):
    iri = "http://example.org/" + "x" * 90
    words = ["a" + "é" * 60, iri + "1", iri + "2", "<unk>", "</s>", "\0", "a\0", "a\0b", "a\xa0b"]
    words += ["\xa0", "a", "y" * 2**20]
    vectors = warpfit.train(save("odd.txt", "  ".join(words * 2)))
    assert sorted(words_of(vectors)) == sorted(words)


def test_one_long_line_is_all_trained_in_bounded_memory(release):
    with Path("line.txt").open("w") as out:
        for _ in range(100):
            out.write("".join(f"word{i % 1000:05} " for i in range(100_000)))
    args = "word2vec line.txt -o out.bin --memory 16M --dim 4 --epochs 1 --window 1 --sample 0"
    args += " --negative 1 --threads 2 --device cpu --method original --json"
    result = subprocess.run(
        ["/usr/bin/time", "-f", "%M", release.path, *args.split(), "-q"],
        capture_output=True,
        text=True,
    )
    assert '"words":10000000,' in result.stdout
    assert int(result.stderr) < 64 * 1024


def zipped(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("a.txt", data)
    return out.getvalue()


def tarred(data):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        member = tarfile.TarInfo("a.txt")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda data: gzip.compress(data)[:-20], "in: the gzip data is cut off"),
        (lambda data: gzip.compress(data)[:-8] + bytes(8), "in: the gzip data is damaged"),
        (lambda data: gzip.compress(data) + data, "or followed by something else"),
        (bz2.compress, "unpack it with: bzip2 -dc in"),
        (lzma.compress, "unpack it with: xz -dc in"),
        (zipped, "unpack it with: unzip -p in"),
        (tarred, "unpack it with: tar -xOf in"),
        (lambda data: data.decode().encode("utf-16")[:-1], "in: starts as UTF-16, but ends inside"),
        (lambda data: b"", "in: empty: no words"),
        (lambda data: b" \r\n\t\n", "in: empty: no words"),
        (lambda data: b"a b c a", "in: no word occurs 5 times (the commonest occurs 2)"),
        (lambda data: data.replace(b" ", b"\n"), "no line keeps two words together"),
        (lambda data: data + b"a " + b"x" * (2**20 + 1), 'in:101: the word "xxx'),
    ],
)
def test_unusable_input_is_named(warpfit, text, save, spoil, says):
    save("out.txt", "old")
    warpfit.fails("word2vec", save("in", spoil(text.encode())), "-o", "out.txt", says=says)


def test_an_endless_word_is_refused_at_the_limit(warpfit):
    Path("huge").write_text("a" * 2**21)
    os.truncate("huge", 10 * 2**30)
    warpfit.fails("word2vec", "huge", "-o", "out.txt", says="past the limit of 1.0 MiB")


def test_missing_input_is_named(warpfit, text):
    Path("empty").mkdir()
    train = ["word2vec", "-o", "out.txt", "corpus.txt"]
    warpfit.fails(*train, "nope.txt", says="nope.txt: cannot open: No such file")
    warpfit.fails(*train, "empty", says="empty: the folder holds no files")
    warpfit.fails(*train, "--temp-dir", "nope", says="nope: cannot keep temporary files")
