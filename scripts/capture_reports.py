"""Take the manual's pictures of both reports, from the digits and the synthetic cohort.

It needs chromium on PATH.
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from masdsc.run import run_cluster
from masdsc.tumor.pipeline import run_tumor

IMAGE_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"


def capture_viewport(page: Page) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def save_side_by_side(left: Image.Image, right: Image.Image, name: str) -> None:
    image = Image.new("RGB", (2 * left.width + 8, left.height), "gray")
    image.paste(left)
    image.paste(right, (left.width + 8, 0))
    image.save(IMAGE_DIRECTORY / name, optimize=True)


def capture_reports(directory: Path) -> None:
    """Capture the reports in the subdirectories `digits` and `tumor` of `directory`."""
    IMAGE_DIRECTORY.mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1240, "height": 1060})

        page.goto((directory / "digits" / "report.html").as_uri())
        page.wait_for_selector("#map .point")
        opening = capture_viewport(page)
        page.locator("#contents").get_by_text("Map").click()
        page.locator("#map .point").nth(3).hover(force=True)
        page.wait_for_selector("#tooltip img")
        save_side_by_side(opening, capture_viewport(page), "cluster-report.png")

        page.goto((directory / "tumor" / "report.html").as_uri())
        page.wait_for_selector(".case")
        opening = capture_viewport(page)
        page.locator(".case").first.click()
        save_side_by_side(opening, capture_viewport(page), "tumor-report.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        run_cluster("digits", Path(directory, "digits"))
        run_tumor("synthetic", Path(directory, "tumor"))
        capture_reports(Path(directory))


if __name__ == "__main__":
    main()
