# packaging/dist.sh runs this in a folder that holds one platform's files.
name: xssh
arch: ${ARCH}
platform: linux
version: ${VERSION}
section: admin
maintainer: ${MAINTAINER}
description: |
  Apply Salt trees to hosts over SSH, with nothing installed on them
  xssh reads the config, roster, states and pillar of salt-ssh. It applies
  states, runs orchestrations, shows what a change would do, and rolls it back.
  This package manages hosts of: ${HOSTS}.
suggests: [git]
rpm:
  group: Applications/System
  buildhost: xssh
contents:
  - {src: xssh, dst: /usr/bin/xssh, file_info: {mode: 0755}}
  - {src: completion/xssh.bash, dst: /usr/share/bash-completion/completions/xssh}
  - {src: completion/_xssh, dst: /usr/share/zsh/vendor-completions/_xssh, packager: deb}
  - {src: completion/_xssh, dst: /usr/share/zsh/site-functions/_xssh, packager: rpm}
  - {src: completion/xssh.fish, dst: /usr/share/fish/vendor_completions.d/xssh.fish}
  - {src: xssh.1.gz, dst: /usr/share/man/man1/xssh.1.gz}
  - {dst: /usr/share/doc/xssh, type: dir} # or rpm would leave it behind
  - {src: README.md, dst: /usr/share/doc/xssh/README.md}
  - {src: CHANGELOG.md, dst: /usr/share/doc/xssh/CHANGELOG.md}
  - {src: docs, dst: /usr/share/doc/xssh/docs, type: tree}
