"""Compare CUDA with the CPU for both methods, the baselines and the detector, and record the times.

Each check runs once on the CPU and twice on CUDA, on data that needs no download. The two CUDA
results must be identical. CUDA and the CPU round differently, so they must only agree closely.
With --benchmarks, the paper's method is also timed on COIL-100.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
from sklearn.datasets import load_digits

from masdsc import MASDSC, MASDSCPlus, clustering_accuracy
from masdsc.baselines.registry import BASELINES, NETWORK_BASELINES, make_baseline
from masdsc.experiments.datasets import load_benchmark
from masdsc.experiments.plan import get_fixed_options
from masdsc.experiments.protocol import find_repository_root
from masdsc.experiments.records import get_provenance, write_record
from masdsc.tumor.detector import open_detector
from masdsc.tumor.synthetic import draw_head
from masdsc.utils.device import deterministic_kernels, resolve_device

Check = Callable[[str], tuple[np.ndarray, np.ndarray]]  # device -> (labels, real values)
DIGITS = load_digits(n_class=4)
X, Y = DIGITS.images[:400], DIGITS.target[:400]  # enough for the iterative eigensolvers
FIXED: dict = {"lambda1": 1, "lambda2": 1, "lambda3": 100, "alpha": 0.2, "dim_space": 3, "ro": 2}
MAX_RELATIVE_ERROR, MIN_AGREEMENT = 0.1, 0.9


def fit_masdsc(
    device: str, supervised: bool = False, **params: Any
) -> tuple[np.ndarray, np.ndarray]:
    budget = {"pretrain_epochs": 5, "finetune_epochs": 10, "n_trials": 3, "verbose": False}
    partial_labels = np.where(np.arange(len(Y)) < 40, Y, -1) if supervised else None
    model = MASDSC(4, device=device, **budget | params).fit(X, partial_labels=partial_labels)
    return model.labels_, model.embedding_ if model.history_["search"] else model.coefficients_


def fit_plus(device: str) -> tuple[np.ndarray, np.ndarray]:
    model = MASDSCPlus(4, encoder="none", device=device, verbose=False).fit(X)
    return model.labels_, model.embedding_ @ model.embedding_.T


def fit_baseline(name: str, device: str) -> tuple[np.ndarray, np.ndarray]:
    network = {"steps": 10, "pretrain_epochs": 5} if name in NETWORK_BASELINES else None
    model = make_baseline(name, 4, network, device=device).fit(X[:120])
    return model.labels_, np.asarray(model.coefficients_)


def detect_tumor(device: str) -> tuple[np.ndarray, np.ndarray]:
    scan, _ = draw_head(True, np.random.default_rng(0))
    with open_detector(device=device) as detector:
        boxes = detector.predict_boxes(scan.get_fdata().T, (1.8, 1.8))
    best_slice = boxes[:, 4].argmax()
    return np.arange(len(boxes)) == best_slice, boxes[best_slice]


def get_checks() -> dict[str, Check]:
    return {
        "MAS-DSC": partial(fit_masdsc, **FIXED),
        "MAS-DSC, searched": fit_masdsc,
        "MAS-DSC, with labels": partial(fit_masdsc, supervised=True, **FIXED),
        "MAS-DSC, paper": partial(fit_masdsc, recipe="paper", filters="edges", width=16, **FIXED),
        "MAS-DSC+": fit_plus,
        **{title: partial(fit_baseline, name) for name, (title, _) in BASELINES.items()},
        "Detector": detect_tumor,
    }


def measure_seconds(function: Callable, *args: Any) -> tuple:
    """Return the result, which is on the host and so has waited for the device, and the time."""
    start = perf_counter()
    return function(*args), perf_counter() - start


def compare_devices(check: Check, device: str) -> dict:
    """Return the times, how far `device` is from the CPU, and whether it repeats itself."""
    (cpu_labels, cpu_values), cpu_seconds = measure_seconds(check, "cpu")
    with deterministic_kernels(torch.device(device)):
        first_result = check(device)
        (labels, values), seconds = measure_seconds(check, device)
    error = float(np.linalg.norm(values - cpu_values) / np.linalg.norm(cpu_values))
    agreement = clustering_accuracy(cpu_labels, labels)
    is_repeatable = all(map(np.array_equal, first_result, (labels, values)))
    return {
        "cpu_seconds": cpu_seconds,
        "device_seconds": seconds,
        "relative_error": error,
        "label_agreement": agreement,
        "is_repeatable": is_repeatable,
        "passed": is_repeatable and error < MAX_RELATIVE_ERROR and agreement >= MIN_AGREEMENT,
    }


def run_checks(device: str) -> Iterator[dict]:
    for name, check in get_checks().items():
        try:
            yield {"name": name} | compare_devices(check, device)
        except Exception as error:  # one failure must not hide the other checks
            yield {"name": name, "passed": False, "error": f"{type(error).__name__}: {error}"}


def run_benchmarks(device: str) -> Iterator[dict]:
    """Time whole fits of COIL-100. The second reuses the pretrained weights of the first."""
    images, y_true = load_benchmark("coil100", 0)
    with tempfile.TemporaryDirectory() as directory:
        paper = get_fixed_options("coil100", "paper") | {"checkpoint_dir": directory}
        for name, options in [
            ("COIL-100, the paper's recipe: pretraining and one trial", paper),
            ("COIL-100, the paper's recipe: one trial from pretrained weights", paper),
            ("COIL-100, our recipe: pretraining and 30 label-free trials", {}),
        ]:
            model = MASDSC(100, device=device, verbose=False, **options)
            labels, seconds = measure_seconds(model.fit_predict, images)
            yield {
                "name": name,
                "device_seconds": seconds,
                "acc": clustering_accuracy(y_true, labels),
            }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="the device to compare with the CPU")
    parser.add_argument("--benchmarks", action="store_true", help="also time COIL-100")
    default_path = find_repository_root() / "data/benchmarks/gpu.json"
    parser.add_argument("--out", type=Path, default=default_path, help="the record to write")
    arguments = parser.parse_args()
    try:
        resolve_device(arguments.device)
    except ValueError as error:
        parser.error(str(error))
    record: dict = get_provenance(arguments.device) | {"rows": []}
    for run in [run_checks, *[run_benchmarks] * arguments.benchmarks]:
        for row in run(arguments.device):
            print(row, flush=True)
            record["rows"].append(row)
            write_record(arguments.out, record)
    return int(not all(row.get("passed", True) for row in record["rows"]))


if __name__ == "__main__":
    sys.exit(main())
