"""What the benchmarks share: a folder with a site, lab hosts below it, and the clock."""

import contextlib
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

LAB = str(Path(__file__).with_name("lab.py"))


@contextlib.contextmanager
def site(files: dict[str, str]) -> Iterator[Path]:
    """Yield a temporary folder that has been filled by write_site."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the folder and its hosts are taken down
    with tempfile.TemporaryDirectory(prefix="xssh-bench-") as folder:
        write_site(Path(folder), files)
        yield Path(folder)


def write_site(root: Path, files: dict[str, str]) -> None:
    """Write the files, and before any settings in their etc/master those that keep a run within root."""
    config = (
        f"root_dir: {root}/var\ncachedir: {root}/var/cache\nssh_log_file: {root}/var/ssh.log\nroster_file: {root}/lab/roster\n"
        f"file_roots: {{base: [{root}/salt]}}\npillar_roots: {{base: [{root}/pillar]}}\n"
    )
    write_files(root, {**files, "etc/master": config + files.get("etc/master", "")})


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def commit(repository: Path, *paths: str) -> None:
    git = ["git", "-C", str(repository), "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"]
    for command in (["-c", "init.defaultBranch=master", "init", "-q"], ["add", *paths], ["commit", "-qm", "change"]):
        subprocess.run([*git, *command], check=True)


@contextlib.contextmanager
def lab_hosts(root: Path, *hosts: str, rtt: float = 0) -> Iterator[None]:
    subprocess.run([LAB, "up", root / "lab", "--rtt", str(rtt), *hosts], check=True)
    try:
        yield
    finally:
        subprocess.run([LAB, "down", root / "lab"])


def on(root: Path, host: str, script: str) -> str:
    """Return what a script prints on a host. That is what the benchmarks check, and not its status."""
    return subprocess.run([LAB, "sh", root / "lab", host, script], capture_output=True, text=True).stdout


def timed(argv: list[str], env: dict[str, str], root: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(argv, cwd=root, env={**os.environ, **env}, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{(done.stdout + done.stderr)[-1500:]}\n{argv[0]} exited {done.returncode}")
    return time.perf_counter() - start


def floor(root: Path, hosts: list[str]) -> float:
    """Return the median time in which OpenSSH runs `true` on all hosts at once."""
    argv = ["ssh", "-n", "-F", f"{root}/lab/ssh_config", "-o", "KexAlgorithms=curve25519-sha256"]

    def once() -> float:
        start = time.perf_counter()
        if any([client.wait() for client in [subprocess.Popen([*argv, host, "true"]) for host in hosts]]):
            sys.exit("ssh failed")
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(3))
