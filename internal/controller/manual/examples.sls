# An example for each commonly used state, as the reference and sys.state_doc show it.
# Each starts with a line that names its function, and is an SLS of its own.

### alias.present
root:
  alias.present:
    - target: ops@example.com

### alternatives.install
node:
  alternatives.install:
    - link: /usr/local/bin/node
    - path: /opt/node-22/bin/node
    - priority: 50

### alternatives.remove
node:
  alternatives.remove:
    - path: /opt/node-18/bin/node

### alternatives.set
editor:
  alternatives.set:
    - path: /usr/bin/vim.basic

### archive.extracted
/opt/tool:
  archive.extracted:
    - source: https://downloads.example.com/tool-1.4.tar.gz
    - source_hash: https://downloads.example.com/SHA256SUMS
    - user: root
    - group: root

### cmd.run
create-database:
  cmd.run:
    - name: ./manage init
    - cwd: /srv/app
    - runas: app
    - creates: /srv/app/app.db

### cmd.script
install-agent:
  cmd.script:
    - source: salt://agent/install.sh
    - args: --quiet
    - unless: test -x /opt/agent/bin/agent

### cmd.wait
/etc/postfix/virtual:
  file.managed:
    - contents: root ops@example.com

postmap /etc/postfix/virtual:
  cmd.wait:
    - watch:
      - file: /etc/postfix/virtual

### cron.absent
/usr/local/bin/old-backup:
  cron.absent:
    - user: root

### cron.env_present
MAILTO:
  cron.env_present:
    - value: ops@example.com

### cron.present
/usr/local/bin/backup:
  cron.present:
    - identifier: backup
    - hour: 3
    - minute: 30

### debconf.set
postfix:
  debconf.set:
    - data:
        postfix/main_mailer_type: {type: select, value: Satellite system}

### docker_container.absent
old-web:
  docker_container.absent:
    - force: True    # removes it even while it runs

### docker_container.running
web:
  docker_container.running:
    - image: nginx:1.27
    - restart_policy: always
    - port_bindings:
      - 127.0.0.1:8080:80

### docker_image.present
nginx:
  docker_image.present:
    - tag: '1.27'

### docker_network.present
backend:
  docker_network.present:
    - subnet: 10.0.20.0/24

### file.absent
/etc/nginx/sites-enabled/default:
  file.absent

### file.accumulated
allow-monitoring:
  file.accumulated:
    - filename: /etc/hosts.allow
    - text: 'sshd: 10.0.0.5'
    - require_in:
      - file: /etc/hosts.allow

/etc/hosts.allow:
  file.blockreplace:
    - append_if_not_found: True

### file.append
/etc/profile:
  file.append:
    - text: export EDITOR=vim

### file.blockreplace
/etc/ssh/ssh_config:
  file.blockreplace:
    - marker_start: '# BEGIN bastion'
    - marker_end: '# END bastion'
    - append_if_not_found: True
    - content: |
        Host *.internal
          ProxyJump gate.example.com

### file.comment
/etc/fstab:
  file.comment:
    - regex: ^/swapfile

### file.copy
/etc/app/app.conf:
  file.copy:
    - source: /usr/share/app/app.conf.example

### file.directory
/srv/app/uploads:
  file.directory:
    - user: app
    - group: app
    - mode: '0750'
    - makedirs: True

### file.exists
/etc/app/licence.key:
  file.exists

### file.keyvalue
/etc/ssh/sshd_config:
  file.keyvalue:
    - key: PasswordAuthentication
    - value: 'no'
    - separator: ' '
    - uncomment: '#'
    - append_if_not_found: True

### file.line
/etc/default/grub:
  file.line:
    - mode: replace
    - match: ^GRUB_TIMEOUT=
    - content: GRUB_TIMEOUT=2

### file.managed
/etc/nginx/nginx.conf:
  file.managed:
    - source: salt://nginx/nginx.conf
    - template: jinja
    - context: {workers: 4}
    - user: root
    - mode: '0644'
    - check_cmd: /usr/sbin/nginx -t -c

### file.prepend
/etc/motd:
  file.prepend:
    - text: This host is managed by xssh.

### file.recurse
/srv/www:
  file.recurse:
    - source: salt://site/www
    - file_mode: '0644'
    - dir_mode: '0755'
    - clean: True    # deletes what the source does not have

### file.rename
/etc/app/app.conf:
  file.rename:
    - source: /etc/app.conf

### file.replace
/etc/ssh/sshd_config:
  file.replace:
    - pattern: ^#?PermitRootLogin .*
    - repl: PermitRootLogin prohibit-password
    - append_if_not_found: True

### file.serialize
/etc/docker/daemon.json:
  file.serialize:
    - serializer: json
    - dataset: {log-driver: journald}

### file.symlink
/etc/nginx/sites-enabled/shop:
  file.symlink:
    - target: /etc/nginx/sites-available/shop

### file.tidied
/var/backups/app:
  file.tidied:
    - age: 30
    - matches: ['.*\.tar\.gz$']

### file.touch
/var/log/app.log:
  file.touch:
    - creates: /var/log/app.log

### file.uncomment
/etc/locale.gen:
  file.uncomment:
    - regex: '\s*en_GB\.UTF-8'

### firewalld.present
public:
  firewalld.present:
    - services: [ssh, https]
    - ports: [8080/tcp]

### gem.installed
bundler:
  gem.installed:
    - version: 2.5.9

### gem.removed
sass:
  gem.removed

### git.cloned
https://git.example.com/ops/tools.git:
  git.cloned:
    - target: /opt/tools
    - branch: main

### git.config_set
user.email:
  git.config_set:
    - value: deploy@example.com
    - user: deploy
    - global: True

### git.latest
https://git.example.com/shop/app.git:
  git.latest:
    - target: /srv/app
    - rev: v2.1
    - user: app

### grains.present
role:
  grains.present:
    - value: web

### group.absent
interns:
  group.absent

### group.present
deploy:
  group.present:
    - gid: 2000

### host.present
db.internal:
  host.present:
    - ip: 10.0.0.21

### http.wait_for_successful_query
http://127.0.0.1:8080/health:
  http.wait_for_successful_query:
    - status: 200
    - wait_for: 60
    - request_interval: 2

### ini.options_present
/etc/app/app.ini:
  ini.options_present:
    - sections:
        server: {port: 8080}

### iptables.append
allow-https:
  iptables.append:
    - table: filter
    - chain: INPUT
    - protocol: tcp
    - dport: 443
    - jump: ACCEPT
    - save: True

### iptables.chain_present
MONITORING:
  iptables.chain_present:
    - table: filter

### iptables.insert
allow-loopback:
  iptables.insert:
    - position: 1
    - chain: INPUT
    - in-interface: lo
    - jump: ACCEPT

### kmod.present
br_netfilter:
  kmod.present:
    - persist: True

### locale.present
en_US.UTF-8:
  locale.present

### module.run
/etc/systemd/system/app.service:
  file.managed:
    - source: salt://app/app.service

reload-units:
  module.run:
    - service.systemctl_reload: []
    - onchanges:
      - file: /etc/systemd/system/app.service

### module.wait
/etc/systemd/system/app.service:
  file.managed:
    - source: salt://app/app.service

reload-units:
  module.wait:
    - service.systemctl_reload: []
    - watch:
      - file: /etc/systemd/system/app.service

### mount.mounted
/srv/data:
  mount.mounted:
    - device: /dev/vdb1
    - fstype: ext4
    - opts: [defaults, noatime]
    - mkmnt: True

### mount.swap
/dev/vdb2:
  mount.swap

### mysql_database.present
shop:
  mysql_database.present:
    - character_set: utf8mb4

### mysql_grants.present
shop-may-write:
  mysql_grants.present:
    - grant: select,insert,update,delete
    - database: shop.*
    - user: shop
    - host: localhost

### mysql_user.present
shop:
  mysql_user.present:
    - host: localhost
    - password: {{ pillar.db.password | json }}

### npm.installed
typescript@5.4.5:
  npm.installed

### pip.installed
gunicorn==22.0.0:
  pip.installed:
    - bin_env: /srv/app/venv

### pkg.installed
web-packages:
  pkg.installed:
    - pkgs:
      - nginx
      - curl
      - redis-server: 5:7.0.15-1~deb12u1

### pkg.latest
openssl:
  pkg.latest:
    - refresh: True

### pkg.purged
telnetd:
  pkg.purged

### pkg.removed
old-tools:
  pkg.removed:
    - pkgs: [rsh-client, talk]

### pkg.uptodate
all-packages:
  pkg.uptodate:
    - refresh: True

### pkgrepo.absent
old-tools-repository:
  pkgrepo.absent:
    - name: deb https://apt.example.com/debian oldstable main

### pkgrepo.managed
tools-repository:
  pkgrepo.managed:
    - name: deb [signed-by=/etc/apt/keyrings/tools.gpg] https://apt.example.com/debian stable main
    - file: /etc/apt/sources.list.d/tools.list
    - key_url: salt://repos/tools.asc

### postgres_database.present
shop:
  postgres_database.present:
    - owner: shop
    - encoding: UTF8

### postgres_user.present
shop:
  postgres_user.present:
    - password: {{ pillar.db.password | json }}

### salt.function
drain:
  salt.function:
    - name: cmd.run
    - tgt: lb1
    - arg: [/usr/local/sbin/drain web1]

### salt.runner
migrate:
  salt.runner:
    - name: state.orchestrate
    - mods: app

### salt.state
upgrade:
  salt.state:
    - tgt: 'web*'
    - sls: app
    - batch: 25%
    - failhard: True

### service.dead
cups:
  service.dead:
    - enable: False

### service.enabled
fstrim.timer:
  service.enabled

### service.running
/etc/nginx/nginx.conf:
  file.managed:
    - source: salt://nginx/nginx.conf

nginx:
  service.running:
    - enable: True
    - reload: True    # reloads on a change, and does not restart
    - watch:
      - file: /etc/nginx/nginx.conf

### service.unmasked
nginx:
  service.unmasked

### ssh_auth.absent
old-deploy-key:
  ssh_auth.absent:
    - user: deploy
    - source: salt://keys/old-deploy.pub

### ssh_auth.present
deploy-key:
  ssh_auth.present:
    - user: deploy
    - source: salt://keys/deploy.pub

### ssh_known_hosts.present
git.example.com:
  ssh_known_hosts.present:
    - user: deploy
    - enc: ssh-ed25519
    - key: AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f

### sysctl.present
vm.swappiness:
  sysctl.present:
    - value: 10

### test.check_pillar
needs-a-password:
  test.check_pillar:
    - string: ['db:password']
    - failhard: True

### test.configurable_test_state
old-setting:
  test.configurable_test_state:
    - changes: False
    - warnings: The pillar key app:port is now app:listen.

### test.fail_without_changes
{% if grains.os_family != 'RedHat' %}
unsupported-system:
  test.fail_without_changes:
    - comment: This formula needs a system of the Red Hat family.
    - failhard: True
{% endif %}

### test.nop
nginx:
  pkg.installed

web-ready:
  test.nop:
    - require:
      - pkg: nginx

### test.show_notification
next-step:
  test.show_notification:
    - text: Log in at https://shop.example.com to finish the setup.

### timezone.system
Etc/UTC:
  timezone.system

### user.absent
olduser:
  user.absent:
    - purge: True    # also removes the home

### user.present
deploy:
  user.present:
    - shell: /bin/bash
    - groups: [adm]
    - remove_groups: False

### virtualenv.managed
/srv/app/venv:
  virtualenv.managed:
    - requirements: /srv/app/requirements.txt

### x509.certificate_managed
/etc/ssl/certs/web.crt:
  x509.certificate_managed:
    - private_key: /etc/ssl/private/web.key
    - signing_private_key: /etc/pki/ca.key
    - signing_cert: /etc/pki/ca.crt
    - CN: web.example.com
    - subjectAltName: DNS:web.example.com
    - days_valid: 90
    - days_remaining: 30

### x509.private_key_managed
/etc/ssl/private/web.key:
  x509.private_key_managed:
    - algo: ec
    - keysize: 256
