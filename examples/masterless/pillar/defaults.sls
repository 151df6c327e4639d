app:
  name: shop
  workers: 2
