#!/usr/bin/env bash
# Builds dist/: static binaries with every runner embedded, as archives, .deb and .rpm, and their checksums.
# One commit and one Go version give the same bytes. Arguments, such as linux-amd64, replace the list of platforms.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

platforms=("$@")
[ $# -gt 0 ] || platforms=(linux-amd64 linux-arm64 darwin-amd64 darwin-arm64)
VERSION=${VERSION:-$(git describe --tags --match 'v*' 2>/dev/null || echo "0.0.$(git rev-list --count HEAD)+g$(git rev-parse --short=8 HEAD)")}
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export VERSION=${VERSION#v} SOURCE_DATE_EPOCH CGO_ENABLED=0

repository=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work" thin/runners' EXIT
rm -rf dist
mkdir dist "$work/common" "$work/common/completion"

GOBIN=$work/tools go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
go run ./tools/runners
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
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --format=ustar -cf - "$name" | gzip -n >"dist/$name.tar.gz"
  [ "${platform%-*}" = linux ] || continue
  for format in deb rpm; do
    (cd "$work/$name" && ARCH=${platform#*-} "$work/tools/nfpm" package -f "$repository/packaging/nfpm.yaml" -p $format -t "$repository/dist/")
  done
done
(cd dist && sha256sum xssh* >SHA256SUMS && cat SHA256SUMS)
