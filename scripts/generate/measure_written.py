#!/usr/bin/env python3
"""Measure `focal test` on the twelve files that measure_generated.py draws.

It writes the tests of each corpus's files into one folder, builds them untouched with gcc and clang at -O0 and -O2,
and runs each build ten times.

lines     those that gcov finds run, of those and the ones that the search reached and gcov finds not run
branches  those that the tests take, of those that the search took, by focal's count
mutants   those that the tests kill, of those that they reach and of all that compile, by focal's count
"""

import argparse
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from measure_generated import CORPORA, Json, copy_of, drawn

RUNS = 10
COUNTED = "gcc-O0"
BUILDS = {c + level: (c, cpp, level) for c, cpp in [("gcc", "g++"), ("clang", "clang++")] for level in ["-O0", "-O2"]}


def build(folder: Path) -> None:
    for name, (c, cpp, level) in BUILDS.items():
        flags = f"{level} --coverage" if name == COUNTED else level
        settings = [f"OUT=build/{name}", f"CC={c}", f"CXX={cpp}", f"CFLAGS={flags}", f"CXXFLAGS={flags}"]
        result = subprocess.run(["make", "-skj2", "programs", *settings], cwd=folder, capture_output=True, text=True)
        if result.returncode:
            print(f"  {name} does not build: {result.stderr[-600:]}")


def passes(folder: Path, program: str) -> bool:
    for counts in folder.glob("build/*/*.gcda"):
        counts.unlink()
    for path in (folder / "build" / name / program for name in BUILDS for _ in range(RUNS)):
        if not path.exists():
            return False
        result = subprocess.run([path], cwd=folder, capture_output=True, errors="replace")
        if result.returncode:
            print(f"  {path.relative_to(folder)} fails: {result.stderr[-600:]}")
            return False
    return True


def line_counts(folder: Path, file: str) -> Counter[int]:
    counts: Counter[int] = Counter()
    for data in folder.glob(f"build/{COUNTED}/*.gcda"):
        command = ["gcov", "--json-format", "--stdout", str(data)]
        listing = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
        for source in json.loads(listing)["files"]:
            if source["file"].endswith(f"/{file}"):
                for line in source["lines"]:
                    counts[line["line_number"]] += line["count"]
    return counts


def taken(coverage: Json | None) -> list[int]:
    return [branch["line"] for branch in coverage["branches"] if branch["is_taken"]] if coverage else []


def lines_lost(functions: list[Json], counts: Counter[int]) -> list[int]:
    """A report names only the lines that were not reached, and those of branches."""
    lines: set[int] = set()
    for function in (it for it in functions if it["coverage"] and it["searched"]):
        lines |= set(function["coverage"]["unreached_lines"]) - set(function["searched"]["unreached_lines"])
        lines |= set(taken(function["searched"]))
    return sorted(line for line in lines if counts.get(line) == 0)


def measure(folder: Path, file: str, report: Json) -> Counter[str]:
    functions = [it for it in report.get("functions", []) if it["file"] == file]
    survivors = [mutant for it in functions for mutant in it["surviving_mutants"]]
    mutants = sum(it["mutants"] for it in functions)
    totals = Counter(
        files=1,
        branches=sum(len(taken(it["coverage"])) for it in functions),
        searched_branches=sum(len(taken(it["searched"])) for it in functions),
        mutants=mutants,
        reached=mutants - sum(it["outcome"] == "unreached" for it in survivors),
        killed=mutants - len(survivors),
    )
    for written in (it for it in report.get("files", []) if it["unit"] == file):
        totals.update(passing=int(passes(folder, Path(written["file"]).stem)), tests=written["tests"])
        counts = line_counts(folder, file)
        kept, lost = sum(count > 0 for count in counts.values()), lines_lost(functions, counts)
        totals.update(lines=kept, searched_lines=kept + len(lost))
        if lost:
            print(f"  lines not kept: {lost}")
    return totals


def describe(it: Counter[str]) -> str:
    return (
        f"{it['passing']}/{it['files']} pass, {it['tests']} tests, lines {it['lines']}/{it['searched_lines']}, "
        f"branches {it['branches']}/{it['searched_branches']}, mutants {it['killed']}/{it['reached']}/{it['mutants']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("focal", metavar="FOCAL", type=os.path.abspath, help="the focal binary")
    parser.add_argument("--runs", default="20000", help="the inputs of each search")
    parser.add_argument("--mutants", default="20", help="the most of each function")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the files whose CORPUS/PATH has this")
    parser.add_argument("--save", metavar="DIR", help="keep the tests there")
    options = parser.parse_args()
    chosen = sorted(it for files in drawn().values() for it in files if options.only in "/".join(it))
    together: Counter[str] = Counter()
    for name in CORPORA:
        if not (files := [file for corpus, file in chosen if corpus == name]):
            continue
        with copy_of(options.focal, name) as project:
            folder, within = project.root / "written", [f"--in={file}" for file in files]
            limits = ["--runs", options.runs, "--mutants", options.mutants]
            report = project.run("test", *within, "--out", str(folder), *limits)
            for failure in report.get("failures", []):
                print(f"  no tests of {failure['name']}: {failure['reason']}")
            if options.save:
                shutil.copytree(folder, Path(options.save) / name, dirs_exist_ok=True)
            build(folder)
            for file in files:
                totals = measure(folder, file, report)
                print(f"{name} {file}: {describe(totals)}", flush=True)
                together.update(totals)
    print(f"together: {describe(together)}")


if __name__ == "__main__":
    main()
