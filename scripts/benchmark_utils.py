"""What the benchmarks share: a process for each method, and a record of the comparison."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from masdsc.experiments.protocol import find_repository_root
from masdsc.experiments.records import get_provenance, write_record
from masdsc.metrics import clustering_accuracy

RELEASED_COMMIT = "4692761"
FIT_PROGRAM = """
import json, sys, time
import numpy as np
import masdsc
X, y = np.load(sys.argv[3]).values()
model = getattr(masdsc, sys.argv[1])(int(sys.argv[2]), device="cpu", verbose=False)
start = time.perf_counter()
labels = model.fit_predict(X)
row = {"seconds": time.perf_counter() - start, "acc": masdsc.clustering_accuracy(y, labels)}
print(json.dumps(row | {"status": open("/proc/self/status").read()}))
"""


def read_peak_gb(status: str) -> float:
    """Return the peak memory in a /proc status file; getrusage's includes the parent's."""
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1e6


def compare_with_release(
    estimator: str, n_clusters: int, X: np.ndarray, y_true: np.ndarray
) -> Iterator[dict]:
    """Time a default fit by this version and by 0.1.0, which comes from git and needs faiss-cpu."""
    root = find_repository_root()
    with tempfile.TemporaryDirectory() as directory:
        archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT, "masdsc"], cwd=root)
        subprocess.run(["tar", "-x"], input=archive, cwd=directory, check=True)
        np.savez(path := f"{directory}/data.npz", X, y_true)
        command = [sys.executable, "-c", FIT_PROGRAM, estimator, str(n_clusters), path]
        for version, source in [("current", str(root)), (RELEASED_COMMIT, directory)]:
            environment = os.environ | {"MASDSC_CACHE": directory}
            row = json.loads(subprocess.check_output(command, cwd=source, env=environment))
            yield {"version": version, "peak_gb": read_peak_gb(row.pop("status"))} | row


def time_and_score(y_true: np.ndarray, fit_predict: Callable[[], np.ndarray]) -> dict:
    start = perf_counter()
    labels = fit_predict()
    return {"seconds": perf_counter() - start, "acc": clustering_accuracy(y_true, labels)}


def measure_peak_memory(function: Callable[..., dict], *args: Any) -> dict:
    return function(*args) | {"peak_gb": read_peak_gb(Path("/proc/self/status").read_text())}


def run_in_subprocess(function: Callable[..., dict], *args: Any) -> dict:
    """Return the function's result from a new process, with its peak memory (on Linux)."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure_peak_memory, function, *args).result()


def run_benchmarks(parts: dict[str, Callable[[], Iterator[dict]]], description: str | None) -> None:
    """Run the parts named on the command line, and write data/benchmarks/PART.json for each."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    for name in parser.parse_args().parts:
        rows = []
        for row in parts[name]():
            print(name, row, flush=True)
            rows.append(row)
        path = find_repository_root() / "data" / "benchmarks" / f"{name}.json"
        write_record(path, get_provenance("cpu") | {"rows": rows})
