"""Score focal's calls against a compiler's, by the line of each call and the function that it reaches."""

import argparse
import re
import sqlite3
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HEADING = "| package | calls resolved | precision | direct calls | recall |\n|---|---:|---:|---:|---:|"

# A file and a line.
Place = tuple[str, int]


@dataclass(frozen=True)
class Call:
    """What the reference says of one call."""

    site: Place
    # Any line of the callee's head, or None if it is outside the package.
    callee: Place | None
    name: str
    # Whether the callee is only one of those that an interface may lead to.
    is_dynamic: bool = False


def argument_parser(description: str | None, packages: list[str], metavar: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("focal", help="the focal binary")
    parser.add_argument("packages", nargs="*", default=packages, metavar=metavar)
    parser.add_argument("--show", type=int, default=0, metavar="N", help="list up to N faults of each kind")
    return parser


def score(focal: str, root: Path, database: Path, calls: Iterable[Call], show: int) -> str:
    """The cells of one row under HEADING."""
    subprocess.run([focal, "index", "--project", root, "--db", database], check=True, capture_output=True)
    with closing(sqlite3.connect(database)) as db:
        spans = db.execute(
            """SELECT id, file, line_start, line_end FROM symbols WHERE type IN ('function', 'method')
               ORDER BY line_end - line_start DESC"""
        ).fetchall()
        bodiless = {row[0] for row in db.execute("SELECT id FROM symbols WHERE extra_json ->> 'pure'")}
        rows = db.execute(
            """SELECT call_file, call_line, caller_id, site, callee_id, callee_name,
                   connection_type IN ('direct', 'virtual')
               FROM calls WHERE callee_id IS NOT NULL AND connection_type != 'reference' AND via_macro IS NULL"""
        ).fetchall()
    function_at = {(file, line): function for function, file, first, last in spans for line in range(first, last + 1)}

    @cache
    def lines(file: str) -> list[str]:
        return (root / file).read_text(errors="replace").split("\n")

    # What each name on a line reaches. An operator, a destructor or a conversion has no name there.
    reached: dict[tuple[Place, str], set[int | None]] = defaultdict(set)
    direct: set[tuple[Place, str, int | None]] = set()
    dynamic: set[tuple[Place, str]] = set()
    for call in calls:
        if re.search(rf"\b{re.escape(call.name)}\s*(\(|::<|\[)", lines(call.site[0])[call.site[1] - 1]):
            callee = function_at.get(call.callee) if call.callee else None
            reached[call.site, call.name].add(callee)
            dynamic.update([(call.site, call.name)] if call.is_dynamic else [])
            direct.update([(call.site, call.name, callee)] if call.callee and not call.is_dynamic else [])

    targets: dict[tuple[int, int], set[int]] = defaultdict(set)
    for _, _, caller, site, callee, _, _ in rows:
        targets[caller, site].add(callee)
    # The reference has only an interface's implementations, so it cannot judge a call where all are outside.
    judged = [
        ((file, line), name, bool(targets[caller, site] & reached[(file, line), name]))
        for file, line, caller, site, callee, name, is_certain in rows
        if is_certain and ((file, line), name) in reached
        if not (callee in bodiless and ((file, line), name) in dynamic and reached[(file, line), name] == {None})
    ]
    wrong = sorted((site, name) for site, name, is_right in judged if not is_right)
    found = {((file, line), name, callee) for file, line, _, _, callee, name, _ in rows}
    missed = sorted((site, name) for site, name, _ in direct - found)
    for kind, faults in (("missed", missed), ("wrong", wrong)):
        for (file, line), name in faults[:: max(1, len(faults) // max(1, show))][:show]:
            print(f"{kind} {file}:{line} {name}: {lines(file)[line - 1].strip()[:110]}")
    precision, recall = 1 - len(wrong) / len(judged), 1 - len(missed) / len(direct)
    return f"{len(judged):,} | {precision:.1%} | {len(direct):,} | {recall:.1%}"
