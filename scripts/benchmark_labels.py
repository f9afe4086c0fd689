"""Measure what labels add and how well the quality flags work, into data/benchmarks/labels.json.

    python scripts/benchmark_labels.py orl coil20 digits photographs.zip

Each argument is a built-in data set, a zip with a directory for each class, or an array file. The
other arguments supply each set's foreign images. The results replace those of the same name.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch

from masdsc import MASDSCPlus, clustering_accuracy, load_images
from masdsc.experiments.datasets import load_benchmark
from masdsc.experiments.protocol import get_dataset_name
from masdsc.io.labels import infer_directory_labels
from masdsc.subspace.known_classes import match_known_classes
from masdsc.subspace.supervision import check_supervision

RECORD_PATH = Path(__file__).parents[1] / "data" / "benchmarks" / "labels.json"
MAX_FITTED, HELD_OUT_COUNT, FOREIGN_COUNT, DRAW_COUNT = 900, 100, 10, 10


def summarize_percent(fractions: list) -> list[float]:
    """Return the mean and the standard deviation, in percent."""
    return [round(100 * float(statistic(fractions)), 1) for statistic in (np.mean, np.std)]


def load_shuffled(data: str) -> tuple[np.ndarray, np.ndarray]:
    """Return shuffled images and true labels; files are read at the size that the command uses."""
    if not data.endswith(".zip"):
        return load_benchmark(data, 0)
    dataset = load_images(data)
    y_true = np.unique(infer_directory_labels(dataset.names), return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(len(y_true))[: MAX_FITTED + HELD_OUT_COUNT]
    return dataset.images[order], y_true[order]


def draw_labels(y_true: np.ndarray, classes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return partial labels with `count` random samples of each of `classes`, numbered from 0."""
    rng, labels = np.random.default_rng(seed), np.full(len(y_true), -1)
    for label, true_class in enumerate(classes):
        labels[rng.permutation(np.flatnonzero(y_true == true_class))[:count]] = label
    return labels


def measure_label_gains(model: MASDSCPlus, clusters: np.ndarray, y_true: np.ndarray) -> dict:
    """Return, by label count, the change in matched accuracy and the accuracy of the names."""
    results = {}
    for count in (1, 2, 5):
        gains, accuracies = [], []
        for seed in range(DRAW_COUNT):
            labels = draw_labels(y_true, np.unique(y_true), count, seed)
            y, y_pred = y_true[labels < 0], model.refit_proba(labels).argmax(1)[labels < 0]
            gains.append(
                clustering_accuracy(y, y_pred) - clustering_accuracy(y, clusters[labels < 0])
            )
            accuracies.append(np.mean(y == y_pred))
        results[count] = {"gain": summarize_percent(gains), "named": summarize_percent(accuracies)}
    return results


def measure_known_classes(model: MASDSCPlus, y_true: np.ndarray) -> dict:
    """Return the fractions of samples that keep a name, with 3 or all of the classes labelled."""
    embeddings = torch.tensor(model.embedding_[model.inverse_indices_])

    def match_classes(classes: np.ndarray, count: int, seed: int) -> np.ndarray:
        labels = draw_labels(y_true, classes, count, seed)
        supervision = check_supervision(len(labels), len(classes), labels, None, None)
        return match_known_classes(embeddings, supervision)

    fractions: dict[str, list] = {"all_labeled": [], "labeled_class": [], "other_class": []}
    for seed in range(DRAW_COUNT):
        classes = np.random.default_rng(seed).permutation(model.n_clusters_)
        all_matches, matches = match_classes(classes, 1, seed), match_classes(classes[:3], 2, seed)
        fractions["all_labeled"].append(all_matches.mean())
        fractions["labeled_class"].append(matches[np.isin(y_true, classes[:3])].mean())
        fractions["other_class"].append(matches[~np.isin(y_true, classes[:3])].mean())
    return {name: summarize_percent(values) for name, values in fractions.items()}


def measure_flags(model: MASDSCPlus, held_out: np.ndarray, foreign: list[np.ndarray]) -> dict:
    """Return the percentages of fitted, held-out and foreign images that are flagged."""
    low, high = held_out.min(), held_out.max()
    rescaled = (low + (high - low) * (X - X.min()) / np.ptp(X) for X in foreign)
    masks = {
        "outlier": model.outlier_mask_,
        "held_out": model.detect_out_of_distribution(held_out),
        "foreign": np.concatenate([model.detect_out_of_distribution(X) for X in rescaled]),
    }
    return {name: round(100 * float(mask.mean()), 1) for name, mask in masks.items()}


def measure_dataset(data: str, foreign: list[np.ndarray]) -> dict:
    X, y_true = load_shuffled(data)
    held_out = X[-HELD_OUT_COUNT:]
    X, y_true = X[:-HELD_OUT_COUNT][:MAX_FITTED], y_true[:-HELD_OUT_COUNT][:MAX_FITTED]
    # One label only renumbers the label-free clusters, and enables refit_proba.
    model = MASDSCPlus(int(y_true.max()) + 1, verbose=False)
    model.fit(X, partial_labels=draw_labels(y_true, y_true[:1], 1, 0))
    assert model.classifier_ is not None
    clusters = model.classifier_["clusters"][model.inverse_indices_]
    return {
        "n_samples": len(X),
        "view": model.best_params_["view"],
        "label_free": round(100 * clustering_accuracy(y_true, clusters), 1),
        "labels": measure_label_gains(model, clusters, y_true),
        "known_classes": measure_known_classes(model, y_true),
        "flags": measure_flags(model, held_out, foreign),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_sets", nargs="+")
    parser.add_argument("--only", nargs="+", help="measure only these of the data sets")
    arguments = parser.parse_args()
    examples = {data: load_shuffled(data)[0][:FOREIGN_COUNT].copy() for data in arguments.data_sets}
    record = json.loads(RECORD_PATH.read_text()) if RECORD_PATH.exists() else {}
    for data in arguments.only or arguments.data_sets:
        foreign = [images for name, images in examples.items() if name != data]
        result = measure_dataset(data, foreign)
        record[get_dataset_name(data)] = result
        print(get_dataset_name(data), result, flush=True)
        RECORD_PATH.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
