"""Measure MASDSC's search against version 0.1.0, and its prior against the SVM alone.

search: a default 30-trial fit by each version, in turn. Use an idle machine.
prior: the synthetic cohort with a quarter labelled, in the fit and on newly drawn heads.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmark_utils import compare_with_release, run_benchmarks

from masdsc import MASDSC
from masdsc.experiments.cohorts import split_cohort
from masdsc.experiments.datasets import load_benchmark
from masdsc.io.cohorts import read_cohort
from masdsc.tumor.lesions import Lesion, find_lesions
from masdsc.tumor.prior import cross_fit_prior
from masdsc.tumor.synthetic import write_synthetic_cohort


def benchmark_search() -> Iterator[dict]:
    for row in compare_with_release("MASDSC", 40, *load_benchmark("orl", 0)):
        yield {"data": "orl"} | row


def draw_new_heads() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the crops, geometry and classes of a synthetic cohort that no fit has seen."""
    with tempfile.TemporaryDirectory() as directory:
        cases = read_cohort(write_synthetic_cohort(Path(directory, "heads"), seed=1))
        lesions = [lesion for lesion in find_lesions(cases) if isinstance(lesion, Lesion)]
    assert len(lesions) == len(cases)
    crops = np.stack([lesion.crop for lesion in lesions])
    geometry = np.array([lesion.geometry for lesion in lesions])
    return crops, geometry, np.arange(len(lesions)) % 2


def score_prior(seed: int, new_heads: tuple[np.ndarray, ...]) -> dict:
    split, (crops, geometry, y_true) = split_cohort("synthetic", seed), new_heads
    lesions, labels = split.lesions, split.partial_labels
    svm, prior = cross_fit_prior(lesions.geometry, labels, lesions.patients, 2, seed)
    model = MASDSC(2, random_state=seed, verbose=False)
    model.fit(lesions.crops, partial_labels=labels, prior=prior, groups=lesions.patients)
    new_prior = svm.predict_proba(geometry)
    return {
        "seed": seed,
        "fit_acc": np.mean((model.labels_ == split.y_true)[labels < 0]),
        "fit_svm_acc": np.mean((prior.argmax(1) == split.y_true)[labels < 0]),
        "new_acc": np.mean(model.predict(crops, prior=new_prior) == y_true),
        "new_svm_acc": np.mean(new_prior.argmax(1) == y_true),
    }


def benchmark_prior() -> Iterator[dict]:
    new_heads = draw_new_heads()
    return (score_prior(seed, new_heads) for seed in range(10))


if __name__ == "__main__":
    run_benchmarks({"search": benchmark_search, "prior": benchmark_prior}, __doc__)
