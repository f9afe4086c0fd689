"""Measure the clustering report of 70,000 synthetic images, and record it in data/benchmarks.

The images are coloured noise, which compresses worst. The times need chromium on PATH.
"""

import json
import os
import platform
import shutil
import statistics
import tempfile
from pathlib import Path
from time import perf_counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import scipy.sparse
from playwright.sync_api import Browser, sync_playwright

from masdsc.report.cluster_summary import summarize_clusters
from masdsc.report.clusters import write_cluster_report

IMAGE_COUNT, CLUSTER_COUNT, REPEAT_COUNT = 70_000, 100, 3
RECORD_PATH = Path(__file__).parents[1] / "data" / "benchmarks" / "report.json"


def write_synthetic_report(path: Path) -> float:
    """Write the report, and return the seconds that writing took."""
    rng = np.random.default_rng(0)
    images = list(rng.integers(0, 256, (100, 64, 64, 3), dtype=np.uint8)) * (IMAGE_COUNT // 100)
    clusters = rng.integers(CLUSTER_COUNT, size=IMAGE_COUNT)
    names = [f"photos/album_{i % 300}/IMG_{i:06}.jpg" for i in range(IMAGE_COUNT)]
    table = pd.DataFrame({"name": names, "cluster": clusters, "confidence": rng.random(len(names))})
    model = SimpleNamespace(
        embedding_=rng.normal(size=(CLUSTER_COUNT, 64))[clusters] + rng.random((IMAGE_COUNT, 64)),
        inverse_indices_=np.arange(IMAGE_COUNT),
        affinity_=scipy.sparse.eye_array(IMAGE_COUNT, format="csr"),
        history_={"search": [{"trial": i, "score": rng.random()} for i in range(45)]},
        best_params_={},
        n_clusters_=CLUSTER_COUNT,
    )
    start = perf_counter()
    summary = summarize_clusters("Synthetic", table, model)
    write_cluster_report(path, summary, table, images, model=model)
    return perf_counter() - start


def time_page(browser: Browser, path: Path) -> dict[str, float]:
    """Seconds from navigation until each stage is complete."""
    page, seconds = browser.new_page(), {}
    start = perf_counter()
    page.goto(path.as_uri(), wait_until="commit")
    page.wait_for_selector(".tile img")
    seconds["clusters_visible_seconds"] = perf_counter() - start
    page.fill("#search", "IMG_069999")
    page.get_by_title("IMG_069999").wait_for()
    seconds["first_search_seconds"] = perf_counter() - start
    page.locator("#map").scroll_into_view_if_needed()
    page.wait_for_selector("#map .point")
    seconds["map_visible_seconds"] = perf_counter() - start
    page.close()
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        path = Path(directory, "report.html")
        record: dict = {"write_seconds": round(write_synthetic_report(path), 2)}
        record["megabytes"] = round(path.stat().st_size / 1e6, 1)
        executable = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        timings = [time_page(browser, path) for _ in range(REPEAT_COUNT)]
        for key in timings[0]:
            record[key] = round(statistics.median(timing[key] for timing in timings), 2)
        record |= {"image_count": IMAGE_COUNT, "chromium": browser.version}
    record |= {"machine": platform.machine(), "cpu_count": os.process_cpu_count()}
    RECORD_PATH.write_text(json.dumps(record, indent=1) + "\n")
    print(json.dumps(record, indent=1))


if __name__ == "__main__":
    main()
