#!/usr/bin/env python3
"""Measure what a reader is given: the sizes of briefs, and MCP's replies against the command line's text.

Ten functions of five lines or more are drawn from each corpus, outside its tests, with a fixed seed. None has a record.
Exits with 1 if a figure is over its target.
"""

import argparse
import asyncio
import json
import random
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from bench_scheduler import ACCURACY, output_of, print_row

CORPORA = ["msquic", "lua", "sqlite", "leveldb", "imgui"]
FUNCTIONS_EACH = 10
MEDIAN_BYTES, MOST_BYTES, MOST_RATIO = 10_000, 24_000, 1.3
FUNCTIONS = """SELECT file || ':' || line_start, name FROM symbols
    WHERE type IN ('function', 'method') AND line_end - line_start >= 4 AND file NOT LIKE '%test%'
    AND extra_json ->> 'inactive' IS NULL ORDER BY file, line_start"""


async def compare(command: list[str], place: str, name: str, sizes: dict[str, list[tuple[int, int, int]]]) -> None:
    """Adds the bytes of the command's text, of the tool's first page, and of that as JSON."""
    query = "SELECT name, file FROM symbols LIMIT 50"
    questions: list[tuple[str, dict[str, object], list[str]]] = [
        ("find_symbols", {"pattern": f"{name[:6]}*", "limit": 20}, ["list", f"{name[:6]}*", "--limit", "20"]),
        ("search", {"query": name}, ["search", name]),
        ("sql", {"query": query}, ["sql", query]),
        ("build", {"functions": [place]}, ["build", place]),
    ]
    for tool in ("brief", "callers", "callees", "show"):
        questions.append((tool, {"function": place}, [tool, place]))
    async with Client(StdioServerParameters(command=command[0], args=[*command[1:], "mcp"])) as client:
        for tool, arguments, words in questions:
            text = output_of(*command, *words)
            replies = []
            for is_json in (False, True):
                result = await client.call_tool(tool, arguments | {"json": is_json})
                [content] = result.content
                assert isinstance(content, TextContent) and not result.is_error, content
                replies.append(len(content.text.encode()))
            sizes[tool].append((len(text.encode()), replies[0], replies[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("focal", metavar="FOCAL", help="the focal binary")
    parser.add_argument("--corpus", choices=CORPORA, nargs="+", default=CORPORA)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    briefs: list[int] = []
    replies: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    print_row(["corpus", "median brief, bytes", "largest"])
    for corpus in args.corpus:
        project = output_of(sys.executable, str(ACCURACY / "corpus.py"), corpus)
        with tempfile.TemporaryDirectory() as scratch:
            command = [args.focal, "--project", project, "--db", str(Path(scratch, "focal.db"))]
            output_of(*command, "index", "--compile-commands", f"{project}.compile_commands.json")
            functions = json.loads(output_of(*command, "sql", FUNCTIONS, "--json", "--limit", "0"))["rows"]
            drawn = random.Random(args.seed).sample(functions, FUNCTIONS_EACH)
            sizes = [len(output_of(*command, "brief", place).encode()) for place, _ in drawn]
            print_row([corpus, statistics.median(sizes), max(sizes)])
            briefs += sizes
            asyncio.run(compare(command, drawn[0][0], drawn[0][1], replies))
    print_row(["all", statistics.median(briefs), max(briefs)])
    print_row(["tool", "largest ratio to the command's text", "the same as JSON"])
    ratios = {tool: [max(it[form] / it[0] for it in rows) for form in (1, 2)] for tool, rows in replies.items()}
    for tool, (as_text, as_json) in ratios.items():
        print_row([tool, f"{as_text:.2f}", f"{as_json:.1f}"])
    is_lean = all(as_text <= MOST_RATIO for as_text, _ in ratios.values())
    sys.exit(0 if is_lean and statistics.median(briefs) <= MEDIAN_BYTES and max(briefs) <= MOST_BYTES else 1)


if __name__ == "__main__":
    main()
