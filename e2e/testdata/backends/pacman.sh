extension=pkg.tar.gz

setup_own() {
	build ours zz-member1 1 group=zz-group
	build ours zz-member2 1 group=zz-group
}

build() (
	read_build "$@"
	cat >$scratch/.PKGINFO <<-END
		pkgname = $name
		pkgver = $version-1
		arch = any
		${needs:+depend = $needs}
		${provides:+provides = $provides}
		${group:+group = $group}
	END
	tar -C $scratch -czf $file .PKGINFO
)

# The order of the repositories is their priority, and an index has only the last version that was added.
publish() {
	rm -f /srv/$1/$1.*
	repo-add -q /srv/$1/$1.db.tar.gz /srv/$1/*.pkg.tar.gz 2>/dev/null
	grep -q "^\[$1]" /etc/pacman.conf || printf '[%s]\nSigLevel = Never\nServer = file:///srv/%s\n' $1 $1 >>/etc/pacman.conf
}

put() { mkdir -p /var/lib/pacman; pacman -U --noconfirm "$@" >/dev/null; }
drop() { pacman -R --noconfirm "$@" >/dev/null; }
installed() { pacman -Q 2>/dev/null; }
unreachable() { printf '[gone]\nServer = %s\n' $1 >>/etc/pacman.conf; }
reachable() { sed -i '/^\[gone]/,$d' /etc/pacman.conf; }
