base:
  'lb*': [balancer]
  'web*': [shop]
