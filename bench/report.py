"""How long the report of 3,642 tasks and five models takes to open, against a report of one task."""

import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from pytest_xrepotest.cli import main as xrepotest
from tests.support.stored import store, verdict_of

TASKS, MODELS = 3642, 5


def text(draw: random.Random, lines: int) -> str:
    """It compresses no better than code does."""
    return "\n".join(f"  expect(item_{draw.randrange(999)}.value({draw.random():.5})).to eq(1)" for _ in range(lines))


def write_report(folder: Path, tasks: int) -> Path:
    draw = random.Random(0)
    for model in range(MODELS):
        verdicts = [verdict_of(draw.choice("ppnffc"), test=text(draw, 60), log=text(draw, 30)) for _ in range(tasks)]
        store(folder, f"model-{model}", verdicts, reply=text(draw, 80))
    assert xrepotest(["report", str(folder), f"--html={folder}/report.html"]) == 0
    return folder / "report.html"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser, opened = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        for tasks in (1, TASKS):
            report, page = write_report(Path(scratch, str(tasks)), tasks), browser.new_page()
            started = time.perf_counter()
            page.goto(report.as_uri())
            page.wait_for_selector("tbody a")
            opened.append(time.perf_counter() - started)
            for awaited in ("input", "details"):
                page.locator("tbody a").first.click()
                page.wait_for_selector(awaited)
            print(f"{tasks} tasks: {report.stat().st_size / 1e6:.0f} MB, opens in {opened[-1]:.1f} s")
            print(f"  and a task is open after {time.perf_counter() - started:.1f} s")
    print(f"{opened[1] / opened[0]:.1f}x of the smallest report")


if __name__ == "__main__":
    main()
