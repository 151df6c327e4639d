#!/usr/bin/env bash
# Builds dist/: static binaries with every runner embedded, as archives, .deb and .rpm, and their checksums.
# One commit and one Go version give the same bytes.
#
#   packaging/dist.sh [PLATFORM...]
#
# With platforms, such as linux-amd64, it builds only those, and embeds only the runners for hosts of those
# platforms and of linux-amd64. RUNNERS="linux-amd64 linux-arm" names the runners instead, and RUNNERS=all takes every one.
# MAINTAINER="NAME <ADDRESS>" names who answers for the packages.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

platforms=(linux-amd64 linux-arm64 darwin-amd64 darwin-arm64)
for platform in "$@"; do
  printf '%s\n' "${platforms[@]}" | grep -qxF -- "$platform" || { echo "dist: $platform is not one of: ${platforms[*]}" >&2; exit 2; }
done
if [ $# -gt 0 ]; then
  platforms=("$@")
  RUNNERS=${RUNNERS:-linux-amd64 $*}
fi
[ "${RUNNERS:-all}" != all ] || RUNNERS=
VERSION=${VERSION:-$(git describe --tags --match 'v*' 2>/dev/null || echo "0.0.$(git rev-list --count HEAD)+g$(git rev-parse --short=8 HEAD)")}
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export VERSION=${VERSION#v} SOURCE_DATE_EPOCH CGO_ENABLED=0 MAINTAINER=${MAINTAINER:-xssh project}

repository=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work" thin/runners' EXIT
mkdir "$work/dist" "$work/common" "$work/common/completion"

# shellcheck disable=SC2086 # a list of words
go run -trimpath ./tools/runners $RUNNERS
HOSTS=$(cd thin/runners && echo *.gz | sed 's/\.gz//g; s/ /, /g')
export HOSTS
go run -trimpath ./cmd/xssh --man | gzip -9n >"$work/common/xssh.1.gz"
cp internal/cli/completion/bash "$work/common/completion/xssh.bash"
cp internal/cli/completion/zsh "$work/common/completion/_xssh"
cp internal/cli/completion/fish "$work/common/completion/xssh.fish"
cp -R README.md CHANGELOG.md docs "$work/common"

for platform in "${platforms[@]}"; do
  name=xssh-$VERSION-$platform
  cp -R "$work/common" "$work/$name"
  GOOS=${platform%-*} GOARCH=${platform#*-} go build -tags release -trimpath -buildvcs=false \
    -ldflags "-s -w -buildid= -X $(go list -m)/internal/cli.version=$VERSION" -o "$work/$name/xssh" ./cmd/xssh
  chmod -R u=rwX,go=rX "$work/$name"
  find "$work/$name" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --format=ustar -cf - "$name" | gzip -n >"$work/dist/$name.tar.gz"
  [ "${platform%-*}" = linux ] || continue
  [ -x "$work/tools/nfpm" ] || GOBIN=$work/tools go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
  for format in deb rpm; do
    (cd "$work/$name" && ARCH=${platform#*-} "$work/tools/nfpm" package -f "$repository/packaging/nfpm.yaml" -p $format -t "$work/dist/")
  done
done
(cd "$work/dist" && sha256sum xssh* >SHA256SUMS && cat SHA256SUMS)
rm -rf dist # only now, so that a failed build leaves the last one
mv "$work/dist" dist
echo "These manage hosts of: $HOSTS"
