{% set node = pillar.nodes[grains.id] %}

/srv/shop/shop.py:
  file.managed:
    - source: salt://shop/shop.py
    - makedirs: True
    - dir_mode: '0755'
    - mode: '0644'

/srv/shop/release.json:
  file.managed:
    - source: salt://shop/releases/{{ pillar.release }}.json
    - mode: '0644'

/etc/systemd/system/shop.service:
  file.managed:
    - contents: |
        [Service]
        Type=notify
        User=www-data
        ExecStart=/usr/bin/python3 /srv/shop/shop.py {{ node.address }} {{ node.port }}

        [Install]
        WantedBy=multi-user.target

shop:
  service.running:
    - enable: True
    - watch:
      - file: /srv/shop/*
      - file: /etc/systemd/system/shop.service

# A release that does not answer fails here, so its node never returns to the balancer.
shop-answers:
  http.query:
    - name: http://{{ node.address }}:{{ node.port }}/
    - status: 200
    - require:
      - service: shop
