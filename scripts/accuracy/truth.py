#!/usr/bin/env python3
"""Record what clang sees in a corpus as truth/NAME.json.gz: truth.py NAME...

Needs Debian's clang-19 and libclang1-19, and `pip install clang==19.1.7`.
"""

import gzip
import json
import os
import re
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from clang.cindex import Config, Cursor, Index, conf
from clang.cindex import CursorKind as Kind

import corpus

Config.set_library_file("libclang-19.so.1")
SPECIAL = {Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.CONVERSION_FUNCTION}
FUNCTIONS = {Kind.FUNCTION_DECL, Kind.CXX_METHOD, Kind.FUNCTION_TEMPLATE} | SPECIAL
SCOPES = {
    Kind.NAMESPACE,
    Kind.LINKAGE_SPEC,
    Kind.UNEXPOSED_DECL,
    Kind.FRIEND_DECL,
    Kind.CLASS_DECL,
    Kind.STRUCT_DECL,
    Kind.UNION_DECL,
    Kind.CLASS_TEMPLATE,
    Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
}
Key = tuple[str, int, str]  # file, line of the name, name


@dataclass
class Function:
    start: int
    end: int
    special: bool
    targets: set[Key | str] = field(default_factory=set)  # a key, or a USR defined in another unit
    resolved: set[str] = field(default_factory=set)  # names of everything clang saw called
    free: set[str] = field(default_factory=set)  # names that a tool may link or not, unscored


def short_name(cursor: Cursor) -> str:
    name: str = cursor.spelling
    return name if name.startswith("operator") else name.split("<")[0]


def pattern_of(cursor: Cursor) -> Cursor:
    """The template that an instantiation came from, or the cursor itself."""
    return conf.lib.clang_getSpecializedCursorTemplate(cursor) or cursor


@cache
def relative(root: Path, name: str) -> str | None:
    path = Path(os.path.normpath(root / name))
    return str(path.relative_to(root)) if path.is_relative_to(root) else None


class Recorder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.functions: dict[Key, Function] = {}
        self.by_usr: dict[str, set[Key]] = {}

    def key(self, cursor: Cursor) -> Key | None:
        place = cursor.location
        file = place.file and relative(self.root, place.file.name)
        return (file, place.line, short_name(cursor)) if file else None

    def scope(self, parent: Cursor) -> None:
        for cursor in parent.get_children():
            key = self.key(cursor)
            if key and cursor.kind in SCOPES:
                self.scope(cursor)
            elif key and cursor.kind in FUNCTIONS and cursor.is_definition() and key not in self.functions:
                self.definition(key, cursor)

    def definition(self, key: Key, cursor: Cursor) -> None:
        children = [child for child in cursor.get_children() if child.kind != Kind.PARM_DECL]
        if cursor.is_default_method() or not any(c.kind in (Kind.COMPOUND_STMT, Kind.CXX_TRY_STMT) for c in children):
            return
        special = cursor.kind in SPECIAL or bool(re.match(r"operator\b", key[2]))
        if cursor.kind == Kind.FUNCTION_TEMPLATE:
            special |= key[2] == cursor.semantic_parent.spelling
        # libclang gives no extent for a function that only an `auto` parameter makes a template.
        start, end = cursor.extent.start.line or key[1], cursor.extent.end.line or children[-1].extent.end.line
        function = self.functions[key] = Function(start, end, special)
        self.by_usr.setdefault(cursor.get_usr(), set()).add(key)
        mentioned = set()
        while children:
            node = children.pop()
            if node.kind in (Kind.CLASS_DECL, Kind.STRUCT_DECL):
                self.scope(node)
                continue
            children.extend(node.get_children())
            if node.kind == Kind.CXX_FOR_RANGE_STMT:
                function.free |= {"begin", "end"}
            elif node.kind == Kind.OVERLOADED_DECL_REF:
                function.free.add(node.spelling)
            elif node.kind == Kind.CALL_EXPR and node.referenced:
                self.call(function, node.referenced)
            elif node.kind in (Kind.DECL_REF_EXPR, Kind.MEMBER_REF_EXPR):
                mentioned.add(node.spelling)
        function.free |= mentioned - function.resolved

    def call(self, function: Function, callee: Cursor) -> None:
        if callee.kind == Kind.OVERLOADED_DECL_REF:
            return
        function.resolved.add(short_name(callee))
        if callee.kind not in FUNCTIONS:
            return
        if callee.is_default_method() or (callee.kind == Kind.CXX_METHOD and callee.is_virtual_method()):
            function.free.add(short_name(callee))
        definition = callee.get_definition() or pattern_of(callee).get_definition()
        if target := self.key(definition) if definition else callee.get_usr():
            function.targets.add(target)

    def report(self) -> list[corpus.TruthRow]:
        keys = sorted(self.functions)
        number = {key: at for at, key in enumerate(keys)}
        lines = cache(lambda file: (self.root / file).read_text(errors="replace").split("\n"))
        rows: list[corpus.TruthRow] = []
        for key in keys:
            function = self.functions[key]
            linked = [{t} if isinstance(t, tuple) else self.by_usr.get(t, set()) for t in function.targets]
            calls = {target for found in linked if len(found) == 1 for target in found if target in number}
            written = re.findall(r"(\w+)\s*[(<]", "\n".join(lines(key[0])[function.start - 1 : function.end]))
            free = function.free | (set(written) - function.resolved)
            free |= {target[2] for found in linked if len(found) > 1 for target in found}
            rows.append(
                {
                    "file": key[0],
                    "name": key[2],
                    "start": function.start,
                    "end": function.end,
                    "special": function.special,
                    "calls": sorted(number[target] for target in calls),
                    "free": sorted(free),
                    "resolved": sorted(function.resolved),
                }
            )
        return rows


def record(name: str) -> None:
    root = corpus.unpack(name)
    os.chdir(root)
    recorder, index = Recorder(root), Index.create()
    for unit in corpus.units(name):
        parsed = index.parse(
            unit, [*corpus.CORPORA[name]["flags"], "-w", "-resource-dir=/usr/lib/llvm-19/lib/clang/19"]
        )
        if errors := [str(found) for found in parsed.diagnostics if found.severity >= found.Error]:
            print(f"{name}: left out {unit}: {errors[0]}", file=sys.stderr)
        else:
            recorder.scope(parsed.cursor)
    rows = recorder.report()
    (corpus.SET / f"truth/{name}.json.gz").write_bytes(gzip.compress(json.dumps(rows).encode(), mtime=0))
    print(f"{name}: {len(rows)} functions, {sum(len(row['calls']) for row in rows)} edges")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        record(argument)
