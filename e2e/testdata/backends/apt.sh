extension=deb
repositories=/etc/apt/sources.list.d

setup_own() {
	: >/etc/apt/sources.list
	echo 'Acquire::Retries 0;' >/etc/apt/apt.conf.d/99retries
}

build() (
	read_build "$@"
	chmod 755 $scratch
	mkdir $scratch/DEBIAN
	grep -v ': $' >$scratch/DEBIAN/control <<-END
		Package: $name
		Version: $version-1
		Architecture: all
		Maintainer: none
		Depends: ${needs:+${needs%=*} (= ${needs#*=}-1)}
		Provides: $provides
		Description: test
	END
	dpkg-deb -Zgzip -b $scratch $file >/dev/null
)

publish() (
	cd /srv/$1
	for file in *.deb; do
		dpkg-deb -f $file
		printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $file $(stat -c%s $file) $(sha256sum <$file | cut -c1-64)
	done >Packages
	printf 'Suite: %s\nDate: %s\n%bSHA256:\n %s %s Packages\n' $1 "$(date -Ru)" "${2:+NotAutomatic: yes\n}" \
		$(sha256sum <Packages | cut -c1-64) $(stat -c%s Packages) >Release
	echo "deb [trusted=yes] file:/srv/$1 ./" >$repositories/$1.list
)

# apt would keep its cache if the status file has the same size, and was written in the same second.
put() { dpkg -i "$@" >/dev/null; rm -f /var/cache/apt/pkgcache.bin; }
drop() { dpkg -P "$@" >/dev/null; }
installed() { dpkg-query -W -f '${db:Status-Status} ${Package} ${Version}\n' 'zz-*' | sed -n 's/^installed //p'; }
unreachable() { echo "deb [trusted=yes] $1 ./" >$repositories/gone.list; }
reachable() { rm $repositories/gone.list; }

# Holds dpkg's lock for some seconds, in a process whose id is in /run/locked.
take_lock() {
	rm -f /run/locked
	python3 - $1 >/dev/null 2>&1 <<-'END' &
		import fcntl, os, pathlib, sys, time
		lock = open("/var/lib/dpkg/lock-frontend", "w")
		fcntl.lockf(lock, fcntl.LOCK_EX)
		pathlib.Path("/run/locked").write_text(str(os.getpid()))
		time.sleep(float(sys.argv[1]))
	END
	until [ -s /run/locked ]; do sleep 0.05; done
}
