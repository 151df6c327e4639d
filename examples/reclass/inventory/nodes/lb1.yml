classes: [site.north, role.balancer]
parameters:
  address: 192.0.2.10
