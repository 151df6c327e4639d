base:
  '*': [motd]
  'N@web': [web]
  'N@db': [db]
