#!/bin/sh
# Prepares a throwaway host that has apk for `go test -run TestApk -record`.
set -e
build() {
	scratch=$(mktemp -d)
	mkdir -p /srv/$1
	printf 'pkgname = %s\npkgver = %s\narch = x86_64\nsize = 1\nprovides = %s-virtual=%s\n' $2 $3 $2 $3 >$scratch/.PKGINFO
	tar -C $scratch -c --files-from /dev/null | gzip >$scratch/data
	echo "datahash = $(sha256sum <$scratch/data | cut -c1-64)" >>$scratch/.PKGINFO
	# The first part of a package is a tar file without its end mark.
	tar -C $scratch -c .PKGINFO | head -c 1024 | gzip | cat - $scratch/data >/srv/$1/$2-$3.apk
}
build loose alpha 1.0-r1
build main/x86_64 alpha 2.0-r1
build main/x86_64 beta 1.0-r1
build edge/x86_64 beta 2.0-r1
build edge/x86_64 beta 3.0-r1
rm -rf /lib/apk /etc/apk
apk add --initdb
for dir in /srv/main/x86_64 /srv/edge/x86_64; do apk index --allow-untrusted -o $dir/APKINDEX.tar.gz $dir/*.apk; done
printf '/srv/main\n@edge /srv/edge\n' >/etc/apk/repositories
