"""The passages of the README and the manual that hold measured figures; see update_figures.py."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from string.templatelib import Template
from typing import Any

import pandas as pd

from masdsc.baselines.registry import BASELINE_TITLES
from masdsc.experiments.plan import get_search_rows

ROOT = Path(__file__).resolve().parents[1]
BENCHMARK_TITLES = {"orl": "ORL", "coil20": "COIL-20", "coil100": "COIL-100"}
Templates = Iterator[Template]


@cache
def read_table(name: str) -> dict[tuple[str, str], str]:
    """Return the cells of figures/`name`.md by row and column; of Table 7, the accuracies."""
    text = (
        (ROOT / "figures" / f"{name}.md")
        .read_text("utf-8")
        .replace("\n| ACC ", "\n")
        .replace("\xa0", " ")
    )
    for markup in ("**", "<sup>", "</sup>", "\\"):
        text = text.replace(markup, "")
    lines = [line for line in text.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {(row[0], key): cell for row in rows for key, cell in zip(header[::-1], row[::-1])}


def get_cell(name: str, row: str, column: str) -> str:
    return read_table(name)[row, column]


def get_mean(name: str, row: str, column: str) -> str:
    cell = get_cell(name, row, column)
    return cell.split(" ±")[0] + "†" * ("±" in cell and "†" in cell)


def get_accuracy(row: str, column: str) -> str:
    return get_mean("table7", row, column)


def read_benchmark(name: str) -> Any:
    return json.loads((ROOT / "data" / "benchmarks" / f"{name}.json").read_text())


def find_row(name: str, **values: object) -> dict:
    return next(row for row in read_benchmark(name)["rows"] if values.items() <= row.items())


def make_row(title: str, cells: Iterable[str | Template]) -> Template:
    """Return a row of a Markdown table. A cell that is a string is one figure."""
    parts = (t" " + (cell if isinstance(cell, Template) else t"{cell}") + t" |" for cell in cells)
    return sum(parts, Template(f"| {title} |"))


def format_time(row: dict) -> Template:
    return t"{row['seconds']:.1f} ({100 * row['acc']:.1f})"


def get_peer_accuracy(data: str) -> str:
    peers = (get_mean("plus_collections", data, f"Backbone, {p}") for p in ("k-means", "spectral"))
    return max(peers)


def list_readme_templates() -> Templates:
    titles = BENCHMARK_TITLES.values()
    for title, row in {
        "as written, tuned on true labels": "MAS-DSC, tuned (paper)",
        "with our deviations, label-free": "MAS-DSC",
    }.items():
        yield make_row(f"MAS-DSC {title}", (get_accuracy(row, data) for data in titles))
    yield make_row(
        "MAS-DSC+, label-free", (get_mean("plus_accuracy", t, "MAS-DSC+") for t in titles)
    )
    caltech, cifar = (
        get_mean("plus_collections", d, "MAS-DSC+") for d in ("caltech101", "cifar10")
    )
    yield t"gets {caltech} on a subset of Caltech101 and {cifar} on"
    yield t"backbone gets {get_peer_accuracy('caltech101')} and {get_peer_accuracy('cifar10')}."
    yield t"balanced accuracy is {get_mean('tumors_labels', 'Cheng: MAS-DSC+', '2')}."


def list_accuracy_templates() -> Templates:
    cells = (get_cell("plus_accuracy", data, "MAS-DSC+") for data in BENCHMARK_TITLES.values())
    yield make_row("MAS-DSC+, with no pretrained weights", cells)
    yield t"in LoomSC | 89.0 | 95.1 | 82.3 |"  # published, and so in no record
    for data in ("neu", "caltech101", "cifar10", "clothing", "signdigits", "yaleb", "oracle"):
        yield make_row(
            data, [get_cell("plus_collections", data, "MAS-DSC+"), get_peer_accuracy(data)]
        )
    for column, verb in [("Regret", "best candidate is"), ("Left-out regret", "it is")]:
        mean, worst = (get_cell("plus_selection", row, column) for row in ("Mean", "Worst"))
        yield Template(verb) + t" {mean} in the mean and {worst} at worst"
    table = read_table("plus_selection")
    ratios = [
        int(cell) / int(table[row, "K"])
        for (row, column), cell in table.items()
        if column == "K found" and cell
    ]
    yield t"classes on {sum(0.8 <= ratio <= 1.2 for ratio in ratios)} of {len(ratios)} sets"


def list_speed_templates() -> Templates:
    for name, title, method in [
        ("fit", "MAS-DSC+", "MAS-DSC+"),
        ("fit", "scikit-learn's k-means", "kmeans"),
        ("fit", "scikit-learn's spectral clustering", "spectral"),
        ("peers", "MAS-DSC+ of version 0.1.0", "MAS-DSC+"),
        ("peers", "ClustPy's DEC; a tenth of its epochs on COIL-100", "DEC"),
    ]:
        rows = (find_row(name, data=data, method=method) for data in BENCHMARK_TITLES)
        yield make_row(title, map(format_time, rows))
    *timed, scaled = (find_row("peers", data=data, method="DSC-Net") for data in BENCHMARK_TITLES)
    yield make_row(
        "DSC-Net, fine-tuning alone", [*map(format_time, timed), t"{scaled['seconds']:,.0f}"]
    )
    for title, (own, peer) in {
        "COIL-100 | Version 0.1.0": read_benchmark("released")["rows"][:2],
        "10,000 digits | Version 0.1.0": read_benchmark("released")["rows"][2:4],
        "3,000 images in 1,500 clusters | Version 0.1.0": read_benchmark("released")["rows"][4:],
        "2,000 photographs | A timm script": read_benchmark("photographs")["rows"][::2],
        "The same with another K | The first run": read_benchmark("photographs")["rows"][1::-1],
        "A million vectors | EVoC": read_benchmark("vectors")["rows"],
        "A million images | 100,000 images": read_benchmark("images")["rows"][::-1],
    }.items():
        cells = [
            t"{own['seconds']:.1f} / {peer['seconds']:.1f}",
            t"{own['peak_gb']:.2f} / {peer['peak_gb']:.2f}",
            t"{100 * own['acc']:.1f} / {100 * peer['acc']:.1f}",
        ]
        yield make_row(title, cells)
    sizes = read_benchmark("interfaces")["by number of images"].values()
    for key, title in {
        "reading": "Reading the directory",
        "clustering": "`fit`",
        "saving": "Saving the model",
        "report": "Writing the report",
        "predict": "`predict`",
        "notebook": "`nbs/cluster.ipynb` through papermill",
        **{f"masdsc {word}": f"`masdsc {word}`" for word in ("cluster", "predict", "--help")},
    }.items():
        yield make_row(title, (f"{times[key]:.1f}" for times in sizes))


def find_best_trial(data: str, row: str) -> int:
    """Return the trial by which every recorded search of `row` has its best score."""
    options = get_search_rows(data)[row].options
    records = [json.loads(path.read_text()) for path in ROOT.glob(f"data/records/{data}/masdsc-*")]
    searches = (r["results"]["trial_scores"] for r in records if r["run"]["options"] == options)
    return max(scores.index(max(scores)) for scores in searches) + 1


def list_ablation_templates() -> Templates:
    def get_pair(row: str) -> list[str]:
        return [get_accuracy(row, data) for data in ("ORL", "COIL-20")]

    orl, coil20 = get_pair("MAS-DSC, tuned (paper)")
    yield t"method reaches {orl}% on ORL and {coil20}% on COIL-20"
    random = get_accuracy("Random search, tuned (paper)", "ORL")
    yield t"it reaches {orl} where random search has {random},"
    orl, coil20 = get_pair("MAS-DSC, tuned")
    yield t"recipe reaches {orl}% and {coil20}% under"
    fixed, random = get_accuracy("Multi-scale", "ORL"), get_accuracy("Random search, tuned", "ORL")
    yield t"ORL from {fixed} to {orl}, and"
    yield t"table7_search.md) reaches {random}."
    orl, coil20 = get_pair("Multi-scale (paper)")
    yield t"it has {orl} on ORL and {coil20} on COIL-20"
    yield t"released setting gives {get_accuracy('Multi-scale (paper)', 'COIL-100')}, below"
    orl, coil20 = get_pair("DSC-Net")
    yield t"where DSC-Net has {orl} and {coil20}."
    dscnet, untrained, trained = (
        get_accuracy(row, "COIL-100") for row in ("DSC-Net", "Untrained encoder", "Multi-scale")
    )
    yield t"has {dscnet}, the untrained encoder {untrained}, and the trained one {trained}."
    for verb, data in [("rises", "Synthetic"), ("goes", "Cheng")]:
        without, given = (get_accuracy(row, data) for row in ("Multi-scale", "Multi-scale + prior"))
        yield Template(verb) + t" from {without} to {given}"
    yield t"tumors.md) has {get_mean('tumors', 'SVM on shape and position', 'Cheng')}."
    orl, coil20 = (str(find_best_trial(d, "MAS-DSC, tuned (paper)")) for d in ("orl", "coil20"))
    yield t"trial {orl} on ORL, and trial {coil20} on"
    yield t"best by trial {find_best_trial('cheng', 'MAS-DSC, tuned')},"


def list_comparison_templates() -> Templates:
    get_error, titles = partial(get_mean, "table8"), list(BENCHMARK_TITLES.values())
    errors = [get_error("MAS-DSC, tuned (paper)", data) for data in titles]
    yield t"errors of {errors[0]} and {errors[1]}. COIL-100 has {errors[2]} after"
    counts = [
        sum(
            float(get_error(row, data).rstrip("†")) < float(error)
            for row in BASELINE_TITLES.values()
        )
        for data, error in zip(titles[:2], errors)
    ]
    yield t"{counts[0]} are better on ORL and {counts[1]} on"
    for start, row in [("our deviations:**", "MAS-DSC, tuned"), ("no labels at all:", "MAS-DSC")]:
        orl, coil20, coil100 = (get_error(row, data) for data in titles)
        yield Template(start) + t" {orl}, {coil20} and {coil100}."
    yield t"has an error of {get_error('DSC-L1', 'COIL-100')}."
    tuned, untuned, lrr = (get_error(row, "Cheng") for row in ("MAS-DSC, tuned", "MAS-DSC", "LRR"))
    yield t"error is {tuned} when tuned and {untuned} when not"
    yield t"to train on, has {lrr}."
    yield t"against 25.6%, 23.7% and 21.3% for"  # published, and so in no record


def list_plus_templates() -> Templates:
    for row in read_benchmark("collections/clothing-backbone-0")["results"]["settings"]:
        title = f"{row['size']} pixels, {'bfloat16' if row['bfloat16'] else 'float32'}"
        yield make_row(title, [f"{row['seconds']:.3f}", f"{100 * row['acc']:.1f}"])


def list_method_templates() -> Templates:
    own, released = map(format_time, read_benchmark("search")["rows"])
    yield make_row("A default fit of ORL", [own, released])
    splits = 100 * pd.DataFrame(read_benchmark("prior")["rows"])
    for title, key in [("The 60 unlabelled heads of the fit", "fit"), ("80 new heads", "new")]:
        columns = splits[f"{key}_acc"], splits[f"{key}_svm_acc"]
        yield make_row(title, (f"{column.mean():.1f} ± {column.std():.1f}" for column in columns))


def list_label_templates() -> Templates:
    titles = {"orl": "ORL", "coil20": "COIL-20", "digits": "Digits", "neu": "NEU"}
    for data, title in (titles | {"clothing": "Clothing", "cifar10": "CIFAR-10"}).items():
        record = read_benchmark("labels")[data]
        gains = ["{:+.1f} ± {:.1f}".format(*row["gain"]) for row in record["labels"].values()]
        one, two, five = (row["named"][0] for row in record["labels"].values())
        named = t"{one:.0f}, {two:.0f}, {five:.0f}"
        yield make_row(title, [str(record["n_samples"]), str(record["label_free"]), *gains, named])
        known = ("{:.0f} ± {:.0f}".format(*pair) for pair in record["known_classes"].values())
        yield make_row(title, known) + t"\n"
        yield make_row(title, (t"{rate:.0f}%" for rate in record["flags"].values()))


def list_tumor_templates() -> Templates:
    radiomics = "Radiomics with logistic regression"
    for title, data in {
        "Glioma and meningioma, boxes from masks": "Cheng",
        "The same, boxes from detectors that never saw the patient": "cheng-detector",
        "Three classes, boxes from masks": "cheng-all",
    }.items():
        rows = ["MAS-DSC+", "MAS-DSC+, no labels", radiomics]
        yield make_row(title, (get_cell("tumors", row, data) for row in rows))
    without, given = (
        get_mean("tumors", r, "Synthetic") for r in ("MAS-DSC+, no prior", "MAS-DSC+")
    )
    yield t"accuracy from {without} to {given}."
    rows = [f"{data}: {row}" for data in ("Cheng", "cheng-all") for row in ("MAS-DSC+", radiomics)]
    counts = {count: count for count in ("1", "2", "5", "18")} | {"A quarter of each": "quarter"}
    for title, column in counts.items():
        yield make_row(title, (get_cell("tumors_labels", row, column) for row in rows))
    yield make_row(
        "3 in one class, 25 in the other",
        (get_cell("tumors_labels", r, "uneven") for r in rows[:2]),
    )
    times = read_benchmark("tumor")["results"]
    yield t"with a mask | {times['volume_with_mask_seconds']:.2f} |"
    yield t"by the detector | {times['volume_with_detector_seconds']:.2f} |"
    yield t"from files to report | {times['cohort_seconds']:.0f} |"


def list_cohort_templates() -> Templates:
    for row in read_benchmark("tumor_flags")["rows"]:
        cells = ("{:.0f} ± {:.0f}".format(*row[key]) for key in ("pituitary", "others"))
        yield make_row(f"{row['reference_size']} patients", cells)


def list_detector_templates() -> Templates:
    current, format1 = read_benchmark("detector").values()
    counts = current["largest_slices"]
    for name, row in counts.items():
        yield make_row(
            name.capitalize() + " tumour (not a target)" * (name == "pituitary"),
            map(str, row.values()),
        )
    hits, total = (
        counts["glioma"][k] + counts["meningioma"][k] for k in ("iou_over_half", "patients")
    )
    yield t"in {hits} of {total} ({100 * hits / total:.0f}%)"
    yield t"inpainted, {current['inpainted_slices']['boxed']} of"
    yield t"weights box {format1['inpainted_slices']['boxed']}."
    iou = pd.read_csv(ROOT / "data" / "detector_boxes.csv").iou
    yield t"boxes {(iou >= 0.5).sum()} ({100 * (iou >= 0.5).mean():.1f}%)"
    yield t"median IoU is {iou.median():.2f}."


def list_report_templates() -> Templates:
    record = read_benchmark("report")
    yield t"it is {record['megabytes']} MB"
    yield t"searched after {record['first_search_seconds']:.1f} s"
    yield t"its map after {record['map_visible_seconds']:.0f} s"


TEMPLATES: dict[str, Callable[[], Iterable[Template]]] = {
    "README": list_readme_templates,
    "results": lambda: [*list_accuracy_templates(), *list_speed_templates()],
    "reproduction": lambda: [*list_ablation_templates(), *list_comparison_templates()],
    "plus": list_plus_templates,
    "method": list_method_templates,
    "labels": list_label_templates,
    "tumor-results": list_tumor_templates,
    "tumor-cohorts": list_cohort_templates,
    "detector": list_detector_templates,
    "reports": list_report_templates,
}
