"""Runs zt and its peers on the same files, checks that they agree, and prints time, memory and ratio."""

from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path

from peers import chart, data, growth, report
from peers.measure import compare
from peers.rows import ROWS


def main() -> int:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"the start of any of: {' '.join(ROWS)}")
    parser.add_argument("--scale", type=int, default=1, help="multiply the size of the data")
    parser.add_argument("--turns", type=int, default=5, help="how often each contender is timed (default 5)")
    parser.add_argument("--ours-only", action="store_true", help="leave the peers out")
    parser.add_argument("--growth", action="store_true", help="compare zt at that scale with zt at scale 1")
    parser.add_argument("--discard", action="store_true", help="delete the data after each row")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the rows that have a target")
    args = parser.parse_args()
    names = [name for name in ROWS if not args.rows or name.startswith(tuple(args.rows))]
    if not names:
        parser.error("there is no such row")

    print(report.environment(), growth.HEADER if args.growth else report.HEADER, sep="\n\n", flush=True)
    outcomes = []
    for name in names:
        if args.growth:
            print(growth.line(name, args.scale), flush=True)
        else:
            outcomes.append(compare(name, args.scale, args.turns, args.ours_only))
            print(report.line(outcomes[-1]), flush=True)
        if args.discard:
            shutil.rmtree(data.folder(args.scale))
    print(report.misses(outcomes))
    if args.chart:
        (data.ROOT / args.chart).write_text(chart.draw(outcomes))
    return int(any(outcome.problems for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
