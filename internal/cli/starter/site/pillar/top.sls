# Which data each host gets.
base:
  '*':
    - site
