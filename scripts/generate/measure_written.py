#!/usr/bin/env python3
"""Measure `focal test` on the twelve files that measure_generated.py draws.

For each file it searches with `focal verify`, and writes tests from the stored inputs alone. It then builds those untouched
with gcc and clang at -O0 and -O2, and runs each build ten times.

lines    those that gcov finds run, of those and the ones that the search reached and gcov finds not run
branches those that the tests take, of those that the search took, by focal's count
mutants  those that the tests kill, of those that compile, by focal's count
"""

import argparse
import json
import os
import subprocess
from collections import Counter
from pathlib import Path

from measure_generated import Json, Project, copy_of, drawn

RUNS = 10
BUILDS = [(c, cpp, level) for c, cpp in [("gcc", "g++"), ("clang", "clang++")] for level in ["-O0", "-O2"]]


def make(folder: Path, c: str, cpp: str, flags: str) -> str:
    """Gives what went wrong, if a build or one of its runs did."""
    settings = [f"CC={c}", f"CXX={cpp}", f"CFLAGS={flags}", f"CXXFLAGS={flags}", f"LDFLAGS={flags}"]
    for _ in range(RUNS):
        result = subprocess.run(["make", "-sj2", *settings], cwd=folder, capture_output=True, errors="replace")
        if result.returncode:
            return f"{c} {flags}: {result.stderr[-600:]}"
    return ""


def line_counts(folder: Path, file: str) -> Counter[int]:
    counts: Counter[int] = Counter()
    for notes in folder.glob("build/*/*.gcno"):
        command = ["gcov", "--json-format", "--stdout", str(notes)]
        listing = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
        for source in json.loads(listing)["files"]:
            if source["file"].endswith(f"/{file}"):
                counts.update({line["line_number"]: line["count"] for line in source["lines"]})
    return counts


def measured(report: Json) -> list[Json]:
    return [function for function in report.get("functions", []) if function["coverage"]]


def branches_taken(report: Json) -> int:
    return sum(branch["is_taken"] for function in measured(report) for branch in function["coverage"]["branches"])


def lines_lost(search: Json, tests: Json, counts: Counter[int]) -> list[int]:
    """A report names only the lines that were not reached, and those of branches."""
    lines = {line for function in measured(tests) for line in function["coverage"]["unreached_lines"]}
    for coverage in (function["coverage"] for function in measured(search)):
        lines -= set(coverage["unreached_lines"])
        lines |= {branch["line"] for branch in coverage["branches"] if branch["is_taken"]}
    return sorted(line for line in lines if counts.get(line) == 0)


def measure(project: Project, file: str, options: argparse.Namespace) -> Counter[str]:
    folder = project.root / "written"
    search = project.run("verify", "--in", file, "--runs", str(options.runs), "--seconds", str(options.seconds))
    tests = project.run("test", "--in", file, "--out", str(folder), "--runs", "0", "--mutants", str(options.mutants))
    totals = Counter(files=1, searched_branches=branches_taken(search))
    if not tests.get("files"):
        return totals
    # Counting changes no result, so the first build serves for gcov too.
    troubles = [make(folder, c, cpp, flags + " --coverage" * (at == 0)) for at, (c, cpp, flags) in enumerate(BUILDS)]
    for trouble in filter(None, troubles):
        print(f"  FAILED with {trouble}")
    counts = line_counts(folder, file)
    kept = sum(count > 0 for count in counts.values())
    if lost := lines_lost(search, tests, counts):
        print(f"  lines not kept: {lost}")
    mutants = sum(function["mutants"] for function in tests["functions"])
    totals.update(
        passing_files=not any(troubles),
        tests=sum(it["tests"] for it in tests["files"]),
        lines=kept,
        searched_lines=kept + len(lost),
        branches=branches_taken(tests),
        mutants=mutants,
        killed=mutants - sum(len(function["surviving_mutants"]) for function in tests["functions"]),
        unreached=sum(it["outcome"] == "unreached" for f in tests["functions"] for it in f["surviving_mutants"]),
    )
    if options.save:
        for written in tests["files"]:
            (Path(options.save) / written["file"]).write_bytes((folder / written["file"]).read_bytes())
    return totals


def describe(it: Counter[str]) -> str:
    return (
        f"{it['passing_files']}/{it['files']} pass, {it['tests']} tests, lines {it['lines']}/{it['searched_lines']}, "
        f"branches {it['branches']}/{it['searched_branches']}, "
        f"mutants {it['killed']}/{it['mutants']} of which {it['mutants'] - it['unreached']} are reached"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("focal", metavar="FOCAL", type=os.path.abspath, help="the focal binary")
    parser.add_argument("--runs", type=int, default=20000, help="the inputs of each search")
    parser.add_argument("--seconds", type=int, default=40, help="the longest that a search may take")
    parser.add_argument("--mutants", type=int, default=20, help="the most of each function")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the files whose paths have this")
    parser.add_argument("--save", metavar="DIR", help="keep each file of tests there")
    options = parser.parse_args()
    together: Counter[str] = Counter()
    for name, file in sorted(it for files in drawn().values() for it in files if options.only in "/".join(it)):
        with copy_of(options.focal, name) as project:
            totals = measure(project, file, options)
        print(f"{name} {file}: {describe(totals)}", flush=True)
        together.update(totals)
    print(f"together: {describe(together)}")


if __name__ == "__main__":
    main()
