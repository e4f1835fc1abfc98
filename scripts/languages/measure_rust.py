#!/usr/bin/env python3
"""Score focal's Rust call graph against the LLVM IR that rustc makes of a crate's library, with no optimization.

A direct call is one in the IR to a function of the crate whose name is written on the call's line. Recall is the share
of those that focal has. Precision is over the calls that focal resolves as direct or virtual and for which the IR has a
callee of that name on that line. It is the share where that callee is among focal's.
"""

import os
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scoring import HEADING, Call, Place, argument_parser, score

CRATES = [
    "regex-syntax@0.8.5",
    "toml_edit@0.22.22",
    "ignore@0.4.23",
    "clap_builder@4.5.20",
    "chrono@0.4.38",
    "serde_json@1.0.132",
    "pulldown-cmark@0.12.2",
    "h2@0.4.6",
    "syn@2.0.87",
    "csv@1.3.0",
    "url@2.5.2",
    "tungstenite@0.24.0",
]

# Keep every function, and inline none.
FLAGS = ["-Cdebuginfo=1", "-Clink-dead-code", "-Cno-prepopulate-passes", "-Ccodegen-units=1"]

METADATA = re.compile(r"!(\d+) = (?:distinct )?!DI(File|Subprogram|LexicalBlock|LexicalBlockFile|Location)\((.*)\)$")
FIELD = re.compile(r'(\w+): (?:"([^"]*)"|!?(\w+))')
DEFINITION = re.compile(r'define .*?@("[^"]+"|[\w.$]+)\(.* !dbg !(\d+)')
CALL = re.compile(r'\b(?:call|invoke) [^@]*@("[^"]+"|[\w.$]+)\(.*?(?:\n\s+to label .*?)?!dbg !(\d+)')


def unpack(crate: str, folder: Path) -> Path:
    subprocess.run(["cargo", "info", crate], cwd=folder, check=True, capture_output=True)
    cache = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry/cache"
    name = crate.replace("@", "-")
    with tarfile.open(next(cache.glob(f"*/{name}.crate"))) as archive:
        archive.extractall(folder, filter="data")
    return folder / name


def compile_to_ir(root: Path) -> str:
    output = root.with_name(f"{root.name}.ll")
    if not output.exists():
        command = ["cargo", "rustc", "--lib", "--target-dir", str(root.parent / "target"), "--", *FLAGS]
        subprocess.run([*command, f"--emit=llvm-ir={output}"], cwd=root, check=True, capture_output=True)
    return output.read_text(errors="replace")


def last_name(symbol: str) -> str:
    """Of a mangled symbol, in which each name follows its length."""
    plain = re.sub(r"17h[0-9a-f]{16}E$", "", symbol.strip('"'))
    ends = (plain[-length:] for length in range(1, len(plain)) if plain[:-length].endswith(str(length)))
    return next(ends, plain)


def calls_in(ir: str, root: Path) -> Iterator[Call]:
    nodes = {
        found[1]: {key: text or word for key, text, word in FIELD.findall(found[3])}
        for found in map(METADATA.match, ir.split("\n"))
        if found
    }

    def place(node: dict[str, str]) -> Place | None:
        file = nodes[node.get("file") or nodes[node["scope"]]["file"]]
        path = Path(file["directory"], file["filename"])
        line = int(node.get("line", 0))
        return (str(path.relative_to(root)), line) if line and path.is_relative_to(root) else None

    defined = {symbol: nodes[number] for symbol, number in DEFINITION.findall(ir)}
    for symbol, number in CALL.findall(ir):
        if not (site := place(nodes[number])):
            continue
        if callee := defined.get(symbol):
            name, at = callee["name"].split("<")[0], place(callee)
            # What `derive` or another crate's macro makes has no text of its own.
            text = (root / at[0]).read_text(errors="replace").split("\n")[at[1] - 1] if at else ""
            yield Call(site, at if re.search(rf"\bfn {re.escape(name)}\b", text) else None, name)
        else:
            yield Call(site, None, last_name(symbol))


def main() -> None:
    parser = argument_parser(__doc__, CRATES, "NAME@VERSION")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the crates and their IR here for another run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        folder = (args.keep or scratch).resolve()
        folder.mkdir(exist_ok=True)
        print(HEADING)
        for crate in args.packages:
            root = unpack(crate, folder)
            calls = calls_in(compile_to_ir(root), root)
            print(f"| {crate} | {score(args.focal, root, scratch / f'{crate}.db', calls, args.show)} |", flush=True)


if __name__ == "__main__":
    main()
