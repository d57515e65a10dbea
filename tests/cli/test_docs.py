"""The commands in the docs and the help, in their order, on stand-ins for the user's files."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import pytest
from readers import LIBLINEAR

ROOT = Path(__file__).resolve().parents[2]
COMMAND = re.compile(r"^(?:echo .*\| )?warpfit .*", re.MULTILINE)
PAGES = [
    str(page.relative_to(ROOT))
    for page in [
        ROOT / "README.md",
        *sorted(ROOT.glob("docs/*.md")),
        ROOT / "tests/fixtures/released.md",
    ]
    if re.search(r"^```sh\n[^`]*^warpfit ", page.read_text(), re.MULTILINE)
]


@pytest.fixture
def files(release, text, save, communities):
    Path("data").symlink_to(ROOT / "data")
    text += "man king woman queen\n" * 20
    for name in ("corpus.txt", "more.txt", "text.txt"):
        save(name, text)
    save("corpus.txt.gz", gzip.compress(text.encode()))
    release.run("word2vec", "corpus.txt", "-o", "v.bin")

    triples = re.sub(r"(.*)\t(.*)\t(.*)", r"<x:\1> <x:\2> <x:\3> .", communities.read_text())
    save("graph.nt", triples)
    save("g.nt", triples)
    save("aifb.nt.gz", gzip.compress(triples.encode()))
    save("labels.tsv", Path("labels.tsv").read_text().replace("n", "x:n"))

    save("edges.csv", re.sub(r"\t.*\t", ",", communities.read_text()))
    save("test.csv", "n0,n2\nn21,n39\n")
    save("ratings.tsv", "king\tqueen\t9\ncat\tdog\t7\nred\tcow\t1\n")

    for name in ("train.txt", "test.txt", "new.txt"):
        save(name, (ROOT / "data/topics.txt").read_text())
    save("liblinear.model", LIBLINEAR)
    kinds = ["Dogs,A wet dog barks,pets", 'Rain,"Wind, and rain",weather']
    papers = (f"{i},{paper}" for i, paper in enumerate(kinds * 50))
    save("papers.csv", "\n".join(["doi,title,abstract,tags", *papers]))
    save("orders.csv", "order,product\n" + "".join(f"{i // 9},p{i % 7}\n" for i in range(500)))
    save("new.csv", "doi,title,abstract\n3,Puppies,A small dog\n")
    save("t.csv", "a,b,c\n" + "".join(f"{i},{i * i % 7},{3 * i % 11}\n" for i in range(200)))


@pytest.mark.parametrize("page", PAGES)
def test_every_command_succeeds(page, examples, files, release, warpfit):
    run_all(COMMAND.findall("".join(examples(page, "sh"))), release, warpfit)


def test_every_help_starts_with_examples_that_succeed(files, release, warpfit):
    names = re.findall(r"^  (\w+)", release.run("--help").stdout, re.M)
    names[names.index("svm") : 0] = [f"svm {name}" for name in ("train", "predict", "test")]
    commands = []
    for name in [*names, "svm convert", "regress predict", "eval link"]:
        text = release.run(*name.split(), "--help").stdout
        assert max(map(len, text.splitlines())) <= 100
        commands += re.match(r"Usage: .*\n(?: .*\n)?\nExamples:\n((?: .*\n)+)", text)[
            1
        ].splitlines()
    run_all(commands, release, warpfit)


def run_all(commands, release, warpfit):
    assert commands
    for command in commands:
        program = warpfit if "--device cuda" in command else release
        path = f"{program.path.parent}{os.pathsep}{os.environ['PATH']}"
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            capture_output=True,
            text=True,
            env={**os.environ, "PATH": path, "OMP_WAIT_POLICY": "passive"},
        )
        assert result.returncode == 0, f"{command}\n{result.stderr}"


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]
