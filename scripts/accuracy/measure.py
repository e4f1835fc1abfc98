#!/usr/bin/env python3
"""Index each corpus with and without its compile commands, and print the scores as a Markdown table.

score.py defines the figures. Progress and the faults that --show lists go to stderr.
"""

import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import score
from runner import FocalError, Runner, argument_parser

FIGURES = ["definitions", "precision", "recall", "special", "special recall"]


def measure(runner: Runner, show: int) -> dict[str, float]:
    print(f"indexing {runner.corpus_name} ({runner.mode})", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        db = Path(scratch, "index.db")
        runner.run(db, "index")
        return score.score(runner.corpus_name, *score.read(db), show=show)


def table_row(runner: Runner, figures: dict[str, float]) -> str:
    # Two decimals, so that a figure just short of a target such as 99.5% is not rounded up to it.
    cells = [f"{figures[name]:.2%}" if name in figures else "-" for name in FIGURES]
    return f"| {runner.corpus_name} | {runner.mode} | {' | '.join(cells)} |"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--show", type=int, default=0, metavar="N", help="list up to N faults of each kind")
    args = parser.parse_intermixed_args()
    runners = [Runner(args.focal, name, true_flags) for name in args.corpora for true_flags in (False, True)]
    try:
        rows = [table_row(runner, measure(runner, args.show)) for runner in runners]
    except FocalError as error:
        sys.exit(f"error: {error}")
    print(f"| corpus | mode | {' | '.join(FIGURES)} |", "|---|---|" + "---:|" * len(FIGURES), *rows, sep="\n")


if __name__ == "__main__":
    main()
