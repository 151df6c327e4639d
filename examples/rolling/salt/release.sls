# Each node in turn leaves the balancer, gets the release, and returns.
{% for node in pillar.nodes %}
drain-{{ node }}:
  salt.function:
    - name: cmd.run
    - tgt: {{ pillar.balancer.host }}
    - arg: [/usr/local/sbin/shop-node drain {{ node }}]
    {% if not loop.first %}
    - require:
      - salt: restore-{{ loop.previtem }}
    {% endif %}

upgrade-{{ node }}:
  salt.state:
    - tgt: {{ node }}
    - sls: shop
    - require:
      - salt: drain-{{ node }}

restore-{{ node }}:
  salt.function:
    - name: cmd.run
    - tgt: {{ pillar.balancer.host }}
    - arg: [/usr/local/sbin/shop-node restore {{ node }}]
    - require:
      - salt: upgrade-{{ node }}
{% endfor %}
