classes: [site.north, role.web]
parameters:
  address: 192.0.2.12
  web:
    port: 8081
