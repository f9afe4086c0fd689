"""Measure the out_of_distribution flag on Cheng's patients, with pituitary tumours as unknown.

    python scripts/measure_tumor_flags.py

The record, data/benchmarks/tumor_flags.json, has the mean and standard deviation in percent over 20
draws of the reference patients.
"""

from collections.abc import Iterator

import numpy as np
from benchmark_utils import run_benchmarks

from masdsc.tumor.cases import measure_cohort
from masdsc.tumor.lesion_novelty import detect_unknown_lesions, select_reference
from masdsc.tumor.lesions import find_lesions
from masdsc.tumor.sources import Cohort, load_cheng_cases


def measure_flags() -> Iterator[dict]:
    cases = load_cheng_cases()
    dataset = measure_cohort(Cohort("cheng-all", cases), find_lesions(cases)).dataset
    is_known = np.array([case.truth != "pituitary" for case in cases])
    for reference_size in (20, 37, 74, 110):
        rates = []
        for seed in range(20):
            order = np.random.default_rng(seed).permutation(np.flatnonzero(is_known))
            is_reference = np.isin(np.arange(len(cases)), order[:reference_size])
            reference = select_reference(dataset, is_reference)
            assert reference is not None
            is_flagged = detect_unknown_lesions(reference, dataset)
            rates.append([is_flagged[~is_known].mean(), is_flagged[order[reference_size:]].mean()])
        means, deviations = 100 * np.mean(rates, 0), 100 * np.std(rates, 0)
        pituitary, others = zip(means, deviations)
        yield {"reference_size": reference_size, "pituitary": pituitary, "others": others}


if __name__ == "__main__":
    run_benchmarks({"tumor_flags": measure_flags}, __doc__)
