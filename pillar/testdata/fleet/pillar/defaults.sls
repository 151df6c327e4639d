app:
  port: 80
  name: {{ grains.id }}.{{ salt['grains.get']('domain') }}
