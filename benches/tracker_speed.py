#!/usr/bin/env python3
"""Time triage on real trackers, and print the rows of docs/history.md.

Usage: tracker_speed.py TRIAGE LONG_THREADS.jsonl.gz LARGE.jsonl.gz

`explain` is timed on issues of the first tracker, with its history. `replay` and `report` are timed on the second,
and on every tenth of its issues, as the median of three rounds.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from draw_comments import Json, read_lines

QUERIES = 200
ROUNDS = 3


class Tracker:
    def __init__(self, triage: str, folder: Path, threads: list[Json]) -> None:
        self.triage, self.folder = triage, folder
        folder.mkdir()
        (folder / "threads.jsonl").write_text("\n".join(map(json.dumps, threads)))
        self.seconds("index", "import", "threads.jsonl")

    def seconds(self, *arguments: str, text: str = "") -> float:
        command = [self.triage, *arguments, "--repo", "example/tracker", "--data-dir", "data"]
        start = time.perf_counter()
        result = subprocess.run(command, input=text.encode(), cwd=self.folder, stdout=subprocess.DEVNULL, check=False)
        if result.returncode > 1:
            sys.exit(f"triage {arguments[0]} failed")
        return time.perf_counter() - start


def main(triage: str, long_path: str, large_path: str) -> None:
    triage = str(Path(triage).resolve())
    with tempfile.TemporaryDirectory() as work:
        threads = read_lines(Path(long_path))
        tracker = Tracker(triage, Path(work) / "long", threads)
        reports = [f"{one['title']}\n\n{one['body'] or ''}" for one in random.Random(1).sample(threads, QUERIES)]
        cuts = statistics.quantiles([1000 * tracker.seconds("explain", text=report) for report in reports], n=20)
        print(f"| `explain` | {cuts[9]:.0f} ms; {cuts[18]:.0f} ms at the 95th percentile |", flush=True)

        threads = read_lines(Path(large_path))
        tenth = Tracker(triage, Path(work) / "tenth", threads[::10])
        whole = Tracker(triage, Path(work) / "whole", threads)
        for command in ("replay", "report"):
            rounds = [(tenth.seconds(command), whole.seconds(command)) for _ in range(ROUNDS)]
            short, long = map(statistics.median, zip(*rounds, strict=True))
            print(f"| `{command}` | {long:.1f} s, {long / short:.1f} times a tenth's {short:.1f} s |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
