#!/usr/bin/env python3
"""Finds its way around the pages of check_report.py in headless Firefox, through geckodriver.

Playwright cannot drive a stock Firefox, so this speaks the WebDriver protocol itself.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

from check_report import generated_project, wide_project

ENTER = "\ue007"
PATIENCE = 20


class Firefox:
    def __init__(self, address: str) -> None:
        self.url = f"http://{address}/session"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        wanted = {"alwaysMatch": {"moz:firefoxOptions": {"args": ["-headless"]}}}
        self.url += "/" + self.send("", capabilities=wanted)["sessionId"]

    def send(self, path: str, method: str = "POST", **body: object) -> Any:  # noqa: ANN401
        data = json.dumps(body).encode() if method == "POST" else None
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"}, method=method)
        with self.opener.open(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def element(self, xpath: str) -> str:
        [reference] = self.send("/element", using="xpath", value=xpath).values()
        return f"/element/{reference}"

    def click(self, label: str, within: str = "") -> None:
        self.send(self.element(f"{within}//button[normalize-space()='{label}' or @aria-label='{label}']") + "/click")

    def value(self, expression: str) -> Any:  # noqa: ANN401
        script = "const one = (it) => document.querySelector(it), all = (it) => [...document.querySelectorAll(it)];"
        return self.send("/execute/sync", script=f"{script} return {expression}", args=[])

    def expect(self, expression: str, wanted: object) -> None:
        deadline = time.monotonic() + PATIENCE
        while (seen := self.value(expression)) != wanted:
            assert time.monotonic() < deadline, (expression, seen, wanted)
            time.sleep(0.1)

    def expect_heading(self, text: str) -> None:
        self.expect("one('h2').textContent", text)


def check_wide(page: Firefox, file: Path) -> None:
    page.send("/url", url=file.as_uri())
    page.click("branch_3", "//*[@id='boxes']")
    page.click("leaf_3_1", "//*[@id='source']")
    page.expect("one('#callers').textContent.includes('1 caller outside this report')", True)
    for move, name in [("/back", "branch_3"), ("/back", "top"), ("/forward", "branch_3")]:
        page.send(move)
        page.expect_heading(name)

    page.click("1 cycle")
    page.expect("all('#record .members li').map((it) => it.textContent)", ["even", "odd"])

    toggle = "one('[aria-label$=\"old branch_9\"]')"
    place = f"[{toggle}.getBoundingClientRect().x, {toggle}.getBoundingClientRect().y]"
    page.value(f"{toggle}.scrollIntoView({{block: 'center'}})")
    before = page.value(place)
    page.click("Unfold branch_9")
    assert all(abs(a - b) <= 3 for a, b in zip(before, page.value(place), strict=True)), (before, page.value(place))
    page.click("Reset")
    page.expect("one('.node.selected .name').textContent", "top")

    page.send(page.element("//input") + "/value", text=f"needle{ENTER}")
    page.expect("document.activeElement.textContent", "leaf_7_7")

    for address, heading in [("leaf_2_2", "leaf_2_2"), ("apart", "Not in this report")]:
        page.send("/url", url=f"{file.as_uri()}#{address}")
        page.expect_heading(heading)
    page.click("Dark theme")
    page.send("/refresh")
    page.expect("document.documentElement.dataset.theme", "dark")


def check_generated(page: Firefox, file: Path) -> None:
    page.send("/window/rect", width=640, height=800)
    page.send("/url", url=f"{file.as_uri()}#pick")
    page.click("Fold both")
    page.expect("all('#edges path').length", 3)
    page.expect("all('.heading .pill').map((it) => it.textContent)", ["suspected bug", "pending"])
    page.expect("one('#source .unreached').textContent.trim()", "return -1;")
    page.expect("all('.panes > *').every((it) => it.scrollHeight <= it.clientHeight)", True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the focal binary")
    binary = parser.parse_args().binary.resolve()
    if not shutil.which("geckodriver"):
        sys.exit("geckodriver was not found; install it and Firefox")
    command = ["geckodriver", "--port", "0", "--websocket-port", "0", "--log", "info"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as driver,
    ):
        try:
            assert driver.stdout
            # Its first line ends with the address that it listens on.
            page = Firefox(driver.stdout.readline().split()[-1])
            try:
                page.send("/window/rect", width=1400, height=900)
                for check, project in [(check_wide, wide_project), (check_generated, generated_project)]:
                    check(page, project(binary, Path(scratch)).report("top"))
                    print(f"ok {check.__name__}")
            finally:
                page.send("", method="DELETE")
        finally:
            driver.terminate()


if __name__ == "__main__":
    main()
