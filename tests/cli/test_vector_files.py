"""Vector files in every dialect: equal words and bits, or a message with the cause."""

import gzip
import io
import struct
from pathlib import Path

import numpy as np
import pytest

# The second row starts with the byte of LF, and the third with that of a space.
VALUES = np.frombuffer(
    struct.pack("<3f", 0.5, -1e-7, 3) + b"\n\0\x80?" * 3 + b" \r\x80?" * 3, "<f4"
).reshape(3, 3)
WORDS = ["the", "été", "42"]
ROWS = [" ".join([word, *map(str, row)]) for word, row in zip(WORDS, VALUES, strict=True)]
TEXT = "3 3\n" + "\n".join(ROWS) + "\n"


def binary(row_end):
    rows = (
        w.encode() + b" " + row.tobytes() + row_end for w, row in zip(WORDS, VALUES, strict=True)
    )
    return b"3 3\n" + b"".join(rows)


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


DIALECTS = {
    "text": TEXT,
    "no header": TEXT[4:],
    "trailing spaces": TEXT.replace("\n", " \n"),
    "tabs": TEXT.replace(" ", "\t"),
    "crlf, no final newline": TEXT.replace("\n", "\r\n").rstrip(),
    "cr": TEXT.replace("\n", "\r"),
    "blank lines": "\n" + TEXT.replace("\n", "\n\n"),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
    "binary": binary(b"\n"),
    "binary without newlines": binary(b""),
    "binary, gzip": gzip.compress(binary(b"")),
    "npy": npy(VALUES),
    "npy of doubles": npy(VALUES.astype("f8")),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_are_known_by_content(warpfit, save, dialect):
    save("in.keys.txt", "\r\n".join(WORDS))
    result = warpfit.run("convert", save("in", DIALECTS[dialect]), "out.bin")
    assert Path("out.bin").read_bytes() == binary(b"\n")
    assert result.stderr == ""


@pytest.mark.parametrize("name", ["a.txt", "a.BIN", "a.npy", "a.txt.gz", "a.bin.gz"])
def test_every_format_keeps_every_bit(warpfit, save, name):
    bits = np.random.default_rng(1).integers(0, 2**32, (2000, 40), dtype="u4")
    values = np.nan_to_num(bits.view("f4"))
    keys = "".join(f"key {i}\n" for i in range(len(values)))
    save("in.keys.txt", keys)
    warpfit.run("convert", save("in.npy", npy(values)), name)
    assert warpfit.json("convert", name, "out.npy") == {"rows": 2000, "dim": 40}
    assert np.load("out.npy").tobytes() == values.tobytes()
    assert Path("out.keys.txt").read_text() == keys.replace(" ", "\u2420")


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "in: empty: no vectors"),
        ("0 3\n", "in: empty: no vectors"),
        (TEXT.replace("3 3", "4 3"), "in:1: the header promises 4 rows, but the file ends after 3"),
        (TEXT.replace("3 3", "2000000000 3"), "promises 2000000000 rows"),
        (TEXT.replace("3 3", "3 2000000000"), "in:1: the dimension is 2000000000, but its limits"),
        ("a 1 2\nb 1\n", 'in:2: "b" has 1 values, but should have 2'),
        ("a 1 2\nb 1 2 3\n", 'in:2: "b" has 3 values, but should have 2'),
        ("2 2\na 1 0,5\nb 1 2\n", 'in:2: value 2, "0,5", is not a number'),
        ("a 1 2\nb nan 2\n", 'in:2: value 1 of "b" is not a finite float'),
        ("a 1 2\nb 1 1e60\n", 'in:2: value 2 of "b" is not a finite float'),
        ("a,1,2\n", 'in:1: "a,1,2" is not a key and numbers'),
        (binary(b"")[:-1], "in: the file ends inside row 3 of 3"),
        (binary(b"")[:-15], "promises 3 rows, but the file ends after 2"),
        (npy(VALUES)[:-1], "in: the file ends inside row 3 of 3"),
        (npy(VALUES)[:50], "in: the NumPy header is cut off"),
        (npy(VALUES[:2]), "in.keys.txt:3: one more key, but in has 2 rows"),
        (npy(np.ones((4, 2))), "in.keys.txt:4: no key, but in has 4 rows"),
        (npy(np.ones(3)), "does not have two dimensions"),
        (npy(np.ones((3, 2), int)), "not float32 or float64"),
        (npy(np.asfortranarray(VALUES)), "in C order"),
    ],
)
def test_broken_files_are_named(warpfit, save, content, says):
    save("in.keys.txt", "\n".join(WORDS))
    warpfit.fails("convert", save("in", content), "out.bin", says=says)


def test_an_endless_line_is_refused_at_the_limit(warpfit):
    Path("huge").write_text("a" * 2**25)
    warpfit.fails("convert", "huge", "out.bin", says="longer than the limit of 16.0 MiB")
    warpfit.fails("convert", "/dev/zero", "out.bin", says="a binary file of no known format")


def test_an_array_needs_its_keys(warpfit, save):
    warpfit.fails("convert", save("in.npy", npy(VALUES)), "out", says="in.keys.txt: cannot open")


@pytest.mark.parametrize(
    ("content", "expected", "warning"),
    [
        ("a 1\nb 2\na 3\n", "2 1\na 1\nb 2\n", "in:3: this key came before"),
        ("1 1\na 1\n<unk> 2\n", "2 1\na 1\n<unk> 2\n", "promises 1 rows, but there are 2"),
        (b"1 1\ncaf\xe9 1\n", "1 1\ncaf\ufffd 1\n", "in:2: not UTF-8 (1 bad byte"),
        ("a 1 2\n. . . 3 4\n", "2 2\na 1 2\n.\u2420.\u2420. 3 4\n", ""),
    ],
)
def test_odd_rows_are_read_aloud(warpfit, save, content, expected, warning):
    result = warpfit.run("convert", save("in", content), "-")
    assert result.stdout == expected
    assert warning in result.stderr
