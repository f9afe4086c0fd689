"""Write the records' figures into the README and the manual. With --check, only report.

Each template is a passage of a page, with its measured figures interpolated from figures/ and
data/benchmarks. A percentage with one decimal or a spread is an error unless a template covers it.
`make figures` runs this. Afterwards, reread the sentences around the figures that changed.
"""

import argparse
import re
import sys
from collections.abc import Iterable
from string.templatelib import Template

from figure_templates import ROOT, TEMPLATES

FIGURE_PATTERN = r"(not run|[+-]?\d(?:[\d,]*\d)?(?:\.\d+)?(?: ± \d+(?:\.\d+)?)?†?)"
MEASUREMENT_PATTERN = r"(?<![\w.])\d{2,3}\.\d(?![\w.]*\w)|\d%? ± \d"


def compile_template(template: Template) -> re.Pattern:
    """Return a pattern that has a group for each figure, and ignores line breaks."""
    literals = (r"\s+".join(map(re.escape, text.split(" "))) for text in template.strings)
    return re.compile(FIGURE_PATTERN.join(literals))


def update_page(text: str, templates: Iterable[Template]) -> tuple[str, list[str]]:
    """Return `text` with the templates' figures, and the errors that need an edit by hand."""
    errors, patterns = [], []
    for template in templates:
        patterns.append(pattern := compile_template(template))
        if len(matches := list(pattern.finditer(text))) != 1:
            errors.append(f"{len(matches)} passages match {'{}'.join(template.strings)!r}")
            continue
        for group, figure in reversed(list(enumerate(template.interpolations, 1))):
            start, end = matches[0].span(group)
            text = text[:start] + format(figure.value, figure.format_spec) + text[end:]
    spans = [range(*match.span()) for pattern in patterns for match in pattern.finditer(text)]
    for match in re.finditer(MEASUREMENT_PATTERN, text):
        if not any(match.start() in span for span in spans):
            line_number = text.count("\n", 0, match.start()) + 1
            errors.append(f"line {line_number}: {match[0]} has no record")
    return text, errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change no file")
    is_check, error_count = parser.parse_args().check, 0
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = path.read_text("utf-8")
        updated, errors = update_page(text, TEMPLATES.get(path.stem, tuple)())
        if is_check:
            lines = zip(text.splitlines(), updated.splitlines())
            errors += [f"expected {new!r}" for old, new in lines if old != new]
        elif updated != text:
            path.write_text(updated, "utf-8")
        for error in errors:
            print(f"{path.name}: {error}")
        error_count += len(errors)
    return int(error_count > 0)


if __name__ == "__main__":
    sys.exit(main())
