classes: [common]
applications: [web]
parameters:
  web:
    port: 8080
exports:
  backend: ${address}:${web:port}
