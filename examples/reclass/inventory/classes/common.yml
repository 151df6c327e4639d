applications: [motd]
parameters:
  fqdn: ${_reclass_:name:short}.${site:domain}
  roster:
    host: ${address}
    user: root
