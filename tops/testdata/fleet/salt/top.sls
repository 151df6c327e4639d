base:
  'G@os_family:Debian': [apt]
  'I@tls:true': [certificates]
  'N@web and not N@db': [nginx]
  'N@db': [postgres]
