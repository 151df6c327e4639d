/etc/nginx/conf.d/upstream.conf:
  file.managed:
    - makedirs: True
    - contents: |
        upstream web {
        {%- for name, backend in pillar.balancer.backends.items() %}
            server {{ backend }};  # {{ name }}
        {%- endfor %}
        }
