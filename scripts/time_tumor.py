"""Time the tumour pipeline on compressed synthetic volumes of a clinical size, 512 x 512 x 18.

    python scripts/time_tumor.py [--directory DIR]

The cohort has 280 patients from three sites, a quarter of them labelled. Imports and the detector's
first call are not timed. Run it on an otherwise idle machine. It writes data/benchmarks/tumor.json.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter, process_time

import nibabel as nib
import numpy as np
import pandas as pd

from masdsc.experiments.protocol import find_repository_root
from masdsc.experiments.records import get_provenance, write_record
from masdsc.io.cohorts import read_cohort
from masdsc.io.volumes import read_scan
from masdsc.tumor.detector import open_detector
from masdsc.tumor.lesions import detect_lesion, find_lesions
from masdsc.tumor.pipeline import run_tumor
from masdsc.tumor.synthetic import write_synthetic_cohort

MATRIX_SIZE, CASE_COUNT, SITE_COUNT = 512, 280, 3


def upsample_volume(path: Path, rng: np.random.Generator) -> None:
    """Rewrite a volume at full size. Fresh noise keeps a scan as hard to compress as a real one."""
    volume = nib.Nifti1Image.from_filename(path)
    zoom = MATRIX_SIZE / volume.shape[0]
    indices = (np.arange(MATRIX_SIZE) / zoom).astype(int)
    voxels = np.asarray(volume.dataobj)[indices][:, indices]
    if "mask" not in path.name:
        voxels += rng.integers(0, 16, voxels.shape, dtype=np.int16)
    nib.save(nib.Nifti1Image(voxels, volume.affine @ np.diag([1 / zoom, 1 / zoom, 1, 1])), path)


def prepare_cohort(directory: Path) -> Path:
    """Return the table of the cohort in `directory`, after writing the cohort if it is absent."""
    table_path, rng = directory / "sites.csv", np.random.default_rng(0)
    if not table_path.exists():
        table = pd.read_csv(write_synthetic_cohort(directory, CASE_COUNT))
        for path in sorted(directory.glob("*.nii.gz")):
            upsample_volume(path, rng)
        table.assign(site=table.index % SITE_COUNT).to_csv(table_path, index=False)
    return table_path


def measure_seconds(function: Callable[[], object]) -> float:
    start = perf_counter()
    function()
    return perf_counter() - start


def time_single_volumes(table_path: Path) -> dict[str, float]:
    """Return the median seconds from one file to its crop, with a mask and with the detector."""
    cases = read_cohort(table_path)[:6]
    with open_detector() as detector:

        def detect_volume(path: Path) -> None:
            detect_lesion(read_scan(path), detector)

        masked = [measure_seconds(partial(find_lesions, [case], verbose=False)) for case in cases]
        detected = [
            measure_seconds(partial(detect_volume, Path(str(case.image)))) for case in cases
        ]
    return {
        "volume_with_mask_seconds": float(np.median(masked[1:])),
        "volume_with_detector_seconds": float(np.median(detected[1:])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, help="keep the cohort here, or reuse it")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        table_path = prepare_cohort(args.directory or Path(temporary_directory, "scans"))
        cpu_start = process_time()
        seconds = measure_seconds(partial(run_tumor, table_path, Path(temporary_directory, "out")))
        results = {"cohort_seconds": seconds, "cohort_cpu_seconds": process_time() - cpu_start}
        results |= time_single_volumes(table_path)
    print(results)
    record = {"n_cases": CASE_COUNT, "n_cores": os.cpu_count(), "results": results}
    path = find_repository_root() / "data" / "benchmarks" / "tumor.json"
    write_record(path, get_provenance("cpu") | record)


if __name__ == "__main__":
    main()
