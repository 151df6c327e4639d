balancer-packages:
  pkg.installed:
    - pkgs: [haproxy, socat]
    - install_recommends: False

/etc/haproxy/haproxy.cfg:
  file.managed:
    - source: salt://balancer/haproxy.cfg
    - template: jinja
    - check_cmd: /usr/sbin/haproxy -c -f
    - require:
      - pkg: balancer-packages

/usr/local/sbin/shop-node:
  file.managed:
    - source: salt://balancer/shop-node
    - mode: '0755'

haproxy:
  service.running:
    - enable: True
    - watch:
      - file: /etc/haproxy/haproxy.cfg
