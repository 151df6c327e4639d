motd:
  file.managed:
    - name: {{ grains.root }}/motd
    - contents: {{ grains.id }} of {{ pillar.site }}, on {{ grains.kernel }}
    - makedirs: True
