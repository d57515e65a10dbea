"""Vectors for documents, searching them, and maps."""

import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

KEYS = ["the", "oak", "elm", "wren", "new", "york", "new_york", "bank_of_england"]
VALUES = np.random.default_rng(1).normal(size=(len(KEYS), 5)).round(3)
SVG = "{http://www.w3.org/2000/svg}"


def as_text(keys, values):
    return "".join(
        f"{key} {' '.join(map(str, row))}\n" for key, row in zip(keys, values, strict=True)
    )


@pytest.fixture(autouse=True)
def words(in_empty_folder, save):
    save("v", as_text(KEYS, VALUES))


def load(path):
    lines = Path(path).read_text().splitlines()[1:]
    return {key: np.array(values, float) for key, *values in map(str.split, lines)}


def sif(tokens, smoothing=1e-3):
    shares = 1 / np.arange(1, len(KEYS) + 1)
    shares /= shares.sum()
    weighted = VALUES * (smoothing / (smoothing + shares))[:, None]
    common = shares @ weighted
    mean = weighted[[KEYS.index(token) for token in tokens.split()]].mean(axis=0)
    return mean - common * (mean @ common) / (common @ common)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_documents_get_their_weighted_means(warpfit, save, device):
    save("d", "The oak, the ELM and a fir.\n\nNew York: the new Bank of England\n__label__x wren\n")
    said = warpfit.run("embed", "v", "d", "-o", "out", f"--device={device}").stderr
    expected = ["the oak the elm", None, "new_york the new bank_of_england", "wren"]
    assert list(load("out")) == ["1", "2", "3", "4"]
    for got, tokens in zip(load("out").values(), expected, strict=True):
        assert got == pytest.approx(sif(tokens) if tokens else np.zeros(5), abs=1e-8)
    assert "get a vector of zeros, and there are 1" in said

    warpfit.run("embed", "v", "d", "-o", "out", "--tokenize=whitespace", "--smoothing=1")
    assert load("out")["1"] == pytest.approx(sif("the", 1), abs=1e-6)


def test_keys_with_capitals_keep_the_text_as_it_is(warpfit, save):
    save("v", "SKU-1 1 0\nSKU-2 0 1\nSKU-3 1 1\n")
    assert (
        "tokenize whitespace" in warpfit.run("embed", "v", save("d", "SKU-2\n"), "-o", "out").stderr
    )
    assert load("out")["1"].any()


@pytest.mark.parametrize("name", ["docs.txt", "docs.bin.gz", "docs.npy"])
def test_later_queries_find_their_documents(warpfit, save, name):
    save("d.csv", "doi,title,body\nx 1,Oak,the elm\nx2,Wren,\nx3,New York,the bank of England\n")
    assert (
        warpfit.json("embed", "v", "d.csv", "--text=title,body", "--id=doi", "-o", name)[
            "documents"
        ]
        == 3
    )
    warpfit.run("embed", "v", "-", "-o", "q", input=b"a wren\nnothing known\nelm, the oak\n")
    lines = warpfit.run("nearest", name, "--queries=q", "-k1").stdout
    assert lines == "1\tx2\t1.0000\n3\tx 1\t1.0000\n"
    results = warpfit.json("nearest", name, "--queries=q")["results"]
    assert [len(result["nearest"]) for result in results] == [3, 0, 3]
    warpfit.fails("nearest", name, "--queries", save("q", "a 1 2\n"), says="q has the dimension 2")


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        (["a,oak", "b,elm", "a,wren"], 'd.csv:4: an earlier document has the id "a"'),
        ([f"n{i % 5000},oak" for i in range(5001)], 'document 5001 has the id "n0"'),
        (["a,oak", ",elm"], "d.csv:3: the id is empty"),
        (["a,fir"], "none of its words has a vector"),
        ([], "there are no documents"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_documents_that_cannot_be_embedded(warpfit, save, rows, says):
    warpfit.fails(
        "embed",
        "v",
        save("d.csv", "\n".join(["id,text", *rows])),
        "--id=id",
        "-o",
        "out",
        says=says,
    )


def test_memory_does_not_grow_with_the_documents(cpu_only, save):
    def peak_kb(n):
        save("d", "".join(json.dumps({"id": i, "text": f"oak w{i} elm"}) + "\n" for i in range(n)))
        command = ["time", "-f%M", cpu_only.path, "embed", "v", "d", "--id=id", "-o", "out", "-q"]
        return int(subprocess.run(command, capture_output=True, check=True).stderr.split()[-1])

    assert 1.1 * peak_kb(60_000) > peak_kb(600_000)
    assert load("out")["599999"] == pytest.approx(sif("oak elm"), abs=1e-8)


def points_of(path):
    marks = ElementTree.parse(path).findall(f"{SVG}path")
    places = (re.match(r"M(\d+) (\d+)", mark.get("d")).groups() for mark in marks)
    return {
        mark.findtext(f"{SVG}title"): (np.array(place, float), mark.get("fill"))
        for mark, place in zip(marks, places, strict=True)
    }


@pytest.mark.parametrize("flags", ["--projection=pca", "--projection=tsne", "--top=30"])
def test_a_map_keeps_the_classes_apart(warpfit, save, flags):
    names = [f"n{i}" for i in range(90)]
    rng = np.random.default_rng(1)
    save("v", as_text(names, np.eye(3, 8).repeat(30, axis=0) + rng.normal(0, 0.05, (90, 8))))
    save("l", "name,class\n" + "".join(f"n{i},<c{i // 30}>\n" for i in range(90)))
    warpfit.run("plot", "v", "--labels=l", flags)
    points = points_of("map.svg")
    legend = [points.pop(f"<c{i}>")[1] for i in range(3)]
    assert len(points) == (30 if "top" in flags else 90) and len(set(legend)) == 3
    for name, (place, colour) in points.items():
        others = sorted(points.values(), key=lambda other: np.linalg.norm(other[0] - place))
        assert {other[1] for other in others[:5]} == {colour} == {legend[int(name[1:]) // 30]}


def test_a_map_of_words(warpfit):
    warpfit.run("plot", "v", "oak", "wren", "-k1", "-o", "words.svg")
    nearest = warpfit.run("nearest", "v", "oak", "wren", "-k1").stdout.split()[1::3]
    assert points_of("words.svg").keys() == {"oak", "wren", *nearest}
    for few in (["oak"], ["oak", "elm"], []):
        warpfit.run("plot", "v", *few, "--projection=tsne")
        written = [text.text for text in ElementTree.parse("map.svg").findall(f"{SVG}text")]
        assert written == (few or KEYS)
    warpfit.fails("plot", "v", "Oak", says='v has no "Oak", but has "oak"')
