#!/usr/bin/env python3
"""Score focal's Go call graph against that of `callgraph`, from golang.org/x/tools. Needs it and `go` on the PATH.

Each package must be where `go list` finds it. A direct call is a static one to a function of the package or its
subpackages whose name is written on the call's line. Recall is the share of those that focal has. Precision is over the
calls that focal resolves as direct or virtual and for which class hierarchy analysis has a callee of that name on that
line. It is the share where such a callee is among focal's. A call of an interface's method is left out if all its
implementations are outside the package.

On Debian, install golang-golang-x-tools and each package's golang-*-dev, and set GO111MODULE=off and
GOPATH=/usr/share/gocode.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scoring import HEADING, Call, Place, argument_parser, score

PACKAGES = [
    "github.com/spf13/cobra",
    "github.com/yuin/goldmark",
    "gopkg.in/yaml.v3",
    "go.etcd.io/bbolt",
    "github.com/gin-gonic/gin",
    "github.com/hashicorp/raft",
    "go.uber.org/zap",
]

FORMAT = "{{.Filename}}\t{{.Line}}\t{{.Dynamic}}\t{{.Callee.Name}}\t{{.Callee.Prog.Fset.Position .Callee.Pos}}"


def calls_in(package: str, root: Path) -> Iterator[Call]:
    def place(file: str, line: str) -> Place | None:
        path = Path(file).resolve()
        return (str(path.relative_to(root)), int(line)) if file and path.is_relative_to(root) else None

    output = subprocess.check_output(["callgraph", "-algo=cha", "-format", FORMAT, f"{package}/..."], text=True)
    for row in output.splitlines():
        file, line, kind, name, position = row.split("\t")
        if site := place(file, line):
            callee = place(*position.split(":")[:2]) if ":" in position else None
            yield Call(site, callee, name.split("[")[0], kind == "dynamic")


def main() -> None:
    args = argument_parser(__doc__, PACKAGES, "IMPORT_PATH").parse_args()
    print(HEADING)
    for package in args.packages:
        root = Path(subprocess.check_output(["go", "list", "-f", "{{.Dir}}", package], text=True).strip()).resolve()
        with tempfile.TemporaryDirectory() as name:
            # A package that was installed without its go.mod needs one to say what its own imports are.
            copy = shutil.copytree(root, Path(name, "package"))
            if not (copy / "go.mod").exists():
                (copy / "go.mod").write_text(f"module {package}\n")
            cells = score(args.focal, copy, Path(name, "focal.db"), calls_in(package, root), args.show)
        print(f"| {package} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
