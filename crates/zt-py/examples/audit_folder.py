"""Verifies every file under a folder, prints the bad ones, and counts the good ones by format.

python audit_folder.py FOLDER
"""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import zt


def check(path: Path) -> zt.Report | zt.Error:
    try:
        return zt.verify(path, threads=1)
    except zt.Error as error:
        return error


def main(folder: Path) -> int:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    counts: Counter[str] = Counter()
    # zt releases the GIL, so threads run in parallel.
    with ThreadPoolExecutor() as pool:
        for outcome in pool.map(check, paths):
            if isinstance(outcome, zt.Report):
                counts[outcome.format] += 1
            elif outcome.kind == "unknown_format":
                counts["other"] += 1
            else:
                counts["bad"] += 1
                print(outcome, file=sys.stderr)
    for label, count in sorted(counts.items()):
        print(f"{count:8} {label}")
    return 1 if counts["bad"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
