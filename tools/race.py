#!/usr/bin/env python3
"""Time xssh beside its peers on one job, on fresh lab hosts.

  race [--xssh BINARY] [--hosts N] [--rtt MS] [--runs N] [--mitogen DIR] [TOOL...]
  race --write DIR      only write the job's files

The job is 100 states a host: for each of 10 apps a directory, 4 templated files, 2 plain
files, a symlink, a line in a shared file and a guarded command. TOOL is any of
xssh, salt-ssh, ansible, mitogen, pyinfra, xssh-run, salt-run (default: xssh); all but xssh come from PATH.
`xssh-run` and `salt-run` apply the job as an orchestration of ten steps with `ssh: True`, an app a step.
`mitogen` is Ansible with Mitogen, and needs --mitogen, the ansible_mitogen folder.

For each tool it prints the first run on fresh hosts and the median of the converged runs,
in seconds and as a multiple of the floor: OpenSSH running `true` on all hosts at once
(curve25519, so that the client's own key exchange does not pad it). A tool counts only if it
exits 0 and leaves exactly the expected files, and mends a file that is changed between runs.
The last line is the same figures as JSON.
"""

import argparse
import json
import os
import statistics
import sys
from pathlib import Path
from typing import Any

import harness

APPS: dict[str, Any] = {f"app{i}": {"port": 8000 + i, "env": {f"KEY_{k}": f"value-{i}-{k}" for k in range(12)}} for i in range(10)}
PLAIN = "".join(f"line {i} of a plain file\n" for i in range(200))
TEMPLATE = "# {{ app }} part {{ part }}\nport = {{ conf.port }}\n{% for key, value in conf.env | dictsort %}{{ key }} = {{ value }}\n{% endfor %}end\n"
SLS = """\
{% for app, conf in salt['pillar.get']('apps', {}).items() %}
/srv/{{ app }}:
  file.directory:
    - mode: '0750'
{% for part in range(4) %}
/srv/{{ app }}/part{{ part }}.conf:
  file.managed:
    - source: salt://app.conf.j2
    - template: jinja
    - mode: '0640'
    - context: {app: {{ app }}, part: {{ part }}, conf: {{ conf | json }}}
    - require:
      - file: /srv/{{ app }}
{% endfor %}
{% for part in range(2) %}
/srv/{{ app }}/plain{{ part }}:
  file.managed:
    - source: salt://plain
    - mode: '0644'
{% endfor %}
/srv/{{ app }}/current:
  file.symlink:
    - target: /srv/{{ app }}/plain0
{{ app }}-port:
  file.replace:
    - name: /etc/services.lab
    - pattern: '^{{ app }} .*'
    - repl: '{{ app }} {{ conf.port }}'
    - append_if_not_found: true
    - backup: false
{{ app }}-init:
  cmd.run:
    - name: touch /srv/{{ app }}/ready
    - creates: /srv/{{ app }}/ready
{% endfor %}
"""
STEPS = """\
{% for app, conf in pillar.apps.items() %}
{{ app }}:
  salt.state:
    - tgt: '*'
    - ssh: True
    - sls: step
    - pillar: {step: {{ {app: conf} | json }}}
{% endfor %}
"""
PYINFRA = """\
import json
from pyinfra.operations import files, server
from pyinfra import host
from pyinfra.facts.files import File
for app, conf in json.load(open("pillar/apps.sls"))["apps"].items():
    files.directory(f"/srv/{app}", mode="750")
    for part in range(4):
        files.template("salt/app.conf.j2", f"/srv/{app}/part{part}.conf", mode="640", create_remote_dir=False, app=app, part=part, conf=conf)
    for part in range(2):
        files.put("salt/plain", f"/srv/{app}/plain{part}", mode="644", create_remote_dir=False)
    files.link(f"/srv/{app}/current", target=f"/srv/{app}/plain0", create_remote_dir=False)
    files.line("/etc/services.lab", f"^{app} .*", replace=f"{app} {conf['port']}")
    if not host.get_fact(File, path=f"/srv/{app}/ready"):
        server.shell(f"touch /srv/{app}/ready")
"""
PROBE = "cd /srv; cat /etc/services.lab app*/part* app*/plain* app*/current app*/ready; stat -c %a app9 app9/part3.conf"


def expected() -> str:
    def part(app: str, conf: dict[str, Any], n: int) -> str:
        return f"# {app} part {n}\nport = {conf['port']}\n" + "".join(f"{k} = {v}\n" for k, v in sorted(conf["env"].items())) + "end\n"

    ports = "".join(f"{app} {conf['port']}\n" for app, conf in APPS.items())
    return "# ports\n" + ports + "".join(part(a, c, n) for a, c in APPS.items() for n in range(4)) + PLAIN * 30 + "750\n640\n"


def playbook() -> str:
    tasks: list[dict[str, Any]] = []
    for app, conf in APPS.items():
        home = f"/srv/{app}"
        tasks.append({"file": {"path": home, "state": "directory", "mode": "0750"}})
        for n in range(4):
            template = {"src": "salt/app.conf.j2", "dest": f"{home}/part{n}.conf", "mode": "0640"}
            tasks.append({"template": template, "vars": {"app": app, "part": n, "conf": conf}})
        tasks += [{"copy": {"src": "salt/plain", "dest": f"{home}/plain{n}", "mode": "0644"}} for n in range(2)]
        tasks.append({"file": {"path": f"{home}/current", "src": f"{home}/plain0", "state": "link"}})
        tasks.append({"lineinfile": {"path": "/etc/services.lab", "regexp": f"^{app} ", "line": f"{app} {conf['port']}"}})
        tasks.append({"command": {"cmd": f"touch {home}/ready", "creates": f"{home}/ready"}})
    return json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}])


JOB = {
    "salt/top.sls": "base: {'*': [apps]}\n",
    "salt/apps.sls": SLS,
    "salt/steps.sls": STEPS,
    "salt/step.sls": SLS.replace("'apps'", "'step'"),
    "salt/app.conf.j2": TEMPLATE,
    "salt/plain": PLAIN,
    "pillar/top.sls": "base: {'*': [apps]}\n",
    "pillar/apps.sls": json.dumps({"apps": APPS}),
    "site.yml": playbook(),
    "deploy.py": PYINFRA,
}


def prepare(root: Path, host: str) -> None:
    harness.on(root, host, "rm -rf /srv/app*; echo '# ports' > /etc/services.lab")


def verify(root: Path, host: str, tool: str) -> None:
    if harness.on(root, host, PROBE) != expected():
        sys.exit(f"{tool} left the wrong files on {host}")


def command(tool: str, root: Path, hosts: list[str], args: argparse.Namespace) -> tuple[list[str], dict[str, str]]:
    """Return the argv and extra environment with which a tool applies the job."""
    if tool in ("xssh", "salt-ssh"):
        return [args.xssh if tool == "xssh" else tool, "-c", "etc", "*", "state.highstate"], {}
    if tool in ("xssh-run", "salt-run"):
        (root / "var/cache/proc").mkdir(parents=True, exist_ok=True)  # Salt 3008 leaves that to a master
        return [*([args.xssh, "--run"] if tool == "xssh-run" else [tool]), "-c", "etc", "state.orchestrate", "steps"], {}
    if tool == "pyinfra":
        data = {"ssh_config_file": f"{root}/lab/ssh_config", "ssh_known_hosts_file": f"{root}/lab/known_hosts"}
        (root / "inventory.py").write_text(f"hosts = {[(host, data) for host in hosts]!r}\n")
        return ["pyinfra", "-y", "inventory.py", "deploy.py"], {}
    env = {
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_FORKS": "25",
        "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
        "ANSIBLE_SSH_ARGS": f"-F {root}/lab/ssh_config -o ControlMaster=auto -o ControlPersist=10s",
    }
    if tool == "mitogen":
        env |= {"ANSIBLE_STRATEGY_PLUGINS": f"{args.mitogen}/plugins/strategy", "ANSIBLE_STRATEGY": "mitogen_linear"}
    return ["ansible-playbook", "-i", ",".join(hosts) + ",", "site.yml"], env


def measure(tool: str, root: Path, args: argparse.Namespace) -> dict[str, float]:
    hosts = [f"h{i}" for i in range(args.hosts)]
    with harness.lab_hosts(root, *hosts, rtt=args.rtt):
        for host in hosts:
            prepare(root, host)
        argv, env = command(tool, root, hosts, args)
        first = harness.timed(argv, env, root)
        verify(root, hosts[0], tool)
        pairs = [(harness.timed(argv, env, root), harness.floor(root, hosts)) for _ in range(args.runs - 1)]
        harness.on(root, hosts[-1], "sed -i s/8009/8OO9/ /srv/app9/part3.conf")
        pairs.append((harness.timed(argv, env, root), harness.floor(root, hosts)))
        verify(root, hosts[-1], tool)
    converged, lowest = (statistics.median(column) for column in zip(*pairs, strict=True))
    return {"first": round(first, 3), "converged": round(converged, 3), "floor": round(lowest, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--xssh", type=os.path.abspath, default="xssh")
    parser.add_argument("--hosts", type=int, default=1)
    parser.add_argument("--rtt", type=float, default=0)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--mitogen", type=os.path.abspath)
    parser.add_argument("--write", type=Path)
    parser.add_argument("tools", nargs="*", default=["xssh"])
    args = parser.parse_args()
    if args.write:
        return harness.write_site(args.write.resolve(), JOB)
    if unknown := set(args.tools) - {"xssh", "salt-ssh", "ansible", "mitogen", "pyinfra", "xssh-run", "salt-run"}:
        parser.error(f"unknown tool {unknown.pop()}")
    if "mitogen" in args.tools and not args.mitogen:
        parser.error("mitogen needs --mitogen")
    results = {}
    with harness.site(JOB) as root:
        for tool in args.tools:
            r = results[tool] = measure(tool, root, args)
            print(f"{tool:9} first {r['first']:8.3f} s {r['first'] / r['floor']:7.1f}x   converged {r['converged']:8.3f} s "
                  f"{r['converged'] / r['floor']:7.1f}x   floor {r['floor']:.3f} s", flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
