"""Progress, warnings, Ctrl-C, threads and forks."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat
from pathlib import Path

import pytest
import warpfit as wf

ENDLESS = {"epochs": 1_000_000, "threads": 1}


def test_progress_reaches_the_callers_thread(text):
    seen = []
    vectors = wf.word2vec(
        "corpus.txt", epochs=3, progress=lambda p: seen.append((threading.get_ident(), p))
    )
    assert {thread for thread, _ in seen} == {threading.get_ident()}
    assert [p.loss for _, p in seen if p.epoch_done] == vectors.report.losses
    assert seen[0][1].stage == "read" and str(seen[-1][1]).startswith("epoch 3/3  100%  loss ")


def test_progress_can_be_hidden(text, capsys, monkeypatch):
    monkeypatch.setattr("warpfit._progress.REDRAW_SECONDS", 0)
    wf.word2vec("corpus.txt", progress=False)
    assert capsys.readouterr().err == ""
    wf.word2vec("corpus.txt")
    assert re.search(r"\repoch 5/5.*\r +\r$", capsys.readouterr().err)


def test_an_exception_in_the_callback_cancels_and_leaves_a_checkpoint(text):
    def stop(progress):
        if progress.epoch:
            raise LookupError("enough")

    with pytest.raises(LookupError, match="enough"):
        wf.word2vec("corpus.txt", progress=stop, checkpoint_path="run", **ENDLESS)
    assert Path("run").exists()


@pytest.mark.parametrize("n_sentences", [1, 100, 500_000])
def test_a_generator_runs_on_the_callers_thread_and_its_exception_cancels(n_sentences):
    def sentences():
        yield from repeat(["the", "dog", "barks"], n_sentences)
        raise LookupError(threading.get_ident())

    with pytest.raises(LookupError, match=str(threading.get_ident())):
        wf.word2vec(sentences())


def test_a_generator_is_read_as_it_comes():
    endless = chain(repeat(["a"], 1_000_000), [["x" * 2_000_000]], repeat(["a"]))
    with pytest.raises(ValueError, match=r"the text:1000001: the word .* is past the limit"):
        wf.word2vec(endless)


def test_ctrl_c_cancels(text):
    program = f"import warpfit; warpfit.word2vec('corpus.txt', dim=1000, sample=0, **{ENDLESS})"
    with subprocess.Popen(
        [sys.executable, "-c", program],
        stderr=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": Path(wf.__file__).parent.parent},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stderr.read(1) == b"\r"  # It is showing progress.
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            process.kill()


def test_warnings_are_pythons_and_notes_are_logged(communities, caplog):
    with caplog.at_level("INFO", "warpfit"), pytest.warns(UserWarning, match="predicate hates"):
        wf.graph(communities, dim=4, excluded=["hates"])
    assert "graph: 60 nodes" in caplog.text


def train(name, source, seed):
    vectors = getattr(wf, name)(source, dim=16, epochs=30, seed=seed, threads=2, deterministic=True)
    return vectors.values.tobytes()


@pytest.mark.parametrize("name", ["word2vec", "glove", "graph"])
def test_two_contexts_at_once_give_what_each_gives_alone(name, text, communities, monkeypatch):
    source = communities if name == "graph" else "corpus.txt"
    alone = [train(name, source, seed) for seed in (1, 2)]
    assert alone[0] != alone[1]

    # Each context's own thread waits for the other at every report, so the two surely overlap.
    meeting, make_callback, epochs = threading.Barrier(2, timeout=60), wf._run.ffi.callback, []

    def in_step(c_type, on_progress):
        def meet(user, progress):
            if progress[0].epoch_done:
                meeting.wait()
                epochs.append(progress[0].epoch)
            return on_progress(user, progress)

        return make_callback(c_type, meet if "progress" in c_type else on_progress)

    monkeypatch.setattr("warpfit._run.ffi.callback", in_step)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda seed: train(name, source, seed), (1, 2))) == alone
    assert epochs.count(30) == 2


def test_a_forked_process_can_train_too(text):
    expected = train("word2vec", "corpus.txt", 1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(train, ("word2vec", "corpus.txt", 1)).get(60) == expected
