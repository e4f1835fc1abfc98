#!/usr/bin/env python3
"""Measure `focal verify` on a corpus, with the tests in the folder of its name here. Needs make and the compilers.

slowdown    Gives lua's functions the conditions of lua/invariants.toml by their parameters' types, instruments them all
            at once, and compares the output and the CPU time with those of a plain build.
lua, zlib   Draws a sample, submits records.toml for it, and verifies it with the mutants of one seed. Then submits
            strengthened.toml for the questions that follow, and verifies it with the mutants of another.
            If a file lacks an answer, the open questions are printed and nothing more is verified.
"""

import argparse
import hashlib
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent.parent / "accuracy"))
import corpus
import runner

HERE = Path(__file__).parent
corpus.CORPORA.update(tomllib.loads((HERE / "zlib/corpus.toml").read_text()))
MAKE = f"make -sj{os.cpu_count()}"
LEAST_INSTRUMENTED = 200
TIMED_RUNS = 7
SAMPLE_SIZE = 30
LEAST_LINES = 6
# How many functions the closure of one that is drawn may have. In zlib it must have a callee.
CLOSURE_SIZES = {"lua": range(1, 5), "zlib": range(2, 9)}
MUTANTS = 5
SHOWN_SEED, UNSEEN_SEED = 0, 1

Json = dict[str, Any]


@dataclass(frozen=True)
class Project:
    """A copy of the corpus with its tests, in which every function is built."""

    binary: str
    root: Path

    @staticmethod
    def create(binary: str, root: Path) -> "Project":
        """The folder has the corpus's name."""
        shutil.copytree(corpus.unpack(root.name), root, ignore=shutil.ignore_patterns("contrib"))
        shutil.copytree(HERE / root.name / "tests", root / "tests")
        shutil.copy(HERE / root.name / "Makefile", root)
        if root.name == "lua":
            shutil.copy(HERE.parent / "accuracy/hosts/lua.c", root / "host.c")
        project = Project(binary, root)
        project.focal("build", "--in", str(root))
        return project

    def focal(self, *arguments: str, stdin: str = "") -> Json:
        command = [self.binary, "--json", "--project", str(self.root), *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        # A violation and a rejected record have the status 1, and a report all the same.
        report: Json = json.loads(done.stdout or "{}")
        if not report or "error" in report:
            sys.exit(f"`focal {arguments[0]}` failed: {done.stdout}{done.stderr}")
        return report

    def load(self, name: str) -> Json:
        return tomllib.loads((HERE / self.root.name / name).read_text())

    def rows(self, query: str) -> list[list[Any]]:
        return list(self.focal("sql", "--limit", "0", query)["rows"])

    def submit(self, record: Json, *arguments: str) -> None:
        report = self.focal("submit", *arguments, stdin=json.dumps(record))
        if report["status"] != "accepted":
            sys.exit(f"a record was not accepted: {report}")

    def verify(self, *arguments: str, compiler: str = "gcc") -> Json:
        report = self.focal("verify", "--run", f"{MAKE} CC={compiler}", *arguments)
        if report["tests"]["exit_code"] != 0:
            sys.exit(f"the tests failed:\n{report['tests']['output']}")
        return report


def record_of(entry: Json) -> Json:
    """The files have each condition as [text, expr] or [text, expr, origin]. An expr is empty if there is none."""

    def conditions(key: str) -> list[Json]:
        listed = entry.get(key, [])
        return [{"text": text, "expr": expr or None, "origin": [*rest, "model"][0]} for text, expr, *rest in listed]

    lists = {"preconditions": conditions("pre"), "postconditions": conditions("post")}
    return {"summary": entry["summary"], **lists, "scenarios": [], "discrepancies": []}


def print_conditions(report: Json) -> None:
    print(f"  conditions: {report['conditions']}")
    for function in report["functions"]:
        if function["skipped"]:
            print(f"  skipped {function['name']}: {function['skipped']}")
        for condition in function["preconditions"] + function["postconditions"]:
            if condition["status"] in ("violated", "invalid"):
                print(f"  {condition['status']} in {function['name']}: {condition['expr']}: {condition['evidence']}")


def run_tests(folder: Path) -> tuple[bytes, float]:
    """The output and the CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output(["make", "-s"], cwd=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def submit_invariants(project: Project) -> None:
    rules = project.load("invariants.toml")["rule"]
    for function_id, name, file, signature in project.rows(
        "SELECT function_id, name, file, signature_json FROM built_functions"
    ):
        parameters = [f"{param['type']} {param['name']}" for param in json.loads(signature)["params"]]
        own = [rule for rule in rules if rule["parameter"] in parameters and file in rule["files"]]
        if own:
            entry = {key: [condition for rule in own for condition in rule[key]] for key in ("pre", "post")}
            record = record_of({"summary": f"{name} keeps the invariants of its arguments.", **entry})
            project.submit(record, "--function", str(function_id))


def measure_slowdown(project: Project, compilers: list[str]) -> bool:
    submit_invariants(project)
    is_met = True
    for compiler in compilers:
        plain = project.root.with_name(f"plain-{compiler}")
        shutil.copytree(project.root, plain)
        subprocess.run(f"{MAKE} CC={compiler} host", shell=True, cwd=plain, check=True, capture_output=True)
        report = project.verify("--keep", compiler=compiler)
        kept = Path(report["kept_folder"])
        pairs = [(run_tests(plain), run_tests(kept / "copy" / project.root.name)) for _ in range(TIMED_RUNS)]
        shutil.rmtree(kept)

        calls = [function["calls"] for function in report["functions"] if function["calls"] is not None]
        is_unchanged = len({output for pair in pairs for output, _ in pair}) == 1
        ratios = [checked / unchecked for (_, unchecked), (_, checked) in pairs]
        print(f"{compiler}: {len(calls)} functions instrumented, {sum(map(bool, calls))} called, {sum(calls)} calls")
        print(f"  output of {len(pairs[0][0][0])} bytes: {'unchanged' if is_unchanged else 'CHANGED'}")
        print(f"  CPU time: {statistics.median(ratios):.1f} times as much ({min(ratios):.1f} to {max(ratios):.1f})")
        print_conditions(report)
        is_met &= is_unchanged and len(calls) >= LEAST_INSTRUMENTED
    return is_met


def called_functions(project: Project) -> set[str]:
    """FILE:NAME of each function that the tests call, by gcov."""
    folder = project.root.with_name("coverage")
    shutil.copytree(project.root, folder)
    subprocess.run(f"{MAKE} CC='gcc --coverage' CFLAGS=-I.", shell=True, cwd=folder, check=True, capture_output=True)
    units = subprocess.check_output(["gcov", "--json-format", "--stdout", *folder.glob("*.gcda")], cwd=folder)
    files = [file for unit in units.splitlines() for file in json.loads(unit)["files"]]
    return {f"{file['file']}:{it['name']}" for file in files for it in file["functions"] if it["execution_count"]}


def draw_sample(project: Project) -> list[str]:
    """FILE:LINE of functions that the tests call, in the order of their names' hashes.

    `next` hands out callees first, so each comes with its closure, which must be small.
    """
    called = called_functions(project)
    functions = {
        function_id: (name, f"{file}:{first}", f"{file}:{name}" in called and last - first + 1 >= LEAST_LINES)
        for function_id, name, file, first, last in project.rows(
            "SELECT function_id, name, file, start_line, end_line FROM built_functions"
        )
    }
    edges = project.rows("SELECT caller_id, callee_id FROM call_edges")
    sizes = CLOSURE_SIZES[project.root.name]
    sample: set[int] = set()
    for start in sorted(functions, key=lambda it: hashlib.sha256(functions[it][0].encode()).digest()):
        closure = {start}
        for _ in range(sizes.stop):
            closure |= {callee for caller, callee in edges if caller in closure}
        if functions[start][2] and len(closure) in sizes and len(sample | closure) <= SAMPLE_SIZE:
            sample |= closure
    return sorted(functions[function_id][1] for function_id in sample)


def answer(project: Project, sample: list[str], entries: Json, is_required: Callable[[Json], bool]) -> None:
    """Answers all that `next` hands out. A function that needs no entry and has none keeps its record."""
    while assignments := project.focal("next", "--count", str(SAMPLE_SIZE), *sample)["assignments"]:
        unanswered = [it for it in assignments if it["name"] not in entries and is_required(it)]
        if unanswered:
            sys.exit("\n".join(it["prompt"] for it in unanswered))
        for assignment in assignments:
            entry = entries.get(assignment["name"])
            record = record_of(entry) if entry else {"confirms_previous": True}
            project.submit(record, "--ticket", assignment["ticket"])


def strengthened(first: Json, changes: Json) -> Json:
    """A change adds conditions, after it takes out those whose texts it lists under `drop`. An empty one confirms."""
    entries: Json = {}
    for name, change in changes.items():
        entries[name] = change and {"summary": first[name]["summary"]}
        for key in ("pre", "post") if change else ():
            kept = [it for it in first[name].get(key, []) if it[0] not in change.get("drop", [])]
            entries[name][key] = kept + change.get(key, [])
    return entries


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"


def reached_mutants(report: Json) -> dict[tuple[str, int, str], str]:
    """The outcome of each, by its function, line and change."""
    mutants = [(function["name"], mutant) for function in report["functions"] for mutant in function["mutants"]]
    reached = [(name, it) for name, it in mutants if it["outcome"] not in ("unreached", "invalid")]
    return {(name, it["line"], it["change"]): it["outcome"] for name, it in reached}


def print_scores(title: str, report: Json) -> None:
    listed = [it for function in report["functions"] for it in function["preconditions"] + function["postconditions"]]
    written = [it for it in listed if it["origin"] in ("model", "doc")]
    statuses = Counter(it["status"] for it in written if it["expr"])
    print(f"{title}: {len(report['functions'])} functions, {dict(statuses)}")
    print(f"  with an expr: {share(statuses.total(), len(written))}")
    print(f"  held, of those judged: {share(statuses['held'], statuses['held'] + statuses['violated'])}")
    mutants = report["mutants"]
    outcomes = Counter(it["outcome"] for function in report["functions"] for it in function["mutants"])
    print(f"  mutants caught: {share(mutants['caught'], mutants['reached'])}, {dict(outcomes)}")
    missed = [it for function in report["functions"] for it in function["mutants"] if it["outcome"] == "missed"]
    print(f"  missed, and not killed by the tests either: {sum(not it['killed'] for it in missed)}")
    print(f"  killed by the tests: {share(mutants['killed'], mutants['reached'])}")
    print_conditions(report)


def measure_records(project: Project) -> None:
    sample, first = draw_sample(project), project.load("records.toml")
    answer(project, sample, first, lambda _: True)
    shown = project.verify(*sample, "--mutants", str(MUTANTS), "--seed", str(SHOWN_SEED), "--strengthen")
    print_scores("as first written", shown)

    def has_feedback(assignment: Json) -> bool:
        return any(words in assignment["prompt"] for words in ("Running the code showed", "the code was broken"))

    answer(project, sample, strengthened(first, project.load("strengthened.toml")), has_feedback)
    unseen = project.verify(*sample, "--mutants", str(MUTANTS), "--seed", str(UNSEEN_SEED))
    print_scores("after one round, with another seed", unseen)
    # A short function has so few mutants that two seeds draw some of the same.
    known = reached_mutants(shown)
    new = [outcome for mutant, outcome in reached_mutants(unseen).items() if mutant not in known]
    print(f"  caught, of those that the first seed did not draw: {share(new.count('caught'), len(new))}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("focal", type=runner.executable, metavar="FOCAL", help="the focal binary")
    parser.add_argument("measure", choices=["slowdown", *CLOSURE_SIZES])
    parser.add_argument("--compilers", nargs="+", default=["gcc", "clang"], help="for slowdown (default: gcc clang)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.measure == "slowdown":
            return 0 if measure_slowdown(Project.create(options.focal, Path(folder, "lua")), options.compilers) else 1
        measure_records(Project.create(options.focal, Path(folder, options.measure)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
