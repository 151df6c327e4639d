balancer: {host: lb1, address: 192.0.2.10, port: 80}
nodes:
  web1: {address: 192.0.2.11, port: 8080}
  web2: {address: 192.0.2.12, port: 8080}
