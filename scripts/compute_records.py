"""Compute the records of the paper's tables and figures in several processes, resumably.

Runs start in the order of their seeds. With both kinds of worker, the GPU takes the runs that are
slow without it. Draw the tables afterwards with `make reproduce`.
"""

import argparse
import os
import time
import traceback
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from multiprocessing import get_context
from typing import Any

from masdsc.experiments import plan
from masdsc.experiments.deviations import get_deviation_rows
from masdsc.experiments.grid import run_grid
from masdsc.experiments.job import Plan
from masdsc.experiments.records import RecordStore, Run
from masdsc.experiments.reproduction import Reproduction

# Table 9 and Figures 5 to 7 use the runs of Table 7.
PLANS: dict[str, Plan] = {
    "table7": plan.get_ablation_rows,
    "table8": plan.get_comparison_rows,
    "deviations": get_deviation_rows,
}


def list_runs(notebooks: list[str], **parameters: Any) -> list[Run]:
    """Return the distinct runs of `notebooks`, by seed."""
    runs: dict[str, Run] = {}
    for name in notebooks:
        source = Reproduction(name, **parameters)
        for data in source.sources:
            for row in source.get_rows(PLANS[name], data).values():
                runs |= {run.compute_key(): run for run in source.get_runs(row, data)}
    return sorted(runs.values(), key=lambda run: run.seed)


def prefers_gpu(run: Run) -> bool:
    trains_every_epoch = "recipe" in run.options or "deviations" in run.options
    is_large = run.data == "coil100" or run.options.get("network", {}).get("mixed_precision")
    return bool(trains_every_epoch or is_large)


def group_runs(runs: list[Run]) -> list[list[Run]]:
    """Put the runs of MAS-DSC that share pretrained weights in one task, to pretrain once."""
    groups = defaultdict(list)
    for run in runs:
        shared = run.data, run.seed, run.options.get("recipe"), run.options.get("deviations")
        groups[repr(shared if run.method in ("masdsc", "fixed") else run)].append(run)
    return list(groups.values())


def compute_runs(runs: list[Run], directory: str, cache_directory: str, device: str) -> int:
    """Record `runs`, and return how many of them failed."""
    failure_count, store = 0, RecordStore(directory)
    for run in runs:
        try:
            run_grid([run], store, cache_directory, device)
        except Exception:
            print(f"{run} failed on {device}:\n{traceback.format_exc()}", flush=True)
            failure_count += 1
    return failure_count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notebooks", nargs="+", choices=list(PLANS), default=list(PLANS))
    parser.add_argument("--data-sets", help="names or paths, with commas")
    parser.add_argument("--methods", help="row titles or module:Class, with commas")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--budget", default="full")
    parser.add_argument("--records", default="out/records")
    parser.add_argument("--cache", default="out/cache")
    parser.add_argument("--cpu-workers", type=int, default=os.cpu_count())
    parser.add_argument("--gpu-workers", type=int, default=0)
    args = parser.parse_args()
    parameters = {name: getattr(args, name) for name in ("data_sets", "methods", "seeds", "budget")}
    tasks = group_runs(list_runs(args.notebooks, **parameters))
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    start, failure_count, futures = time.perf_counter(), 0, []
    with ExitStack() as stack:
        pools = {
            device: stack.enter_context(ProcessPoolExecutor(count, get_context("spawn")))
            for device, count in [("cpu", args.cpu_workers), ("cuda", args.gpu_workers)]
            if count
        }
        for runs in tasks:
            use_gpu = "cuda" in pools and (prefers_gpu(runs[0]) or "cpu" not in pools)
            device = "cuda" if use_gpu else "cpu"
            futures.append(
                pools[device].submit(compute_runs, runs, args.records, args.cache, device)
            )
        for count, future in enumerate(as_completed(futures), 1):
            failure_count += future.result()
            print(f"{count} of {len(tasks)} tasks, {time.perf_counter() - start:.0f} s", flush=True)
    return int(failure_count > 0)


if __name__ == "__main__":
    raise SystemExit(main())
