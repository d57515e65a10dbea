"""Scoring vectors on labels and on links, with the keys of the command's JSON."""

import os
from collections.abc import Mapping
from math import isnan
from typing import Any, Unpack

from ._embed import GraphKeywords, graph_options
from ._graphs import Graph, read_graph
from ._inputs import make_labels
from ._keywords import EvalOptions, LinkOptions
from ._library import Handle, ffi, lib, text_of
from ._options import check_keywords, fill
from ._run import Run, RunOptions
from ._strings import Path, c_string
from ._vectors import Vectors

Labels = Path | Mapping[Any, object]


class ClassifyKeywords(EvalOptions, RunOptions): ...


class LinkKeywords(LinkOptions, GraphKeywords): ...


def _read_labels(run: Run, labels: Labels) -> Handle:
    if isinstance(labels, str | os.PathLike):
        return run.call(lib.wf_labels_read, c_string(labels), None, None)[0]
    return make_labels(labels)


def _result(score: Any, **figures: float) -> dict[str, Any]:
    counts = {"known": score.n_known, "items": score.n_items}
    found = {name: value for name, value in figures.items() if not isnan(value)}
    return {"score": score.score, "coverage": score.n_known / score.n_items, **counts, **found}


def eval_classify(
    vectors: Vectors,
    labels: Labels,
    test: Labels | None = None,
    **options: Unpack[ClassifyKeywords],
) -> dict[str, Any]:
    """How well the vectors predict classes: those of a file, or a class or a list for each key."""
    check_keywords(options, "eval")
    run, out = Run(options), ffi.new("wf_evaluation *")
    sets = _read_labels(run, labels), None if test is None else _read_labels(run, test)
    run.call(lib.wf_eval_classify, vectors._handle, *sets, fill("eval", options), out)
    result = _result(out.score, micro_f1=out.micro_f1, macro_f1=out.macro_f1)
    if out.chosen < lib.WF_N_MEASURES:
        names = [text_of(lib.wf_measure_name(m)) for m in range(lib.WF_N_ACCURACIES)]
        result |= {
            "chosen": names[out.chosen],
            "measures": dict(zip(names, out.measures, strict=False)),
        }
    return result


def eval_link(
    source: Graph | Vectors,
    test: Graph | None = None,
    *,
    train: Graph | None = None,
    **options: Unpack[LinkKeywords],
) -> dict[str, Any]:
    """How well vectors find edges that they were not trained on.

    Give a graph, to hold some of its edges out and embed the rest. Or give vectors and the test
    edges, and as train the graph that they were trained on.
    """
    are_vectors = isinstance(source, Vectors)
    if (test is None) if are_vectors else (test is not None or train is not None):
        raise TypeError("give either a graph alone, or vectors and their test edges")
    jobs = ("link", "graph_read") if are_vectors else ("link", "graph_read", "graph")
    check_keywords(options, *jobs, more=("entities", "pagerank"))
    opts, run, out = fill("link", options), Run(options), ffi.new("wf_link_evaluation *")
    if isinstance(source, Vectors):
        vectors, held = source._handle, read_graph(run, test, options, is_part=True)
        kept = None if train is None else read_graph(run, train, options)
    else:
        training = graph_options(lib.wf_graph_options_init, options)
        kept, held = run.call(lib.wf_graph_hold_out, read_graph(run, source, options), opts)
        vectors, _ = run.call(lib.wf_graph_train, kept, training)
    run.call(lib.wf_eval_link, vectors, held, kept, opts, out)
    return _result(out.auc, auc=out.auc.score, learnt_auc=out.learnt_auc, k=opts.k, hits=out.hits)
