parameters:
  site:
    domain: north.example.com
