"""Prints what small jobs ask of a GPU, as the emulator counts it. docs/kernels.md explains it."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import bench_graph
from harness import ROOT, print_table

EMULATED = ROOT / "build/emulated/warpfit"
DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")
TEXT_BYTES, N_TRIPLES = 400_000, 1000
JOBS = [
    "word2vec text --epochs 1 --sample 0 --in-flight 512 -o v.bin",
    "nearest v.bin --all",
    "glove text --epochs 1 -o v.bin",
    "graph graph.tsv --dim 16 -o v.bin",
    "svm train topics.txt -o model",
    "regress braking.csv --x speed --y distance --epochs 10",
]


def count(job: str, folder: Path) -> list[str]:
    settings = {"EMU_COUNTS": "counts.json", "EMU_SMS": "132", "EMU_SHARED": "232448"}
    command = [str(EMULATED), *job.split(), "--device=cuda", "--quiet"]
    subprocess.run(command, cwd=folder, env=os.environ | settings, capture_output=True, check=True)
    counts = json.loads((folder / "counts.json").read_text())
    return [
        f"`{job.partition(' -o ')[0]}`",
        *(f"{counts[name]:,}" for name in ("launches", "waits")),
        *(f"{counts[f'{w}s']}; {counts[f'{w}_bytes'] / 1e3:,.0f}" for w in ("upload", "download")),
        f"{counts['atomic_bytes'] / 1e3:,.0f}",
    ]


def main() -> None:
    if not EMULATED.is_file() or not DICTIONARY.is_file():
        sys.exit("run ./dev demo-emulated first")
    with TemporaryDirectory() as name, gzip.open(DICTIONARY) as dictionary:
        folder = Path(name)
        (folder / "text").write_bytes(b" ".join(dictionary.read(TEXT_BYTES).split()))
        bench_graph.generate(folder / "graph.tsv", N_TRIPLES)
        for sample in ("topics.txt", "braking.csv"):
            shutil.copy(ROOT / "data" / sample, folder)
        header = ["Job", "Launches", "Waits", "Uploads; kB", "Downloads; kB", "Atomics, kB"]
        print_table(header, [count(job, folder) for job in JOBS])


if __name__ == "__main__":
    main()
