"""Time MAS-DSC+'s whole fit against scikit-learn, DSC-Net and ClustPy. Use an idle machine.

DSC-Net is plain eager float32, and only its fine-tuning is timed. On COIL-100 two of its steps are
timed and scaled to 120, and DEC gets a tenth of its default epochs.
"""

from collections.abc import Iterator
from time import perf_counter

from benchmark_utils import run_benchmarks, run_in_subprocess, time_and_score

from masdsc.baselines.dscnet import DSCNet
from masdsc.experiments.datasets import load_benchmark
from masdsc.experiments.grid import METHODS
from masdsc.experiments.job import make_job
from masdsc.experiments.protocol import find_repository_root
from masdsc.plus.estimator import MASDSCPlus

DATA_SETS = ("orl", "coil20", "coil100")


def time_plus(data: str) -> dict:
    images, y_true = load_benchmark(data, 0)
    model = MASDSCPlus(int(y_true.max()) + 1, device="cpu", verbose=False)
    return time_and_score(y_true, lambda: model.fit_predict(images)) | {"images": len(y_true)}


def time_scikit_learn(data: str, method: str) -> dict:
    job = make_job(data, 0)
    start = perf_counter()
    return {"acc": METHODS[method].run(job)["acc"], "seconds": perf_counter() - start}


def time_dec(data: str) -> dict:
    from clustpy.deep import DEC

    (images, y_true), divisor = load_benchmark(data, 0), 10 if data == "coil100" else 1
    epochs = {"pretrain_epochs": 100 // divisor, "clustering_epochs": 150 // divisor}
    model = DEC(int(y_true.max()) + 1, device="cpu", random_state=0, **epochs)
    rows = ((images - images.mean()) / images.std()).reshape(len(images), -1)
    return time_and_score(y_true, lambda: model.fit(rows).labels_) | epochs


def time_dscnet(data: str) -> dict:
    (images, y_true), is_extrapolated = load_benchmark(data, 0), data == "coil100"
    model = DSCNet(int(y_true.max()) + 1, preset=data, device="cpu")
    model.set_params(checkpoint_dir=find_repository_root() / "out" / "cache")
    trainer = model.start_training(images)
    step_count = 2 if is_extrapolated else model.get_step_count()
    start = perf_counter()
    trainer.train_steps(step_count)
    seconds = (perf_counter() - start) * model.get_step_count() / step_count
    row = {"seconds": seconds, "steps_timed": step_count}
    if is_extrapolated:
        return row
    coefficients = trainer.get_coefficients()
    return time_and_score(y_true, lambda: model.partition_coefficients(coefficients)) | row


def benchmark_fit() -> Iterator[dict]:
    for data in DATA_SETS:
        yield {"data": data, "method": "MAS-DSC+"} | run_in_subprocess(time_plus, data)
        for method in ("kmeans", "spectral"):
            row = run_in_subprocess(time_scikit_learn, data, method)
            yield {"data": data, "method": method} | row


def benchmark_peers() -> Iterator[dict]:
    for data in DATA_SETS:
        for method, run in {"MAS-DSC+": time_plus, "DSC-Net": time_dscnet, "DEC": time_dec}.items():
            yield {"data": data, "method": method} | run_in_subprocess(run, data)


if __name__ == "__main__":
    run_benchmarks({"fit": benchmark_fit, "peers": benchmark_peers}, __doc__)
