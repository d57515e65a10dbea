"""Our own files, with sound checksums over contents that make no sense."""

from pathlib import Path

import pytest
from readers import READERS, array_start, lay_out, sealed


@pytest.mark.parametrize(
    ("kind", "array", "offset", "change"),
    [
        pytest.param("SVM model", None, 10, b"\xff", id="a kind that is not text"),
        pytest.param("SVM model", 0, 8, b"\7", id="an unknown weighting"),
        pytest.param("SVM model", 4, 0, b"\xff", id="a label that is not UTF-8"),
        pytest.param("earlier run", 4, 0, b"\xff", id="a word that is not UTF-8"),
        pytest.param("earlier run", 6, 0, bytes(8), id="a word that never occurred"),
        pytest.param("earlier run", 6, 0, b"\xff" * 8, id="a count that would overflow"),
    ],
)
def test_nonsense_is_damage(warpfit, save, kind, array, offset, change):
    lay_out(save)
    file = READERS[kind].content
    at = offset + (0 if array is None else array_start(file, array))
    save("in", sealed(file[:at] + change + file[at + len(change) :]))
    warpfit.fails(*READERS[kind].args, says="in: the file is damaged")


def test_a_weight_that_is_not_finite_is_not_exported(warpfit, save):
    warpfit.run("svm", "train", save("a", "1 1:1\n2 2:1\n"), "-o", "m")
    file = Path("m").read_bytes()
    at = array_start(file, 1) + 16
    save("m", sealed(file[:at] + b"\xff" * 4 + file[at + 4 :]))
    warpfit.fails("svm", "convert", "m", "x", "--to=liblinear", says="weights that are not finite")
