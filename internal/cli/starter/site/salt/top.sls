# Which states each host gets.
base:
  '*':
    - hello
