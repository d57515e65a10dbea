"""The default method where a word has many negatives: wide windows, and baskets of items."""

import json
import subprocess
import sys
from pathlib import Path

import harness
import numpy as np
from skipgram import Lab, Options, open_lab

TEXT_BYTES = 6_000_000
LEAST_MEN, BASKET_MARGIN = 0.50, 0.03
OF_TEXT: list[Options] = [
    {},
    {"negative": 25},
    {"negative": 127},
    {"window": 10, "negative": 10},
    {"window": 15, "negative": 15},
    {"window": 30, "negative": 60},
    {"window": 50},
    {"window": 50, "negative": 25},
    {"window": 50, "negative": 25, "sample": 0},
    {"window": 50, "negative": 25, "in-flight": 512},
    {"window": 100, "negative": 40},
    {"window": 200},
]
OF_BASKETS: Options = {"window": 50, "negative": 25, "threads": 2}
N_BASKETS, BASKET_ITEMS, N_CLASSES, CLASS_ITEMS = 5000, 40, 50, 40


def write_baskets(path: Path) -> None:
    """Half of a basket comes from three classes, and half from any. Popularity has Zipf's law."""
    random = np.random.default_rng(1)
    shape = N_BASKETS, BASKET_ITEMS
    favourites = random.integers(N_CLASSES, size=(N_BASKETS, 3))
    classes = np.take_along_axis(favourites, random.integers(3, size=shape), axis=1)
    classes = np.where(random.random(shape) < 0.5, classes, random.integers(N_CLASSES, size=shape))
    popularity = 1 / np.arange(1, CLASS_ITEMS + 1)
    ranks = random.choice(CLASS_ITEMS, size=shape, p=popularity / popularity.sum())
    np.savetxt(path, ranks * N_CLASSES + classes, fmt="%d")


def share_of_own_class(vectors: Path, program: Path = harness.WARPFIT) -> float:
    """Among each item's three nearest neighbours."""
    output = subprocess.check_output([program, "nearest", vectors, "--all", "-k3", "--json", "-q"])
    is_own = [
        (int(item["word"]) - int(hit["word"])) % N_CLASSES == 0
        for item in json.loads(output)["results"]
        for hit in item["nearest"]
    ]
    return sum(is_own) / len(is_own)


def compare_on_text(lab: Lab) -> dict[str, bool]:
    lab.corpus.write_bytes(lab.corpus.read_bytes()[:TEXT_BYTES])
    men = harness.data_folder() / "eval/men3000.txt"
    rows, scores = [], []
    for options in OF_TEXT:
        cost = lab.run(options | {"threads": 2})
        report = json.loads(cost.output)
        scores.append(harness.evaluate("similarity", lab.vectors, men))
        flags = " ".join(f"--{name} {value}" for name, value in options.items())
        sizes = str(report["tile"]), str(report["pool"])
        rows.append([f"`{flags}`" if flags else "none", *sizes, f"{cost.seconds:.1f}"])
        rows[-1].append(f"{scores[-1]:.3f}")
    harness.print_table(["Options", "tile", "pool", "seconds", "MEN"], rows)
    return {f"MEN of at least {LEAST_MEN} in every row": min(scores) >= LEAST_MEN}


def compare_on_baskets(lab: Lab) -> dict[str, bool]:
    write_baskets(lab.corpus)
    runs = {
        name: (train(OF_BASKETS).seconds, share_of_own_class(lab.vectors))
        for name, train in (("warpfit", lab.run), ("gensim", lab.run_gensim))
    }
    harness.print_table(
        ["Baskets", "seconds", "speed-up", "neighbours of the same class"],
        [
            [name, f"{seconds:.1f}", f"{runs['gensim'][0] / seconds:.1f}x", f"{share:.3f}"]
            for name, (seconds, share) in runs.items()
        ],
    )
    is_close = runs["warpfit"][1] >= runs["gensim"][1] - BASKET_MARGIN
    return {f"gensim's neighbours on baskets, to within {BASKET_MARGIN}": is_close}


def main() -> int:
    with open_lab() as lab:
        return harness.print_targets(compare_on_text(lab) | compare_on_baskets(lab))


if __name__ == "__main__":
    sys.exit(main())
