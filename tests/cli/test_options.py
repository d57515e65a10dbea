"""What follows from a row of an option table, in the command, in checkpoints and in Python."""

import re
from pathlib import Path

import pytest
from readers import array_start, sealed
from warpfit import _keywords, _options

SMALL = ["corpus.txt", "--dim=4", "--epochs=2", "--threads=1", "-o", "v"]
JOBS = {
    "word2vec": ("word2vec", _keywords.Word2vecOptions),
    "glove": ("glove", _keywords.GloveOptions),
    "graph": ("graph", _keywords.GraphOptions),
    "svm": ("svm train", _keywords.SvmParameters),
    "regress": ("regress", _keywords.RegressParameters),
}


@pytest.mark.parametrize("job", JOBS)
def test_each_row_gives_a_flag_its_help_a_check_and_a_keyword(release, job):
    command, keywords = JOBS[job]
    text = " ".join(release.run(*command.split(), "--help").stdout.split())
    needed = ["--x=1", "--y=2"] if job == "regress" else []
    rows = _options._options_of(job)
    assert {key.replace("C", "cost") for key in keywords.__annotations__} == set(rows)
    for row in rows.values():
        name = _options.text_of(row.name)
        assert re.search(rf"--(no-)?{name} ", text)
        if row.min < row.max < 1e9:
            args = [*command.split(), "-", *needed, "-o", "v", f"--{name}={int(row.max) + 1}"]
            result = release.run(*args, status=1 if name == "lr" else 2, input=b"")
            assert re.search(rf"{name} is \d+, but its limits|rate above", result.stderr)


@pytest.mark.parametrize(
    ("command", "idle", "says"),
    [
        ("word2vec --method=original", "--tile=4", "the method successive, not original"),
        ("word2vec --method=shared", "--precise", "the method successive, not shared"),
        ("word2vec --method=successive", "--combine=3", "the method combined, not successive"),
        ("word2vec --combine=3", "--pool=4", "the method successive, not combined"),
        ("glove --schedule=rounds", "--thread-per-record", "the schedule plain|atomic, not rounds"),
        ("graph", "--lr=0.5", "the solver glove, not svd"),
        ("kglove --solver=svd", "--optimizer=adam", "the solver glove, not svd"),
    ],
)
def test_an_idle_option_is_named_and_changes_nothing(
    release, text, communities, command, idle, says
):
    source = communities if command.startswith(("graph", "kglove")) else "corpus.txt"
    args = [*command.split(), source, *SMALL[1:]]
    assert "ignored" not in release.run(*args).stderr
    expected = Path("v").read_bytes()
    name = idle[2:].split("=")[0]
    assert f"warning: {name} is ignored: it is for {says}\n" in release.run(*args, idle).stderr
    assert Path("v").read_bytes() == expected


def test_the_other_commands_name_idle_options_too(release, text, save):
    fit = ["regress", "--generate=99", "--samples=4"]
    assert "samples is ignored: it is for the design" in release.run(*fit).stderr
    assert "ignored" not in release.run(*fit, "--design=all").stderr

    release.run("cooccur", "corpus.txt", "-o", "r", "--vocab-out=w")
    said = release.run("glove", "--records=r", "--vocab=w", "--window=2", *SMALL[1:]).stderr
    assert "window is ignored: it is for a corpus" in said
    pairs = save("pairs", "cat dog 9\ncat red 1\n")
    assert "folds is ignored" in release.run("eval", "similarity", "v", pairs, "--folds=3").stderr


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("word2vec", "--method=original --in-flight=3"),
        ("word2vec", "--tile=3 --pool=5"),
        ("glove", "--schedule=rotating --lr=0.01"),
    ],
)
def test_what_is_left_automatic_is_taken_from_the_checkpoint(release, text, command, flags):
    release.run(command, *SMALL, "--checkpoint=run", *flags.split())
    expected = Path("v").read_bytes()
    assert "after 2 of 2" in release.run(command, *SMALL, "--checkpoint=run", "--resume").stderr
    assert Path("v").read_bytes() == expected


def test_a_setting_that_a_checkpoint_lacks_has_its_default(release, text):
    release.run("word2vec", *SMALL, "--checkpoint=run", "--window=3")
    file = Path("run").read_bytes()
    assert b"\0window\0" in file[array_start(file, 1) : array_start(file, 2)]
    Path("run").write_bytes(sealed(file.replace(b"\0window\0", b"\0wimdow\0")))
    resume = ["word2vec", *SMALL, "--checkpoint=run", "--resume"]
    release.fails(*resume, "--window=3", says="its run had window 5, not 3")
    release.run(*resume)
