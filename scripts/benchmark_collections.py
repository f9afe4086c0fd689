"""Measure MAS-DSC+ on labelled collections, with its peers, its selection and its count.

Each argument is a name such as orl+imbalance3, an array file with labels, or a directory or zip
with a subdirectory for each class. The labels only score the results. One record for each
collection, part and seed goes to data/benchmarks/collections; existing records are kept.

default    `masdsc cluster` with nothing but the number of clusters
peer       scikit-learn's k-means and spectral clustering on the same backbone
selection  every fixed extractor with all its candidates, without screening
count      n_clusters="auto"
backbone   the backbone alone, at each precision and at a smaller input; only when named
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
import torch
from sklearn.cluster import KMeans, SpectralClustering

from masdsc import MASDSCPlus, clustering_accuracy, load_images
from masdsc.experiments.datasets import load_benchmark
from masdsc.experiments.protocol import find_repository_root, get_dataset_name, is_built_in
from masdsc.experiments.records import get_provenance, write_record
from masdsc.inputs import make_samples
from masdsc.io.labels import infer_directory_labels
from masdsc.plus.backbone import DEFAULT_BACKBONE, MAX_INPUT_SIZE, encode_images
from masdsc.plus.extractors import FEATURE_EXTRACTORS, Context, get_default_views
from masdsc.plus.pretrained import BackboneExtractor, compute_backbone_features
from masdsc.plus.search import ENCODER, Search
from masdsc.plus.selection import select_partition
from masdsc.run import run_cluster


def load_collection(data: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the images as `masdsc cluster` reads them, and their classes from 0."""
    if is_built_in(data):
        return load_benchmark(data, seed)
    dataset = load_images(data)
    labels = infer_directory_labels(dataset.names) if dataset.labels is None else dataset.labels
    return dataset.images, np.unique(labels, return_inverse=True)[1]


def measure_default(data: str, X: np.ndarray, y_true: np.ndarray, seed: int) -> dict:
    with tempfile.TemporaryDirectory() as directory:
        if is_built_in(data):
            np.savez(data := f"{directory}/images.npz", images=X)
        k = int(y_true.max()) + 1
        model = run_cluster(data, f"{directory}/out", n_clusters=k, seed=seed, verbose=False).model
    assert isinstance(model, MASDSCPlus)
    rows = [
        row | {"acc": clustering_accuracy(y_true, labels[model.inverse_indices_])}
        for row, labels in zip(model.history_["search"], model.candidates_)
    ]
    families = []
    for family in model.history_["families"]:
        candidates = [row for row in rows if row["view"] == family["view"]]
        winner = max(candidates, key=lambda row: row["consensus"])
        families.append(family | {"acc": winner["acc"], "best": max(c["acc"] for c in candidates)})
    return {
        "acc": clustering_accuracy(y_true, model.labels_),
        "view": model.best_params_["view"],
        "pretrained_encoder": model.pretrained_encoder_,
        "tendency": model.cluster_tendency_,
        "is_color": model.is_color_,
        "families": families,
    }


def measure_peer(data: str, X: np.ndarray, y_true: np.ndarray, seed: int) -> dict:
    samples, k = make_samples(X), int(y_true.max()) + 1
    state = {"max_input_size": MAX_INPUT_SIZE, "allows_bfloat16": True}
    features = compute_backbone_features(samples, DEFAULT_BACKBONE, state, Context())
    order = np.random.default_rng(seed).permutation(len(X))
    models = {
        "kmeans": KMeans(k, n_init=10, random_state=seed),
        "spectral": SpectralClustering(k, affinity="nearest_neighbors", random_state=seed),
    }
    return {
        name: clustering_accuracy(y_true[order], model.fit_predict(features[order].numpy()))
        for name, model in models.items()
    }


def measure_selection(data: str, X: np.ndarray, y_true: np.ndarray, seed: int) -> dict:
    order = np.random.default_rng(seed).permutation(len(X))
    samples, y_true, rows = make_samples(X)[order], y_true[order], []
    for view in get_default_views(samples):
        extractor = FEATURE_EXTRACTORS[view]
        selection = Search(samples, int(y_true.max()) + 1, seed).run_family({view: extractor})
        candidates = selection.candidates
        rows.append(
            {
                "view": view,
                "penalty": extractor.score_penalty,
                "score": max(candidate.score for candidate in candidates),
                "gap": selection.gap,
                "acc": clustering_accuracy(y_true, selection.winner.labels),
                "best": max(clustering_accuracy(y_true, c.labels) for c in candidates),
            }
        )
    return {"views": rows}


def measure_count(data: str, X: np.ndarray, y_true: np.ndarray, seed: int) -> dict:
    model = MASDSCPlus("auto", random_state=seed, verbose=False).fit(X)
    return {"n_clusters": model.n_clusters_, "view": model.best_params_["view"]}


def measure_backbone(data: str, X: np.ndarray, y_true: np.ndarray, seed: int) -> dict:
    order, cpu = np.random.default_rng(seed).permutation(len(X)), torch.device("cpu")
    samples, extractors, rows = make_samples(X)[order], {ENCODER: BackboneExtractor("")}, []
    for size, use_bfloat16 in [(MAX_INPUT_SIZE, False), (MAX_INPUT_SIZE, True), (154, True)]:
        start = process_time()
        batches = (samples[i : i + 8].to_tensor() for i in range(0, len(X), 8))
        encode = partial(encode_images, DEFAULT_BACKBONE, size, use_bfloat16, cpu)
        features = torch.cat([*map(encode, batches)])
        row = {"size": size, "bfloat16": use_bfloat16, "seconds": (process_time() - start) / len(X)}
        z = torch.nn.functional.normalize(features - features.mean(0))
        labels = select_partition({ENCODER: z}, int(y_true.max()) + 1, extractors).winner.labels
        rows.append(row | {"acc": clustering_accuracy(y_true[order], labels)})
    return {"settings": rows}


PARTS = {
    "default": measure_default,
    "peer": measure_peer,
    "selection": measure_selection,
    "count": measure_count,
    "backbone": measure_backbone,
}


def record_part(data: str, part: str, seed: int, directory: Path) -> None:
    name = get_dataset_name(data)
    if (path := directory / f"{name}-{part}-{seed}.json").exists():
        return
    X, y_true = load_collection(data, seed)
    run = {"data": name, "part": part, "seed": seed, "classes": int(y_true.max()) + 1}
    provenance, start = get_provenance("auto"), process_time()
    results = PARTS[part](data, X, y_true, seed) | {"cpu_seconds": process_time() - start}
    write_record(path, provenance | {"results": run | results})
    print(run | results, flush=True)


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("data", nargs="+")
    default_parts = [part for part in PARTS if part != "backbone"]
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=default_parts)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    arguments = parser.parse_args()
    directory = find_repository_root() / "data" / "benchmarks" / "collections"
    for seed in arguments.seeds:
        for data in arguments.data:
            for part in arguments.parts:
                record_part(data, part, seed, directory)


if __name__ == "__main__":
    main()
