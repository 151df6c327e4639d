# For dnf and zypper.
extension=rpm
repositories=/etc/yum.repos.d
[ ! -x /usr/bin/zypper ] || repositories=/etc/zypp/repos.d

setup_own() {
	build ours zz-successor 1 replaces=zz-former
	build ours zz-former 1
	build ours zz-both 1 arch=x86_64
	build ours zz-both 1 arch=i686
	build loose zz-level 1 arch=x86_64_v2
	build ours zz-script 1 fails=yes
	build loose zz-shell 1 provides=/bin/sh
}

build() (
	read_build "$@"
	cat >$scratch/spec <<-END
		Name: $name
		Version: $version
		Release: 1
		Summary: test
		License: MIT
		${vendor:+Vendor: $vendor}
		${needs:+Requires: ${needs%=*} = ${needs#*=}}
		${provides:+Provides: $provides}
		${replaces:+Obsoletes: $replaces < 9}
		%description
		%files
		${fails:+%post}
		${fails:+echo no room for the cache >&2; exit 1}
	END
	rpmbuild --quiet -bb --target ${arch:-noarch} --define "_topdir $scratch" --define '__spec_install_post %nil' $scratch/spec >/dev/null
	mv $scratch/RPMS/*/*.rpm ${file%.rpm}${arch:+.$arch}.rpm
)

publish() {
	createrepo_c -q --no-database /srv/$1
	mkdir -p $repositories
	printf '[%s]\nname=%s\nenabled=1\nbaseurl=file:///srv/%s\ngpgcheck=0\npriority=%s\n' $1 $1 $1 "${2:+1}10" >$repositories/$1.repo
}

put() { rpm -U --ignorearch --oldpackage "$@" 2>/dev/null; }
drop() { rpm -e --allmatches "$@" 2>/dev/null; }
installed() { rpm -qa --queryformat '%{NAME} %{VERSION}-%{RELEASE}\n' 'zz-*'; }
unreachable() { printf '[gone]\nname=gone\nenabled=1\nbaseurl=%s\ngpgcheck=0\nskip_if_unavailable=1\nretries=1\n' $1 >$repositories/gone.repo; }
reachable() { rm $repositories/gone.repo; }
