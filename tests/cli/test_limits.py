"""Input past a limit is refused by name, in little memory, and before much of it is read."""

import contextlib
import resource
import struct
import subprocess
from pathlib import Path

import pytest
from readers import LIBLINEAR, READERS, SVMLIGHT, TEXT_READERS, lay_out, sealed

MIB = 2**20
PLAIN_CORPORA = ["corpus", "corpus of words"]  # Their lines may have any length.
LINE = "longer than the limit of 16.0 MiB"


@pytest.fixture(autouse=True)
def files(in_empty_folder, save):
    lay_out(save)


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))


CAPPED = {"preexec_fn": capped, "env": {"OMP_NUM_THREADS": "1"}}


def refusal(program, reader, start, repeated, *flags):
    """Pipes in up to 10 GB. Returns the message, and how many bytes were taken."""
    Path(reader.name).unlink(missing_ok=True)
    Path(reader.name).symlink_to("/dev/stdin")
    block, n_taken = repeated * (MIB // len(repeated)), 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [program.path, *reader.args, *flags], bufsize=0, **pipes, **CAPPED
    ) as process:
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(start)
            while n_taken < 10**10:
                n_taken += process.stdin.write(block)
        message = process.communicate()[1].decode()
    assert process.returncode == 1, message
    return message, n_taken


@pytest.mark.parametrize("kind", TEXT_READERS)
def test_an_endless_token(cpu_only, kind):
    reader = READERS[kind]
    start = reader.content + {"N-Triples": b"<x:", "Turtle": b":"}.get(kind, b"")
    if kind == "SVM-light model":
        start = start[:-2]  # It reads no further than its last vector.
    message, n_taken = refusal(cpu_only, reader, start, b"a")
    line = 1 + start.count(b"\n")
    assert f"{reader.name}:{line}: " in message
    assert ("past the limit of 1.0 MiB" if kind in PLAIN_CORPORA else LINE) in message
    assert n_taken < 64 * MIB


@pytest.mark.parametrize("kind", PLAIN_CORPORA)
def test_more_threads_read_no_more_of_an_endless_token(cpu_only, kind):
    message, n_taken = refusal(cpu_only, READERS[kind], b"", b"a", "--threads=16")
    assert "past the limit of 1.0 MiB" in message and n_taken < 16 * MIB


@pytest.mark.parametrize(
    ("kind", "start", "repeated", "says"),
    [
        ("binary vectors", b"2 1\na \0\0\0\0", b"a", "key of row 2 is past the limit of 16.0 MiB"),
        (
            "table",
            b'x,y\n1,2\n3,"',
            b"a" * 79 + b"\n",
            "in:3: a quote in this row is not closed within the",
        ),
        ("Turtle", b"<a> <p> ", b"[ <p> ", "in:1: brackets nest deeper than the limit"),
        ("Turtle", b"<a> <p> ", b"(", "in:1: brackets nest deeper than the limit"),
        ("Turtle", b'<a> <p> """', b"a\n", f"a statement is {LINE}"),
        ("JSON Lines", b"", b'{"a":' * 100_000 + b"\n", "no deeper than the limit of 1000"),
        ("text vectors", b"1 2000000000\n", b"a 1\n", "its limits are 1 to 65536"),
        ("text vectors", b"", b"1 " * 100_000 + b"\n", "its limits are 1 to 65536"),
        ("SVM model", READERS["SVM model"].content, b"a", "something follows its end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_endless_input(cpu_only, kind, start, repeated, says):
    message, n_taken = refusal(cpu_only, READERS[kind], start, repeated)
    assert says in message and n_taken < 64 * MIB


@pytest.mark.parametrize(
    ("kind", "cell"),
    [(kind, ",") for kind in ("table", "edge table", "document table")]
    + [("labels", "\t"), ("label map", "\t"), ("table", '"",')],
)
def test_a_row_of_too_many_cells(cpu_only, save, kind, cell):
    reader = READERS[kind]
    save(reader.name, reader.sample + cell * MIB)
    says = "in:{}: the row has more cells than the limit of 1048576"
    cpu_only.fails(*reader.args, says=says.format(1 + reader.sample.count("\n")), **CAPPED)


def with_size(model, n_bytes):
    """A container whose second array claims that size."""
    return sealed(model[:40] + struct.pack("<Q", n_bytes) + model[48:])


MANY = list(map(str, range(65537)))
CLAIMS = [
    ("text vectors", "2000000000 2\na 1 2\n", "promises 2000000000 rows, but the file ends"),
    ("binary vectors", b"2000000000 1\na \0\0\0\0", "promises 2000000000 rows, but the file ends"),
    (
        "array",
        READERS["array"].content.replace(b"(6, 2), }" + b" " * 9, b"(2000000000, 2), }"),
        "in.keys.txt:7: no key, but in has 2000000000 rows",
    ),
    (
        "array",
        READERS["array"].content.replace(b"(6, 2), }" + b" " * 9, b"(6, 2000000000), }"),
        "its limits are 1 to 65536",
    ),
    ("LIBLINEAR model", LIBLINEAR.replace("feature 2", "feature 2000000000"), "in:10: the file is"),
    ("SVM-light model", SVMLIGHT.replace("2 #", "2000000000 #"), "in:13: the file is cut off"),
    ("LIBSVM", ",".join(MANY) + " 1:1\n", "in:1: the document has more labels than the limit of"),
    ("fastText", " __label__".join(["", *MANY]), "more labels than the limit of 65536"),
    ("label map", "pets\t" + "a." * 100_000, "in:1: the path is longer than the limit of 1024"),
    ("label map", "C01" + ".a" * 600 + "\tpets", "in:1: the path is longer than the limit"),
] + [
    (kind, with_size(READERS[kind].content, 2**40), "in: the file is cut off")
    for kind in ("SVM model", "regression model", "checkpoint", "earlier run")
]


@pytest.mark.parametrize(("kind", "content", "says"), CLAIMS, ids=[claim[0] for claim in CLAIMS])
def test_a_size_that_is_claimed_or_past_a_limit(cpu_only, save, kind, content, says):
    save("in", content)
    cpu_only.fails(*READERS[kind].args, says=says, **CAPPED)


@pytest.mark.parametrize("command", ["word2vec", "glove", "graph", "kglove", "tune"])
def test_too_many_dimensions_are_refused_before_any_reading(cpu_only, command):
    other = ["--labels=absent", "--grid"] if command == "tune" else ["--out=v"]
    says = "dim is 2000000000, but its limits are 1 to "
    cpu_only.fails(command, "absent", *other, "--dim=2000000000", says=says, status=2, **CAPPED)


def test_the_limit_on_a_line_is_exact(cpu_only, save):
    row = "a" * (16 * MIB - 2) + " 1\n"
    assert cpu_only.json("convert", save("in", row), "/dev/null") == {"rows": 1, "dim": 1}
    cpu_only.fails("convert", save("in", "a" + row), "/dev/null", says=f"in:1: the line is {LINE}")


def test_a_key_that_grows_by_its_escapes_is_read_back(cpu_only, save):
    text = "2 2\na 0 1\n" + "a␠" * (MIB // 2) + " 1 2\n"
    cpu_only.run("convert", save("in", text), "v.bin")
    assert cpu_only.run("convert", "v.bin", "-").stdout == text


def test_the_largest_index_costs_no_memory(cpu_only, save):
    def tight():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * MIB, 400 * MIB))

    save("in", "1 4294967294:1\n2 7:1 4294967293:1\n")
    cpu_only.run("svm", "train", "in", "-o", "m", **CAPPED | {"preexec_fn": tight})
    assert cpu_only.run("svm", "predict", "m", "in").stdout == "1\n2\n"
