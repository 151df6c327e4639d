#!/usr/bin/env bash
# Measures what docs/performance.md reports, and redraws its chart. Needs root on Debian and a quiet machine.
# The one argument, if any, is a folder with salt/ and pillar/ to time beside salt-ssh.
set -euo pipefail
tree=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."

[ -x /usr/bin/time ] && [ -x /usr/bin/strace ] || apt-get install -y -qq time strace >/dev/null
peers=${XDG_CACHE_HOME:-$HOME/.cache}/xssh-bench
for peer in 'salt==3008.*' 'ansible-core mitogen' pyinfra; do
  home=$peers/${peer%%[=-]*}
  # Apart, since their pins clash.
  [ -e "$home/installed" ] || { python3 -m venv "$home" && xargs "$home/bin/pip" install -q <<<"$peer" && touch "$home/installed"; }
  PATH=$PATH:$home/bin
done
mitogen=$(echo "$peers"/ansible/lib/python3*/site-packages/ansible_mitogen)

trap 'rm -rf thin/runners' EXIT
go run ./tools/runners "linux-$(go env GOARCH)"
CGO_ENABLED=0 go build -tags release -trimpath -o bin/xssh ./cmd/xssh

race() { echo "== race $*" >&2 && tools/race.py --xssh bin/xssh --mitogen "$mitogen" "$@"; }
server() { echo "== server $*" >&2 && tools/race_server.py --xssh bin/xssh --mitogen "$mitogen" "$@"; }
beside_peers=$(server --runs 3 xssh salt-ssh mitogen pyinfra)
echo "$beside_peers"
tools/chart.py <<<"$beside_peers" >docs/performance.svg
server --rtt 50
race --runs 3 xssh salt-ssh mitogen pyinfra
race --rtt 50 --runs 9
race --hosts 50
tools/undo_cost.py --xssh bin/xssh
race --runs 9 xssh-run
race --runs 1 salt-run
race --rtt 50 --runs 9 xssh-run
tools/gitfs.py --xssh bin/xssh
tools/scale.py --xssh bin/xssh
[ -z "$tree" ] || tools/scale.py --xssh bin/xssh --tree "$tree" tree
