"""Subwords beside fastText, CBOW and phrases beside gensim, and searching documents.

With --peer, it is one of gensim's runs, which needs a process of its own to be timed whole.
"""

import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

import harness
from harness import WARPFIT, Cost, Targets, data_folder, measure, print_table
from skipgram import SCORE_NAMES, SEEDS, SETTINGS, Lab, open_lab

SHARED = ["--threads=2", "--device=cpu", "-q"]
WORDS_IN_LINE, MOST_EPOCHS = 1000, 8
SUBWORDS = "--subwords --sample=1e-4 --ns-exponent=0.5 --lr=0.0125 --window=4 --pool=8 --epochs=8"
RUSSIAN = "ru-simlex999", "ru-wordsim353", "ru-hj"

Command = list[str | Path]


def in_lines(lab: Lab, n_bytes: int = -1) -> Path:
    """The peers cut or mislay one endless line."""
    with lab.corpus.open() as text, (path := lab.folder / "lines.txt").open("w") as out:
        rest: list[str] = []
        for piece in iter(lambda: text.read(10**6), ""):
            *rest, last = (" ".join(rest) + piece).split(" ")
            while len(rest) >= WORDS_IN_LINE:
                out.write(" ".join(rest[:WORDS_IN_LINE]) + "\n")
                del rest[:WORDS_IN_LINE]
            rest.append(last)
            if 0 <= n_bytes <= text.tell():
                break
        out.write(" ".join(rest).strip() + "\n")
    return path


def peer(*arguments: str | Path) -> Cost:
    return measure([sys.executable, __file__, "--peer", *arguments])


def run_peer(job: str, source: str, out: str = "") -> None:
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
    from gensim.models.word2vec import LineSentence, Word2Vec

    if job == "cbow":
        model = Word2Vec(corpus_file=source, window=8, sample=1e-4, workers=2)
        model.wv.save_word2vec_format(out, binary=True)
    elif job == "phrases":
        frozen = Phrases(LineSentence(source), connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
        print(sum(map(len, frozen[LineSentence(source)])), *frozen.phrasegrams)
    else:
        from scipy.stats import spearmanr

        vectors, folder = load_facebook_vectors(source), data_folder() / "eval"
        print(vectors.evaluate_word_analogies(folder / "questions-words.txt", 30_000)[0])
        for name in ("men3000.txt", "rw2034.txt"):
            lines = (folder / name).read_text().lower().splitlines()
            pairs = [line.split() for line in lines if line[0] != "#"]
            cosines = [vectors.similarity(pair[0], pair[1]) for pair in pairs]
            print(spearmanr(cosines, [float(pair[2]) for pair in pairs]).statistic)


def subwords(lab: Lab) -> Targets:
    corpus, model = in_lines(lab, 30_000_000), lab.folder / "model.bin"
    theirs = ["fasttext", "skipgram", "-input", str(corpus), "-output", str(model.with_suffix(""))]
    ours: Command = [WARPFIT, "word2vec", corpus, *SUBWORDS.split(), f"--fasttext-out={model}"]

    def run(command: Command) -> list[float]:
        """Seconds, peak MB and the three scores."""
        cost = measure(command)
        return [cost.seconds, cost.peak_mb, *map(float, peer("score", model).output.split())]

    goal = run([*theirs, "-thread", "2", "-verbose", "0"])
    runs = [run([*ours, "-o", lab.folder / "model.vec", f"--seed={n}", *SHARED]) for n in SEEDS]
    mean = [sum(column) / len(runs) for column in zip(*runs, strict=True)]
    rows = [
        [name, f"{seconds:.1f}", f"{goal[0] / seconds:.1f}x", f"{peak_mb:.0f}"]
        + [f"{score:.3f}" for score in scores]
        for name, (seconds, peak_mb, *scores) in (("fastText", goal), ("warpfit", mean))
    ]
    print_table(
        ["Subwords", "seconds", "speed-up", "peak MB", "analogy", "MEN", "Rare Words"], rows
    )
    gaps = [a - b for a, b in zip(mean[2:], goal[2:], strict=True)]
    return {
        "subwords: fastText's scores, to within 0.02": min(gaps) >= -0.02,
        "subwords: 30x sooner": goal[0] >= 30 * mean[0],
    }


def russian(lab: Lab) -> Targets:
    """The second model is scored on the first one's words too, and then on all."""
    corpus, model = data_folder() / "text/russian-prose.txt.gz", lab.folder / "model.bin"
    flags = ["--tokenize=words", "--sample=1e-4", "--epochs=15", *SHARED]
    run: Command = [WARPFIT, "word2vec", corpus, *flags]

    def row(name: str, vectors: Path) -> list[str]:
        command: Command = [WARPFIT, "eval", "similarity", vectors, "--json", "-q"]
        files = (data_folder() / f"eval/{each}.tsv" for each in RUSSIAN)
        results = (json.loads(subprocess.check_output([*command, file])) for file in files)
        return [name, *(f"{each['score']:.3f} ({each['known']})" for each in results)]

    measure([*run, "-o", lab.vectors])
    rows = [row("without subwords", lab.vectors)]
    measure([*run, "-o", lab.vectors, "--subwords", f"--fasttext-out={model}"])
    rows += [row("with them", lab.vectors), row("with them, on unknown words too", model)]
    print_table(["Russian (pairs scored)", "SimLex", "WordSim", "HJ"], rows)
    return {}


def cbow(lab: Lab) -> Targets:
    whole, lab.corpus = lab.corpus, in_lines(lab)
    goal = lab.result(peer("cbow", lab.corpus, lab.vectors))
    settings = SETTINGS | {"model": "cbow", "output": "auto"}
    for epochs in range(1, MOST_EPOCHS + 1):
        ours = lab.warpfit(settings | {"epochs": epochs}, SEEDS)
        if ours.scores.holds(goal.scores, 0.005):
            break
    rounds = lab.warpfit(settings | {"epochs": epochs, "in-flight": 512})
    lab.corpus = whole
    runs = ("gensim", 5, goal), ("warpfit", epochs, ours), ("`--in-flight 512`", epochs, rounds)
    rows = [
        [
            name,
            str(n),
            f"{run.seconds:.1f}",
            f"{goal.seconds / run.seconds:.1f}x",
            *run.scores.cells(),
        ]
        for name, n, run in runs
    ]
    print_table(["CBOW", "epochs", "seconds", "speed-up", *SCORE_NAMES], rows)
    is_soon = goal.seconds >= 8 * ours.seconds
    return {"CBOW: gensim's scores, 8x sooner": is_soon and ours.scores.holds(goal.scores, 0.005)}


def phrases(lab: Lab) -> Targets:
    """Both read the text, find the phrases and join them. Ours must train too, but hardly does."""
    corpus, listing = in_lines(lab), lab.folder / "phrases.txt"
    theirs = peer("phrases", corpus)
    flags = "--phrases --connectors=english --min-count=1 --dim=1 --epochs=1 --sample=1e-12 --json"
    run: Command = [WARPFIT, "word2vec", corpus, *flags.split(), *SHARED]
    ours = measure([*run, f"--phrases-out={listing}", "-o", lab.vectors])
    n_words, *found = theirs.output.split()
    own = [line.split("\t")[0].replace(" ", "_") for line in listing.read_text().splitlines()]
    n_own = json.loads(ours.output)["words"]
    rows = [
        [
            name,
            f"{cost.seconds:.2f}",
            f"{theirs.seconds / cost.seconds:.1f}x",
            f"{cost.peak_mb:.0f}",
            f"{len(listed):,}",
            f"{n:,}",
        ]
        for name, cost, listed, n in (
            ("gensim", theirs, found, int(n_words)),
            ("warpfit", ours, own, n_own),
        )
    ]
    print_table(
        ["Phrases", "seconds", "speed-up", "peak MB", "phrases", "words after joining"], rows
    )
    return {
        "phrases: gensim's": set(own) == set(found) and n_own == int(n_words),
        "phrases: 20x sooner": theirs.seconds >= 20 * ours.seconds,
    }


def write_reuters(part: str, path: Path) -> list[set[str]]:
    labels = []
    with (
        gzip.open(data_folder() / f"classify/reuters90.{part}.txt.gz", "rt") as lines,
        path.open("w") as out,
    ):
        table = csv.writer(out)
        table.writerow(["labels", "text"])
        for words in map(str.split, lines):
            labels.append({word for word in words if word.startswith("__label__")})
            table.writerow([";".join(labels[-1]), " ".join(words[len(labels[-1]) :])])
    return labels


def documents(lab: Lab) -> Targets:
    train, test, docs, queries = (
        lab.folder / name for name in ("a.csv", "b.csv", "a.bin", "b.bin")
    )
    known, asked = write_reuters("train", train), write_reuters("test", test)
    steps: list[list[str | Path]] = [
        ["word2vec", train, "--tokenize=words", "-o", lab.vectors],
        ["embed", lab.vectors, train, "-o", docs],
        ["embed", lab.vectors, test, "-o", queries],
        ["nearest", docs, "--queries", queries],
    ]
    costs = [measure([WARPFIT, *step, *SHARED]) for step in steps]
    hits = [line.split() for line in costs[-1].output.splitlines()]
    n_shared = sum(bool(asked[int(a) - 1] & known[int(b) - 1]) for a, b, _ in hits)
    share = n_shared / (10 * len(asked))
    tenfold = measure([WARPFIT, "embed", lab.vectors, *[train] * 10, "-o", docs, *SHARED])
    cells = [f"{share:.3f}", f"{sum(cost.seconds for cost in costs):.1f}"]
    cells += [f"{cost.peak_mb:.0f}" for cost in (costs[1], tenfold)]
    header = [
        "neighbours that share a label",
        "seconds in all",
        "peak MB of `embed`",
        "for ten times as many",
    ]
    print_table(["Documents", *header], [["Reuters", *cells]])
    return {
        "documents: 83.5% share a label": share >= 0.835,
        "documents: no more memory for ten times as many": tenfold.peak_mb
        <= 1.1 * costs[1].peak_mb,
    }


# A child's peak memory starts at this program's, so the leanest goes first.
def main() -> int:
    with open_lab() as lab:
        return harness.run_parts([documents, subwords, cbow, phrases, russian], lab)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        run_peer(*sys.argv[2:])
    else:
        sys.exit(main())
