classes: [common]
applications: [balancer]
parameters:
  balancer:
    backends: $[ exports:backend ]
