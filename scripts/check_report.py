#!/usr/bin/env python3
"""Uses the pages of `focal report` in headless Chromium. A console error or any request fails the check."""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
MARKUP = "</script><!-- <script>console.error(1)</script><img src=missing.png> &amp; $& \u2028 needle"
BRANCHES = 20
# The top, two functions in a cycle, and twenty branches with twenty leaves each.
FUNCTIONS = 3 + BRANCHES + BRANCHES**2
FIRST_VIEW = 2 + BRANCHES


class Project:
    def __init__(self, binary: Path, root: Path, scratch: Path) -> None:
        self.command: list[str | Path] = [binary, "--project", root, "--db", scratch / f"{root.name}.db"]
        self.page = scratch / f"{root.name}.html"

    def run(self, *arguments: str | Path, stdin: str = "", status: int = 0) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith("FOCAL_")}
        done = subprocess.run([*self.command, *arguments], input=stdin, env=env, capture_output=True, text=True)
        assert done.returncode == status, (arguments, done.stderr)

    def report(self, *function: str) -> Path:
        self.run("report", *function, "--out", self.page)
        return self.page


def wide_project(binary: Path, scratch: Path) -> Project:
    root = scratch / "wide"
    (root / "parts").mkdir(parents=True)
    for branch in range(BRANCHES):
        leaves = [f"leaf_{branch}_{leaf}" for leaf in range(BRANCHES)]
        lines = [f"int {leaf}(void) {{ return 1; }}" for leaf in leaves]
        lines.append(f"int branch_{branch}(void) {{ return {'() + '.join(leaves)}(); }}")
        (root / "parts" / f"part_{branch}.c").write_text("\n".join(lines))
    calls = " + ".join(f"branch_{branch}()" for branch in range(BRANCHES))
    (root / "top.c").write_text(
        "int odd(int n);\n"
        "int even(int n) { return n == 0 || odd(n - 1); }\n"
        "int odd(int n) { return n != 0 && even(n - 1); }\n"
        f"int top(void) {{\n  /* </script><b>bold</b> */\n  return even(2) + {calls};\n}}\n"
    )
    project = Project(binary, root, scratch)
    (root / "apart.c").write_text("int leaf_3_1(void);\nint apart(void) { return leaf_3_1(); }\n")
    project.run("index")
    project.run("build", "top")
    record = {"summary": MARKUP, "preconditions": [], "postconditions": []}
    project.run("submit", "--function", "leaf_7_7", "-", stdin=json.dumps(record))
    return project


def verified_ring(binary: Path, scratch: Path) -> Project:
    project = Project(binary, FIXTURES / "ring", scratch)
    for record in sorted((FIXTURES / "ring" / "records").glob("*.json")):
        project.run("build", record.stem)
        project.run("submit", "--function", record.stem, record)
    project.run("verify", "--run", "make test", "--mutants", "4", status=1)
    return project


def generated_project(binary: Path, scratch: Path) -> Project:
    """A diamond of calls, with a crash, a line that cannot run, and a mutant that nothing can notice."""
    root = scratch / "generated"
    root.mkdir()
    (root / "pick.h").write_text("int pick(unsigned char at);\nint both(unsigned char at);\nint top(void);\n")
    (root / "pick.c").write_text(
        '#include "pick.h"\n'
        "static const int table[4] = {1, 2, 3, 4};\n"
        "int pick(unsigned char at) {\n  if (at > 300)\n    return -1;\n  return at <= 4 ? table[at] : 0;\n}\n"
        "int both(unsigned char at) { return pick(at); }\n"
        "int top(void) { return pick(0) + both(1); }\n"
    )
    project = Project(binary, root, scratch)
    project.run("build", "top")
    project.run("verify", "pick", "--runs", "500", "--mutants", "6", status=1)
    return project


@contextmanager
def opened(browser: Browser, file: Path, width: int = 1400, height: int = 900) -> Iterator[Page]:
    with browser.new_context(offline=True, viewport={"width": width, "height": height}) as context:
        page = context.new_page()
        problems: list[str] = []
        page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: problems.append(request.url) if request.url != file.as_uri() else None)
        page.goto(file.as_uri())
        try:
            yield page
        finally:
            assert not problems, problems


def node(page: Page, name: str) -> Locator:
    return page.locator(".node .name").filter(has=page.get_by_text(name, exact=True))


def press(page: Page, label: str) -> None:
    page.get_by_role("button", name=label, exact=True).click()


def go_to(page: Page, address: str) -> None:
    page.evaluate(
        "to => new Promise(done => { addEventListener('hashchange', () => done()); location.hash = to; })", address
    )


def expect_nodes(page: Page, count: int) -> None:
    """So many are drawn, and none over another."""
    expect(page.locator(".node")).to_have_count(count)
    boxes = page.locator(".node").evaluate_all("nodes => nodes.map(node => node.getBoundingClientRect().toJSON())")
    for a, b in itertools.combinations(boxes, 2):
        assert min(a["right"], b["right"]) <= max(a["x"], b["x"]) or min(a["bottom"], b["bottom"]) <= max(
            a["y"], b["y"]
        )


def check_folding(page: Page) -> None:
    expect_nodes(page, FIRST_VIEW)
    press(page, "Unfold branch_3")
    expect_nodes(page, FIRST_VIEW + BRANCHES)
    press(page, "Fold branch_3")
    expect_nodes(page, FIRST_VIEW)
    expect(page.locator(".cycle")).to_have_text("cycle · 1 of 2")
    press(page, "Unfold a level")
    expect_nodes(page, FUNCTIONS)
    expect(page.locator(".cycle")).to_have_text("cycle of 2")
    press(page, "Fold a level")
    expect_nodes(page, FIRST_VIEW)
    assert page.locator("#canvas").evaluate("canvas => canvas.offsetHeight") < FIRST_VIEW * 36


def check_clicking(page: Page) -> None:
    expect(page.locator("#source")).to_contain_text("/* </script><b>bold</b> */")
    node(page, "branch_3").click()
    expect(page.locator("#source")).to_contain_text("int branch_3(void)")
    page.locator("#source").get_by_role("button", name="leaf_3_1", exact=True).click()
    expect(page.locator(".node.selected .name")).to_have_text("leaf_3_1")
    page.reload()
    expect(page.locator("h2")).to_have_text("leaf_3_1")


def check_search_and_markup(page: Page) -> None:
    page.keyboard.press("/")
    page.keyboard.type("NEEDLE <img")
    expect(page.locator("#found")).to_have_text("1 result")
    page.keyboard.press("Enter")
    expect(node(page, "leaf_7_7")).to_be_in_viewport()
    expect(node(page, "leaf_7_7")).to_be_focused()
    expect_nodes(page, FIRST_VIEW + 1)
    expect(page.locator("#record .summary")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    page.get_by_role("searchbox").fill("(.*[")
    expect(page.locator("#found")).to_have_text("0 results")


def check_keyboard(page: Page) -> None:
    page.get_by_role("button", name="Fit").focus()
    page.keyboard.press("Tab")
    expect(node(page, "top")).to_be_focused()
    page.keyboard.press("Space")
    expect_nodes(page, 1)
    for key in ["ArrowRight", "ArrowRight"]:
        page.keyboard.press(key)
    expect(page.locator("h2")).not_to_have_text("top")
    walked = set()
    for key in ["ArrowUp"] * FIRST_VIEW + ["ArrowDown"] * FIRST_VIEW:
        page.keyboard.press(key)
        walked.add(page.locator("h2").inner_text())
    assert len(walked) == FIRST_VIEW - 1, walked
    page.keyboard.press("ArrowLeft")
    expect(page.locator("h2")).to_have_text("top")
    page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()


def check_themes(page: Page) -> None:
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    press(page, "Dark theme")
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")


def check_statuses(page: Page) -> None:
    press(page, "1 suspected bug")
    page.locator("#results .row").click()
    expect(page.locator("h2")).to_have_text("ring_skip")
    expect(page.locator(".heading .pill")).to_have_text("suspected bug")
    expect(page.locator("#record .suspected")).to_contain_text("SUSPECTED BUG: false in")
    expect(page.locator("#record .pill.held").first).to_be_visible()
    expect(page.locator("#source .failed")).to_contain_text("return")


def check_history(page: Page) -> None:
    node(page, "branch_3").click()
    page.locator("#source").get_by_role("button", name="leaf_3_1", exact=True).click()
    for move, name in [("back", "branch_3"), ("back", "top"), ("forward", "branch_3"), ("forward", "leaf_3_1")]:
        page.evaluate(f"history.{move}()")
        expect(page.locator("h2")).to_have_text(name)
        expect(page.locator(".node.selected .name")).to_have_text(name)


def check_cycles(page: Page) -> None:
    members = page.locator("#record .members li")
    for opener in [page.locator("#totals .cycles"), page.locator(".cycle button"), node(page, "even")]:
        node(page, "top").click()
        expect(members).to_have_count(0)
        opener.click()
        expect(members).to_have_text(["even", "odd"])
    press(page, "1 cycle")
    press(page, "Draw all")
    expect(page.locator(".cycle")).to_have_text("cycle of 2")


def check_calls_of_folded(page: Page) -> None:
    expect(page.locator("#edges path")).to_have_count(3)
    press(page, "Fold both")
    expect_nodes(page, 3)
    expect(page.locator("#edges path")).to_have_count(3)
    press(page, "Draw from here")
    expect(page.locator("#edges path")).to_have_count(3)


def check_callers(page: Page) -> None:
    go_to(page, "leaf_3_1")
    expect(page.locator("#callers").get_by_role("button", name="branch_3")).to_be_in_viewport()
    page.get_by_text("1 caller outside this report").click()
    expect(page.locator("#callers")).to_contain_text("apart (apart.c:2)")


def check_reset_and_unfolding(page: Page) -> None:
    def toggle_stays(name: str) -> None:
        toggle = page.locator(".node").filter(has=page.get_by_text(name, exact=True)).locator(".toggle")
        toggle.scroll_into_view_if_needed()
        before = toggle.bounding_box()
        toggle.click()
        after = toggle.bounding_box()
        assert before and after and abs(before["x"] - after["x"]) + abs(before["y"] - after["y"]) <= 3, (before, after)

    for name in ["branch_0", "branch_19", "even", "branch_0", "top", "top"]:
        toggle_stays(name)
    press(page, "Unfold a level")
    go_to(page, "leaf_19_19")
    page.locator("#viewport").evaluate("view => view.scrollTo(view.scrollWidth, view.scrollHeight)")
    expect(node(page, "top")).not_to_be_in_viewport()
    press(page, "Reset")
    expect(page.locator("h2")).to_have_text("top")
    expect(page.locator(".node.selected .name")).to_have_text("top")
    expect(node(page, "top")).to_be_in_viewport()


def check_narrow(page: Page) -> None:
    page.set_viewport_size({"width": 640, "height": 640})
    go_to(page, "ring_skip")
    for pane in ["#source", "#record"]:
        assert page.locator(pane).evaluate("pane => pane.scrollHeight <= pane.clientHeight"), f"{pane} is cut short"
    assert page.evaluate("document.documentElement.scrollWidth") <= 640


def check_underscores(page: Page) -> None:
    page.set_viewport_size({"width": 700, "height": 500})
    press(page, "Reset")
    label = node(page, "branch_3").locator("span")
    assert page.locator("#canvas").evaluate("canvas => canvas.style.zoom < 1")
    picture = label.screenshot()
    label.evaluate("label => label.textContent = 'branch 3'")
    assert node(page, "branch 3").locator("span").screenshot() != picture


def check_addresses(page: Page) -> None:
    for address in ["leaf_3_1", "part_3.c:2"]:
        node(page, "top").click()
        go_to(page, address)
        expect(page.locator("h2")).to_have_text("leaf_3_1")
    go_to(page, "apart")
    page.reload()
    expect(page.locator("h2")).to_have_text("Not in this report")
    expect(page.locator(".node.selected")).to_have_count(0)


def check_measures(page: Page) -> None:
    press(page, "1 line never ran")
    page.locator("#results .row").click()
    expect(page.locator("#source .unreached")).to_have_text("return -1;")
    expect(page.locator("#source .reached")).to_have_count(2)
    expect(page.locator("#record")).to_contain_text("at > 300 was never true")
    expect(page.locator("#record .mutants li").first).to_contain_text("survived")
    expect(page.locator("#source .mutated").first).to_be_visible()
    expect(page.locator("#record .suspected pre")).to_contain_text("pick(4)")


def check_tree(page: Page) -> None:
    for branch, name in [("src/", "src"), ("range.c", "src/range.c")]:
        row = page.locator("#tree summary").filter(has=page.get_by_text(branch, exact=True))
        expect(row).to_contain_text("[fake]")
        row.click()
        expect(page.locator("h2")).to_have_text(name)
        expect(page.locator("#record .summary")).to_contain_text("[fake]")
        if not row.evaluate("row => row.parentNode.open"):
            row.click()
    page.locator("#tree").get_by_role("button", name="QuicRangeShrink", exact=True).click()
    expect(page.locator("#source")).to_contain_text("QuicRangeShrink(")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the focal binary")
    parser.add_argument("--screenshot", type=Path, metavar="FILE.png", help="also save a picture of the ring's page")
    args = parser.parse_args()
    chromium = shutil.which(os.environ.get("CHROMIUM") or "chromium")
    if not chromium:
        sys.exit("Chromium was not found; install it, or set CHROMIUM to its path")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        wide = wide_project(args.binary.resolve(), Path(scratch)).report("top")
        ring = verified_ring(args.binary.resolve(), Path(scratch)).report()
        rolled_up = Project(args.binary.resolve(), FIXTURES / "range", Path(scratch))
        rolled_up.run("summarize", "--all", "--llm", "fake")
        checks = {
            wide: [
                check_folding,
                check_clicking,
                check_search_and_markup,
                check_keyboard,
                check_history,
                check_cycles,
                check_callers,
                check_reset_and_unfolding,
                check_underscores,
                check_addresses,
            ],
            ring: [check_themes, check_statuses, check_narrow],
            generated_project(args.binary.resolve(), Path(scratch)).report("top"): [
                check_calls_of_folded,
                check_measures,
            ],
            rolled_up.report("QuicRangeCompact"): [check_tree],
        }
        for file, its_checks in checks.items():
            for check in its_checks:
                with opened(browser, file) as page:
                    check(page)
                print(f"ok {check.__name__}")
        if args.screenshot:
            with opened(browser, ring, 1280, 760) as page:
                node(page, "ring_skip").click()
                page.screenshot(path=args.screenshot)


if __name__ == "__main__":
    main()
