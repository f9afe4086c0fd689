"""Run `nbdev_test` and print its counts, which nbdev omits. `make test` calls this.

python scripts/run_tests.py [WORD ...]    only the notebooks whose path contains one of the words

Each `test_*` function in nbs/tests counts as one test, and so does each other notebook.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from nbdev.doclinks import nbglob

NOTEBOOK_DIRECTORY = Path(__file__).resolve().parents[1] / "nbs"


def select_notebooks(words: list[str]) -> list[Path]:
    """The notebooks that nbdev would run and whose relative path contains one of `words`."""
    return [
        path
        for path in nbglob(NOTEBOOK_DIRECTORY, as_path=True)
        if not path.with_name(".notest").exists()
        and any(word in str(path.relative_to(NOTEBOOK_DIRECTORY)) for word in words or [""])
    ]


def main() -> int:
    notebooks = select_notebooks(sys.argv[1:])
    if not notebooks:
        sys.exit(f"No notebook path contains any of {sys.argv[1:]}.")
    pattern = "|".join(f"^{re.escape(name)}$" for name in {path.name for path in notebooks})
    command = [str(Path(sys.executable).with_name("nbdev_test")), "--file-re", pattern, "--timing"]
    with tempfile.TemporaryDirectory() as report_directory:
        environment = os.environ | {"MASDSC_TEST_REPORTS": report_directory}
        result = subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True)
        reports = [ElementTree.parse(path) for path in Path(report_directory).iterdir()]
    print(result.stderr, end="")

    cases = [case for report in reports for case in report.iter("testcase")]
    skipped = [(case, skip) for case in cases for skip in case.findall("skipped")]
    for case, skip in skipped:
        print(f"skipped {case.get('name')}: {skip.get('message')}")
    failure_counts = [len(r.findall(".//failure") + r.findall(".//error")) for r in reports]
    # A notebook that fails outside a test function has no report, and counts once.
    failed_notebook_count = len(re.findall(r"^\t.+\.ipynb$", result.stderr, re.MULTILINE))
    failed = sum(failure_counts) + failed_notebook_count - sum(map(bool, failure_counts))
    failed = max(failed, bool(result.returncode))
    passed = len(cases) + len(notebooks) - len(reports) - failed - len(skipped)
    print(f"{passed} passed, {failed:d} failed, {len(skipped)} skipped")
    return result.returncode


if __name__ == "__main__":
    sys.exit(main())
