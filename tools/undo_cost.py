#!/usr/bin/env python3
"""Measure what --undoable adds to the first run of race.py's job.

  undo_cost.py [--xssh BINARY] [--pairs N]

Each pair is two fresh lab hosts, of which one gets --undoable; they take turns to go first. It prints the
median of each, and the median of the pairs' ratios, which is to be at most 1.15. A run counts only if it
leaves the expected files and, with --undoable, if state.rollback then takes them away again.
"""

import argparse
import os
import statistics
import sys
from pathlib import Path

import harness
import race

TARGET = 1.15


def first_run(xssh: str, root: Path, host: str, undoable: bool) -> float:
    race.prepare(root, host)
    harness.on(root, host, "sync")
    argv = [xssh, "-c", "etc", host]
    seconds = harness.timed([*argv, "state.highstate", *(["--undoable"] if undoable else [])], {}, root)
    race.verify(root, host, "xssh")
    if undoable:
        harness.timed([*argv, "state.rollback"], {}, root)
        if harness.on(root, host, "cat /etc/services.lab; find /srv ! -type d ! -name ready") != "# ports\n":
            sys.exit(f"undo_cost: the rollback left files on {host}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--xssh", type=os.path.abspath, default="xssh")
    parser.add_argument("--pairs", type=int, default=15)
    args = parser.parse_args()
    hosts = [f"h{i}" for i in range(2 * args.pairs)]
    times: dict[bool, list[float]] = {False: [], True: []}
    with harness.site(race.JOB) as root, harness.lab_hosts(root, "warm-up", *hosts):
        first_run(args.xssh, root, "warm-up", False)
        for i, host in enumerate(hosts):
            undoable = i % 4 in (1, 2)
            times[undoable].append(first_run(args.xssh, root, host, undoable))
    ratio = statistics.median(saved / plain for plain, saved in zip(times[False], times[True], strict=True))
    print(f"first run {statistics.median(times[False]):.3f} s, with --undoable {statistics.median(times[True]):.3f} s: "
          f"{ratio:.2f}x, which is {'within' if ratio <= TARGET else 'OVER'} {TARGET}x")


if __name__ == "__main__":
    main()
