/etc/motd:
  file.managed:
    - contents: This is {{ pillar.fqdn }}.
