#!/usr/bin/env python3
"""Measure how xssh grows with hosts, states and file size.

  scale.py --xssh BINARY [--tree DIR] [offline | diff | live | procs | file | states | tree]...

  offline  state.check of 1,000 and 10,000 hosts, each with its own pillar
  diff     state.diff of those 1,000 hosts beside their state.check, after a small edit and after one to 40 files of each
  live     a highstate on 1,000 targets that share four test hosts
  procs    256 targets 50 ms away, each busy for 2 s, with several values of --max-procs
  file     a managed file of 1 GiB, sent and then unchanged
  states   1,000 and 10,000 converged states on one host
  tree     DIR's salt/ and pillar/, converged on a systemd host, beside salt-ssh from PATH

DIR/master adds settings. DIR/prepare, if there is one, is run first; its arguments are a command that runs
a script on the host. Run a tree that is not your own under `unshare -n`, with `lo` up.

Each checks its own result. Memory is the peak resident size. Needs GNU time, and root on Debian as lab.py does.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import race


@dataclass
class Run:
    seconds: float
    mebibytes: float
    results: dict[str, Any]


def run(program: str, root: Path, *args: str, want: int = 0) -> Run:
    # GNU time is the parent, since Linux counts a parent's peak memory as its child's, and ours is large.
    argv = ["time", "--format=%M", "--output=peak", program, "-c", "etc", "--out=json", *args]
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        status = subprocess.run(argv, cwd=root, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr).returncode
        seconds = time.perf_counter() - start
        stdout.seek(0)
        stderr.seek(0)
        text = stdout.read().decode()
        if status != want:
            sys.exit(f"{text[-1500:]}{stderr.read().decode()[-1500:]}\nscale: {program} failed")
    results: dict[str, Any] = {}
    decoder, at = json.JSONDecoder(), text.find("{")
    while at >= 0:  # one document a host
        document, end = decoder.raw_decode(text, at)
        results |= {host: summary(value) for host, value in document.items()}
        at = text.find("{", end)
    return Run(seconds, int((root / "peak").read_text().split()[-1]) / 1024, results)


def summary(value: Any) -> Any:
    """Reduce a state return to its size and the number that changed."""
    if not isinstance(value, dict) or not any("_|-" in key for key in value):
        return value
    return {"states": len(value), "changed": sum(bool(state["changes"]) for state in value.values())}


def median_run(times: int, program: str, root: Path, *args: str) -> Run:
    return sorted((run(program, root, *args) for _ in range(times)), key=lambda r: r.seconds)[times // 2]


def demand(condition: bool, what: str) -> None:
    if not condition:
        sys.exit(f"scale: {what}")


@contextlib.contextmanager
def many_targets(root: Path, count: int, rtt: float = 0) -> Iterator[list[str]]:
    """Fill the roster with targets that share four hosts, and yield those."""
    hosts = [f"h{n}" for n in range(4)]
    with harness.lab_hosts(root, *hosts, rtt=rtt):
        ports = re.findall(r"port: (\d+)", (root / "lab/roster").read_text())
        login = f"host: 127.0.0.1, priv: {root}/lab/id, ssh_options: [UserKnownHostsFile={root}/lab/known_hosts]"
        harness.write_files(root, {"lab/roster": "".join(f"t{n}: {{port: {ports[n % 4]}, {login}}}\n" for n in range(count))})
        yield hosts


def write_offline_fleet(root: Path, count: int) -> None:
    own_pillar = "apps:\n{% for app in range(10) %}\n  app{{ app }}: {port: {{ grains.n * 10 + app }}, env: {HOST: {{ grains.id }}}}\n{% endfor %}"
    harness.write_files(root, {"pillar/own.sls": own_pillar, "pillar/top.sls": "base: {'*': [apps, own]}"})
    harness.write_files(root, {"lab/roster": "".join(f"h{n}: {{host: 127.0.0.1, grains: {{n: {n}}}}}\n" for n in range(count))})


def offline(root: Path, args: argparse.Namespace) -> str:
    runs = []
    for count in (1_000, 10_000):
        write_offline_fleet(root, count)
        runs.append(run(args.xssh, root, "--offline", "*", "state.check"))
        demand(list(runs[-1].results.values()) == [{"states": 100}] * count, "some host did not compile")
    small, large = runs
    return f"1,000 hosts {small.seconds:.2f} s, 10,000 {large.seconds:.2f} s ({large.seconds / small.seconds:.1f}x), {large.mebibytes:.0f} MiB"


def diff(root: Path, args: argparse.Namespace) -> str:
    write_offline_fleet(root, 1_000)
    harness.commit(root, "etc", "lab", "pillar", "salt")
    edits = {
        "one state": ({"salt/apps.sls": race.SLS.replace("touch /srv", "touch {{ '-m ' if app == 'app0' }}/srv")}, 1),
        "40 files": ({"salt/apps.sls": race.SLS, "salt/app.conf.j2": race.TEMPLATE.replace("port =", "listen =")}, 40),
    }
    parts = []
    for label, (files, changed) in edits.items():
        harness.write_files(root, files)
        pairs = []
        for _ in range(3):
            checked = run(args.xssh, root, "--offline", "*", "state.check")
            compared = run(args.xssh, root, "--offline", "*", "state.diff", "HEAD", want=10)
            demand([len(host["changed"]) for host in compared.results.values()] == [changed] * 1_000, "some change was not found")
            pairs.append((compared.seconds / checked.seconds, checked.seconds, compared.seconds))
        ratio, check_seconds, diff_seconds = sorted(pairs)[1]
        parts.append(f"{label}: check {check_seconds:.2f} s, diff {diff_seconds:.2f} s ({ratio:.2f}x)")
    return "; ".join(parts)


def live(root: Path, args: argparse.Namespace) -> str:
    own_folder = race.SLS.replace("/srv/", "/srv/{{ grains.id }}-").replace("/etc/services.lab", "/srv/{{ grains.id }}-{{ app }}/plain1")
    harness.write_files(root, {"salt/apps.sls": own_folder})
    with many_targets(root, 1_000) as hosts:
        done = run(args.xssh, root, "*", "state.highstate", "concurrent=True")
        ready = sum(int(harness.on(root, host, "ls /srv/*/ready | wc -l")) for host in hosts)
    demand(len(done.results) == 1_000 and ready == 10_000, "some target was lost")
    return f"1,000 targets of 100 states {done.seconds:.1f} s, none lost, {done.mebibytes:.0f} MiB"


def procs(root: Path, args: argparse.Namespace) -> str:
    runs: dict[int, list[Run]] = {limit: [] for limit in (25, 64, 128, 256)}
    with many_targets(root, 256, rtt=50):
        run(args.xssh, root, "t[0-3]", "test.ping")  # uploads the runners
        for _ in range(3):
            for limit, done in runs.items():
                done.append(run(args.xssh, root, f"--max-procs={limit}", "*", "test.sleep", "2"))
                demand(list(done[-1].results.values()) == [True] * 256, "some target was lost")
    medians = {limit: sorted(done, key=lambda r: r.seconds)[1] for limit, done in runs.items()}
    return "; ".join(f"{limit} at once {median.seconds:.1f} s, {median.mebibytes:.0f} MiB" for limit, median in medians.items())


def file(root: Path, args: argparse.Namespace) -> str:
    peak = "peak:\n  cmd.run:\n    - name: awk '/VmHWM/ {print $2}' /proc/$PPID/status > /tmp/peak\n"
    harness.write_files(root, {"salt/big.sls": "/srv/big:\n  file.managed:\n    - source: salt://big\n" + peak})
    with open(root / "salt/big", "wb") as big:
        for _ in range(1024):
            big.write(os.urandom(1 << 20))
    parts = []
    with harness.lab_hosts(root, "h0"):
        for label, changed in (("sent", 2), ("unchanged", 1)):
            before = loopback_bytes()
            done = run(args.xssh, root, "h0", "state.apply", "big")
            moved = (loopback_bytes() - before) / (1 << 20)
            demand(done.results["h0"]["changed"] == changed, f"the file was not {label}")
            host_peak = int(harness.on(root, "h0", "cat /tmp/peak")) / 1024
            parts.append(f"{label} {done.seconds:.1f} s, {moved:.1f} MiB moved, controller {done.mebibytes:.0f} MiB, host {host_peak:.0f} MiB")
        subprocess.run(["cmp", root / "salt/big", root / "lab/hosts/h0/upper/srv/big"], check=True)
    return "; ".join(parts)


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def states(root: Path, args: argparse.Namespace) -> str:
    seconds = []
    with harness.lab_hosts(root, "h0"):
        harness.on(root, "h0", "touch /etc/services.lab")
        for count in (1_000, 10_000):
            apps = {f"app{n}": race.APPS["app0"] for n in range(count // 10)}
            own_line = race.SLS.replace("/etc/services.lab", "/srv/{{ app }}/ready").replace("- backup: false", "- backup: false\n    - order: last")
            harness.write_files(root, {"pillar/apps.sls": json.dumps({"apps": apps}), "salt/apps.sls": own_line})
            run(args.xssh, root, "h0", "state.highstate")
            done = median_run(3, args.xssh, root, "h0", "state.highstate")
            demand(done.results["h0"] == {"states": count, "changed": 0}, "the host did not converge")
            seconds.append(done.seconds)
    return f"1,000 states {seconds[0]:.2f} s, 10,000 {seconds[1]:.2f} s ({seconds[1] / seconds[0]:.1f}x)"


def tree(root: Path, args: argparse.Namespace) -> str:
    demand(args.tree is not None, "tree needs --tree")
    master = (root / "etc/master").read_text().replace(f"{root}/salt", f"{args.tree}/salt").replace(f"{root}/pillar", f"{args.tree}/pillar")
    harness.write_files(root, {"etc/master": master + "".join(path.read_text() for path in args.tree.glob("master"))})
    with harness.lab_hosts(root, "h0:systemd"):
        if (args.tree / "prepare").exists():
            subprocess.run([args.tree / "prepare", harness.LAB, "sh", root / "lab", "h0"], check=True)
        run(args.xssh, root, "h0", "state.highstate")  # converges the host
        run("salt-ssh", root, "h0", "test.ping")  # deploys Salt
        times: dict[str, list[float]] = {args.xssh: [], "salt-ssh": []}
        for _ in range(3):
            runs = {program: run(program, root, "h0", "state.highstate") for program in times}
            for program, done in runs.items():
                times[program].append(done.seconds)
    ours, theirs = (statistics.median(seconds) for seconds in times.values())
    demand(runs[args.xssh].results == runs["salt-ssh"].results, f"the two disagree: {runs}")
    return f"{runs[args.xssh].results['h0']}: xssh {ours:.2f} s, salt-ssh {theirs:.1f} s ({theirs / ours:.0f}x)"


def main() -> None:
    measures = {measure.__name__: measure for measure in (offline, diff, live, procs, file, states, tree)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--xssh", type=os.path.abspath, required=True)
    parser.add_argument("--tree", type=lambda path: Path(path).resolve())
    parser.add_argument("names", nargs="*", default=["offline", "diff", "live", "procs", "file", "states"])
    args = parser.parse_args()
    if unknown := set(args.names) - set(measures):
        parser.error(f"there is no measure {unknown.pop()}")
    for name in args.names:
        with harness.site(race.JOB) as root:
            print(f"{name:8}{measures[name](root, args)}", flush=True)


if __name__ == "__main__":
    main()
