"""Runs clang-tidy once on each source file of a build.

A build compiles some files several times, and with options that only GCC knows.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KEPT_OPTIONS = ("-D", "-I", "-std=", "-fopenmp")
# How far the analyser follows paths through one function: a third of its default, for time.
ANALYSER = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000"]
ROOT = Path(__file__).resolve().parent.parent


def options_of(command: str) -> list[str]:
    words = shlex.split(command)
    kept = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word in ("-isystem", "-x"):
            kept += [word, following]
        elif word.startswith(KEPT_OPTIONS):
            kept.append(word)
    return kept


def is_tidy(file: str, options: list[str]) -> bool:
    result = subprocess.run(
        ["clang-tidy-14", "--quiet", file, "--", *options, *ANALYSER],
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr)
    return result.returncode == 0


def main() -> int:
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    files = {entry["file"]: options_of(entry["command"]) for entry in entries}
    backend = ROOT / "cpu_fallback"
    for unbuilt in (backend / "no_cuda.c", ROOT / "packaging/keywords.c"):
        files[str(unbuilt)] = files[str(backend / "device.c")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(is_tidy, files, files.values()))) else 1


if __name__ == "__main__":
    sys.exit(main())
