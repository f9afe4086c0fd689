"""Write the tour's table of contents, and with --next-links each notebook's link to the next.

The reading order is that of READING_ORDER's patterns, and by file name within one pattern.
"""

import argparse
import json
import os
import re
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = ROOT / "nbs"
HEADING = "## Contents"
PAPER_ORDER = ["walkthrough", "table7", "figure5", "table8", "table9", "figure*", "*"]
READING_ORDER = {
    "Run on your own data": ["cluster", "tumor"],
    "The paper": [f"paper/{name}" for name in PAPER_ORDER],
    "Our results": ["results/*"],
    "Source: foundations": ["api/00_*", "api/utils/*", "api/0*"],
    "Source: reading and writing files": ["api/io/*"],
    "Source: shared network parts": ["api/nn/*"],
    "Source: from coefficients to clusters": ["api/subspace/*"],
    "Source: the estimators' contract": ["api/1*"],
    "Source: MAS-DSC": ["api/mas/*"],
    "Source: MAS-DSC+": ["api/plus/*"],
    "Source: baselines": ["api/baselines/*"],
    "Source: making and loading models": ["api/2*"],
    "Source: reports": ["api/report/*"],
    "Source: the image pipeline": ["api/3*"],
    "Source: the tumour pipeline": ["api/tumor/*"],
    "Source: experiments": ["api/experiments/*"],
    "Source: command line and test support": ["api/*"],
    "Tests": ["tests/*"],
}


def read_title(path: Path) -> str:
    """The first heading of a notebook or a Markdown page."""
    text = path.read_text("utf-8")
    if path.suffix == ".ipynb":
        text = "".join(json.loads(text)["cells"][0]["source"])
    return text.splitlines()[0].lstrip("# ")


def format_link(path: Path, directory: Path) -> str:
    return f"[{read_title(path)}]({Path(os.path.relpath(path, directory)).as_posix()})"


def list_notebooks() -> dict[str, list[Path]]:
    """The notebooks of each part. One that several patterns match belongs to the first."""
    parts: dict[Path, str] = {}
    for part, patterns in READING_ORDER.items():
        for pattern in patterns:
            for path in sorted(NOTEBOOKS.glob(f"{pattern}.ipynb")):
                parts.setdefault(path, part)
    return {part: [path for path in parts if parts[path] == part] for part in READING_ORDER}


def format_contents() -> str:
    """A table of the manual, in the README's order, and of every notebook."""
    listed = re.findall(
        r"^\| \[.*?\]\((docs/[\w-]+\.md)", (ROOT / "README.md").read_text("utf-8"), re.M
    )
    pages = dict.fromkeys([*(ROOT / name for name in listed), *sorted(ROOT.glob("docs/*.md"))])
    lines = [HEADING, "", "Everything, in reading order. The source notebooks export the package."]
    for part, paths in ({"The manual": list(pages)} | list_notebooks()).items():
        links = [format_link(path, NOTEBOOKS) for path in paths if path.exists()]
        lines += ["", f"**{part}:** " + " ·\n".join(links)]
    return "\n".join(lines)


def replace_ending(path: Path, start: str, text: str) -> None:
    """End the notebook with `text`, which replaces its last cell's lines from `start` onwards."""
    notebook = json.loads(path.read_text("utf-8"))
    cells = notebook["cells"]
    if cells[-1]["cell_type"] != "markdown":
        cells.append({"cell_type": "markdown", "id": "ending", "metadata": {}, "source": []})
    kept = re.split(f"^{start}", "".join(cells[-1]["source"]), flags=re.M)[0]
    cells[-1]["source"] = f"{kept.rstrip()}\n\n{text}".lstrip().splitlines(keepends=True)
    serialized = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
    path.write_text(serialized + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--next-links", action="store_true", help="also rewrite each Next link")
    arguments = parser.parse_args()
    replace_ending(NOTEBOOKS / "index.ipynb", HEADING, format_contents())
    if arguments.next_links:
        paths = [path for paths in list_notebooks().values() for path in paths]
        for path, successor in pairwise(path for path in paths if path.parent.name != "tests"):
            replace_ending(path, "Next: ", f"Next: {format_link(successor, path.parent)}")


if __name__ == "__main__":
    main()
