# Finds the runner or receives it, then becomes it. POSIX sh, plus test -O.
# It is sent as one line, less comments: see oneLine in line.go.
#
# Arguments: the runner's name; the passes to make ("look", "install" or both);
# a suffix for a throwaway folder; thin_dir; then the runner's flags.
runner=$1 passes=$2 suffix=$3 chosen=$4 start=$PWD upload=upload-$$ name=.xssh-${LOGNAME:-$USER}
shift 4
[ -t 0 ] && stty raw -echo -iexten

say() {
	printf "%s-says %s\n" "$0" "$*"
}

# Checks are made from inside the folder, and the runner is started from there,
# so that nobody who can write to a parent folder can swap it afterwards.
enter() {
	[ ! -h "$place" ] && cd -P "$place" 2>/dev/null && [ -O . ] && [ "${PWD##*/}" = "${place##*/}" ]
}

# The usual case: one process besides the runner.
look() {
	enter && [ -O "$runner" ] && [ -x "$runner" ] || return
	case $(LC_ALL=C ls -ldn . "$runner") in
	drwx--[-S]---*-rwx------*)
		say found
		exec "./$runner" -cwd="$start" "$@"
		;;
	esac
}

tidy() {
	rm -f $upload $upload.?
	[ -z "$suffix" ] || rmdir "$place" 2>/dev/null
}

# SFTP has confirmed each write, and set the mode.
# Reading on after a failed write keeps the rest of the upload from being taken for orders.
receive() {
	case $how in
	there|synced)
		return 0
		;;
	stdin)
		rm -f $upload.?
		head -c "$size" | {
			$unpack >$upload
			cat >/dev/null
		}
		;;
	parts)
		cat $upload.? | $unpack >$upload && rm -f $upload.?
		;;
	esac && [ $(wc -c <$upload) -eq "$whole" ] && chmod 700 $upload
}

install() {
	[ -z "$chosen" ] || mkdir -p "$chosen"
	[ -d "$place" ] || mkdir -m 700 "$place"
	enter && case $(ls -ld .) in drwx--[-S]---*) ;; *) false ;; esac || {
		say unfit "$place cannot be made, or is not private"
		return
	}
	trap tidy EXIT
	trap exit HUP INT PIPE TERM
	echo "#!/bin/sh" >$upload && chmod 700 $upload && ./$upload && rm $upload || {
		say unfit "$place is full, or forbids programs"
		tidy
		return
	}
	command -v gzip >/dev/null && packing=gzip || packing=plain
	say need "$(uname -sm)" $packing "$PWD/$upload"
	read -r how size whole sum unpack || exit
	{ [ $how = synced ] && mv -f $upload "$runner" || { receive && ./$upload -install="$sum" "$runner"; }; } && look -prune "$@"
	say unfit "$place did not take the upload"
	tidy
}

case $chosen in
"" | /*) ;;
"~/"*) chosen=$HOME${chosen#?} ;;
*) chosen=$start/$chosen ;;
esac

for pass in $passes; do
	[ "$pass" = look ] || name=$name$suffix
	if [ -n "$chosen" ]; then
		# Where a run with sudo has made thin_dir, a run without it works next door.
		[ -d "$chosen" ] && [ ! -w "$chosen" ] && place=$chosen$name || place=$chosen/$name
		$pass "$@"
	else
		for parent in "$TMPDIR" /var/tmp /tmp "$HOME" /var/lib /dev/shm; do
			place=$parent/$name
			case $parent in /*) [ -w "$parent" ] && $pass "$@" ;; esac
		done
	fi
done
say absent
