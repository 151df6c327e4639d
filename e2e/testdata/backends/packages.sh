# The packages of the suite. The back end's own script comes before this one and defines:
#   build REPOSITORY NAME VERSION [KEY=VALUE]...   make /srv/REPOSITORY/NAME-VERSION.$extension, at release 1
#   publish REPOSITORY [low]                       index a repository and add it, with low at a lower priority
#   setup_own                                      prepare what only this back end needs
#   put FILE..., drop NAME...                      install and remove packages without xssh
#   installed                                      print the name and version of each zz- package
#   unreachable URL, reachable                     add a repository that does not answer, and take it away
# The keys are needs (NAME=VERSION), provides, replaces, group, arch, vendor and fails (its script does).
setup() {
	for version in 1 2 3; do
		build ours zz-core $version
		build ours zz-plugin $version needs=zz-core=$version
	done
	for name in zz-tool zz-old1 zz-old2; do build ours $name 1; done
	build ours zz-tool3.11 1
	build ours zz-mailer 1 provides=zz-mta
	build loose zz-mailer 0 provides=zz-mta
	build ours zz-unmet 1 needs=zz-nowhere=1
	build ours zz-ranked 1
	build theirs zz-ranked 2
	build loose zz-lib 1
	build loose zz-lib 2
	build loose zz-app 2 needs=zz-lib=2
	build loose zz-base 1
	put /srv/loose/zz-base-1.$extension
	setup_own
	publish ours
	publish theirs low
}

# Reads build's arguments.
read_build() {
	repository=$1 name=$2 version=$3
	shift 3
	needs= provides= replaces= group= arch= vendor= fails=
	for setting; do eval "${setting%%=*}=\${setting#*=}"; done
	mkdir -p /srv/$repository
	file=/srv/$repository/$name-$version.$extension
	scratch=$(mktemp -d)
}
