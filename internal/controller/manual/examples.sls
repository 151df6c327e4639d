# An example for each commonly used state, as the reference and sys.state_doc show it.
# Each starts with a line that names its function, and is an SLS of its own.

### archive.extracted
/opt/tool:
  archive.extracted:
    - source: https://downloads.example.com/tool-1.4.tar.gz
    - source_hash: https://downloads.example.com/SHA256SUMS
    - user: root
    - group: root

### alternatives.set
editor:
  alternatives.set:
    - path: /usr/bin/vim.basic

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

### file.absent
/etc/nginx/sites-enabled/default:
  file.absent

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

### file.recurse
/srv/www:
  file.recurse:
    - source: salt://site/www
    - file_mode: '0644'
    - dir_mode: '0755'
    - clean: True    # deletes what the source does not have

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

### firewalld.present
public:
  firewalld.present:
    - services: [ssh, https]
    - ports: [8080/tcp]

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

### mount.mounted
/srv/data:
  mount.mounted:
    - device: /dev/vdb1
    - fstype: ext4
    - opts: [defaults, noatime]
    - mkmnt: True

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

### x509.private_key_managed
/etc/ssl/private/web.key:
  x509.private_key_managed:
    - algo: ec
    - keysize: 256
