"""The option structs of warpfit.h: every field after size, in order.

Each class both types keyword arguments and lays out its struct. A Literal lists an enum's names in
the order of their values. A field of the type Never is not the caller's to set.
"""

import os
from collections.abc import Iterable, Mapping
from ctypes import c_char_p, c_double, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Annotated, Literal, Never, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]

Count = Annotated[int, c_uint32]
Large = Annotated[int, c_uint64]
Real = Annotated[float, c_double]
Switch = Annotated[bool, c_uint32]
Text = Annotated[Path, c_char_p]
Reserved = Annotated[Never, c_uint32]
Size = Annotated[Never, c_size_t]
Pointer = Annotated[Never, c_void_p]

Optimizer = Literal["adagrad", "adagrad-textbook", "adam"]
Schedule = Literal["auto", "rounds", "plain", "atomic", "rotating", "alternating"]
Weigher = Literal[
    "uniform",
    "predicate-frequency",
    "inverse-predicate-frequency",
    "predicate-object-frequency",
    "inverse-predicate-object-frequency",
    "object-frequency",
    "inverse-object-frequency",
    "inverse-object-frequency-split",
    "pagerank",
    "inverse-pagerank",
    "pagerank-split",
    "inverse-pagerank-split",
]
Design = Literal["batch", "samples", "thread", "epoch", "block", "partition"]
Loss = Literal["squared-hinge", "hinge"]
Features = Literal["auto", "tfidf", "binary"]
ClassWeight = Literal["none", "balanced"]


class ContextOptions(TypedDict, total=False):
    threads: Count
    device: Text
    temp_dir: Text
    memory_bytes: Large
    device_memory_bytes: Large
    on_progress: Pointer
    on_message: Pointer
    user: Pointer
    pipeline: Literal["split", "ping-pong", "serial"]
    reserved: Reserved
    deterministic: Switch
    resume: Switch
    checkpoint_path: Text
    timeline_path: Text


class CorpusOptions(TypedDict, total=False):
    tokenize: Literal["whitespace", "words"]
    min_count: Count
    max_vocab: Count
    init_path: Text


class Word2vecOptions(TypedDict, total=False):
    method: Literal["original", "shared", "combined", "successive", "auto"]
    dim: Count
    window: Count
    negative: Count
    epochs: Count
    combine: Count
    segment: Count
    in_flight: Count
    fixed_window: Switch
    seed: Large
    sample: Real
    lr: Real
    ns_exponent: Real
    init_path: Text
    tile: Count
    pool: Count
    precise: Switch
    reserved: Reserved


class CooccurOptions(TypedDict, total=False):
    window: Count


class GloveOptions(TypedDict, total=False):
    optimizer: Optimizer
    schedule: Schedule
    output: Literal["sum", "word", "concat"]
    dim: Count
    epochs: Count
    in_flight: Count
    thread_per_record: Switch
    seed: Large
    lr: Real
    x_max: Real
    init_range: Real


class GraphReadOptions(TypedDict, total=False):
    literals: Switch
    excluded: Annotated[Iterable[str], c_void_p]
    n_excluded: Size
    entities_path: Text
    pagerank_path: Text
    entities: Annotated[Iterable[object], c_void_p]
    pagerank: Annotated[Mapping[str, float] | Mapping[int, float], c_void_p]


class GraphOptions(TypedDict, total=False):
    solver: Literal["svd", "glove"]
    forward: Weigher
    reverse: Weigher
    dim: Count
    epochs: Count
    max_per_row: Count
    normalize: Switch
    predicates: Switch
    only_entities: Switch
    seed: Large
    alpha: Real
    epsilon: Real
    lr: Real
    x_max: Real
    optimizer: Optimizer
    schedule: Schedule
    in_flight: Count
    reserved: Reserved


class RegressOptions(TypedDict, total=False):
    design: Design
    degree: Count
    workers: Count
    samples: Count
    epochs: Count
    seed: Large
    lr: Real


class Documents(TypedDict, total=False):
    label_depth: Count
    label_map: Text
    paths: Pointer
    n_paths: Size
    text_columns: Text
    label_column: Text
    id_column: Text
    label_separators: Text
    n_rows: Size
    texts: Pointer
    starts: Pointer
    indices: Pointer
    values: Pointer
    label_starts: Pointer
    labels: Pointer


class SvmOptions(TypedDict, total=False):
    loss: Loss
    features: Features
    class_weight: ClassWeight
    tune_thresholds: Switch
    epochs: Count
    seed: Large
    cost: Real


class SvmPredictOptions(TypedDict, total=False):
    top: Count
    min_labels: Count
    scores: Switch
    threshold: Real
    kernel: Literal["tiles", "per-label", "per-pair", "cusparse"]
    reserved: Reserved
