"""Train the shipped detector on slices with and without tumours, and measure it.

    python scripts/train_detector.py [DIRECTORY] [--templates DIRECTORY]

Trains YOLOv5n on from masdsc/assets/detector-format1.safetensors, and then the segmenter from
timm/resnet18.a1_in1k, which it downloads: about 50 minutes of one core. Needs Colin27 (ch2.nii.gz
and ch2bet.nii.gz), from Debian's mricron-data or from --templates. The weights of each stage are
kept in DIRECTORY (out/detector), and an interrupted run resumes.

Writes masdsc/assets/detector.safetensors and data/benchmarks/detector.json.
"""

import argparse
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import timm
import torch
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

from masdsc.io.cohorts import Case, hash_case
from masdsc.io.volumes import read_scan
from masdsc.plus.backbone import find_cached_weights
from masdsc.tumor.detector import FORMAT1_WEIGHTS, SHIPPED_WEIGHTS, hash_detector, open_detector
from masdsc.tumor.examples import crop_slices_to_head, make_example, sample_healthy_examples
from masdsc.tumor.geometry import compute_bounding_box, compute_iou, resample_window
from masdsc.tumor.retraining import evaluate_detector
from masdsc.tumor.segmenter import Segmenter
from masdsc.tumor.sources import load_cheng_cases
from masdsc.tumor.worker import start_offline_worker
from masdsc.tumor.yolo import (
    DetectorMetadata,
    predict_boxes,
    read_metadata,
    read_weights,
    write_weights,
)
from masdsc.tumor.yolo_training import fit_network

PROJECT_ROOT = Path(__file__).resolve().parents[1]
HEALTHY_SCAN_COUNT = 32
METADATA = DetectorMetadata(steps=1200)
ENCODER_NAME = "resnet18.a1_in1k"
SEGMENTER_STEPS = 2600
SEGMENTER_BATCH_SIZE = 16
TEST_AUGMENTATIONS = [[128, False], [160, True]]


def make_cheng_example(case: Case) -> np.ndarray:
    """One slice as an example. A pituitary tumour is inpainted, which leaves a negative.

    Every head has an enhancing pituitary gland, which a detector of such tumours would box. Their
    slices are also the only contrast-enhanced views of the orbits and the skull base.
    """
    assert isinstance(case.image, np.ndarray) and isinstance(case.mask, np.ndarray)
    (image,), window = crop_slices_to_head(case.image[None], (1, 1), METADATA.input_size)
    tumor = resample_window(case.mask, window, METADATA.input_size)
    if case.truth == "pituitary":
        image = inpaint_biharmonic(image, ndimage.binary_dilation(tumor > 0.1, iterations=2))
        tumor = np.zeros_like(tumor)
    return make_example(image, tumor)


def make_examples(cases: list[Case], templates: Path) -> np.ndarray:
    """The examples of `cases`, in order, followed by those of the healthy head."""
    head, stripped = (
        nib.Nifti1Image.from_filename(templates / name).get_fdata(dtype="f4").T[:, ::-1, ::-1]
        for name in ("ch2.nii.gz", "ch2bet.nii.gz")
    )
    brain = stripped > 0
    regions = np.stack([brain, ndimage.distance_transform_edt(~brain) > 8])
    examples = [make_cheng_example(case) for case in cases]
    for rng in np.random.default_rng(0).spawn(HEALTHY_SCAN_COUNT):
        examples += sample_healthy_examples(head, regions, METADATA.input_size, rng)
    return np.stack(examples)


def split_cases(cases: list[Case]) -> tuple[list[Case], list[Case]]:
    """Hold out every other patient whom the initial weights never saw: a quarter of all.

    Half of the pituitary slices are dropped from training, so that negatives do not dominate.
    """
    seen = set(read_metadata(FORMAT1_WEIGHTS).training_hashes)
    unseen = sorted({(case.truth, case.patient) for case in cases if hash_case(case) not in seen})
    test_patients = {patient for _, patient in unseen[::2]}
    train_cases = [
        case
        for index, case in enumerate(cases)
        if case.patient not in test_patients and (case.truth != "pituitary" or index % 2)
    ]
    return train_cases, [case for case in cases if case.patient in test_patients]


def train_yolo(cases: list[Case], templates: Path, output_path: Path) -> None:
    hashes = {*map(hash_case, cases), *read_metadata(FORMAT1_WEIGHTS).training_hashes}
    metadata = replace(METADATA, training_hashes=sorted(hashes))
    with start_offline_worker() as call_worker:
        call_worker(
            fit_network, make_examples(cases, templates), output_path, metadata, FORMAT1_WEIGHTS
        )


def add_untrained_segmenter(yolo_weights: Path, output_path: Path) -> None:
    """Write `yolo_weights` with a segmenter that has ImageNet's encoder and a random decoder."""
    cached_path = find_cached_weights(ENCODER_NAME)
    encoder = timm.create_model(
        ENCODER_NAME,
        pretrained=True,
        pretrained_cfg_overlay={"file": cached_path} if cached_path else None,
        features_only=True,
        in_chans=1,
        out_indices=(1, 2, 3),
    )
    torch.manual_seed(METADATA.seed)
    segmenter = Segmenter()
    segmenter.encoder.load_state_dict(encoder.state_dict())
    state = read_weights(yolo_weights) | segmenter.state_dict(prefix="segmenter.")
    metadata = replace(read_metadata(yolo_weights), has_segmenter=True, steps=SEGMENTER_STEPS)
    write_weights(state, output_path, metadata)


def train_segmenter(
    cases: list[Case], templates: Path, yolo_weights: Path, output_path: Path
) -> None:
    if not (initial_weights := output_path.with_name("initial.safetensors")).exists():
        add_untrained_segmenter(yolo_weights, initial_weights)
    train = partial(fit_network, batch_size=SEGMENTER_BATCH_SIZE, is_yolo_frozen=True)
    examples, metadata = make_examples(cases, templates), read_metadata(initial_weights)
    with start_offline_worker() as call_worker:
        call_worker(train, examples, output_path, metadata, initial_weights)


def score_slices(examples: np.ndarray, weights: Path) -> pd.DataFrame:
    """The score and the IoU of the best box in each example; the IoU is NaN for a negative."""
    with start_offline_worker() as call_worker:
        predictions = call_worker(predict_boxes, examples[:, 0] / np.float32(255), weights, "cpu")
    ious = [
        compute_iou(prediction[:4], compute_bounding_box(tumor)) if tumor.any() else np.nan
        for prediction, tumor in zip(predictions, examples[:, 1] > 127)
    ]
    return pd.DataFrame({"score": predictions[:, 4], "iou": np.array(ious, float)})


def score_healthy_head(path: Path, weights: Path) -> float:
    """The score of the detector's best box in the whole volume at `path`."""
    scan = read_scan(path)
    with open_detector(weights, "cpu") as detector:
        detector.metadata = replace(detector.metadata, min_score=0)
        detection = detector.detect_tumor(scan.slices, scan.spacing, scan.slice_spacing)
    return detection.score if detection else 0


def select_thresholds(test_cases: list[Case], templates: Path, weights: Path) -> dict[str, float]:
    """Select both thresholds on every other held-out slice, except each patient's largest.

    `min_score` best separates boxes on a tumour from boxes in tumour-free slices, by balanced
    accuracy, and is at least high enough to reject the healthy training head as a whole.
    `confident_score` exceeds nine in ten of the misplaced boxes that remain.
    """
    areas = pd.Series([np.sum(np.asarray(case.mask)) for case in test_cases])
    largest = areas.groupby([case.patient for case in test_cases]).idxmax()
    indices = np.setdiff1d(areas.index, largest)[::2]
    scores = score_slices(np.stack([make_cheng_example(test_cases[i]) for i in indices]), weights)
    hits, negatives = scores["score"][scores["iou"] >= 0.1], scores["score"][scores["iou"].isna()]
    min_score = max(np.arange(100) / 100, key=lambda t: (hits >= t).mean() + (negatives < t).mean())
    head_score = score_healthy_head(templates / "ch2.nii.gz", weights)
    min_score = max(min_score, np.ceil(100 * head_score) / 100)
    misses = scores["score"][(scores["iou"] < 0.1) & (scores["score"] >= min_score)]
    return {"min_score": float(min_score), "confident_score": round(float(misses.quantile(0.9)), 2)}


def measure_weights(test_cases: list[Case], weights: Path) -> dict:
    """Score `weights` on the held-out patients' largest slices, and on tumour-free slices."""
    patients, metadata = {case.patient for case in test_cases}, read_metadata(weights)
    largest = [case for case in load_cheng_cases() if case.patient in patients]
    boxes = evaluate_detector(largest, weights, device="cpu")
    boxes["diagnosis"] = [case.truth for case in largest]
    boxes["iou_over_half"] = boxes["iou"] >= 0.5
    boxes["no_tumor"] = boxes["score"] < metadata.min_score
    boxes["doubtful"] = ~boxes["no_tumor"] & (boxes["score"] < metadata.confident_score)
    boxes["unflagged_miss"] = ~boxes[["on_tumor", "no_tumor", "doubtful"]].any(axis=1)
    columns = ["patients", "iou_over_half", "on_tumor", "no_tumor", "doubtful", "unflagged_miss"]
    negatives = [make_cheng_example(case) for case in largest if case.truth == "pituitary"]
    is_boxed = score_slices(np.stack(negatives), weights)["score"] >= metadata.min_score
    return {
        "sha256": hash_detector(weights),
        "min_score": metadata.min_score,
        "confident_score": metadata.confident_score,
        "largest_slices": boxes.assign(patients=1)
        .groupby("diagnosis")[columns]
        .sum()
        .to_dict("index"),
        "inpainted_slices": {"count": len(negatives), "boxed": int(is_boxed.sum())},
    }


def main(directory: Path, templates: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    train_cases, test_cases = split_cases(load_cheng_cases(every_slice=True))
    if not (yolo_weights := directory.resolve() / "yolo.safetensors").exists():
        train_yolo(train_cases, templates, yolo_weights)
    if not (weights := directory.resolve() / "trained.safetensors").exists():
        train_segmenter(train_cases, templates, yolo_weights, weights)
    metadata = replace(read_metadata(weights), test_augmentations=TEST_AUGMENTATIONS)
    write_weights(read_weights(weights), SHIPPED_WEIGHTS, metadata)
    thresholds: dict = select_thresholds(test_cases, templates, SHIPPED_WEIGHTS)
    write_weights(read_weights(weights), SHIPPED_WEIGHTS, replace(metadata, **thresholds))
    record = {
        path.name: measure_weights(test_cases, path) for path in (SHIPPED_WEIGHTS, FORMAT1_WEIGHTS)
    }
    (PROJECT_ROOT / "data/benchmarks/detector.json").write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path, default=PROJECT_ROOT / "out/detector")
    parser.add_argument("--templates", type=Path, default="/usr/share/mricron/templates")
    main(**vars(parser.parse_args()))
