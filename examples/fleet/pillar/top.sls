base:
  '*': [site]
  'N@web': [web]
