app:
  workers: 8
