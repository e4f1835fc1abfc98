#!/usr/bin/env python3
"""Replays a repository's last commits, and checks after each that a refreshed database equals a fresh one.

Three databases are compared: one with an index and closures that is kept from commit to commit, one with closures
alone that is kept too, and one that is made anew. The repository is only read; the work is done in a temporary clone.
"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

EDIT_TESTS = Path(__file__).resolve().parent.parent / "tests/graph/edits"
INDEX = (EDIT_TESTS / "index_tables.txt").read_text().splitlines()
BUILT = (EDIT_TESTS / "built_tables.txt").read_text().splitlines()
ROWS_SHOWN = 5


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed: {done.stderr.strip()}")
    return done.stdout


def rows(db: Path, table: str) -> Counter[tuple[object, ...]]:
    with closing(sqlite3.connect(db)) as connection:
        return Counter(connection.execute(f"SELECT * FROM {table}"))


def differences(kept: Path, fresh: Path, tables: list[str]) -> list[str]:
    found = []
    for table in tables:
        have, want = rows(kept, table), rows(fresh, table)
        for label, extra in (("surplus", have - want), ("missing", want - have)):
            found += [f"{kept.stem}: {label} in {table}: {row!r:.300}" for row in list(extra)[:ROWS_SHOWN]]
    return found


def replay(focal: Path, repo: Path, count: int, focals: list[str], scratch: Path) -> int:
    """Gives the number of commits after which something differed."""
    tree = scratch / "tree"
    run("git", "clone", "--quiet", "--shared", "--no-checkout", "--", repo, tree)
    commits = run("git", "-C", tree, "rev-list", "--first-parent", "--reverse", f"-{count + 1}", "HEAD").split()
    indexed, on_demand, fresh = (scratch / f"{name}.db" for name in ("indexed", "on-demand", "fresh"))
    build = ["build", *(focals or ["--in", str(tree)])]
    seconds = {indexed: 0.0, fresh: 0.0}
    failures = 0
    for number, commit in enumerate(commits):
        run("git", "-C", tree, "checkout", "--quiet", "--force", commit)
        for file in scratch.glob("fresh.db*"):
            file.unlink()
        for db in (indexed, fresh):
            started = time.perf_counter()
            run(focal, "index", "--project", tree, "--db", db)
            run(focal, *build, "--project", tree, "--db", db)
            seconds[db] += time.perf_counter() - started if number else 0
        run(focal, *build, "--project", tree, "--db", on_demand)
        found = differences(indexed, fresh, INDEX + BUILT) + differences(on_demand, fresh, BUILT)
        print(f"{number:3} {commit[:10]} {'DIFFERS' if found else 'equal'}", *found, sep="\n    ", flush=True)
        if found:
            failures += 1
            # Start over, so that one fault is reported once.
            for file in scratch.glob("*.db*"):
                file.unlink()
    print(f"{len(commits) - 1} commits, {failures} with differences")
    print(f"refreshing took {seconds[indexed]:.1f} s, and starting afresh {seconds[fresh]:.1f} s")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("focal", type=Path, help="the focal binary")
    parser.add_argument("repo", type=Path, help="a git repository, bare or not")
    parser.add_argument("--commits", type=int, default=50, help="how many to replay, ending at HEAD (default: 50)")
    parser.add_argument("--function", action="append", default=[], help="a focal to build (default: every function)")
    arguments = parser.parse_args()
    if arguments.commits < 1:
        parser.error("--commits must be at least 1")
    if not arguments.focal.is_file():
        parser.error(f"{arguments.focal} is no file; build focal with cargo, and pass its path")
    with tempfile.TemporaryDirectory() as scratch:
        focal, repo = arguments.focal.resolve(), arguments.repo.resolve()
        return int(replay(focal, repo, arguments.commits, arguments.function, Path(scratch)) > 0)


if __name__ == "__main__":
    sys.exit(main())
