"""Graphs, from paths, edges, DataFrames, SciPy's sparse matrices or NetworkX."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral, Real
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._inputs import Paths, make_labels, peek
from ._library import Handle, lib
from ._options import fill
from ._run import Run
from ._strings import c_paths, c_strings

SUBJECT, PREDICATE, OBJECT, WEIGHT = range(4)  # As wf_graph_column_role numbers them.


class Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


class Network(Protocol):
    def is_directed(self) -> bool: ...


Graph: TypeAlias = Paths | Iterable[Sequence[object]] | Shaped | Network


@dataclass
class Edges:
    """An edge of weight 0 only names its nodes."""

    subjects: NDArray[np.uintp]
    predicates: NDArray[np.uintp] | None
    objects: NDArray[np.uintp]
    weights: Any = None
    is_directed: bool = False


def _read_options(options: Mapping[str, Any], **fields: Any) -> Any:
    for key in ("excluded", "entities", "pagerank"):
        if isinstance(options.get(key), str | os.PathLike):
            raise TypeError(f"{key} takes a collection of names, not one name or a path")
    entities, pagerank = options.get("entities"), options.get("pagerank")
    return fill(
        "graph_read",
        options,
        entities=None if entities is None else make_labels(dict.fromkeys(entities, "")),
        pagerank=None if pagerank is None else make_labels(pagerank),
        **fields,
    )


def _weight_of(item: object) -> object:
    return item.get("weight", 1) if isinstance(item, Mapping) else item


def _are_weights(rows: list[Sequence[object]]) -> bool:
    """Whether the last items cannot be the objects of triples."""
    kinds = {type(row[-1]) for row in rows}
    if any(issubclass(kind, str) for kind in kinds):
        return False
    return isinstance(rows[0][0], str) or not all(issubclass(kind, Integral) for kind in kinds)


def _from_rows(rows: list[Sequence[object]], has_weights: bool | None) -> Edges:
    """With None, the rows show whether they end with a weight."""
    widths = set(map(len, rows))
    if has_weights is None:
        has_weights = widths == {4} or (widths == {3} and _are_weights(rows))
    if {width - has_weights for width in widths} not in ({2}, {3}) or str in set(map(type, rows)):
        raise ValueError(
            "edges must all be (subject, predicate, object), or all (from, to); "
            "either may end with a weight"
        )
    weights = None
    if has_weights:
        given = [_weight_of(row[-1]) for row in rows]
        if not all(issubclass(kind, Real) for kind in set(map(type, given))):
            raise ValueError("a weight in the edges is missing, or not a number")
        weights, rows = np.array(given, np.float64), [row[:-1] for row in rows]

    terms: list[Any] = list(chain.from_iterable(rows))
    if has_weights and all(isinstance(term, float) and term.is_integer() for term in terms):
        terms = list(map(int, terms))  # An array has one type, which is that of its weights.
    if not all(issubclass(kind, str | Integral) for kind in set(map(type, terms))):
        raise ValueError("a name in the edges is missing, or neither a string nor a whole number")
    names = c_strings(list(map(str, terms)))
    subjects, *predicates, objects = names.reshape(len(rows), -1).T.copy()
    return Edges(subjects, predicates[0] if predicates else None, objects, weights)


def _from_table(table: Any, has_weights: bool | None) -> Edges:
    """A DataFrame's columns go by their names, if those say which are the ends of an edge."""
    columns = list(getattr(table, "columns", []))
    named = {lib.wf_graph_column_role(str(name).encode()): name for name in reversed(columns)}
    named.pop(-1, None)
    if SUBJECT in named and OBJECT in named:
        spare = [name for name in columns if name not in named.values()]
        is_between = columns[:3:2] == [named[SUBJECT], named[OBJECT]] and columns[1] in spare
        if PREDICATE not in named and is_between and table.dtypes.iloc[1].kind == "O":
            named[PREDICATE] = spare.pop(0)
        if "weight" in columns:
            named[WEIGHT] = "weight"
        elif has_weights and spare:
            named.setdefault(WEIGHT, spare[0])
        table = table[[named[role] for role in range(WEIGHT + 1) if role in named]]
        has_weights = WEIGHT in named
    elif len(columns) > 2 and named.get(WEIGHT) == columns[-1]:
        has_weights = has_weights or table.dtypes.iloc[-1].kind != "O"
    if len(table) == 0:
        raise ValueError("the input is empty")
    return _from_rows(np.asarray(table, object).tolist(), has_weights)


def _between(names: list[str], ends: Any, weights: Any, is_directed: bool) -> Edges:
    """Each node comes first by itself, so that all get a vector, and in their order."""
    strings, own = c_strings(names), np.arange(len(names))
    subjects, objects = (strings[np.r_[own, end].astype(np.intp)] for end in ends)
    return Edges(subjects, None, objects, np.r_[np.zeros(len(names)), weights], is_directed)


def _from_matrix(matrix: Any) -> Edges:
    """One that is symmetric already lists each edge both ways."""
    n_nodes = matrix.shape[0]
    if matrix.shape != (n_nodes, n_nodes):
        raise ValueError(f"a graph's matrix must be square, not {matrix.shape}")
    rows = matrix.tocsr().astype(np.float64)
    cells, names = rows.tocoo(), list(map(str, range(n_nodes)))
    return _between(names, (cells.row, cells.col), cells.data, (rows != rows.T).nnz == 0)


def _from_network(network: Any) -> Edges:
    places = {node: place for place, node in enumerate(network)}
    names = list(map(str, places))
    if len(set(names)) < len(names):
        raise ValueError("two nodes have the same name as strings, such as 1 and '1'")
    edges = [(places[a], places[b], w) for a, b, w in network.edges(data="weight", default=1)]
    subjects, objects, weights = np.array(edges, np.float64).reshape(-1, 3).T
    return _between(names, (subjects, objects), weights, network.is_directed())


def read_graph(run: Run, source: Any, options: Mapping[str, Any], is_part: bool = False) -> Handle:
    has_weights = options.get("weighted") or None
    if hasattr(source, "is_directed"):
        edges = _from_network(source)
    elif hasattr(source, "tocsr"):
        edges = _from_matrix(source)
    elif hasattr(source, "shape"):
        edges = _from_table(source, has_weights)
    else:
        are_paths, items = peek(source)
        given = list(items)
        if are_paths:
            opts = _read_options(options, is_part=is_part)
            return run.call(lib.wf_graph_read, c_paths(given), len(given), opts)[0]
        edges = _from_rows(given, has_weights)

    if edges.is_directed and not options.get("undirected") and options.get("directed") is None:
        options = {**options, "directed": True}
    columns = edges.subjects, edges.predicates, edges.objects
    opts = _read_options(options, weights=edges.weights)
    return run.call(lib.wf_graph_create, *columns, len(edges.subjects), opts)[0]
