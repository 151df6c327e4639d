base:
  '*': [defaults]
  'web*': [web]
