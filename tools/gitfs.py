#!/usr/bin/env python3
"""Measure what it costs to serve the job of race.py from git.

  gitfs.py --xssh BINARY [--runs N] [local | far]...

  local  states and pillar from an unchanged repository on this machine, beside the same from folders
  far    20 unchanged remotes 50 ms away, beside one, over git's own protocol and over HTTP

Each pair takes turns on one converged lab host, and the figures are medians. A side counts only if it
leaves the expected files and follows a new commit in each remote. Needs root on Debian, as lab.py does.
"""

import argparse
import contextlib
import os
import signal
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import harness
import lab
import race

REMOTES, RTT = 20, 50


def commit(repository: Path, files: dict[str, str]) -> None:
    harness.write_files(repository, files)
    harness.commit(repository, ".")


def configure(root: Path, name: str, settings: str) -> str:
    """Write a config folder that has race.py's settings, less those that the given ones replace."""
    keys = [line.split(":")[0] for line in settings.splitlines()]
    kept = [line for line in (root / "etc/master").read_text().splitlines(True) if line.split(":")[0] not in keys]
    harness.write_files(root, {f"{name}/master": "".join(kept) + settings})
    return name


def compare(program: str, root: Path, runs: int, configs: list[str]) -> list[float]:
    def apply(config: str) -> float:
        return harness.timed([program, "-c", config, "*", "state.highstate"], {}, root)

    for config in configs:
        race.prepare(root, "h0")
        apply(config)
        race.verify(root, "h0", config)
    rounds = [[apply(config) for config in configs] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def check_follows(program: str, root: Path, config: str, repositories: list[Path]) -> None:
    names = [f"{config}-{repository.name}" for repository in repositories]
    for name, repository in zip(names, repositories, strict=True):
        commit(repository, {f"salt/{name}.sls": ""})
    listed = subprocess.run([program, "-c", config, "*", "cp.list_states"], cwd=root, capture_output=True, text=True).stdout.split()
    if not set(names) <= set(listed):
        sys.exit(f"gitfs: {config} did not follow a new commit")


def local(program: str, root: Path, runs: int) -> None:
    url = f"file://{root}/git/0"
    config = configure(root, "from-git", f"fileserver_backend: [gitfs]\ngitfs_root: salt\ngitfs_remotes: ['{url}']\n"
                       f"pillar_roots: {{}}\ngit_pillar_root: pillar\next_pillar: [git: ['master {url}']]\n")
    folders, git = compare(program, root, runs, ["etc", config])
    check_follows(program, root, config, [root / "git/0"])
    print(f"local    folders {folders:.3f} s   git {git:.3f} s   {git / folders:.2f}x", flush=True)


@contextlib.contextmanager
def listening(argv: list[str], port: int) -> Iterator[None]:
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def far(program: str, root: Path, runs: int) -> None:
    served = root / "git"
    repositories = [served / str(i) for i in range(REMOTES)]
    for repository in repositories[1:]:
        commit(repository, {f"salt/formula{repository.name}/part{i}.sls": race.PLAIN for i in range(20)})
    lab.write(served / "cgi-bin/git", f"#!/bin/sh\nGIT_PROJECT_ROOT={served} GIT_HTTP_EXPORT_ALL=1 exec git http-backend\n", 0o755)
    for scheme, prefix in (("git", ""), ("http", "/cgi-bin/git")):
        port, delayed = lab.free_ports(2)
        server = {
            "git": ["git", "daemon", "--export-all", f"--base-path={served}", "--listen=127.0.0.1", f"--port={port}"],
            "http": ["busybox", "httpd", "-f", "-p", f"127.0.0.1:{port}", "-h", str(served)],
        }[scheme]
        urls = [f"{scheme}://127.0.0.1:{delayed}{prefix}/{repository.name}" for repository in repositories]
        configs = [configure(root, f"{scheme}-{n}", f"fileserver_backend: [gitfs]\ngitfs_root: salt\ngitfs_remotes: {urls[:n]}\n") for n in (1, REMOTES)]
        with listening(server, port), listening([harness.LAB, "proxy", str(RTT), f"{delayed}:{port}"], delayed):
            one, many = compare(program, root, runs, configs)
            check_follows(program, root, configs[1], repositories)
        print(f"far {scheme:4} 1 remote {one:.3f} s   {REMOTES} remotes {many:.3f} s   {many / one:.2f}x", flush=True)


def main() -> None:
    measures = {"local": local, "far": far}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--xssh", type=os.path.abspath, required=True)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("measures", nargs="*", default=list(measures))
    args = parser.parse_args()
    if unknown := set(args.measures) - set(measures):
        parser.error(f"unknown measure {unknown.pop()}")
    with harness.site(race.JOB) as root:
        commit(root / "git/0", {name: text for name, text in race.JOB.items() if name.startswith(("salt/", "pillar/"))})
        with harness.lab_hosts(root, "h0"):
            for name in args.measures:
                measures[name](args.xssh, root, args.runs)


if __name__ == "__main__":
    main()
