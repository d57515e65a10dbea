"""What word2vec's benchmarks share: running it and its peers, and scoring on half the questions.

As a program, it is the gensim peer, which needs a process of its own to be timed whole.
"""

import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import harness

Options = dict[str, float | str]
SETTINGS: Options = {"dim": 100, "window": 8, "sample": 1e-4, "epochs": 5, "threads": 2}
SEEDS = (1, 2, 3)
SCORE_NAMES = ("analogy, tuning", "analogy, held out", "analogy, all", "MEN", "WordSim")


@dataclass(frozen=True)
class Scores:
    tuning: float
    held_out: float
    analogy: float
    men: float
    wordsim: float

    def cells(self) -> list[str]:
        return [f"{score:.3f}" for score in astuple(self)]

    def holds(self, peer: "Scores", margin: float) -> bool:
        """On the scores that no setting was chosen by, and on the usual one."""
        gaps = self.held_out - peer.held_out, self.analogy - peer.analogy, self.men - peer.men
        return min(gaps) >= -margin


@dataclass(frozen=True)
class Result:
    seconds: float
    peak_mb: float
    scores: Scores


def mean_of(results: Sequence[Result]) -> Result:
    columns = zip(*(astuple(result.scores) for result in results), strict=True)
    return Result(
        fmean(result.seconds for result in results),
        max(result.peak_mb for result in results),
        Scores(*map(fmean, columns)),
    )


class Lab:
    """A folder with wiki17m, and the analogy questions' sections dealt into two halves."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.corpus = harness.unpack_corpus(folder)
        self.vectors = folder / "vectors.bin"
        self.halves = folder / "tuning.txt", folder / "held-out.txt"
        questions = (harness.data_folder() / "eval/questions-words.txt").read_text()
        sections = re.findall(r":[^:]*", questions)
        for first, half in enumerate(self.halves):
            half.write_text("".join(sections[first::2]))

    def run(self, options: Options) -> harness.Cost:
        """Unless the options say otherwise, a vector is a word's own row, as in the peers."""
        return self.run_program(harness.WARPFIT, {"output": "word", **options})

    def run_program(self, program: Path, options: Options) -> harness.Cost:
        flags = [f"--{name}={value}" for name, value in options.items()]
        command = ["word2vec", str(self.corpus), "-o", str(self.vectors), "--device=cpu"]
        return harness.measure([program, *command, "--json", "-q", *flags])

    def report(self, options: Options) -> Any:
        return json.loads(self.run(options).output)

    def result(self, cost: harness.Cost, vectors: Path | None = None) -> Result:
        vectors = vectors or self.vectors
        tuning, held_out = (harness.evaluate("analogy", vectors, half) for half in self.halves)
        scores = Scores(tuning, held_out, *astuple(harness.score(vectors)))
        return Result(cost.seconds, cost.peak_mb, scores)

    def warpfit(self, options: Options, seeds: Sequence[int] = (1,)) -> Result:
        return mean_of([self.result(self.run(options | {"seed": seed})) for seed in seeds])

    def run_gensim(self, options: Options) -> harness.Cost:
        """With no epochs, it prints how long build_vocab took."""
        arguments = self.corpus, self.vectors, json.dumps(options)
        return harness.measure([sys.executable, __file__, *arguments])

    def gensim(self, options: Options) -> Result:
        return self.result(self.run_gensim(options))

    def fasttext(self, options: Options) -> Result:
        """Without subwords, so that it trains the same model."""
        names = {"window": "ws", "sample": "t", "epochs": "epoch", "threads": "thread"}
        flags = " ".join(f"-{names.get(name, name)} {value}" for name, value in options.items())
        stem = self.folder / "fasttext"
        command = ["fasttext", "skipgram", "-input", str(self.corpus), "-output", str(stem)]
        cost = harness.measure([*command, "-maxn", "0", "-verbose", "0", *flags.split()])
        return self.result(cost, stem.with_suffix(".vec"))


@contextmanager
def open_lab() -> Iterator[Lab]:
    with TemporaryDirectory() as folder:
        yield Lab(Path(folder))


def train_gensim(corpus: str, vectors: str, options: Options) -> None:
    """Its corpus_file mode learns nothing from one long line, and so is not used."""
    from gensim.models.word2vec import LineSentence, Text8Corpus, Word2Vec

    with Path(corpus).open() as file:
        sentences = (LineSentence if "\n" in file.read(100_000) else Text8Corpus)(corpus)
    names = {"dim": "vector_size", "threads": "workers"}
    settings = {names.get(name, name): value for name, value in options.items()}
    if options.get("epochs") == 0:
        began = time.perf_counter()
        Word2Vec(sg=1).build_vocab(sentences)
        print(time.perf_counter() - began)
    else:
        Word2Vec(sentences, sg=1, **settings).wv.save_word2vec_format(vectors, binary=True)


if __name__ == "__main__":
    train_gensim(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
