#!/usr/bin/env python3
"""Compare the text of all messages that summarize a closure with that closure's source and comments.

The model is a mock whose summaries have 40 words. Exits with 1 if a ratio is over its target.
"""

import argparse
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import mock_model
from bench_scheduler import ACCURACY, output_of, print_row

TARGETS = {"msquic": ("QuicSendFlush", 5), "sqlite": ("sqlite3_exec", 4), "lua": ("luaV_execute", 7)}
COLUMNS = ["focal", "functions", "requests", "source, KB", "messages, KB", "ratio", "target"]


def measure(focal: str, corpus: str) -> bool:
    function, target = TARGETS[corpus]
    project = output_of(sys.executable, str(ACCURACY / "corpus.py"), corpus)
    with tempfile.TemporaryDirectory() as scratch, mock_model.serve(0.001) as server:
        database = Path(scratch, "focal.db")
        common = ["--project", project, "--db", str(database), "--json"]
        output_of(focal, "build", function, *common, "--compile-commands", f"{project}.compile_commands.json")
        model = ["--llm", "openai", "--model", "mock", "--base-url", server.url, "--context-tokens", "128000"]
        report = json.loads(output_of(focal, "summarize", *common, *model))
        with closing(sqlite3.connect(database)) as db:
            [source] = db.execute("SELECT sum(length(source) + length(comment)) FROM function_sources").fetchone()
    sent = sum(exchange.characters for exchange in server.exchanges)
    counts = [report["total_functions"], report["requests"], source // 1000, sent // 1000]
    print_row([function, *counts, f"{sent / source:.2f}", target])
    return bool(sent <= target * source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("focal", metavar="FOCAL", help="the focal binary")
    parser.add_argument("--corpus", choices=TARGETS, nargs="+", default=list(TARGETS))
    args = parser.parse_args()
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    met = [measure(args.focal, corpus) for corpus in args.corpus]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
