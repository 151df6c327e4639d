/etc/nginx/conf.d/site.conf:
  file.managed:
    - makedirs: True
    - contents: |
        server {
            listen {{ pillar.web.port }};
            server_name {{ pillar.fqdn }};
        }
