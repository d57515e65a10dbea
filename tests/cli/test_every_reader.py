"""What can befall any file, tried on every reader. Each format's own faults are tested apart."""

import bz2
import gzip
import lzma
import re
import subprocess
from pathlib import Path

import pytest
from readers import READERS, TEXT_READERS, lay_out

PACKED = {
    "gzip": gzip.compress,
    "gzip, joined": lambda data: gzip.compress(data[:7]) + gzip.compress(data[7:]),
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text[:-1],
    "blank lines at the end": lambda text: text + "\n\n",
    "utf-16-le": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be, gzip": lambda text: gzip.compress(("\ufeff" + text).encode("utf-16-be")),
}
SPOILT = {
    "the gzip data is cut off": lambda data: gzip.compress(data)[:-9],
    "bzip2 -dc": bz2.compress,
    "xz -dc": lzma.compress,
    "unzip -p": lambda data: b"PK\3\4" + data,
    "": lambda data: b"",
}
LONG = "x" * 109
WORDS = ["a" + "é" * 60, LONG + "1", LONG + "2", "<unk>", "</s>", "a\xa0b", "<b>&", "=1+1", 'a"b']


@pytest.fixture(autouse=True)
def files(in_empty_folder, save):
    lay_out(save)


def attempt(program, reader, content):
    Path(reader.name).write_bytes(content.encode() if isinstance(content, str) else content)
    return subprocess.run([program.path, *reader.args], capture_output=True, timeout=60)


def result_of(program, reader, content):
    result = attempt(program, reader, content)
    assert result.returncode == 0 and result.stdout, result.stderr
    return result.stdout


@pytest.mark.parametrize("kind", READERS)
def test_a_file_reads_the_same_however_it_was_saved(cpu_only, kind):
    reader = READERS[kind]
    forms = {name: pack(reader.content) for name, pack in PACKED.items()}
    if kind in TEXT_READERS:
        forms |= {name: change(reader.sample) for name, change in SAVED.items()}
    clean = result_of(cpu_only, reader, reader.content)
    assert [name for name in forms if result_of(cpu_only, reader, forms[name]) != clean] == []


# A checkpoint is an output too, and test_no_loss.py has the rules for it.
@pytest.mark.parametrize("kind", [kind for kind in READERS if kind != "checkpoint"])
def test_a_file_that_cannot_be_read_is_named(cpu_only, save, kind):
    reader = READERS[kind]
    cpu_only.fails(*reader.args, says=f"warpfit: {reader.name}: cannot ")
    for cause, spoil in SPOILT.items():
        save(reader.name, spoil(reader.content))
        assert cause in cpu_only.fails(*reader.args, says=f"warpfit: {reader.name}:").stderr


@pytest.mark.parametrize(
    "kind",
    ["edge list", "edge table", "PageRanks", "labels", "table", "document table", "label map"],
)
def test_a_table_reads_the_same_from_a_spreadsheet(cpu_only, kind):
    reader = READERS[kind]
    rows = [re.split("[,\t]", line) for line in reader.sample.splitlines()]
    forms = {
        "semicolons": "".join(";".join(row) + "\n" for row in rows),
        "quotes": "".join('"' + '","'.join(row) + '"\n' for row in rows),
        "spaces": "".join(" , ".join(row) + "\n" for row in rows),
        "padding": "".join("\t".join(row) + "\t\n" for row in rows),
        "empty rows": "".join(",".join(row) + "\n,\n\n" for row in rows),
    }
    clean = result_of(cpu_only, reader, reader.content)
    assert [name for name in forms if result_of(cpu_only, reader, forms[name]) != clean] == []


# The others ignore the place where their sample has that letter, or have none.
NAMING = sorted(TEXT_READERS.keys() - {"table", "LIBSVM", "LIBLINEAR model", "SVM-light model"})


@pytest.mark.parametrize("kind", NAMING)
def test_latin_1_is_reported_with_its_line_and_never_written(warpfit, kind):
    reader = READERS[kind]
    line = 1 + reader.sample[: reader.sample.index("é")].count("\n")
    result = attempt(warpfit, reader, reader.sample.encode("latin-1"))
    assert result.returncode in (0, 1)
    assert any(
        f"{reader.name}:{line}: " in message and "UTF-8" in message
        for message in result.stderr.decode().splitlines()
    ), result.stderr
    assert b"\xe9t\xe9" not in result.stdout


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("corpus", "{0} {0}"),
        ("text vectors", "{0} 1"),
        ("vocabulary", "{0} 1"),
        ("edge list", "x{0}x\thub"),
        ("edge table", "x{0}x,hub"),
        ("fastText", "__label__{0} word"),
        ("document table", "word,{0}"),
    ],
)
def test_long_and_special_names_stay_whole(cpu_only, kind, line):
    header = "text,labels\n" if kind == "document table" else ""
    content = header + "".join(line.format(word) + "\n" for word in WORDS)
    result = result_of(cpu_only, READERS[kind], content)
    assert [word for word in WORDS if word.encode() not in result] == []
