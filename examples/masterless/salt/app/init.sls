app-config:
  file.managed:
    - name: {{ pillar['root'] }}/{{ pillar.app.name }}/app.conf
    - source: salt://app/app.conf.j2
    - template: jinja
    - makedirs: True
