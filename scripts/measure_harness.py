#!/usr/bin/env python3
"""Write, build and run a harness for functions drawn from the corpora, and ask gcov what each smoke call did.

The functions are drawn from those that clang compiled (accuracy/truth), less those of test files.
A harness counts if `focal harness` and `make` succeed, it has a smoke test, and gcov finds the function in it.
Everything is compiled once, for coverage. Needs gcc, gcov, make and, for C++, GoogleTest.
"""

import gzip
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "accuracy"))
import corpus
import runner

SEED = 1
# The corpora that are counted together, and the share of their harnesses that must run.
TARGETS = {("lua", "msquic"): 0.9, ("leveldb",): 0.7}
GCOV_FUNCTION = re.compile(r"^function \S+ called (\d+) returned (\d+)%.*\n[^:\n]*: *(\d+):", re.MULTILINE)
SMOKE_PASSED = re.compile(r"^PASS smoke$|^\[ +OK \] \w+\.smoke", re.MULTILINE)


@dataclass
class Outcome:
    runs: bool = False
    entered: bool = False
    returned: bool = False
    note: str = ""


def draw(name: str, count: int) -> list[corpus.TruthRow]:
    rows: list[corpus.TruthRow] = json.loads(gzip.decompress((corpus.SET / "truth" / f"{name}.json.gz").read_bytes()))
    rows = sorted((row for row in rows if "test" not in row["file"]), key=lambda row: (row["file"], row["start"]))
    random.Random(SEED).shuffle(rows)
    return rows[:count]


def counts(report: Path, first_line: int, last_line: int) -> list[tuple[int, int]]:
    """How often gcov saw the function entered, and the percentage that returned, for each copy of it."""
    text = report.read_text(errors="replace") if report.exists() else ""
    found = [(int(line), int(called), int(returned)) for called, returned, line in GCOV_FUNCTION.findall(text)]
    within = [entry for entry in found if first_line <= entry[0] <= last_line]
    # A lambda in it starts later than it does.
    return [(called, returned) for line, called, returned in within if line == min(within)[0]]


def measure(focal: list[str], root: Path, row: corpus.TruthRow, out: Path) -> Outcome:
    environment = os.environ | {"FOCAL_COVERAGE": "1", "FOCAL_OBJECTS": str(out.parent / "objects")}
    environment |= {"CFLAGS": "-O0", "CXXFLAGS": "-O0"}
    printed = []
    for command in ([*focal, f"{row['file']}:{row['start']}", "--out", str(out), "--json"], ["make", "-sC", str(out)]):
        result = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
        if result.returncode != 0:
            return Outcome(note=" ".join(result.stderr.strip().splitlines()[-2:]))
        printed.append(result.stdout)
    tests = (out / "build/tests").resolve().with_name("main.o")
    subprocess.run(["gcov", "-b", "-r", "-s", root, tests], cwd=out, capture_output=True, check=True)
    report = json.loads(printed[0])
    if report["smoke_obstacle"]:
        return Outcome(note=report["smoke_obstacle"])
    seen = counts(out / f"{Path(row['file']).name}.gcov", row["start"], row["end"])
    if not seen:
        return Outcome(note="gcov does not find the function")
    # A function that makes an argument may call it too, so gcov's word is not enough for a return.
    returned = any(share for _, share in seen) and bool(SMOKE_PASSED.search(printed[1]))
    trouble = re.search("inconclusive: on made-up arguments (.*)", printed[1])
    return Outcome(True, any(called for called, _ in seen), returned, trouble[1] if trouble else "")


def measure_share(focal: str, name: str, rows: list[corpus.TruthRow], true_flags: bool, folder: Path) -> list[Outcome]:
    """One after another, since they share a database and the project's objects."""
    root = corpus.unpack(name)
    command = [focal, "harness", "--project", str(root), "--db", str(folder / "focal.db")]
    # The database remembers them.
    flags = ["--compile-commands", str(corpus.compile_commands(name))] if true_flags else []
    outcomes = []
    for number, row in enumerate(rows):
        outcome = measure(command + flags * (number == 0), root, row, folder / str(number))
        verdict = "returns" if outcome.returned else "runs" if outcome.runs else "FAILS"
        print(f"{folder.name}/{number} {row['name']} {row['file']}: {verdict} {outcome.note}", file=sys.stderr)
        outcomes.append(outcome)
    return outcomes


def main() -> int:
    parser = runner.argument_parser(__doc__)
    parser.set_defaults(corpora=[name for group in TARGETS for name in group])
    parser.add_argument("--count", type=int, default=50, help="how many functions to draw from each corpus")
    parser.add_argument("--true-flags", action="store_true", help="give focal the compile commands")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the harnesses in this folder")
    parser.add_argument("--jobs", type=int, default=1, help="how many to work on at once, in each corpus")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs * len(arguments.corpora)) as pool:
        folder = (arguments.keep or Path(scratch)).resolve()

        def start(name: str, share: int) -> Future[list[Outcome]]:
            rows = draw(name, arguments.count)[share :: arguments.jobs]
            corpus.unpack(name)
            own_folder = folder / f"{name}-{share}"
            return pool.submit(measure_share, arguments.focal, name, rows, arguments.true_flags, own_folder)

        jobs = {name: [start(name, share) for share in range(arguments.jobs)] for name in arguments.corpora}
        results = {name: [outcome for job in shares for outcome in job.result()] for name, shares in jobs.items()}
    print("| corpus | drawn | build and run | entered | returned |\n|---|---|---|---|---|")
    for name, outcomes in results.items():
        sums = [sum(getattr(outcome, field) for outcome in outcomes) for field in ("runs", "entered", "returned")]
        print(f"| {name} | {len(outcomes)} | {' | '.join(map(str, sums))} |")
    status = 0
    for group, share in TARGETS.items():
        outcomes = [outcome for name in group for outcome in results.get(name, [])]
        if sum(outcome.runs for outcome in outcomes) < share * len(outcomes):
            print(f"{' and '.join(group)}: below {share:.0%}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
