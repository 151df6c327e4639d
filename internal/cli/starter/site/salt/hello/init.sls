# A first state. It keeps one file, in the home folder of the user that xssh runs as.
hello:
  file.managed:
    - name: ~/xssh-hello.txt
    - source: salt://hello/hello.txt.j2
    - template: jinja
