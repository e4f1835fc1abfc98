#!/usr/bin/env python3
"""Write tests/released/VERSION: what a release stores for a small project, which every later one must keep.

Run it once, with the binary that is to be released. The records are placeholders from a mock server.
"""

import argparse
import json
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import mock_model

RELEASED = Path(__file__).resolve().parent.parent / "tests/released"

RECORD = {
    "summary": "Stores the limit, and returns a new block of memory.",
    "preconditions": [],
    "postconditions": [{"text": "The limit is stored.", "expr": "*into == LIMIT", "origin": "model"}],
    "scenarios": [{"given": "Any integer", "expect": "It becomes 10"}],
    "discrepancies": [],
}


def fill(focal: str, project: Path, out: Path) -> None:
    def run(*arguments: str, given: str | None = None) -> None:
        command = [focal, *arguments, "--project", str(project), "--db", str(out / "focal.db")]
        subprocess.run(command, input=given, text=True, check=True, stdout=subprocess.DEVNULL)

    run("index", "--target", "linux", "-D", "SAMPLE=1")
    run("link", "--from", "label", "--to", "shout")
    run("build", "keep")
    run("submit", "--function", "keep", "--model", "sample", given=json.dumps(RECORD))
    run("annotate", "odd", "--type", "precondition", "--text", "It is not negative.", "--expr", "n >= 0")
    with mock_model.serve(0.001) as server:
        model = ["--llm", "openai", "--model", "mock", "--base-url", server.url]
        run("hints", *model)
        run("summarize", "--all", *model)
    run("verify", "main", "--run", "cc count.c -o count && ./count")
    run("embed", "--llm", "fake")
    run("export", "--records-only", "--out", str(out / "records.jsonl"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("focal", help="the focal binary")
    focal = parser.parse_args().focal
    out = RELEASED / subprocess.check_output([focal, "--version"], text=True).split()[-1]
    if out.exists():
        parser.error(f"{out} is there already, and a release's sample must never change; raise the version first")
    with tempfile.TemporaryDirectory() as name:
        project, made = Path(name, "project"), Path(name, "made")
        made.mkdir()
        sample = Path(shutil.copy(RELEASED / "project.txt", made)).read_text()
        parts = re.split(r"^-- (.+) --\n", sample, flags=re.M)
        for path, text in zip(parts[1::2], parts[2::2], strict=True):
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_text(text)
        fill(focal, project, made)
        with closing(sqlite3.connect(made / "focal.db")) as db:
            # The folder that it was made in is of no use to anyone.
            db.execute("UPDATE metadata SET value = replace(value, ?, '/project')", [str(project)])
            db.commit()
            db.execute("VACUUM")
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.copytree(made, out, ignore=shutil.ignore_patterns("focal.db-*"))


if __name__ == "__main__":
    main()
