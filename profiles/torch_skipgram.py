"""Skip-gram with negative sampling in PyTorch, which gpu-check times as a peer.

It is written for speed. The corpus, its sub-sampling and every draw stay on the device, the host
waits once an epoch, and gradients are worked out by hand and added only to the rows that have one.
A window's contexts share its negatives (Ji et al. 2016), so a step is three batched products.
"""

import argparse
import json
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

MIN_COUNT = 5
FIRST_RATE = 0.025
MAX_LOAD = 100  # Pairs that may move a row in one step at the first rate, as in warpfit's rounds.
MIN_STEPS_PER_EPOCH = 100


@dataclass(frozen=True)
class Corpus:
    words: list[str]  # The commonest first.
    counts: Tensor
    tokens: Tensor
    lines: Tensor  # Of each token.


def read_corpus(path: Path) -> Corpus:
    """Words are runs of letters and digits, case-folded, as with --tokenize words."""
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = [re.findall(r"[^\W_]+", line.casefold()) for line in file]
    counted = Counter(word for line in lines for word in line).most_common()
    ids = {word: id_ for id_, (word, count) in enumerate(counted) if count >= MIN_COUNT}
    tokens = np.fromiter((ids.get(word, -1) for line in lines for word in line), np.int64)
    numbers = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    known = tokens >= 0
    arrays = np.bincount(tokens[known]), tokens[known], numbers[known]
    return Corpus(list(ids), *map(torch.from_numpy, arrays))


def add_damped(matrix: Tensor, rows: Tensor, changes: Tensor, loads: Tensor) -> None:
    """Undamped, the thousands of stale changes that a common word gets in a step diverge."""
    totals = matrix.new_zeros(len(matrix)).index_add_(0, rows.flatten(), loads.flatten())
    scales = (MAX_LOAD / totals[rows]).clamp_(max=1)
    matrix.index_add_(0, rows.flatten(), changes.mul_(scales[..., None]).flatten(0, 1))


class Trainer:
    def __init__(self, corpus: Corpus, options: argparse.Namespace) -> None:
        device = self.device = torch.device(options.device)
        self.options = options
        self.tokens, self.lines = corpus.tokens.to(device), corpus.lines.to(device)
        counts = corpus.counts.to(device, torch.float64)
        ratios = options.sample * len(self.tokens) / counts
        self.keep_chances = ratios.sqrt() + ratios if options.sample else torch.ones_like(counts)
        self.noise = (counts**0.75).cumsum(0)

        self.inputs = (torch.rand(len(counts), options.dim, device=device) - 0.5) / options.dim
        self.outputs = torch.zeros_like(self.inputs)
        self.labels = (torch.arange(1 + options.negative, device=device) == 0).float()
        distances = torch.arange(1, 1 + options.window, device=device)
        self.offsets = torch.stack([-distances, distances], 1).flatten()  # The nearest first.

    def step(self, contexts: Tensor, is_context: Tensor, samples: Tensor, rate: float) -> None:
        """Each is a row for each window. Its first sample is its target."""
        counts_as_sample = (samples != samples[:, :1]) + self.labels
        weights = is_context[:, :, None] * (counts_as_sample * rate)[:, None, :]
        x = torch.nn.functional.embedding(contexts, self.inputs)
        y = torch.nn.functional.embedding(samples, self.outputs)
        errors = (self.labels - torch.bmm(x, y.mT).sigmoid_()).mul_(weights)
        add_damped(self.inputs, contexts, torch.bmm(errors, y), weights.sum(2) / FIRST_RATE)
        add_damped(self.outputs, samples, torch.bmm(errors.mT, x), weights.sum(1) / FIRST_RATE)

    def draw_samples(self, targets: Tensor) -> Tensor:
        shape = len(targets), self.options.negative
        draws = torch.rand(shape, dtype=torch.float64, device=self.device) * self.noise[-1]
        return torch.cat([targets[:, None], torch.searchsorted(self.noise, draws)], 1)

    def run_epoch(self, epoch: int) -> None:
        """Windows are dealt into batches at random, so a batch can have one width and no padding:
        each window is still as likely to get any."""
        window = self.options.window
        is_kept = torch.rand(len(self.tokens), device=self.device) < self.keep_chances[self.tokens]
        kept = is_kept.nonzero().flatten()
        tokens = torch.nn.functional.pad(self.tokens[kept], (window, window))
        lines = torch.nn.functional.pad(self.lines[kept], (window, window), value=-1)
        places = torch.randperm(len(kept), device=self.device) + window
        size = max(1, min(self.options.batch, len(kept) // MIN_STEPS_PER_EPOCH))
        batches = places.split(size)
        all_samples = self.draw_samples(tokens[places]).split(size)
        for i, (centres, samples) in enumerate(zip(batches, all_samples, strict=True)):
            left = 1 - (epoch + i / len(batches)) / self.options.epochs
            near = centres[:, None] + self.offsets[: 2 * (1 + i % window)]
            is_context = lines[near] == lines[centres, None]
            self.step(tokens[near], is_context, samples, FIRST_RATE * max(left, 1e-4))


def train(corpus: Corpus, options: argparse.Namespace, n_epochs: int) -> Tensor:
    torch.manual_seed(1)
    trainer = Trainer(corpus, options)
    for epoch in range(n_epochs):
        trainer.run_epoch(epoch)
    if trainer.device.type == "cuda":
        torch.cuda.synchronize(trainer.device)
    return trainer.inputs


def write_vectors(path: Path, words: list[str], vectors: Tensor) -> None:
    with path.open("wb") as file:
        file.write(b"%d %d\n" % tuple(vectors.shape))
        for word, row in zip(words, vectors.cpu().numpy(), strict=True):
            file.write(word.encode() + b" " + row.tobytes() + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text")
    parser.add_argument("vectors", type=Path, help="to write, in word2vec's binary format")
    for name, default in {"dim": 100, "window": 5, "negative": 5, "epochs": 5}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--sample", type=float, default=1e-3)
    parser.add_argument("--batch", type=int, default=8192, help="the most windows in a step")
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    torch.set_float32_matmul_precision("high")  # Tensor cores, as warpfit has.

    corpus = read_corpus(options.corpus)
    if options.device != "cpu":
        train(corpus, options, 1)  # Loads the kernels and cuBLAS, and fills the allocator's cache.
    began = time.perf_counter()
    vectors = train(corpus, options, options.epochs)
    seconds = time.perf_counter() - began
    write_vectors(options.vectors, corpus.words, vectors)
    report = {
        "version": torch.__version__,
        "seconds": {"train": seconds},
        "vocabulary": len(corpus.words),
        "words": len(corpus.tokens),
        "words_per_second": options.epochs * len(corpus.tokens) / seconds,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
