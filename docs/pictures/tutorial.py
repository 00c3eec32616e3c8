#!/usr/bin/env python3
"""Take tutorial.png by following tutorial.md.

usage: tutorial.py ROOTSTEP     (needs playwright, and chromium on PATH)
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

HERE = Path(__file__).resolve().parent
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def main() -> None:
    binary = Path(shutil.which(sys.argv[1]) or sys.argv[1]).resolve()
    tutorial = (HERE.parent / "tutorial.md").read_text()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        Path(folder, "data").symlink_to(HERE.parent.parent / "data")
        Path(folder, "crowd.toml").write_text(re.findall(r"```toml\n(.*?)```", tutorial, re.DOTALL)[0])
        for arguments in re.findall(r"^rootstep (.*)", tutorial, re.MULTILINE):
            subprocess.run([binary, *shlex.split(arguments)], cwd=folder, check=True)

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1000, "height": 600})
        page.goto(Path(folder, "crowd.html").as_uri())
        page.get_by_role("button", name="Pause").click()
        for label, text in (("Time", "4"), ("Agent", "0")):
            page.get_by_label(label, exact=True).fill(text)
            page.keyboard.press("Enter")
        expect(page.locator("#why")).to_have_text("The clip “walk” moves it, steered toward a point.")
        page.wait_for_function("!state.stale")
        page.screenshot(path=HERE / "tutorial.png")


if __name__ == "__main__":
    main()
