"""word2vec's quality beside gensim's, both at their default options, on two corpora."""

import gzip
import re
import sys
from pathlib import Path

import harness
from skipgram import SCORE_NAMES, open_lab

DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")


def write_dictionary(path: Path) -> Path:
    """As lower-case words, so that both programs get the same ones."""
    with gzip.open(DICTIONARY, "rt", errors="replace") as lines, path.open("w") as out:
        for line in lines:
            if words := re.findall(r"[^\W_]+", line.lower()):
                print(*words, file=out)
    return path


def main() -> int:
    rows, targets = [], {}
    with open_lab() as lab:
        corpora = {"wiki17m": lab.corpus, "GCIDE": write_dictionary(lab.folder / "gcide.txt")}
        for name, lab.corpus in corpora.items():
            ours, theirs = lab.warpfit({"threads": 2}).scores, lab.gensim({"threads": 2}).scores
            rows += [[name, "warpfit", *ours.cells()], [name, "gensim", *theirs.cells()]]
            targets[f"gensim's quality on {name}"] = ours.holds(theirs, 0.005)
    harness.print_table(["Corpus", "", *SCORE_NAMES], rows)
    return harness.print_targets(targets)


if __name__ == "__main__":
    sys.exit(main())
