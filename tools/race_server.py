#!/usr/bin/env python3
"""Time xssh beside its peers on a job shaped like a real server, on a fresh systemd lab host.

  race_server.py --xssh BINARY [--rtt MS] [--runs N] [--mitogen DIR] [TOOL...]
  race_server.py --write DIR      only write the job's files

The job of race.py is all files. This one has 233 states of the kinds that ask other programs: 30 packages,
12 systemd services, 20 users with groups and keys, 20 cron jobs, 3 git checkouts, a tree of 300
files and 12 guarded commands. Its SLS files ask the host 30 questions while they render, and its
templates import a map by a computed name, as formulas do. TOOL is any of xssh, salt-ssh, ansible, mitogen and pyinfra.

It prints the median converged run, in seconds and as a multiple of the floor (OpenSSH running `true`, in the same run),
and the programs that a converged run of xssh starts on the host, if strace is installed. A tool counts only if its converged
runs rewrite no file and restart no service, and if it then mends five things broken behind its back.
The last line is the same figures as JSON.
"""

import argparse
import collections
import functools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import harness
import race
import server_job

# salt-ssh cannot find a file whose name is computed.
JOB = {**server_job.SALT, **server_job.PEERS, "etc/master": "extra_filerefs: [salt://apps/map.jinja, salt://apps/Debian.yaml]\n"}


def programs(argv: list[str], root: Path) -> dict[str, int]:
    """Count the programs that one run starts below the host's sshd."""

    def children(pid: str) -> list[str]:
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    init = children(json.loads((root / "lab/state.json").read_text())["hosts"]["h0"]["pid"])[0]
    sshd = next(pid for pid in children(init) if Path(f"/proc/{pid}/comm").read_text() == "sshd\n")
    log = root / "strace.log"
    with subprocess.Popen(["strace", "-f", "-qq", "-z", "-e", "trace=execve", "-e", "signal=none", "-o", log, "-p", sshd]) as trace:
        try:
            while trace.poll() is None and "TracerPid:\t0\n" in Path(f"/proc/{sshd}/status").read_text():
                time.sleep(0.05)
            harness.timed(argv, {}, root)
        finally:
            trace.terminate()
    return dict(collections.Counter(os.path.basename(path) for path in re.findall(r'execve\("([^"]*)"', log.read_text())).most_common())


def measure(tool: str, root: Path, args: argparse.Namespace) -> dict[str, Any]:
    on_host = functools.partial(harness.on, root, "h0")
    with harness.lab_hosts(root, "h0:systemd", rtt=args.rtt):
        on_host(server_job.PREPARE)
        if tool in ("ansible", "mitogen"):
            on_host("apt-get update && apt-get install -y python3-apt")  # its apt module needs that
        argv, env = race.command(tool, root, ["h0"], args)
        first = harness.timed(argv, env, root)
        before = on_host(server_job.STAMP).splitlines()
        pairs = [(harness.timed(argv, env, root), harness.floor(root, ["h0"])) for _ in range(args.runs)]
        if changed := set(on_host(server_job.STAMP).splitlines()) ^ set(before):
            sys.exit(f"race_server: a converged run of {tool} changed {sorted(changed)[:3]}")
        started = programs(argv, root) if tool == "xssh" and shutil.which("strace") else {}
        on_host(server_job.BREAK)
        harness.timed(argv, env, root)
        if (found := on_host(server_job.PROBE)) != server_job.MENDED:
            sys.exit(f"race_server: {tool} did not mend the host:\n{found}")
    converged, lowest = (statistics.median(column) for column in zip(*pairs, strict=True))
    return {"first": round(first, 3), "converged": round(converged, 3), "floor": round(lowest, 3), "programs": started}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--xssh", type=os.path.abspath, default="xssh")
    parser.add_argument("--rtt", type=float, default=0)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--mitogen", type=os.path.abspath)
    parser.add_argument("--write", type=Path)
    parser.add_argument("tools", nargs="*", default=["xssh"])
    args = parser.parse_args()
    if args.write:
        return harness.write_site(args.write.resolve(), JOB)
    if unknown := set(args.tools) - {"xssh", "salt-ssh", "ansible", "mitogen", "pyinfra"}:
        parser.error(f"unknown tool {unknown.pop()}")
    if "mitogen" in args.tools and not args.mitogen:
        parser.error("mitogen needs --mitogen")
    results = {}
    for tool in args.tools:
        with harness.site(JOB) as root:
            r = results[tool] = measure(tool, root, args)
        print(f"{tool:9} first {r['first']:8.3f} s   converged {r['converged']:8.3f} s {r['converged'] / r['floor']:7.2f}x   "
              f"floor {r['floor']:.3f} s   programs started: {sum(r['programs'].values()) or 'not counted'}", flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
