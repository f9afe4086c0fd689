"""Time the estimator, the notebook and the command line on directories of synthetic images.

    python scripts/time_interfaces.py [--sizes 100 7000 70000] [--record FILE]

Run it on an otherwise idle machine. It writes a JSON record and prints a Markdown table. Each
interface runs once, in a new process, with MAS-DSC+ at its defaults. Files are read from the
operating system's cache, since they have just been written.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import numpy as np
from PIL import Image, ImageDraw

from masdsc.io.outputs import write_atomically

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS_DIRECTORY = Path(sys.executable).parent
CLASSES, SIDE = 10, 32


def write_images(directory: Path, n: int) -> None:
    "Each class is a random scribble, and image i a jittered, noisy copy of scribble i % CLASSES."
    rng = np.random.default_rng(0)
    scribbles = rng.uniform(0.15, 0.85, (CLASSES, 6, 2))
    directory.mkdir()
    for i in range(n):
        points = scribbles[i % CLASSES] + rng.normal(0, 0.03, (6, 2)) + rng.normal(0, 0.03, 2)
        canvas = Image.new("L", (2 * SIDE, 2 * SIDE))
        ImageDraw.Draw(canvas).line((2 * SIDE * points).ravel().tolist(), fill=200, width=4)
        pixels = np.asarray(canvas.reduce(2)) + rng.integers(0, 30, (SIDE, SIDE), dtype=np.uint8)
        Image.fromarray(pixels).save(directory / f"{i}.png")


def time_stages(images: Path, out: Path) -> dict[str, float]:
    "Time the stages of the call behind both the notebook and the command; `clustering` is `fit`."
    start = perf_counter()
    from masdsc.metrics import clustering_accuracy
    from masdsc.predict import run_predict
    from masdsc.run import run_cluster

    imports = perf_counter() - start
    result = run_cluster(images, out, n_clusters=CLASSES, verbose=False)
    predicted = run_predict(result.model, images, out / "again", verbose=False)
    y_true = np.arange(len(result.table)) % CLASSES
    return {
        "imports": imports,
        **result.seconds,
        "predict": predicted.seconds["predicting"],
        "report MB": (out / "report.html").stat().st_size / 1e6,
        "model MB": (out / "model.safetensors").stat().st_size / 1e6,
        "accuracy %": 100 * clustering_accuracy(y_true, result.table["cluster"].to_numpy()),
    }


def time_program(program: str, *arguments: object) -> float:
    start = perf_counter()
    process = subprocess.run(
        [SCRIPTS_DIRECTORY / program, *map(str, arguments)], capture_output=True, text=True
    )
    if process.returncode:
        sys.exit(process.stderr)
    return perf_counter() - start


def time_interfaces(n: int, directory: Path) -> dict[str, float]:
    images, out = directory / "images", directory / "out"
    write_images(images, n)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        row = pool.submit(time_stages, images, directory / "stages").result()
    values = {"data": images, "n_clusters": CLASSES, "out": directory / "notebook"}
    parameters = [argument for pair in values.items() for argument in ("-p", *pair)]
    row["notebook"] = time_program(
        "papermill", ROOT / "nbs/cluster.ipynb", directory / "r.ipynb", *parameters
    )
    row["masdsc cluster"] = time_program("masdsc", "cluster", images, "-k", CLASSES, "--out", out)
    row["masdsc predict"] = time_program(
        "masdsc", "predict", out, images, "--out", directory / "new"
    )
    row["masdsc --help"] = time_program("masdsc", "--help")
    return {name: round(value, 2) for name, value in row.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 7_000, 70_000])
    parser.add_argument("--record", type=Path, default=ROOT / "data/benchmarks/interfaces.json")
    args = parser.parse_args()
    rows: dict[int, dict[str, float]] = {}
    record = {
        "data": f"synthetic scribbles, {CLASSES} classes, grey {SIDE}x{SIDE} PNG files",
        "unit": "seconds of wall-clock time, unless named",
        "machine": {"cores": os.cpu_count(), "architecture": platform.machine()},
        "versions": {name: version(name) for name in ["masdsc", "torch", "pillow"]},
        "by number of images": rows,
    }
    for n in args.sizes:
        with tempfile.TemporaryDirectory() as directory:
            rows[n] = time_interfaces(n, Path(directory))
        print(n, rows[n], file=sys.stderr)
        with write_atomically(args.record) as temporary:
            temporary.write_text(json.dumps(record, indent=1) + "\n")
    print("| Synthetic images |", " | ".join(f"{n:,}" for n in rows), "|")
    print("| --- |" + " ---: |" * len(rows))
    for name in rows[args.sizes[0]]:
        print(f"| {name} |", " | ".join(f"{row[name]:.2f}" for row in rows.values()), "|")


if __name__ == "__main__":
    main()
