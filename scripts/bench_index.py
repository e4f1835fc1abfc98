#!/usr/bin/env python3
"""Time focal against the yardstick: one bare tree-sitter parse of the same files, measured in the same run.

With no --tree it takes the seven corpora. Each tree is worked on in a temporary copy.
`cargo build --release --bins --examples` makes target/release/focal and target/release/examples/yardstick.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "accuracy"))
import corpus

CORPUS_FOCALS = {
    "lua": "luaL_loadbufferx",
    "zlib": "deflate",
    "msquic": "QuicRangeAddRange",
    "sqlite": "sqlite3_exec",
    "leveldb": "DBImpl::Get",
    "imgui": "ImGui::NewFrame",
    "abseil": "absl::ParseDuration",
}
# focal reads a file again if its time is within a tick of the clock.
SETTLE_SECONDS = 0.2


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: int
    stdout: str


def run(command: list[str], folder: Path, stdin: str = "") -> Run:
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as out:
        given.write(stdin)
        given.seek(0)
        start = time.perf_counter()
        environment = os.environ | {"DO_NOT_TRACK": "1"}
        child = subprocess.Popen(
            command, cwd=folder, stdin=given, stdout=out, stderr=subprocess.DEVNULL, env=environment
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            sys.exit(f"error: `{' '.join(command)}` exited with {child.returncode}; run it in the tree to see why")
        out.seek(0)
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024, out.read())


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def edit(path: Path, line: int) -> None:
    """Adds a statement at the top of the function that starts at `line`, in a new file, since the old is a link."""
    lines = path.read_bytes().split(b"\n")
    at = next(at for at in range(line - 1, len(lines)) if b"{" in lines[at])
    lines[at] = lines[at].replace(b"{", b"{\n    (void)0;", 1)
    path.unlink()
    path.write_bytes(b"\n".join(lines))
    time.sleep(SETTLE_SECONDS)


def measure(args: argparse.Namespace, source: Path, function: str, scratch: Path) -> None:
    tree = scratch / "tree"
    shutil.copytree(source, tree, symlinks=True, copy_function=link_or_copy, ignore=shutil.ignore_patterns(".focal"))
    time.sleep(SETTLE_SECONDS)
    flags = ["--compile-commands", str(args.flags.resolve())] if args.flags else []
    build = ["build", function, *(["--depth", str(args.depth)] if args.depth else []), *flags]
    rows: list[tuple[str, Run]] = []

    def focal(db: str, *arguments: str) -> Run:
        return run([str(args.focal.resolve()), *arguments, "--project", ".", "--db", str(scratch / db), "--json"], tree)

    def best(step: Callable[[int], Run]) -> Run:
        return min((step(attempt) for attempt in range(args.repeat)), key=lambda result: result.seconds)

    rows.append(("index, no database", best(lambda attempt: focal(f"index{attempt}.db", "index", *flags))))
    with closing(sqlite3.connect(scratch / "index0.db")) as db:
        query = "SELECT language, file FROM file_manifest WHERE status != 'skipped' AND language IN ('c', 'cpp')"
        files = db.execute(query).fetchall()
    listing = "".join(f"{language} {file}\n" for language, file in files)
    yardstick = best(lambda _: run([str(args.yardstick.resolve())], tree, listing))
    rows.append(("index, repeated", best(lambda _: focal("index0.db", "index"))))
    cold = best(lambda attempt: focal(f"build{attempt}.db", *build))
    rows.append(("build, no database", cold))
    rows.append(("build, repeated", best(lambda _: focal("build0.db", *build))))
    closure = json.loads(cold.stdout)
    edit(tree / closure["focals"][0]["file"], closure["focals"][0]["start_line"])
    rows.append(("build, after editing the focal", focal("build0.db", *build)))
    rows.append(("index, after the same edit", focal("index0.db", "index")))
    if args.codegraph:
        rows.append(("codegraph", run([str(args.codegraph.resolve()), "init", "--index"], tree)))

    health = json.loads(focal("index0.db", "doctor").stdout)
    counts = {kind: health[f"calls_{kind}"] for kind in ("resolved", "external", "unresolved")}
    shares = ", ".join(f"{count / max(1, sum(counts.values())):.1%} {kind}" for kind, count in counts.items())
    print(f"\n{source.name}: {len(files)} files, {int(yardstick.stdout) / 1e6:.1f} MB; calls {shares}")
    print(f"`focal {' '.join(build)}`: {len(closure['functions'])} functions\n")
    print("| step | seconds | yardsticks | CPU seconds | CPU yardsticks | peak MB |", "|---|" + "---:|" * 5, sep="\n")
    for step, result in [("yardstick", yardstick), *rows]:
        wall = f"{result.seconds:.3f} | {result.seconds / yardstick.seconds:.3f}"
        cpu = f"{result.cpu_seconds:.3f} | {result.cpu_seconds / yardstick.cpu_seconds:.3f}"
        print(f"| {step} | {wall} | {cpu} | {result.megabytes} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("focal", type=Path)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--tree", nargs=2, metavar=("FOLDER", "FUNC"), help="a project, and a function to build in it")
    parser.add_argument("--depth", type=int, help="of that closure")
    parser.add_argument("--flags", type=Path, metavar="FILE", help="a compile_commands.json or compile_flags.txt")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="take the best of N runs (default: 3)")
    parser.add_argument("--codegraph", type=Path, metavar="PROGRAM", help="time npm's @colbymchenry/codegraph too")
    args = parser.parse_args()
    trees = [args.tree] if args.tree else [(corpus.unpack(name), focal) for name, focal in CORPUS_FOCALS.items()]
    for source, function in trees:
        with tempfile.TemporaryDirectory() as scratch:
            measure(args, Path(source).resolve(), function, Path(scratch))


if __name__ == "__main__":
    main()
