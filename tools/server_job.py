"""A job shaped like a real server, written for Salt, for Ansible and for pyinfra. race_server.py times it.

Ansible and pyinfra get the same work in the form that their users would write: one task for all packages,
loops for the rest, and the same 30 questions to the host, of which they gather the packages' versions at once.
"""

import json
from typing import Any

PACKAGES = """bash coreutils cron dash dbus debconf diffutils dpkg findutils git grep gzip hostname iproute2 locales login
mawk mount openssh-server passwd perl-base procps python3 sed sudo systemd tar tzdata util-linux ca-certificates""".split()
KEY = "AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
PILLAR: dict[str, Any] = {
    "packages": PACKAGES,
    "people": {f"user{i}": {"uid": 3000 + i} for i in range(20)},
    "apps": {f"app{i}": {"port": 9000 + i} for i in range(12)},
}
SALT = {
    "salt/top.sls": "base: {'*': [packages, people, apps, site]}\n",
    "salt/packages.sls": """\
{% for name in pillar.packages %}
{{ name }}-package: {pkg.installed: [name: {{ name }}]}
{% endfor %}
""",
    "salt/people.sls": """\
{% for name, person in pillar.people.items() %}
{{ name }}:
  group.present: [gid: {{ person.uid }}]
  user.present: [uid: {{ person.uid }}, gid: {{ person.uid }}, shell: /bin/bash, groups: [users], require: [group: {{ name }}]]
  ssh_auth.present: [name: """ + KEY + """, enc: ssh-ed25519, user: {{ name }}, require: [user: {{ name }}]]
  cron.present: [name: /bin/true, identifier: tidy, user: {{ name }}, minute: 7, hour: 3, require: [user: {{ name }}]]
{% endfor %}
""",
    "salt/apps/map.jinja": """\
{% import_yaml 'apps/' ~ grains.os_family ~ '.yaml' as platform %}
{% set settings = salt['grains.filter_by']({'Debian': platform}, merge=salt['pillar.get']('apps:lookup', {})) %}
""",
    "salt/apps/Debian.yaml": "units: /etc/systemd/system\nsleep: /bin/sleep\n",
    "salt/apps/unit.j2": """\
{% from formula ~ '/map.jinja' import settings with context -%}
[Service]
ExecStart={{ settings.sleep }} infinity
[Install]
WantedBy=multi-user.target
""",
    "salt/apps/conf.j2": "{% from formula ~ '/map.jinja' import settings with context -%}\nport = {{ port }}\nunits = {{ settings.units }}\n",
    "salt/apps/init.sls": """\
{% from 'apps/map.jinja' import settings with context %}
{% for name, app in pillar.apps.items() %}
{% if not salt['file.file_exists']('/etc/' ~ name ~ '.off') and salt['pkg.version'](pillar.packages[loop.index]) %}
/srv/{{ name }}: {file.directory: [mode: '0750']}
/srv/{{ name }}/current: {file.symlink: [target: /srv/site]}
/etc/{{ name }}.conf: {file.managed: [source: salt://apps/conf.j2, template: jinja, context: {formula: apps, port: {{ app.port }}}]}
{{ settings.units }}/{{ name }}.service: {file.managed: [source: salt://apps/unit.j2, template: jinja, context: {formula: apps}]}
{{ name }}-host: {host.present: [name: {{ name }}.test, ip: 127.0.2.{{ loop.index }}]}
{{ name }}-line: {file.append: [name: /etc/apps.list, text: {{ name }} on {{ app.port }}]}
{{ name }}-dump: {file.serialize: [name: /srv/{{ name }}/app.json, serializer: json, dataset: {{ app | json }}]}
{{ name }}-setup: {cmd.run: [name: touch /srv/{{ name }}/ready, unless: test -e /srv/{{ name }}/ready]}
{{ name }}: {service.running: [enable: true, watch: [file: /etc/{{ name }}.conf, file: {{ settings.units }}/{{ name }}.service]]}
{% endif %}
{% endfor %}
""",
    "salt/site.sls": """\
/srv/site: {file.recurse: [source: salt://site, file_mode: '0644']}
{% for n in range(3) %}
checkout{{ n }}: {git.latest: [name: /opt/origin, target: /srv/checkout{{ n }}, rev: main, branch: main]}
{% endfor %}
{% for n in range(6) %}
/etc/fact{{ n }}: {file.managed: [contents: {{ salt['cmd.run']('echo fact' ~ n) }}]}
{% endfor %}
UTC: timezone.system
sshd-banner: {file.replace: [name: /etc/ssh/sshd_config, pattern: '^#?Banner .*', repl: Banner none, backup: false]}
legacy: {pkg.removed: [name: telnet]}
/etc/legacy: file.absent
nobody-here: user.absent
""",
    "pillar/top.sls": "base: {'*': [server]}\n",
    "pillar/server.sls": json.dumps(PILLAR),
    **{f"salt/site/part{n // 30}/page{n}.html": f"<p>page {n}</p>\n" * 100 for n in range(300)},
}
PREPARE = """touch /etc/apps.list; ln -sf /usr/share/zoneinfo/UTC /etc/localtime; git init -q -b main /opt/origin; cd /opt/origin
echo one > readme; git add readme; git -c user.name=lab -c user.email=lab@example.com commit -q -m one"""
BREAK = "systemctl stop app11; crontab -r -u user19; usermod -s /bin/sh user7; sed -i s/page/pAge/ /srv/site/part9/page299.html; rm /srv/app3/ready"
PROBE = "systemctl is-active app11; crontab -l -u user19 | tail -n 1; getent passwd user7 | cut -d: -f7; head -n 1 /srv/site/part9/page299.html; ls /srv/app3/ready"
MENDED = "active\n7 3 * * * /bin/true\n/bin/bash\n<p>page 299</p>\n/srv/app3/ready\n"

UNIT = "[Service]\nExecStart={{ settings.sleep }} infinity\n[Install]\nWantedBy=multi-user.target\n"
PLAYBOOK = """\
- hosts: all
  gather_subset: [min]
  vars_files: [pillar/server.sls]
  vars:
    settings: "{{ lookup('file', 'salt/apps/' ~ ansible_facts.os_family ~ '.yaml') | from_yaml }}"
  tasks:
    - apt: {name: "{{ packages }}"}
    - group: {name: "{{ item.key }}", gid: "{{ item.value.uid }}"}
      loop: &people "{{ people | dict2items }}"
    - user: {name: "{{ item.key }}", uid: "{{ item.value.uid }}", group: "{{ item.key }}", shell: /bin/bash, groups: [users]}
      loop: *people
    - lineinfile: {path: "~{{ item.key }}/.ssh/authorized_keys", line: ssh-ed25519 """ + KEY + """, create: true,
        owner: "{{ item.key }}", mode: "0600"}
      loop: *people
    - cron: {name: tidy, job: /bin/true, user: "{{ item.key }}", minute: "7", hour: "3"}
      loop: *people
    - package_facts: {manager: apt}
    - stat: {path: "/etc/{{ item.key }}.off"}
      loop: "{{ apps | dict2items }}"
      register: switches
    - set_fact:
        wanted: "{{ switches.results | rejectattr('stat.exists') | map(attribute='item') if 'cron' in ansible_facts.packages else [] }}"
    - file: {path: "/srv/{{ item.key }}", state: directory, mode: "0750"}
      loop: &apps "{{ wanted }}"
    - file: {path: "/srv/{{ item.key }}/current", src: /srv/site, state: link, force: true, follow: false}
      loop: *apps
    - template: {src: conf.j2, dest: "/etc/{{ item.key }}.conf"}
      vars: {port: "{{ item.value.port }}"}
      loop: *apps
      notify: restart
    - template: {src: unit.j2, dest: "{{ settings.units }}/{{ item.key }}.service"}
      loop: *apps
      notify: restart
    - lineinfile: {path: /etc/hosts, line: "127.0.2.{{ index + 1 }} {{ item.key }}.test", unsafe_writes: true}
      loop: *apps
      loop_control: {index_var: index}
    - lineinfile: {path: /etc/apps.list, line: "{{ item.key }} on {{ item.value.port }}"}
      loop: *apps
    - copy: {dest: "/srv/{{ item.key }}/app.json", content: "{{ item.value | to_json }}"}
      loop: *apps
    - shell: test -e /srv/{{ item.key }}/ready || { touch /srv/{{ item.key }}/ready; echo made; }
      register: setup
      changed_when: setup.stdout != ''
      loop: *apps
    - systemd_service: {name: "{{ item.key }}", state: started, enabled: true}
      loop: *apps
    - copy: {src: salt/site/, dest: /srv/site/, mode: "0644", directory_mode: "0755"}
    - git: {repo: /opt/origin, dest: "/srv/checkout{{ item }}", version: main}
      loop: [0, 1, 2]
    - command: echo fact{{ item }}
      loop: [0, 1, 2, 3, 4, 5]
      register: answers
      changed_when: false
    - copy: {dest: "/etc/fact{{ item.item }}", content: "{{ item.stdout }}\\n"}
      loop: "{{ answers.results }}"
    - file: {path: /etc/localtime, src: /usr/share/zoneinfo/UTC, state: link}
    - replace: {path: /etc/ssh/sshd_config, regexp: "^#?Banner .*", replace: Banner none}
    - apt: {name: telnet, state: absent}
    - file: {path: /etc/legacy, state: absent}
    - user: {name: nobody-here, state: absent}
  handlers:
    - name: restart
      systemd_service: {name: "{{ item.key }}", state: restarted, daemon_reload: true}
      loop: *apps
"""
PYINFRA = """\
import json
from io import StringIO
from pyinfra import host
from pyinfra.facts.deb import DebPackages
from pyinfra.facts.files import File
from pyinfra.facts.server import Command
from pyinfra.operations import apt, crontab, files, git, server, systemd
from pyinfra.operations.util import any_changed

pillar = json.load(open("pillar/server.sls"))
settings = {"units": "/etc/systemd/system", "sleep": "/bin/sleep"}
apt.packages(pillar["packages"])
for name, person in pillar["people"].items():
    server.group(name, gid=person["uid"])
    server.user(name, uid=person["uid"], group=name, groups=["users"], shell="/bin/bash", public_keys=["ssh-ed25519 """ + KEY + """"])
    crontab.crontab("/bin/true", cron_name="tidy", user=name, minute=7, hour=3)
installed = host.get_fact(DebPackages)
for index, (name, app) in enumerate(pillar["apps"].items(), 1):
    if host.get_fact(File, path=f"/etc/{name}.off") or pillar["packages"][index] not in installed:
        continue
    files.directory(f"/srv/{name}", mode="750")
    files.link(f"/srv/{name}/current", target="/srv/site", create_remote_dir=False)
    conf = files.template("conf.j2", f"/etc/{name}.conf", create_remote_dir=False, settings=settings, port=app["port"])
    unit = files.template("unit.j2", f"{settings['units']}/{name}.service", create_remote_dir=False, settings=settings)
    files.line("/etc/hosts", f"127.0.2.{index} {name}.test")
    files.line("/etc/apps.list", f"{name} on {app['port']}")
    files.put(StringIO(json.dumps(app)), f"/srv/{name}/app.json", create_remote_dir=False)
    if host.get_fact(Command, f"test -e /srv/{name}/ready || echo missing"):
        server.shell(f"touch /srv/{name}/ready")
    systemd.service(name, restarted=True, daemon_reload=True, _if=any_changed(conf, unit))
    systemd.service(name, running=True, enabled=True)
files.sync("salt/site", "/srv/site", mode="644", dir_mode="755")
for n in range(3):
    git.repo("/opt/origin", f"/srv/checkout{n}", branch="main")
for n in range(6):
    files.put(StringIO(host.get_fact(Command, f"echo fact{n}") + "\\n"), f"/etc/fact{n}", create_remote_dir=False)
files.link("/etc/localtime", target="/usr/share/zoneinfo/UTC", create_remote_dir=False)
files.replace("/etc/ssh/sshd_config", "^#Banner .*", "Banner none")
apt.packages(["telnet"], present=False)
files.file("/etc/legacy", present=False)
server.user("nobody-here", present=False)
"""
PEERS = {"site.yml": PLAYBOOK, "deploy.py": PYINFRA, "unit.j2": UNIT, "conf.j2": "port = {{ port }}\nunits = {{ settings.units }}\n"}
# What a run that changes nothing leaves as it is: each managed file's inode and time, and each service's start.
STAMP = """cd /; find srv etc/app* etc/fact? etc/hosts etc/passwd etc/group etc/systemd/system home var/spool/cron \\
  -name .git -prune -o -type f -printf '%p %i %T@\\n' | sort; systemctl show -p InvocationID 'app*' | sort"""
