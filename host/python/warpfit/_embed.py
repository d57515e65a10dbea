"""The trainers of embeddings. Their options are those of the library's tables."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Unpack

from ._graphs import Graph, read_graph
from ._inputs import Paths, Sentences, read_corpus, read_records
from ._keywords import (
    CooccurOptions,
    CorpusOptions,
    GloveOptions,
    GraphOptions,
    GraphReadOptions,
    Word2vecOptions,
)
from ._library import Handle, call, lib
from ._options import check_keywords, fill
from ._report import read_report
from ._run import Run, RunOptions
from ._vectors import Vectors


class Word2vecKeywords(Word2vecOptions, CorpusOptions, RunOptions): ...


class GloveKeywords(GloveOptions, CooccurOptions, CorpusOptions, RunOptions): ...


class GraphKeywords(GraphOptions, GraphReadOptions, RunOptions, total=False):
    entities: Iterable[object]
    pagerank: Mapping[str, float] | Mapping[int, float]


def word2vec(
    corpus: Paths | Sentences | None = None,
    *,
    texts: Iterable[str] | None = None,
    **options: Unpack[Word2vecKeywords],
) -> Vectors:
    """Trains skip-gram or CBOW, on files and folders, on lists of tokens, or on raw texts."""
    check_keywords(options, "word2vec", "corpus")
    opts = fill("word2vec", options)
    call(lib.wf_word2vec_options_check, opts)
    run = Run(options)
    return _train(run, lib.wf_word2vec_train, read_corpus(run, corpus, texts, options), opts)


def glove(
    corpus: Paths | Sentences | None = None,
    *,
    texts: Iterable[str] | None = None,
    keys: Collection[str] | None = None,
    **options: Unpack[GloveKeywords],
) -> Vectors:
    """Trains GloVe, on files and folders, on lists of tokens, or on raw texts.

    With keys, corpus is instead a sparse matrix of how often each of them is near each other.
    """
    check_keywords(options, "glove", *(("cooccur", "corpus") if keys is None else ()))
    opts, counting = fill("glove", options), fill("cooccur", options)
    call(lib.wf_glove_options_check, opts)
    call(lib.wf_cooccur_options_check, counting)
    run = Run(options)
    if keys is None:
        (records,) = run.call(
            lib.wf_records_from_corpus, read_corpus(run, corpus, texts, options), counting
        )
    else:
        records = read_records(run, corpus, keys)
    return _train(run, lib.wf_glove_train, records, opts)


def graph(edges: Graph, **options: Unpack[GraphKeywords]) -> Vectors:
    """Embeds the nodes and predicates of a graph.

    That is files and folders, triples or pairs of names with any weights, a DataFrame of those, a
    sparse matrix of SciPy's, or a graph of NetworkX's.
    """
    return _embed_graph(lib.wf_graph_options_init, edges, options)


def kglove(edges: Graph, **options: Unpack[GraphKeywords]) -> Vectors:
    """As graph, with KGloVe's matrix and solver as the defaults."""
    return _embed_graph(lib.wf_kglove_options_init, edges, options)


def graph_options(init: object, options: Mapping[str, Any]) -> Any:
    if any(options.get(key) is not None for key in ("entities", "entities_path")):
        options = {"only_entities": True, **options}
    opts = fill("graph", options, init)
    call(lib.wf_graph_options_check, opts)
    return opts


def _embed_graph(init: object, edges: Graph, options: Mapping[str, Any]) -> Vectors:
    check_keywords(options, "graph", "graph_read", more=("entities", "pagerank"))
    opts, run = graph_options(init, options), Run(options)
    return _train(run, lib.wf_graph_train, read_graph(run, edges, options), opts)


def _train(run: Run, train: Callable[..., int], source: Handle, opts: object) -> Vectors:
    vectors, report = run.call(train, source, opts)
    return Vectors._adopt(vectors, read_report(report))
