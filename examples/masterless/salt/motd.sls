motd:
  file.managed:
    - name: {{ pillar['root'] }}/motd
    - makedirs: True
    - contents: This is {{ grains.id }}.
