#!/usr/bin/env python3
"""Measure `focal verify` with generated inputs, on copies of the corpora.

planted   plants the bugs of planted.toml, all of a file at once, and counts those that are found
coverage  draws three files from each corpus, and gives the lines and branches that the stored inputs reach

Functions of arms that are not compiled do not count.
Each prints every finding that is not a planted bug, for a reader to judge.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent.parent / "accuracy"))
import corpus

HERE = Path(__file__).parent
corpus.CORPORA.update(tomllib.loads((HERE.parent / "verify/zlib/corpus.toml").read_text()))

CORPORA = ["zlib", "lua", "msquic", "leveldb"]
FEWEST_LINES = 100
Json = dict[str, Any]


def drawn(seed: int = 1) -> dict[str, list[tuple[str, str]]]:
    """Every other file is for tuning, and the rest are held out."""
    files = []
    for name in CORPORA:
        tree = corpus.unpack(name)
        units = [unit for unit in sorted(corpus.units(name)) if "test" not in unit]
        units = [unit for unit in units if (tree / unit).read_bytes().count(b"\n") >= FEWEST_LINES]
        files += [(name, unit) for unit in random.Random(seed).sample(units, 3)]
    return {"tuned": files[0::2], "held-out": files[1::2]}


class Project:
    """A copy of a corpus, with its compile database."""

    def __init__(self, focal: str, name: str, folder: Path) -> None:
        tree = corpus.unpack(name)
        self.focal, self.root = focal, folder / name
        shutil.copytree(tree, self.root)
        commands = corpus.compile_commands(name).read_text().replace(str(tree), str(self.root))
        (self.root / "compile_commands.json").write_text(commands)

    def run(self, *arguments: str, stdin: str = "") -> Json:
        environment = os.environ | {"FOCAL_PROJECT": str(self.root)}
        command = [self.focal, *arguments, "--json"]
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=self.root, env=environment)
        if not result.stdout:
            print(f"`focal {' '.join(arguments)}` failed: {result.stderr.strip()}", file=sys.stderr)
        return json.loads(result.stdout or "{}")  # type: ignore[no-any-return]


@contextmanager
def copy_of(focal: str, name: str) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        yield Project(focal, name, Path(folder))


def plant(project: Project, bug: Json) -> None:
    path = project.root / bug["file"]
    text = path.read_text()
    match = list(re.finditer(bug["line"], text))[bug.get("nth", 1) - 1]
    text = text[: match.start()] + match.expand(bug["into"]) + text[match.end() :]
    path.write_text(f"#include <assert.h>\n{text}" if "assert(" in bug["into"] else text)


def shows(finding: Json, bug: Json) -> bool:
    return finding["kind"] in bug["kinds"] and bug["named"] in str(
        [finding[key] for key in ("cause", "stack", "calls")]
    )


def print_findings(findings: list[Json]) -> None:
    for finding in findings:
        calls = finding["calls"].replace("\n", "\n        ")
        print(f"    {finding['file']}:{finding['line']}: {finding['cause']}\n        {calls}", flush=True)


def planted(options: argparse.Namespace) -> None:
    bugs = [bug for bug in tomllib.loads((HERE / "planted.toml").read_text())["bug"] if options.only in bug["file"]]
    found = 0
    for name, file in dict.fromkeys((bug["corpus"], bug["file"]) for bug in bugs):
        own = [bug for bug in bugs if bug["file"] == file]
        with copy_of(options.focal, name) as project:
            for bug in own:
                plant(project, bug)
            project.run("build", "--in", file)
            for bug in (bug for bug in own if "ensures" in bug):
                promise = ["--type", "postcondition", "--text", bug["ensures"], "--expr", bug["ensures"]]
                project.run("annotate", bug["named"], *promise)
            report = project.run("verify", "--in", file, "--seconds", str(options.seconds or 30))
        save(options, file, report)
        findings = report.get("findings", [])
        print(f"{name} {file}: {len(findings)} findings, {len(report.get('questions', []))} questions")
        for bug in own:
            is_found = any(shows(finding, bug) for finding in findings)
            found += is_found
            print(f"  {'found ' if is_found else 'MISSED'} {bug['what']}")
        print_findings([finding for finding in findings if not any(shows(finding, bug) for bug in own)])
    print(f"{found} of {len(bugs)} found")


def save(options: argparse.Namespace, file: str, report: Json) -> None:
    if options.save:
        (Path(options.save) / f"{Path(file).name}.json").write_text(json.dumps(report))


def submit_records(project: Project, file: str) -> None:
    project.run("build", "--in", file)
    for entry in tomllib.loads((HERE / "records.toml").read_text())["record"]:
        if entry["file"] != file:
            continue
        record: Json = {
            "postconditions": [],
            "summary": entry["summary"],
            "arguments": entry.get("arguments", []),
            "preconditions": [{"text": text, "expr": expr, "origin": "model"} for text, expr in entry.get("pre", [])],
        }
        report = project.run("submit", "--function", entry["function"], stdin=json.dumps(record))
        if report.get("status") != "accepted":
            sys.exit(f"the record of {entry['function']} was not accepted: {report}")


def coverage(options: argparse.Namespace) -> None:
    totals = [0, 0, 0, 0]
    for name, file in (it for it in drawn(options.draw)[options.set] if options.only in it[1]):
        with copy_of(options.focal, name) as project:
            if options.records:
                submit_records(project, file)
            report = project.run("verify", "--in", file, "--seconds", str(options.seconds or 40))
        save(options, file, report)
        measured = [function["coverage"] for function in report.get("functions", []) if function["coverage"]]
        lines = sum(it["lines"] for it in measured)
        branches = [branch["is_taken"] for it in measured for branch in it["branches"]]
        counts = [lines - sum(len(it["unreached_lines"]) for it in measured), lines, sum(branches), len(branches)]
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
        others = [it for it in report.get("functions", []) if not it["coverage"]]
        unmeasured = sum("is not compiled" not in (it["skipped"] or "") for it in others)
        runs = sum(run["runs"] for run in report.get("generated", []))
        print(
            f"{name} {file}: {shares(counts)}; {unmeasured} functions not measured; {runs} inputs, "
            f"{len(report.get('findings', []))} findings, {len(report.get('questions', []))} questions",
            flush=True,
        )
        print_findings(report.get("findings", []))
    print(f"together: {shares(totals)}")


def shares(counts: list[int]) -> str:
    reached, lines, taken, branches = counts
    parts = [(reached, lines, "lines"), (taken, branches, "branches")]
    return ", ".join(f"{part}/{whole} {name} ({part / max(whole, 1):.0%})" for part, whole, name in parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("focal", metavar="FOCAL", type=os.path.abspath, help="the focal binary, from a release build")
    parser.add_argument("what", choices=["planted", "coverage"])
    parser.add_argument("--set", choices=["tuned", "held-out"], default="held-out")
    parser.add_argument("--draw", type=int, default=1, metavar="SEED", help="draws other files")
    parser.add_argument("--records", action="store_true", help="submit those of records.toml first")
    parser.add_argument("--seconds", type=int, help="for each file: by default 30 when planted, and else 40")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the files whose paths have this")
    parser.add_argument("--save", metavar="DIR", help="keep each report there")
    options = parser.parse_args()
    (planted if options.what == "planted" else coverage)(options)


if __name__ == "__main__":
    main()
