# The star also matches the controller, whose pillar the orchestration reads.
base:
  '*': [network, shop]
