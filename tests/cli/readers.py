"""Every reader of files, each with a sound sample and a command that shows what it read."""

import io
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
TOPICS = FIXTURES.parent.parent / "data/topics.txt"


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def sealed(container):
    """One of our own files, with its two checksums made right."""
    head = container[:248] + struct.pack("<I", zlib.crc32(container[256:]))
    return head + struct.pack("<I", zlib.crc32(head)) + container[256:]


def array_start(container, index):
    sizes = struct.unpack_from(f"<{index}Q", container, 32)
    return 256 + sum(-(-size // 64) * 64 for size in sizes)


WORDS = ["dog", "été", "cat", "red", "sky", "sea"]
VALUES = np.array([[i % 2 + i / 8, i * 7 % 5] for i in range(6)], "<f4")
ROWS = "".join(f"{word} {x} {y}\n" for word, (x, y) in zip(WORDS, VALUES, strict=True))
EDGES = list(zip(WORDS, WORDS[1:] + WORDS[2:3], strict=True))
CLASSES = "".join(f"{word}\tc{i % 2}\n" for i, word in enumerate(WORDS))
LIBLINEAR = "solver_type L2R_LR\nnr_class 2\nlabel 1 -1\nnr_feature 2\nbias 1\nw\n0.5 \n-2 \n1 \n"
SVMLIGHT = "SVM-light Version V6.02\n0 #\n" + "1 #\n" * 7 + "2 #\n0.5 #\n2 1:1 2:-3 #\n"

# Two words of two values, with three buckets.
FASTTEXT = b"".join(
    [
        struct.pack(
            "<14id3i2q", 793712314, 12, 2, 5, 5, 1, 5, 1, 2, 2, 3, 3, 6, 100, 1e-4, 2, 2, 0, 3, -1
        ),
        *(word.encode() + struct.pack("<xqx", 2) for word in ("été", "dog")),
        struct.pack("<x2q10f", 5, 2, *range(10)),
        struct.pack("<x2q4f", 2, 2, 0, 0, 0, 0),
    ]
)

# Sound files that commands need beside the one under test.
BESIDE = {
    "vectors": ROWS,
    "array.npy": npy(VALUES),
    "in.keys.txt": "\n".join(WORDS),
    "records": struct.pack("<iidiid", 1, 2, 3, 2, 1, 0.5),
    "vocabulary": "été 2\ndog 1\n",
    "graph": "".join(f"{a}\t{b}\n" for a, b in EDGES),
    "classes": CLASSES,
    "topics": TOPICS.read_text(),
    "numbers": "1 1:1\n-1 2:0.5\n",
    "table": "a,b\n1,2\n",
    "svm": (FIXTURES / "svm-v1.model").read_bytes(),
}

WORD2VEC = "--dim=2 --epochs=1 --min-count=1 --sample=0 --threads=1 -o -"
GLOVE = "--dim=2 --epochs=1 --threads=1 -o -"
RUN = "topics --min-count=2 --dim=3 --epochs=2 --threads=1 -o -"
GRAPH = "--dim=2 --threads=1 -o -"
SVM = "--threads=1 -o -"
CLASSIFY = "--folds=2 --repeats=1 --predictions=-"


@dataclass
class Reader:
    command: str  # It reads the file of the name below, and prints its result.
    sample: str | bytes
    name: str = "in"

    @property
    def args(self):
        return self.command.split()

    @property
    def content(self):
        return self.sample.encode() if isinstance(self.sample, str) else self.sample


TEXT_READERS = {
    "corpus": Reader(f"word2vec in {WORD2VEC}", "été dog cat\nred sky été\n"),
    "corpus of words": Reader(f"word2vec in --tokenize=words {WORD2VEC}", "été, Dog\nred été\n"),
    "corpus in a table": Reader(
        f"word2vec in --text=text {WORD2VEC}", "text,n\nété dog,1\nred sky,2\n"
    ),
    "events": Reader(
        f"word2vec in --group=user --item=item {WORD2VEC}", "user,item\n1,été\n1,dog\n"
    ),
    "documents": Reader("embed vectors in -o -", "été dog\nred\n"),
    "text vectors": Reader("convert in -", "6 2\n" + ROWS),
    "keys of an array": Reader("convert array.npy -", "\n".join(WORDS) + "\n", "array.keys.txt"),
    "vocabulary": Reader(f"glove --records=records --vocab=in {GLOVE}", BESIDE["vocabulary"]),
    "edge list": Reader(f"graph in {GRAPH}", BESIDE["graph"]),
    "edge table": Reader(f"graph in {GRAPH}", "from,to\n" + BESIDE["graph"].replace("\t", ",")),
    "N-Triples": Reader(
        f"graph in.nt {GRAPH}", "".join(f"<x:{a}> <x:p> <x:{b}> .\n" for a, b in EDGES), "in.nt"
    ),
    "Turtle": Reader(
        f"graph in {GRAPH}", "@prefix : <x:> .\n" + "".join(f":{a} :p :{b} .\n" for a, b in EDGES)
    ),
    "entities": Reader(f"graph graph --entities=in {GRAPH}", "dog\nété\ncat\n"),
    "PageRanks": Reader(
        f"graph graph --pagerank=in --forward=pagerank {GRAPH}", "dog\t0.5\nété\t2.5\n"
    ),
    "labels": Reader(f"eval classify vectors in {CLASSIFY}", CLASSES),
    "similarities": Reader("eval similarity vectors in", "été dog 1.5\ncat red 3\nsky sea 2\n"),
    "analogies": Reader("eval analogy vectors in", ": one\nété dog cat red\ncat red sky sea\n"),
    "table": Reader("regress in --x=x --y=y -o - -q", "x,y,note\n1,2.5,été\n2,4,b\n4,9,c\n"),
    "LIBSVM": Reader(f"svm train in {SVM}", "1 1:0.5 3:1 # été\n2 2:1\n"),
    "fastText": Reader(f"svm train in {SVM}", "__label__été dog\n__label__b red été\n"),
    "document table": Reader(
        f"svm train in --text=text {SVM}", "text,labels\ndog,été\nred été,b\n"
    ),
    "JSON Lines": Reader(
        f"svm train in {SVM}", '{"text":"dog","labels":"été"}\n{"text":"red","labels":["b"]}\n'
    ),
    "label map": Reader(
        f"svm train topics --label-map=in {SVM}", "pets\tété.a\nfood\tété.b\nweather\tc\n"
    ),
    "LIBLINEAR model": Reader("svm predict in numbers --scores", LIBLINEAR),
    "SVM-light model": Reader("svm predict in numbers --scores", SVMLIGHT),
}

BINARY_READERS = {
    "binary vectors": Reader(
        "convert in -",
        b"6 2\n"
        + b"".join(w.encode() + b" " + v.tobytes() for w, v in zip(WORDS, VALUES, strict=True)),
    ),
    "fastText model": Reader("convert in -", FASTTEXT),
    "array": Reader("convert in -", npy(VALUES)),
    "records": Reader(f"glove --records=in --vocab=vocabulary {GLOVE}", BESIDE["records"]),
    "SVM model": Reader("svm convert in -", BESIDE["svm"]),
    "regression model": Reader(
        "regress predict in table", (FIXTURES / "regress-v1.model").read_bytes()
    ),
    "checkpoint": Reader(
        f"word2vec --checkpoint=in --resume {RUN}",
        (FIXTURES / "word2vec-v1.checkpoint").read_bytes(),
    ),
    "earlier run": Reader(
        f"word2vec --init=in {RUN}", (FIXTURES / "word2vec-v1.checkpoint").read_bytes()
    ),
}

READERS = TEXT_READERS | BINARY_READERS


def lay_out(save):
    for name, content in BESIDE.items():
        save(name, content)
